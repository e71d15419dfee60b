import pytest

from tests.support.rotations import turn
from tests.support.scenes import add_cycles, assert_plays, between, kinds, thing, turns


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
