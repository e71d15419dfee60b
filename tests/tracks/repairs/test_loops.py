import pytest

from quat_tools.blender.operations.remedies import REMEDIES
from quat_tools.tracks.checks.loops import FIX_LOOP
from tests.support.examples import mark_cyclic
from tests.support.rotations import turn
from tests.support.scenes import (
    add_cycles,
    assert_plays,
    between,
    findings,
    kinds,
    thing,
    turns,
    yaws,
)


@pytest.mark.parametrize("mode", ["REPEAT", "REPEAT_OFFSET"])
def test_a_fan_keeps_turning_evenly(run, mode):
    owner, curves = thing(turns(0, 90, 180, 270, 360))
    add_cycles(curves, mode)
    assert kinds() == ["loop_seam"]
    run("fix_loops")
    times = between(-39, 121, 1)
    assert_plays(owner, times, [turn(9 * (time - 1)) for time in times], 1.5)
    assert_plays(owner, times[::10], [turn(9 * (time - 1)) for time in times[::10]])
    assert kinds() == []


@pytest.mark.parametrize(
    ("keys", "mode"), [(turns(0, 90, 180, 270, 360), "QUATERNION"), (yaws(0, 360, step=40), "XYZ")]
)
def test_a_marked_loop_that_eases_at_its_seam_is_mended_only_when_asked(run, keys, mode):
    owner, _ = thing(keys, mode)
    mark_cyclic(owner, 1, 41)
    (found,) = (each for each in findings() if each.kind == "loop_seam")
    assert (found.severity, round(found.degrees)) == ("WARNING", 9)
    assert not run("fix_all").changed
    assert REMEDIES[FIX_LOOP](found.track, found.frames).changed
    times = between(1, 41, 1)
    assert_plays(owner, times, [turn(9 * (time - 1)) for time in times], 1.5)
    assert kinds() == []
