import pytest

from quat_tools.core import EULER_ORDERS
from quat_tools.tracks.checks.gimbal import straying_pairs
from tests.support.arrays import array_track
from tests.support.examples import NEAR_LOCK
from tests.support.reports import assert_warned
from tests.support.scenes import findings, kinds, spaced, thing


def test_gimbal_lock_is_found_between_keys_and_names_a_cure(run):
    thing(NEAR_LOCK, "XYZ")
    (finding,) = findings()
    assert finding.kind == "gimbal_lock"
    assert finding.names[0] in EULER_ORDERS
    assert_warned(run("convert_mode", mode=finding.names[0]), "bend in 1 track is kept")
    assert kinds() == []


@pytest.mark.parametrize(
    "keys", [[(0, 0, 0), (0, 170, 0)], [(20, 0, 30), (20, 360, 30)], [(0, 0, 0), (80, 20, 80)]]
)
def test_gimbal_lock_needs_both_lock_and_distortion(keys):
    thing(spaced(keys), "XYZ")
    assert kinds() == []


def test_every_bent_pair_is_named_though_only_the_worst_has_a_row():
    keys = spaced([(0, 0, 0), (0, 60, 0), (40, 120, 10), (40, 120, 30), (-40, 50, 0)])
    thing(keys, "XYZ")
    assert [finding.frames for finding in findings()] == [(31, 41)]
    assert straying_pairs(array_track(keys, "XYZ")).tolist() == [11, 31]
    assert straying_pairs(array_track(spaced([(0, 0, 0), (80, 20, 80)]), "XYZ")).tolist() == []
