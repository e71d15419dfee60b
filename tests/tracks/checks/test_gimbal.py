import pytest

from quat_tools.blender.operations import repairing
from quat_tools.tracks.checks.finding import describe
from tests.support.scenes import kinds, spaced, thing


def test_gimbal_lock_is_found_between_keys_and_names_a_cure(run):
    thing(spaced([(0, 60, 0), (40, 120, 10)]), "XYZ")
    (finding,) = repairing.scan("FILE")
    assert finding.kind == "gimbal_lock"
    assert f"{finding.name} order avoids it" in describe(finding)
    run("convert_mode", mode=finding.name)
    assert kinds() == []


@pytest.mark.parametrize(
    "keys", [[(0, 0, 0), (0, 170, 0)], [(20, 0, 30), (20, 360, 30)], [(0, 0, 0), (80, 20, 80)]]
)
def test_gimbal_lock_needs_both_lock_and_distortion(keys):
    thing(spaced(keys), "XYZ")
    assert kinds() == []
