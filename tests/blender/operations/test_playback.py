"""What is played for each scope, what that leaves behind, and what repairs say about it."""

import tracemalloc

import bpy
import pytest

from quat_tools.blender.operations import playback
from quat_tools.blender.pose_flips import stage
from tests.support import flipping
from tests.support.examples import scene_state
from tests.support.flipping import check, constrain, flips, pair, steps, twisting
from tests.support.rotations import X, Y, turn
from tests.support.scenes import (
    animate,
    assign,
    linked,
    new_action,
    new_object,
    new_rig,
    nla_operator,
    open_real,
    push_down,
    snapshot,
    turns,
)


def put_away(owner, name):
    action, owner.animation_data.action = owner.animation_data.action, None
    action.name, action.use_fake_user = name, True
    return action


def rig_with_a_spare_flip():
    twist, hand = pair()
    constrain(twist, "LIMIT_ROTATION", owner_space="LOCAL", use_limit_x=True)
    constrain(twist, "COPY_ROTATION", hand, influence=0.5)
    animate(hand, {301: turn(0, Y), 340: turn(200, Y)})
    put_away(hand.id_data, "Wring")
    twisting(hand, 0, 40)
    return twist, hand


@pytest.mark.parametrize(
    ("scope", "count"), [("SELECTED", 0), ("ACTION", 0), ("RIG", 1), ("SCENE", 1), ("FILE", 1)]
)
def test_the_wider_scopes_play_other_actions_over_their_own_frames(scope, count):
    rig_with_a_spare_flip()
    assert [(f.action, 301 < f.start < 340) for f in flips(scope)] == [("Wring", True)] * count


def test_a_spare_action_with_no_rotation_keys_is_played():
    eye, target = pair("Eye", "Target")
    constrain(eye, "LOCKED_TRACK", target)
    animate(target, {1: (0, 2, 3), 40: (0, -4.2, 3)}, "location")
    put_away(eye.id_data, "Look")
    assert [(flip.action, flip.cause.type) for flip in flips("RIG")] == [("Look", "LOCKED_TRACK")]


@pytest.mark.parametrize("names", [("A", "B"), ("B", "A")])
def test_no_action_leaves_its_pose_for_the_next(names):
    """With the twist bone left at -100°, the hand's 100° would pass 180° from it."""
    twist, hand = pair()
    constrain(twist, "COPY_ROTATION", hand, influence=0.5)
    for name, bone, degrees in zip(names, (twist, hand), (-100, 100), strict=True):
        twisting(bone, 0, degrees)
        put_away(bone.id_data, name)
    assert flips("RIG") == []
    twist.rotation_quaternion = turn(-100, Y)
    assert [flip.action for flip in flips("RIG")] == [names[1]]


def test_a_flip_that_another_object_makes_is_not_repeated_for_each_action():
    rig = flipping.ik_pole().subject.id_data
    twisting(rig.pose.bones["Toe"], 0, 20)
    put_away(rig, "Tap")
    assert [flip.play.action for flip in flips("RIG")] == [None]


def test_actions_of_a_lens_or_an_armature_are_not_tried_on_the_object():
    camera = new_object("Camera", data=bpy.data.cameras.new("Camera"))
    constrain(camera, "TRACK_TO")
    flipping.key_setting(camera.data, "lens", {1: 20, 9: 80})
    flipping.key_setting(flipping.bendy_twist().subject.bone, "bbone_easein", {1: 0, 9: 1})
    result = check("FILE")
    assert (len(result.plays), len(result.flips)) == (1, 1)


def test_each_scene_plays_its_own_range_and_a_flip_is_listed_once():
    camera = flipping.track_to().subject
    bpy.context.scene.frame_end = 10
    for name in ("Long", "Longer"):
        bpy.data.scenes.new(name).collection.objects.link(camera)
    assert flips("SCENE") == []
    assert [flip.start for flip in flips("FILE")] == [19]


def test_time_stretching_is_obeyed():
    flipping.track_to()
    scene = bpy.context.scene
    scene.frame_end, scene.render.frame_map_new = 10, 50
    assert [flip.start for flip in flips()] == [19]


def test_a_linked_rig_is_checked(tmp_path):
    twist, _ = rig_with_a_spare_flip()
    assign(twist.id_data.animation_data, bpy.data.actions["Wring"])
    linked(twist.id_data, tmp_path)
    bpy.context.scene.frame_end = 400
    assert ("Twist", "Copy Rotation") in {(f.target.name, f.cause.name) for f in flips()}


@pytest.mark.parametrize("tweaking", [False, True])
def test_the_file_the_frame_and_unkeyed_posing_are_left_alone(said, tweaking):
    twist, hand = rig_with_a_spare_flip()
    rig = twist.id_data
    if tweaking:
        push_down(rig).select = True
        rig.animation_data.nla_tracks.active = rig.animation_data.nla_tracks[0]
        nla_operator(bpy.ops.nla.tweakmode_enter)
    bpy.context.scene.frame_set(7)
    hand.rotation_quaternion = turn(33, X)
    bpy.context.view_layer.update()

    def state():
        mutes = [constraint.mute for constraint in twist.constraints]
        return snapshot(), scene_state(), mutes, hand.matrix.copy(), bpy.context.scene.frame_current

    before = state()
    assert "Wring › Twist flips" in said("check_playback", scope="FILE")
    bpy.context.view_layer.update()
    assert state() == before


def test_a_failure_halfway_leaves_nothing_behind(monkeypatch):
    twist, _ = rig_with_a_spare_flip()
    before = scene_state()
    monkeypatch.setattr(stage.Stage, "world_matrix", _failing_while_muted(twist))
    with pytest.raises(ZeroDivisionError):
        check("RIG")
    assert scene_state() == before
    assert not any(constraint.mute for constraint in twist.constraints)


def _failing_while_muted(bone, real=stage.Stage.world_matrix):
    return lambda *arguments: 1 / 0 if bone.constraints[-1].mute else real(*arguments)


def test_short_steps_find_the_same_and_leave_the_file_whole_between_them(monkeypatch):
    flipping.gear()
    rig_with_a_spare_flip()
    expected, before, fractions = [flip.describe() for flip in flips()], scene_state(), []

    def observe(fraction):
        assert scene_state() == before
        fractions.append(fraction)

    monkeypatch.setattr(playback, "_STEP_SECONDS", 0)
    found = playback.finish(playback.checking("SCENE"), observe).flips
    assert [flip.describe() for flip in found] == expected
    assert (len(expected), len(fractions) > 250, fractions[-1]) == (3, True, 1)
    assert fractions == sorted(fractions)


def test_a_rig_with_nothing_but_keys_is_never_played(monkeypatch, run):
    animate(new_rig().pose.bones[0], {1: turn(0), 9: -turn(30)})
    monkeypatch.setattr(stage, "side_scene", None)
    assert check("FILE").plays == []
    assert run("fix_all").changed


def test_a_skinned_mesh_is_not_played_even_if_it_has_a_driver(monkeypatch):
    rig = flipping.ik_pole().subject.id_data
    for parent in (rig, None):
        mesh = new_object("Skin", data=bpy.data.meshes.new("Skin"))
        mesh.parent, modifier = parent, mesh.modifiers.new("Armature", "ARMATURE")
        modifier.object = rig
        modifier.driver_add("show_viewport").driver.expression = "1"
    real, played = stage.side_scene, set()

    def side_scene(objects, *arguments):
        played.update(objects)
        return real(objects, *arguments)

    monkeypatch.setattr(stage, "side_scene", side_scene)
    assert (len(flips()), played) == (1, {rig})
    rig.select_set(False)
    assert flips("SELECTED") == []


def test_memory_does_not_grow_with_the_shot():
    rig = new_rig([f"Bone {number}" for number in range(50)])
    animate(rig.pose.bones[0], turns(0, 30))
    constrain(rig.pose.bones[1], "COPY_ROTATION", rig.pose.bones[0])
    peaks = []
    for bpy.context.scene.frame_end in (500, 10_000):
        tracemalloc.start()
        check()
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


def test_a_driver_with_an_error_is_named_and_left_as_it_was():
    twist, hand = pair()
    twisting(hand, 0, 40)
    twist.rotation_mode = "XYZ"
    twist.driver_add("rotation_euler", 0).driver.expression = "missing_function(frame)"
    before = scene_state()
    assert "1 driver on Rig could not run" in check().warning
    assert scene_state() == before


def test_a_dead_driver_on_a_target_outside_the_scope_is_named():
    flipping.ik_pole()
    pole = bpy.data.objects["Pole"]
    pole.driver_add("location", 0).driver.expression = "missing_function(frame)"
    pole.select_set(False)
    assert "1 driver on Pole could not run" in check("SELECTED").warning


def test_a_dead_driver_that_turns_nothing_is_not_mentioned():
    rig = flipping.copy_one_angle().subject.id_data
    rig.driver_add("pass_index").driver.expression = "missing_function(frame)"
    assert check().warning == ""


def test_shortening_a_wrists_turn_says_that_the_twist_bone_flips(run):
    """From -115° to 115° through 0°; the short way is through 180°."""
    twist = flipping.rigify_wrist(-115, 115).subject
    assert steps(twist).max() < 30
    report = run("fix_all", scope="FILE", wide_turns=True)
    assert steps(twist).max() > 170
    (warning,) = report.warnings
    assert "brings on 1 flip in the played pose: DEF-forearm.L.001 flips 1" in warning


def test_a_repair_of_a_spare_action_or_of_a_control_elsewhere_says_so_too(run):
    control, follower = new_object("Control"), new_object("Follower")
    constrain(follower, "COPY_ROTATION", control, influence=0.5)
    twisting(control, -115, 115)
    assert "Follower flips" in run("fix_all", scope="FILE").warnings[0]
    twist, hand = pair()
    constrain(twist, "COPY_ROTATION", hand, influence=0.5)
    twisting(hand, -115, 115)
    put_away(hand.id_data, "Spare")
    new_action(hand.id_data)
    assert " in Spare" in run("fix_all", scope="FILE").warnings[0]


def test_a_repair_keeps_the_posing_of_another_rig_that_it_plays(run):
    control, (twist, hand) = new_object("Control"), pair()
    twisting(control, -115, 115)
    twisting(hand, 0, 20)
    constrain(twist, "LIMIT_ROTATION", owner_space="LOCAL", use_limit_x=True)
    constrain(twist, "COPY_ROTATION", control, influence=0.5)
    bpy.context.scene.frame_set(7)
    hand.rotation_quaternion = turn(33, X)
    assert run("fix_all", scope="FILE").warnings
    bpy.context.view_layer.update()
    assert hand.rotation_quaternion[:] == pytest.approx(turn(33, X))


def test_a_flip_that_was_there_before_is_not_blamed_on_the_repair(run):
    flipping.partial_influence()
    (before,) = flips()
    report = run("rebuild_slerp", scope="FILE")
    (after,) = flips()
    assert (report.changed, report.warnings, after.start != before.start) == (True, (), True)


REAL_FLIPS = {
    "quaternius_man.blend": [("ERROR", "Man_RunningJump", "UpperLeg.L", 6, "IK", "Foot.L")],
    "m2m_human_backflip.blend": [("WARNING", "Backflip", "upperarm_r", 21, "IK", "CTRL_Arm_R")],
    "quaternius_knight.blend": [],
    "quaternius_bat.blend": [],
    "quaternius_robot.blend": [],
    "yofrankie_sheep.blend": [],
    "chronolooper_character.blend": [],
}


@pytest.mark.parametrize("name", REAL_FLIPS)
def test_real_rigs(name):
    open_real(name)
    result = check("FILE")
    assert result.plays
    assert [
        (f.severity.name, f.action, f.target.name, f.start, f.cause.type, f.controls[0].name)
        for f in result.flips
    ] == REAL_FLIPS[name]
