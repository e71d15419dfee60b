"""A live track plays as if each edit had come first, and the rebuild after it."""

import bpy
import numpy as np
import pytest

from tests.support.examples import TIMINGS
from tests.support.live import (
    EDITS,
    FRAMES,
    curves_of,
    degrees_between,
    frames_of,
    key_pose,
    select_only,
    update,
    walker,
)
from tests.support.rotations import turn
from tests.support.scenes import kinds, played, seeds, snapshot

MODES = ["QUATERNION", "XYZ", "ZXY", "AXIS_ANGLE"]


def follows(run, seed, mode, timing, edits, **settings):
    twin = walker(seed, mode, "Twin", **settings)
    live = walker(seed, mode, **settings)
    poses = played(live, FRAMES)
    select_only(live)
    run("rebuild_slerp", timing=timing)
    for edit in edits:
        for owner in (live, twin):
            edit(owner, poses)
            update()
    select_only(twin)
    run("rebuild_slerp", timing=timing)
    # Each is within this of the one true path.
    limit = 0.001 if (mode, timing) == ("QUATERNION", "CONSTANT_SPEED") else 0.05
    assert degrees_between(live, twin) <= 2 * limit
    assert frames_of(live, generated=False) == pytest.approx(frames_of(twin, generated=False))
    assert "stale_slerp" not in kinds()
    return live, twin


@pytest.mark.parametrize("seed", seeds(1))
@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("timing", TIMINGS)
@pytest.mark.parametrize("mode", MODES)
def test_each_edit(run, mode, timing, edit, seed):
    follows(run, seed, mode, timing, [EDITS[edit]])


@pytest.mark.parametrize("seed", seeds(2))
@pytest.mark.parametrize("timing", TIMINGS)
@pytest.mark.parametrize("mode", MODES)
def test_many_edits_and_then_back(run, mode, timing, seed):
    names = ("re-pose", "insert", "append", "delete the last", "retime a stretch", "scale")
    edits = [EDITS[name] for name in names]
    live, _ = follows(run, seed, mode, timing, edits)
    plain = walker(seed, mode, "Plain")
    poses = played(plain, FRAMES)
    for edit in edits:
        edit(plain, poses)
    select_only(live)
    run("auto_handles")
    assert degrees_between(live, plain) < 0.001


@pytest.mark.parametrize("edit", ["re-pose", "insert", "append", "delete", "scale"])
@pytest.mark.parametrize("interpolation", ["LINEAR", "SINE", "BACK"])
@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ"])
def test_keep_easing_remembers_the_interpolation(run, mode, interpolation, edit):
    follows(run, 1, mode, "KEEP_EASING", [EDITS[edit]], interpolation=interpolation, back=1.7)


@pytest.mark.parametrize("edit", ["re-pose", "retime", "scale", "scale values", "paste"])
@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ"])
def test_keep_easing_remembers_hand_made_handles(run, mode, edit):
    follows(run, 2, mode, "KEEP_EASING", [EDITS[edit]], handles="FREE")


@pytest.mark.parametrize("timing", TIMINGS)
def test_a_pose_keyed_with_the_other_sign_does_not_flip(run, timing):
    def edit(owner, _):
        owner.rotation_quaternion = [-c.evaluate(25) + 0.1 for c in curves_of(owner)]
        owner.rotation_quaternion.normalize()
        owner.keyframe_insert("rotation_quaternion", frame=25)

    follows(run, 3, "QUATERNION", timing, [edit])
    assert kinds() == []


@pytest.mark.parametrize("timing", TIMINGS)
def test_one_channel_of_a_quaternion_stays_where_it_was_dragged(run, timing):
    def edit(owner, _):
        curves_of(owner)[2].keyframe_points.insert(25, 0.9)

    live, _ = follows(run, 3, "QUATERNION", timing, [edit])
    assert curves_of(live)[2].evaluate(25) == pytest.approx(0.9)


def test_an_edit_followed_at_once_by_a_frame_change(run):
    live = walker(0, "XYZ")
    run("rebuild_slerp")
    key_pose(live, 25, turn(40, (1, 1, 0)))
    edited = snapshot()
    bpy.context.scene.frame_set(30)
    followed = snapshot()
    assert followed != edited
    assert not run("rebuild_slerp").changed


def test_keying_only_the_channels_that_moved_keeps_the_pose_that_was_seen(run):
    live = walker(0, "XYZ")
    run("rebuild_slerp")
    frame = next(f for f in range(30, 40) if f not in frames_of(live, generated=True))
    bpy.context.scene.frame_set(frame)
    live.rotation_euler.z += 0.4
    seen = np.array(live.rotation_euler)
    live.keyframe_insert("rotation_euler", options={"INSERTKEY_NEEDED"})
    update()
    assert [c.evaluate(frame) for c in curves_of(live)] == pytest.approx(seen, abs=1e-6)
    assert not run("rebuild_slerp").changed
