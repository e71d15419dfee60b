import numpy as np
import pytest

from tests.support.reports import assert_done, assert_idle
from tests.support.rotations import degrees_apart, rotation, travel, turn
from tests.support.scenes import all_curves, between, findings, kinds, played, thing, yaws
from tests.support.takes import MODES, baked, click, take


def shot(degrees, length, sign):
    end = 10 + length
    later = {end: turn(10 + degrees, (0, 0.2, 1)), end + 26: turn(20 + degrees)}
    return {1: turn(1), 10: turn(10)} | {frame: sign * pose for frame, pose in later.items()}


@pytest.mark.parametrize("mode", MODES)
def test_a_baked_flip_is_unwound_only_if_asked(run, mode):
    poses = baked(shot(30, 12, -1))
    owner, _ = take(poses, mode)
    run("fix_all")
    (found,) = findings()
    assert (found.kind, found.frames, round(found.degrees, -1)) == ("baked_spin", (10, 22), 330)
    assert_idle(run("fix_pops"))
    assert_done(run("fix_pops", baked_spins=True))
    assert travel(played(owner, between(10, 22))) == pytest.approx(31, abs=1)
    outside = np.r_[1:11, 22:49]
    assert degrees_apart(played(owner, outside), poses[outside - 1]).max() < 0.001
    assert kinds() == []


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("length", [7, 20, 80])
@pytest.mark.parametrize("degrees", [30, 110])
def test_reducing_keys_does_not_hide_it(run, mode, degrees, length):
    owner, _ = take(baked(shot(degrees, length, -1)), mode)
    run("fix_all")
    (spin,) = findings()
    for tolerance in (0.5, 2):
        run("reduce_keys", tolerance=np.radians(tolerance))
        assert len(all_curves()[0].keyframe_points) < length + 15
        assert [(f.kind, f.frames) for f in findings()] == [("baked_spin", spin.frames)]
    click("Unwind")
    assert travel(played(owner, between(10, 10 + length))) == pytest.approx(degrees, abs=5)


@pytest.mark.parametrize("length", [7, 12, 40])
@pytest.mark.parametrize("degrees", [15, 30, 70, 110])
@pytest.mark.parametrize(
    "ease",
    [
        {"interpolation": "LINEAR"},
        {},
        {"interpolation": "SINE", "easing": "EASE_IN_OUT"},
        {"interpolation": "QUAD"},
    ],
    ids=str,
)
def test_it_gives_the_motion_of_the_unflipped_keys(ease, degrees, length):
    # Between holds, automatic handles are the same with and without the flip.
    first, second, end = turn(20, (1, 0, 0)), turn(degrees, (0, 1, 2)), 10 + length
    second = (rotation(first) * rotation(second)).as_quat(scalar_first=True)
    truth, flipped = (
        baked({1: first, 10: first, end: sign * second, end + 9: sign * second}, **ease)
        for sign in (1, -1)
    )
    owner, _ = take(flipped)
    assert kinds() == ["baked_spin"]
    click("Unwind")
    assert degrees_apart(played(owner, range(1, end + 10)), truth).max() < 1


@pytest.mark.parametrize("length", [7, 12, 40])
@pytest.mark.parametrize("degrees", [270, 330, 360])
@pytest.mark.parametrize("ease", ["LINEAR", "BEZIER", "SINE", "CUBIC", "QUINT", "EXPO"])
def test_an_eased_turn_is_meant(ease, degrees, length):
    keys = dict(zip((1, 10, 10 + length, 60), yaws(0, 0, degrees, degrees).values(), strict=True))
    owner, _ = thing(keys, "XYZ", interpolation=ease, easing="EASE_IN_OUT")
    take(played(owner, range(1, 61)))
    assert "baked_spin" not in kinds()
