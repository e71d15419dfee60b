import pytest

from quat_tools.core import EULER_ORDERS
from tests.support.examples import NEAR_LOCK
from tests.support.reports import assert_done
from tests.support.scenes import findings, kinds, spaced, thing


def test_gimbal_lock_is_found_between_keys_and_names_a_cure(run):
    thing(NEAR_LOCK, "XYZ")
    (finding,) = findings()
    assert finding.kind == "gimbal_lock"
    assert finding.names[0] in EULER_ORDERS
    assert_done(run("convert_mode", mode=finding.names[0]))
    assert kinds() == []


@pytest.mark.parametrize(
    "keys", [[(0, 0, 0), (0, 170, 0)], [(20, 0, 30), (20, 360, 30)], [(0, 0, 0), (80, 20, 80)]]
)
def test_gimbal_lock_needs_both_lock_and_distortion(keys):
    thing(spaced(keys), "XYZ")
    assert kinds() == []
