"""No update reverses a turn, and the other repairs work with a live track."""

import bpy
import numpy as np
import pytest

from tests.support.examples import TIMINGS
from tests.support.live import FRAMES, frames_of, key_pose, update, walker
from tests.support.reports import assert_done
from tests.support.rotations import rotation, slerp, travel, turn
from tests.support.scenes import (
    assert_plays,
    between,
    kinds,
    played,
    spaced,
    thing,
    turns,
    yaws,
)


def key_turn(owner, frame, degrees):
    if owner.rotation_mode == "QUATERNION":
        owner.rotation_quaternion = turn(degrees)
        owner.keyframe_insert("rotation_quaternion", frame=frame)
    else:
        owner.rotation_euler = (0, 0, np.radians(degrees))
        owner.keyframe_insert("rotation_euler", frame=frame)
    update()


def assert_turns(owner, start, end, degrees):
    """About Z, counted with its direction."""
    poses = rotation(played(owner, between(start, end)))
    assert np.degrees((poses[:-1].inv() * poses[1:]).as_rotvec()[:, 2].sum()) == pytest.approx(
        degrees, abs=0.1
    )


@pytest.mark.parametrize("timing", TIMINGS)
@pytest.mark.parametrize(("first", "then"), [(200, 250), (170, 230), (200, 170)])
def test_a_turn_that_is_widened_keeps_its_direction(run, timing, first, then):
    owner, _ = thing(turns(0, first))
    run("rebuild_slerp", timing=timing)
    key_turn(owner, 11, then)
    assert_turns(owner, 1, 11, then)
    for operator in ("rebuild_slerp", "fix_all", "auto_handles", "fix_all"):
        run(operator)
        assert_turns(owner, 1, 11, then)
    assert kinds(["ERROR"]) == []


@pytest.mark.parametrize("keys", [turns(0, 120, 240), yaws(-170, 0, 170)])
def test_deleting_the_middle_of_a_turn_keeps_it(run, keys):
    is_euler = len(keys[1]) == 3
    owner, _ = thing(keys, "XYZ" if is_euler else "QUATERNION")
    run("rebuild_slerp")
    owner.keyframe_delete("rotation_euler" if is_euler else "rotation_quaternion", frame=11)
    update()
    assert_turns(owner, 1, 21, 340 if is_euler else 240)


def test_an_angle_that_is_keyed_wrapped_does_not_flip(run):
    owner, _ = thing(yaws(100, 160, 175), "XYZ")
    run("rebuild_slerp")
    key_turn(owner, 21, -170)
    assert_turns(owner, 11, 21, 30)


@pytest.mark.parametrize("timing", TIMINGS)
def test_a_steady_spin_survives_an_edit_that_makes_it_unsteady(run, timing):
    owner, _ = thing(turns(0, 270, 540, 810), interpolation="LINEAR")
    run("rebuild_slerp", timing=timing)
    key_turn(owner, 11, 190)
    assert_turns(owner, 1, 31, 810)


@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ"])
@pytest.mark.parametrize("order", ["before", "after"])
def test_an_extra_turn_is_carried(run, mode, order):
    owner = walker(0, mode, largest=110)
    short = travel(played(owner, [25, 41]))
    bpy.context.scene.frame_set(30)
    steps = [("set_direction", {"extra_turns": 1}), ("rebuild_slerp", {})]
    for name, options in steps if order == "before" else reversed(steps):
        assert run(name, **options).changed
    key_pose(owner, 13, turn(10))
    update()
    assert travel(played(owner, between(25, 41))) == pytest.approx(360 + short, abs=0.5)
    run("auto_handles")
    assert travel(played(owner, between(25, 41))) > 340 + short


def test_a_turn_that_was_sent_the_short_way_stays_short(run):
    owner, _ = thing(spaced([(0, 0, 0), (150, 0, 170), (150, 0, 170)]), "XYZ")
    run("rebuild_slerp", wide_turns=True)
    shortened = played(owner, between(1, 11))
    key_turn(owner, 21, 170)
    run("rebuild_slerp")
    assert_plays(owner, between(1, 11), shortened, 0.05)


@pytest.mark.parametrize(("old", "new"), [("XYZ", "QUATERNION"), ("QUATERNION", "ZYX")])
def test_a_converted_track_stays_live(run, old, new):
    owner = walker(0, old, largest=110)
    run("rebuild_slerp")
    assert_done(run("convert_mode", mode=new))
    key_pose(owner, 25, rotation(played(owner, [25])[0]) * rotation(turn(20)))
    update()
    assert frames_of(owner, generated=False) == FRAMES
    assert_plays(owner, between(1, 66), slerp(FRAMES, played(owner, FRAMES), between(1, 66)), 0.05)


def test_a_converted_spin_keeps_the_keys_that_carry_it(run):
    owner, _ = thing(yaws(0, 720, 740), "XYZ")
    run("rebuild_slerp")
    run("convert_mode", mode="QUATERNION")
    key_turn(owner, 21, 760)
    assert_turns(owner, 1, 21, 760)
    run("auto_handles")
    assert_turns(owner, 1, 21, 760)
