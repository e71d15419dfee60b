"""Rebuilds that may end in quaternions, and what a rebuild says about a camera."""

import bpy
import numpy as np
import pytest

from tests.support.examples import NEAR_LOCK, PAST_LOCK
from tests.support.layouts import settled
from tests.support.live import frames_of, key_pose, update
from tests.support.reports import assert_done, assert_refused, assert_warned
from tests.support.rotations import degrees_apart, nearest_on_arc, slerp, turn
from tests.support.scenes import (
    animate,
    assert_plays,
    between,
    findings,
    kinds,
    new_object,
    played,
    spaced,
    thing,
)


def click(run, remedy):
    buttons = settled("Findings").buttons
    (button,) = (each for each in buttons if each.options.get("remedy") == remedy)
    return run("fix_finding", **button.options)


def off_the_arc(owner, start, end):
    poses = played(owner, between(start, end))
    ends = (pose[None].repeat(len(poses), axis=0) for pose in poses[[0, -1]])
    return degrees_apart(poses, nearest_on_arc(*ends, poses)).max()


@pytest.mark.parametrize(("remedy", "mode"), [("STRAIGHTEN", "XYZ"), ("QUATERNION", "QUATERNION")])
def test_both_buttons_of_the_gimbal_row_cure_every_bend_and_nothing_else(run, remedy, mode):
    keys = spaced([(0, 0, 0), (90, 85, 80), (0, 10, 0), (30, 0, 50), (110, 85, 130)])
    owner, _ = thing(keys, "XYZ")
    bent, calm = [(1, 11), (11, 21), (31, 41)], between(21, 31)
    poses, unbent = played(owner, list(keys)), played(owner, calm)
    assert min(off_the_arc(owner, *pair) for pair in bent) > 5
    assert_done(click(run, remedy))
    assert max(off_the_arc(owner, *pair) for pair in bent) < 0.1
    assert_plays(owner, list(keys), poses)
    assert_plays(owner, calm, unbent, 0.05)
    assert (owner.rotation_mode, kinds()) == (mode, [])


@pytest.mark.parametrize(
    "keys", [[(135, 60, 60), (35, 90.1, 130)], [(55, 120, -115), (-60, 90.1, -20)]]
)
def test_straighten_turns_to_quaternions_where_the_angles_cannot_follow(run, keys):
    owner, _ = thing(spaced(keys, 2), "XYZ")
    (found,) = findings()
    assert off_the_arc(owner, *found.frames) > 5
    assert "now uses quaternions" in click(run, "STRAIGHTEN").result
    assert off_the_arc(owner, *found.frames) < 0.1


def test_a_plain_conversion_says_that_it_keeps_the_bend(run):
    thing(NEAR_LOCK, "XYZ")
    assert_warned(run("convert_mode", mode="QUATERNION"), "use Straighten first")


def test_what_cannot_be_fitted_is_converted_in_the_same_click(run):
    other, _ = thing(spaced([(0, 0, 0), (60, 40, 70)]), "XYZ", "Other")
    owner, _ = thing(PAST_LOCK, "XYZ")
    frames, times = list(PAST_LOCK), between(1, 40)
    poses = played(owner, frames)
    assert_done(run("rebuild_slerp", use_quaternions=True))
    assert (owner.rotation_mode, other.rotation_mode) == ("QUATERNION", "XYZ")
    assert (frames_of(owner, generated=False), frames_of(owner, generated=True)) == (frames, [])
    assert_plays(owner, times, slerp(frames, poses, times), 0.001)
    key_pose(owner, 40, turn(20))
    update()
    assert_plays(owner, times, slerp(frames, played(owner, frames), times), 0.001)


def test_a_conversion_that_is_refused_leaves_the_segment_listed(run):
    owner, _ = thing({frame: PAST_LOCK[frame] for frame in (11, 15)}, "XYZ")
    owner.keyframe_insert("rotation_mode")
    run("fix_euler")
    report = run("rebuild_slerp", use_quaternions=True)
    assert owner.rotation_mode == "XYZ"
    assert_refused(report, "11–15 cannot be fitted within the tolerance; it cannot use quaternions")
    assert "keys its rotation mode" in report.skipped[0].reason


@pytest.mark.parametrize("holder", ["camera", "its parent", "something else"])
def test_a_level_camera_that_slerp_rolls_is_reported(run, holder):
    owner = new_object("Head", "XYZ", bpy.data.cameras.new("A") if holder == "camera" else None)
    if holder == "its parent":
        new_object("Camera", data=bpy.data.cameras.new("B")).parent = owner
    animate(owner, {1: (100, 0, 0), 49: (55, 0, 90)})

    def roll():
        x, y, z, w = np.roll(played(owner, between(1, 49)), -1, axis=1).T
        return np.degrees(np.abs(np.arcsin(2 * (w * y - x * z))).max())

    report = run("rebuild_slerp")
    if holder == "something else":
        assert_done(report)
    else:
        assert_warned(report, f"rolls by {roll():.2g}° on Head at frame 25: turn on Keep Level")
    assert roll() > 8
    assert_done(run("rebuild_slerp", keep_level=True))
    owner.rotation_euler = np.radians((70, 0, 20))
    owner.keyframe_insert("rotation_euler", frame=20)
    update()
    assert roll() < 0.05
