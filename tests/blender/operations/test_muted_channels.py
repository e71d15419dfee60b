import bpy
import numpy as np
import pytest

from tests.support.layouts import settled
from tests.support.reports import (
    assert_done,
    assert_idle,
    assert_refused,
    assert_skipped,
    assert_warned,
)
from tests.support.rotations import degrees_apart, turn
from tests.support.scenes import (
    animate,
    assert_plays,
    between,
    findings,
    kinds,
    linked,
    new_object,
    new_rig,
    played,
    push_down,
    snapshot,
    spaced,
    thing,
    turns,
)

KEYS = spaced([turn(10, (1, 2, 3)), turn(90, (3, 1, 2)), turn(40, (1, 1, 0))])
TIMES = between(1, 21, 1)


def mute(curves, *channels):
    for channel in channels:
        curves[channel].mute = True
    return curves


def unmute(run):
    return run("fix_every", scope="FILE", remedy="UNMUTE")


@pytest.mark.parametrize("in_strip", [False, True])
@pytest.mark.parametrize(("channels", "words"), [([0], "W is"), ([1, 2, 3], "X, Y and Z are")])
def test_the_row_and_the_report_give_the_change_that_plays(run, in_strip, channels, words):
    owner, curves = thing(KEYS)
    whole = played(owner, TIMES)
    mute(curves, *channels)
    # The active action plays these values on its muted channels, and a strip the defaults.
    owner.rotation_quaternion = (0.4, -0.3, 0.1, 0.2)
    if in_strip:
        push_down(owner)
    change = degrees_apart(played(owner, TIMES), whole)
    (row,) = (row for row in findings() if row.kind == "muted_channel")
    assert row.severity == "WARNING"
    assert row.degrees == pytest.approx(change.max(), abs=0.01)
    assert f": {words} muted" in row.sentence
    report = unmute(run)
    assert_done(report)
    assert f"change {change.max():.0f}° at frame {TIMES[change.argmax()]:.0f}" in report.result
    assert_plays(owner, TIMES, whole)
    assert findings() == []
    assert_idle(unmute(run))


def test_a_channel_that_changes_nothing_is_a_note_and_still_blocks_rebuild(run):
    mute(thing(turns(0, 90))[1], 1)
    assert [(row.kind, row.severity) for row in findings()] == [("muted_channel", "NOTE")]
    assert_refused(run("rebuild_slerp"), "muted")
    settled("Findings").click("Unmute")
    assert_done(run("rebuild_slerp"))


def test_a_strip_that_shows_through_makes_the_change_uncertain():
    owner, _ = thing(KEYS)
    push_down(owner)
    mute(animate(owner, turns(0, 90)), 1)
    (row,) = findings()
    assert (row.severity, "depending on what else plays" in row.sentence) == ("WARNING", True)


def test_whole_mutes_eulers_and_ignored_tracks_have_no_row():
    mute(thing(KEYS)[1], 0, 1, 2, 3)
    mute(thing(spaced([(0, 0, 0), (0, 0, 50)]), "XYZ")[1], 2)
    mute(animate(new_object(mode="XYZ"), KEYS, "rotation_quaternion"), 0)
    assert [row.kind for row in findings()] == ["ignored_curves"]


@pytest.mark.parametrize("obstacle", ["locked", "linked", "not a number"])
def test_what_cannot_be_unmuted_is_left_and_the_rest_goes_on(run, tmp_path, obstacle):
    owner, curves = thing(KEYS)
    mute(curves, 1)
    if obstacle == "locked":
        curves[1].lock = True
    elif obstacle == "linked":
        action = owner.animation_data.action
        linked(owner, tmp_path)
        bpy.data.actions.remove(action)
    else:
        curves[1].keyframe_points.foreach_set("co", [1, 0, 11, np.nan, 21, 0])
    mute(thing(KEYS, name="Other")[1], 1)
    assert_skipped(unmute(run), obstacle)
    assert [row.target for row in findings() if row.kind == "muted_channel"] == ["Thing"]


def test_it_is_one_undo_step_and_keeps_unkeyed_posing(run):
    rig = new_rig(["A", "B", "Posed"])
    for bone in rig.pose.bones:
        mute(animate(bone, KEYS), *[1] * (bone.name != "Posed"))
    bpy.context.scene.frame_set(11)
    rig.pose.bones["Posed"].rotation_quaternion = turn(77)
    before = snapshot()
    bpy.ops.ed.undo_push()
    assert_done(unmute(run))
    bpy.context.view_layer.update()
    shown = [bone.rotation_quaternion[:] for bone in rig.pose.bones]
    assert degrees_apart(shown, [KEYS[11], KEYS[11], turn(77)]).max() < 0.01
    bpy.ops.ed.undo()
    assert snapshot() == before


def test_a_flip_that_the_muted_curve_hid_is_reported(run):
    owner, curves = thing(spaced([turn(0), -turn(20)]))
    mute(curves, 0)
    owner.rotation_quaternion.w = 1
    assert kinds(["ERROR"]) == []
    assert_warned(unmute(run), "hid 1 sign flip")
    assert kinds() == ["sign_flip"]


def test_a_pose_flip_that_it_brings_on_is_reported(run):
    owner, curves = thing(turns(0, 100, 200, 300))
    mute(curves, 3)
    owner.rotation_quaternion.z = 0
    follower = new_object("Follower")
    constraint = follower.constraints.new("COPY_ROTATION")
    constraint.target, constraint.influence = owner, 0.5
    assert_warned(unmute(run), "brings on 1 flip in the played pose")
