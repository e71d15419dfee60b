"""Nothing that depends on a track's numbers or mode may move, and nothing else may be refused."""

import re

import bpy
import numpy as np
import pytest

from quat_tools.blender import compat
from quat_tools.blender.playing import sampler
from tests.support.rotations import X, Y, degrees_apart, travel, turn
from tests.support.scenes import (
    add_cycles,
    all_curves,
    animate,
    assert_plays,
    between,
    drive,
    kinds,
    new_action,
    new_object,
    new_rig,
    nla_operator,
    played,
    push_down,
    snapshot,
    spaced,
    strip_modifier,
    thing,
    turns,
    yaws,
)

WRAP = yaws(100, 170, -170)
FLIP = spaced([turn(20), turn(40), -turn(60), -turn(80)])
TILTED = spaced([(10, 0, 0), (50, 40, 20), (-20, 70, 90)])
REPAIRS = [("fix_all", {}), ("rebuild_slerp", {}), ("convert_mode", {"mode": "QUATERNION"})]


def bystander(name="Needle"):
    active = bpy.context.view_layer.objects.active
    other = new_object(name, "XYZ")
    other.select_set(False)
    bpy.context.view_layer.objects.active = active
    return other


def needle_on(source, path="rotation_euler[2]", expression="value / 4"):
    return drive(bystander(), "rotation_euler", source, path, expression)


def through_the_scene(owner):
    bpy.context.scene.camera = owner
    variable = needle_on(owner).driver.variables[0]
    variable.type = "CONTEXT_PROP"
    variable.targets[0].data_path = "camera.rotation_euler[2]"


def through_a_child(owner):
    child = bystander("Child")
    child.parent = owner
    needle_on(child, "parent.rotation_euler[2]")


def on_a_hidden_object(owner):
    needle_on(owner).id_data.hide_viewport = True


def muted(owner):
    needle_on(owner).mute = True


def switched_on_late(owner):
    switch = bystander("Switch")
    animate(switch, {60: (0, 0, 0), 61: (1, 0, 0), 62: (0, 0, 0)}, "location")
    variable = needle_on(owner, expression="value / 4 * on").driver.variables.new()
    variable.name, variable.targets[0].id, variable.targets[0].data_path = (
        "on",
        switch,
        "location.x",
    )


def on_a_shape_key(owner):
    mesh = bpy.data.meshes.new("Face")
    mesh.vertices.add(1)
    face = new_object("Face", data=mesh)
    face.shape_key_add()
    drive(face.shape_key_add(), "value", owner, "rotation_euler[2]", "value / 4", -1)


def in_a_node_tree(owner):
    world = bpy.data.worlds.new("Sky")
    if world.node_tree is None:
        world.use_nodes = True
    socket = world.node_tree.nodes["Background"].inputs[1]
    drive(socket, "default_value", owner, "rotation_euler[2]", "value + 4", -1)


def on_the_scene(owner):
    drive(bpy.context.scene, "gravity", owner, "rotation_euler[2]")


def in_a_blocked_script(owner):
    needle_on(owner, expression="__import__('math').sin(value / 4)")


def in_a_spare_action(owner):
    needle_on(owner)
    owner.animation_data.action.name = "ThingAction"
    owner.animation_data.action = None


def in_a_stashed_action(owner):
    needle_on(owner)
    push_down(owner)
    owner.animation_data.nla_tracks[0].mute = True


TURNED = r"a driver on Needle would turn Needle by \d+°"
READERS = {
    through_the_scene: TURNED,
    through_a_child: TURNED,
    on_a_hidden_object: TURNED,
    muted: TURNED + ".* with muted constraints and drivers on",
    switched_on_late: TURNED + " at frame 61",
    on_a_shape_key: "a driver on Key would change",
    in_a_node_tree: "a driver on Sky would change",
    on_the_scene: "a driver on Scene would change its gravity",
    in_a_blocked_script: "Blender cannot run it",
    in_a_spare_action: TURNED + ".* when the action plays",
    in_a_stashed_action: TURNED + ".* when the action plays",
}


def setup():
    return [
        (
            each.name,
            each.rotation_mode,
            each.hide_viewport,
            (data := each.animation_data)
            and (data.action, compat.played_slot(data), data.use_nla, data.use_tweak_mode),
            data and [(d.mute, d.driver.is_valid) for d in data.drivers],
            data and [(t.mute, t.is_solo, [s.mute for s in t.strips]) for t in data.nla_tracks],
        )
        for each in bpy.data.objects
    ], len(bpy.data.scenes)


@pytest.mark.parametrize(("name", "options"), REPAIRS)
@pytest.mark.parametrize("reader", READERS)
def test_a_driver_is_found_however_it_gets_there(run, reader, name, options):
    owner, _ = thing(WRAP, "XYZ")
    reader(owner)
    bpy.context.view_layer.update()
    before = snapshot(), setup()
    assert re.search(READERS[reader], run(name, scope="FILE", **options))
    assert (snapshot(), setup()) == before


def test_only_the_track_to_blame_is_taken_back(run):
    rig = new_rig([f"Bone {number}" for number in range(7)], "XYZ")
    curves = [animate(bone, WRAP) for bone in rig.pose.bones]
    needle = needle_on(rig, "pose.bones[4].rotation_euler[2]").id_data
    before, poses = snapshot(curves[4]), played(needle, list(WRAP))
    report = run("fix_all")
    assert "Fixed 6 Euler flips in 6 tracks" in report
    assert "Bone 4: a driver on Needle would turn Needle by 90° at frame 21" in report
    assert (snapshot(curves[4]), kinds()) == (before, ["euler_flip"])
    assert_plays(needle, list(WRAP), poses)


@pytest.mark.parametrize("expression", ["value", "sin(value)", "2 * value"])
def test_a_driver_that_cannot_tell_is_no_obstacle(run, expression):
    needle = needle_on(thing(WRAP, "XYZ")[0], expression=expression).id_data
    before = played(needle, list(WRAP))
    run("fix_all")
    assert kinds() == []
    assert_plays(needle, list(WRAP), before)


def test_a_blocked_script_protects_only_what_it_reads(run):
    in_a_blocked_script(thing(WRAP, "XYZ", "Read")[0])
    thing(WRAP, "XYZ", "Unread")
    report = run("fix_all", scope="FILE")
    assert "Fixed 1 Euler flip in 1 track. Left alone: Action › Read" in report


@pytest.mark.parametrize("override", [False, True])
def test_a_spare_action_is_played_on_a_linked_rig(run, tmp_path, override):
    rig, path = new_rig(mode="XYZ"), str(tmp_path / "rig.blend")
    drive(
        rig.pose.bones["Lower"],
        "rotation_euler",
        rig,
        'pose.bones["Upper"].rotation_euler.z',
        "value / 4",
    )
    animate(rig.pose.bones["Upper"], WRAP)
    rig.animation_data.action = None
    bpy.data.libraries.write(path, {rig})
    bpy.data.objects.remove(rig)
    with bpy.data.libraries.load(path, link=True) as (_, wanted):
        wanted.objects = ["Rig"]
    bpy.context.scene.collection.objects.link(wanted.objects[0])
    if override:
        wanted.objects[0].override_create(remap_local_usages=True)
    before = snapshot(), setup()
    assert "would turn Lower by 90°" in run("fix_all", scope="FILE")
    assert (snapshot(), setup()) == before


def test_a_rebuild_keeps_the_lengths_that_a_driver_reads(run):
    owner, _ = thing(spaced([turn(0), 1.3 * turn(90)]))
    needle = needle_on(owner, "rotation_quaternion[3]").id_data
    before = played(needle, [1, 11])
    assert "Left" not in run("rebuild_slerp")
    assert_plays(needle, [1, 11], before)
    assert_plays(owner, between(1, 11), [turn(9 * (t - 1)) for t in between(1, 11)], 0.001)


def test_a_driver_that_reads_an_unanimated_bone_does_not_go_dead(run):
    rig = new_rig(mode="XYZ")
    needle_on(rig, 'pose.bones["Lower"].rotation_euler[0]')
    assert "when it is posed" in run("convert_mode", mode="QUATERNION")
    assert [bone.rotation_mode for bone in rig.pose.bones] == ["QUATERNION", "XYZ"]
    assert rig.animation_data is None
    assert rig.pose.bones["Lower"].rotation_euler[:] == (0, 0, 0)


def test_a_track_with_two_faults_is_left_whole_and_listed_once(run):
    owner, curves = thing(spaced([turn(0), -turn(90), turn(180), turn(270), turn(360)]))
    add_cycles(curves)
    needle_on(owner, "rotation_quaternion[3]")
    before = snapshot()
    assert run("fix_all").count("Warning: Left alone") == 1
    assert snapshot() == before


def test_a_muted_group_lets_the_strip_below_show(run):
    owner, _ = thing(turns(0, 30, 60, 90))
    push_down(owner)
    animate(owner, {1: -turn(10), 31: -turn(10)})[0].group.mute = True
    push_down(owner)
    animate(owner, {1: turn(80), 31: turn(80)})
    push_down(owner, blend_in=20)
    before = played(owner, between(1, 31))
    assert kinds() == []
    run("fix_all", scope="SCENE")
    assert_plays(owner, between(1, 31), before)


def test_limits_on_a_strip(run):
    owner, _ = thing(yaws(150, 170, -170, -150), "XYZ")
    limits = strip_modifier(owner, push_down(owner), "LIMITS")
    limits.use_max_y, limits.max_y = True, 3.1
    before = snapshot()
    assert "would turn Thing by 32° at frame 31" in run("fix_all", scope="SCENE")
    assert snapshot() == before


def mute_track(animation):
    animation.nla_tracks[1].mute = True


def mute_strip(animation):
    animation.nla_tracks[1].strips[0].mute = True


def solo_base(animation):
    animation.nla_tracks[0].is_solo = True


def nla_off(animation):
    animation.use_nla = False


def tweak_base(animation):
    track = animation.nla_tracks.active = animation.nla_tracks[0]
    animation.nla_tracks[1].strips[0].select = False
    track.select = track.strips[0].select = True
    nla_operator(bpy.ops.nla.tweakmode_enter)
    animation.nla_tracks.active = animation.nla_tracks[1]


def covered(animation):
    animate(animation.id_data, turns(0, 10))


@pytest.mark.parametrize("hide", [mute_track, mute_strip, solo_base, nla_off, tweak_base, covered])
@pytest.mark.parametrize(
    ("name", "options", "layer"),
    [("fix_signs", {}, "ADD"), ("convert_mode", {"mode": "XYZ"}, "COMBINE")],
)
def test_a_layer_counts_while_it_is_hidden(run, hide, name, options, layer):
    owner, _ = thing(spaced([turn(10, X), -turn(70, (1, 1, 0)), -turn(120, (0, 1, 1))]))
    push_down(owner)
    animate(owner, {1: turn(20, Y), 21: turn(50, (1, 0, 1))})
    push_down(owner, blend_type=layer)
    hide(owner.animation_data)
    before = snapshot(), setup()
    report = run(name, scope="SCENE", **options)
    assert "the NLA of Thing would turn Thing by" in report
    assert "mute" not in report
    assert (snapshot(), setup()) == before


def test_a_fade_between_two_keys_counts(run):
    owner, _ = thing({1: turn(0), 21: turn(80), 31: -turn(90), 41: -turn(90)})
    push_down(owner, blend_in=3, blend_out=3)
    owner.animation_data.nla_tracks[0].mute = True
    before = snapshot()
    assert "with the NLA track NlaTrack on" in run("fix_signs", scope="SCENE")
    assert snapshot() == before


def test_a_constraint_that_follows_its_targets_order(run):
    parent, _ = thing(TILTED, "XYZ")
    child = bystander("Child")
    follow = child.constraints.new("CHILD_OF")
    follow.target = parent
    follow.use_rotation_x = follow.use_rotation_y = follow.set_inverse_pending = False
    before = played(child, list(TILTED))
    assert "a constraint would turn Child by 43°" in run("convert_mode", mode="ZXY")
    assert "Converted 1" in run("convert_mode", mode="QUATERNION")
    assert_plays(child, list(TILTED), before)


def test_an_action_constraint_starts_from_the_rest_pose(run):
    rig = new_rig(["Lid"], "XYZ")
    lid = rig.pose.bones[0]
    animate(lid, yaws(0, 40), channels=[2])
    action, rig.animation_data.action = rig.animation_data.action, None
    play = lid.constraints.new("ACTION")
    compat.assign(play, action, compat.channelbags(action)[0].slot)
    play.use_eval_time, play.eval_time, play.frame_start, play.frame_end = True, 0.5, 1, 11
    lid.rotation_euler.x = np.radians(30)
    bpy.context.view_layer.update()
    before = lid.matrix.to_quaternion()[:]
    run("convert_mode", mode="QUATERNION")
    assert lid.rotation_mode == "QUATERNION"
    assert degrees_apart(before, lid.matrix.to_quaternion()[:]) < 0.05


@pytest.mark.parametrize("outcome", ["plain", "proven", "refused", "converted"])
def test_the_frame_the_posing_and_the_undo_history_stay(run, outcome):
    rig = new_rig()
    upper, lower = rig.pose.bones
    animate(upper, FLIP)
    animate(lower, turns(0, 40))
    if outcome != "plain":
        upper.constraints.new("LIMIT_SCALE")
    if outcome == "refused":
        needle_on(rig, 'pose.bones["Upper"].rotation_quaternion[3]')
        push_down(rig).mute = True
        new_action(rig)
        animate(lower, turns(0, 40))
    bpy.context.scene.frame_set(5)
    lower.rotation_quaternion = turn(70, X)
    bpy.ops.ed.undo_push()
    before, frames_seen = snapshot(), []
    bpy.app.handlers.frame_change_post.append(lambda *_: frames_seen.append(1))

    name, options = ("convert_mode", {"mode": "XYZ"}) if outcome == "converted" else ("fix_all", {})
    run(name, scope="SCENE", **options)
    assert (snapshot() == before) == (outcome == "refused")
    assert (bpy.context.scene.frame_current, frames_seen) == (5, [])
    assert degrees_apart(lower.matrix_basis.to_quaternion()[:], turn(70, X)) < 0.001
    bpy.app.handlers.frame_change_post.pop()
    bpy.ops.ed.undo()
    assert snapshot() == before


def test_the_sampler_plays_what_the_scene_plays():
    rig = new_rig()
    upper, lower = rig.pose.bones
    animate(upper, spaced([turn(0), turn(80, X), turn(40, Y)]))
    animate(rig, turns(0, 90))
    track = lower.constraints.new("DAMPED_TRACK")
    track.target = bystander()
    frames = np.array([1, 4.5, 17])
    samples = sampler.sample([rig], frames)
    assert [who.name for who in samples.subjects] == ["Rig", "Upper", "Lower"]
    assert travel(played(upper, frames)) > 10
    for row, frame in enumerate(frames):
        bpy.context.scene.frame_set(int(frame), subframe=frame % 1)
        assert np.array_equal(samples.final[row], [rig.matrix_world, upper.matrix, lower.matrix])
        assert np.array_equal(samples.local[row, 1], upper.matrix_basis)


def test_a_failure_while_playing_leaves_everything_as_it_was(monkeypatch):
    in_a_stashed_action(thing(WRAP, "XYZ")[0])
    before = snapshot(all_curves()), setup()
    monkeypatch.setattr(sampler._Reader, "read", lambda *_: 1 / 0)
    with pytest.raises(RuntimeError, match="changed nothing"):
        bpy.ops.quat_tools.fix_all(scope="FILE")
    assert (snapshot(all_curves()), setup()) == before
