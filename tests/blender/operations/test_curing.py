import bpy
import numpy as np
import pytest

from quat_tools.blender.operations import curing, playback
from tests.support import flipping
from tests.support.examples import scene_state
from tests.support.flipping import FLIPPING, check, constrain, flips, key_setting, seen, steps
from tests.support.layouts import settled
from tests.support.rotations import degrees_apart
from tests.support.scenes import animate, assign, drive, linked, new_object, push_down, snapshot

CURABLE = [
    flipping.track_to, flipping.track_to_near_miss, flipping.locked_track, flipping.stretch_to,
    flipping.copy_one_angle, flipping.limit_legacy, flipping.gear, flipping.follow_path,
]  # fmt: skip


def offers():
    return [flip.cure for flip in playback.finish(curing.with_cures(check())).flips]


def rigging():
    """Every plain setting of every constraint, driver variable and curve."""
    objects = bpy.data.objects
    holders = [*objects, *(bone for each in objects if each.pose for bone in each.pose.bones)]
    structs = [constraint for holder in holders for constraint in holder.constraints]
    drivers = [d.driver for o in objects if o.animation_data for d in o.animation_data.drivers]
    for variable in (variable for driver in drivers for variable in driver.variables):
        structs += [variable, *variable.targets]
    return [curve.twist_mode for curve in bpy.data.curves], [
        (p.identifier, repr(getattr(struct, p.identifier)))
        for struct in structs
        for p in struct.bl_rna.properties
        if not p.is_readonly
    ]


@pytest.mark.parametrize("build", CURABLE)
def test_a_cure_removes_the_flip_says_what_else_changes_and_is_one_undo_step(said, build):
    right = build()
    poses = seen(right.subject, range(1, 250))
    before, keys = rigging(), snapshot()
    flipped = [frame - 1 for flip in flips() for frame in range(flip.start, flip.end + 1)]
    promised = offers()[0].degrees
    bpy.ops.ed.undo_push()
    said("check_playback", scope="SCENE")
    assert (rigging(), snapshot()) == (before, keys)

    layout = settled("Findings")
    assert f"Other frames change by up to {promised:.0f}°" in layout.texts
    layout.click(right.cure)
    assert steps(right.subject).max() < 15
    changes = degrees_apart(poses, seen(right.subject, range(1, 250)))
    assert np.delete(changes, flipped).max() == pytest.approx(promised, abs=0.1)
    assert snapshot() == keys
    assert "Playback: no flips in frames 1–250" in settled("Findings").texts
    bpy.ops.ed.undo()
    assert rigging() == before


@pytest.mark.parametrize("build", [each for each in FLIPPING[:-1] if each not in CURABLE])
def test_no_button_where_no_setting_helps(build):
    build()
    bpy.context.view_layer.update()
    before = rigging(), scene_state()
    assert offers() == [None]
    assert (rigging(), scene_state()) == before


def test_fix_all_leaves_the_rig_alone(said):
    flipping.track_to()
    said("check_playback", scope="SCENE")
    before = rigging()
    said("fix_all", scope="FILE")
    assert (rigging(), len(flips())) == (before, 1)


def test_a_cure_that_would_break_another_action_is_not_offered():
    camera = flipping.track_to().subject
    camera.constraints[0].track_axis, camera.constraints[0].up_axis = "TRACK_Y", "UP_Z"
    assert offers()[0].label == "Use Damped Track"
    shot, camera.animation_data.action = camera.animation_data.action, None
    # Harmless with Track To. For Damped Track the target passes straight behind.
    animate(camera, {1: (-3, 4, 0.12), 40: (3.3, 4, 0.12)}, "location")
    camera.animation_data.nla_tracks.new().strips.new("Other", 1, camera.animation_data.action)
    camera.animation_data.nla_tracks[0].mute = True
    assign(camera.animation_data, shot)
    assert offers() == [None]


def test_a_cure_that_would_flip_a_follower_is_not_offered():
    band = flipping.stretch_to().subject
    follower = new_object("Follower")
    constrain(follower, "COPY_ROTATION", band)
    limit = constrain(follower, "LIMIT_ROTATION", use_limit_z=True, min_z=1.4, max_z=1.7)
    limit.use_legacy_behavior = False
    assert [flip.cause.type for flip in flips()] == ["STRETCH_TO"]
    assert offers() == [None]


def test_a_follower_that_cannot_turn_does_not_stand_in_the_way():
    camera = flipping.track_to().subject
    lamp = new_object("Lamp")
    drive(lamp, "color", camera, "location[0]")
    animate(lamp, {1: (0, 0, 0), 9: (1, 0, 0)}, "location")
    push_down(lamp).mute = True
    assert offers()[0].label == "Use Damped Track"


def test_a_keyed_or_linked_constraint_gets_no_button(tmp_path):
    camera = flipping.track_to().subject
    linked(camera, tmp_path)
    assert set(offers()) == {None}
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    key_setting(flipping.track_to().subject.constraints[0], "influence", {60: 1, 90: 0})
    assert offers() == [None]


def test_a_button_for_a_path_that_has_been_deleted_says_so(said):
    flipping.follow_path()
    said("check_playback", scope="SCENE")
    layout = settled("Findings")
    bpy.data.objects.remove(bpy.data.objects["Loop"])
    with pytest.raises(RuntimeError, match="has changed since the check"):
        layout.click("Use Minimum Twist")


@pytest.mark.parametrize("edit", ["delete", "move"])
def test_a_button_that_has_gone_stale_changes_nothing(said, edit):
    camera = flipping.track_to().subject
    said("check_playback", scope="SCENE")
    layout = settled("Findings")
    if edit == "delete":
        camera.constraints.clear()
    else:
        bpy.data.objects["Target"].location.y = 9
    before = rigging()
    with pytest.raises(RuntimeError, match=r"since the check|no longer cures"):
        layout.click("Use Damped Track")
    assert rigging() == before
