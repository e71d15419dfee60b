import pytest

from tests.support.examples import assert_fixed
from tests.support.reports import assert_refused
from tests.support.rotations import turn
from tests.support.scenes import (
    assert_plays,
    between,
    kinds,
    played,
    push_down,
    spaced,
    thing,
    turns,
)


@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ"])
@pytest.mark.parametrize("fade", [4, 10])
def test_a_full_turn_swaps_its_spelling_in_a_hold(run, mode, fade):
    angles = (0, 0, 90, 180, 270, 360, 360, 360)
    keys = [turn(a) if mode == "QUATERNION" else (0, 0, a) for a in angles]
    owner, _ = thing(spaced(keys, 5), mode)
    push_down(owner, blend_in=4, blend_out=fade)
    before = played(owner, between(6, 26))
    assert_fixed(run, owner, 40, 360)
    assert_plays(owner, between(6, 26), before)


def test_a_full_turn_without_a_hold_is_reported(run):
    owner, _ = thing(turns(0, 90, 180, 270, 360))
    push_down(owner, blend_in=4, blend_out=4)
    assert_refused(run("fix_blends"), "full turn")
    assert kinds() == ["blend_flip"]
