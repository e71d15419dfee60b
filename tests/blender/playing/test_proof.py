"""Nothing that depends on a track's numbers or mode may move, and nothing else may be refused."""

import re

import bpy
import numpy as np
import pytest

from tests.support.examples import WRAP, bystander, in_a_stashed_action, needle_on, scene_state
from tests.support.reports import assert_done, assert_refused, assert_skipped
from tests.support.rotations import degrees_apart, turn
from tests.support.scenes import (
    animate,
    assert_plays,
    assign,
    between,
    drive,
    findings,
    kinds,
    new_object,
    new_rig,
    played,
    push_down,
    snapshot,
    spaced,
    strip_modifier,
    thing,
    turns,
    yaws,
)

TILTED = spaced([(10, 0, 0), (50, 40, 20), (-20, 70, 90)])
REPAIRS = [("fix_all", {}), ("rebuild_slerp", {}), ("convert_mode", {"mode": "QUATERNION"})]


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


@pytest.mark.parametrize(("name", "options"), REPAIRS)
@pytest.mark.parametrize("reader", READERS)
def test_a_driver_is_found_however_it_gets_there(run, reader, name, options):
    owner, _ = thing(WRAP, "XYZ")
    reader(owner)
    bpy.context.view_layer.update()
    before = snapshot(), scene_state()
    (skip,) = run(name, scope="FILE", **options).skipped
    assert re.search(READERS[reader], skip.reason)
    assert (snapshot(), scene_state()) == before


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
    assert_skipped(report, "Blender cannot run it", "Read")
    assert [found.target for found in findings()] == ["Read"]


def test_a_rebuild_keeps_the_lengths_that_a_driver_reads(run):
    owner, _ = thing(spaced([turn(0), 1.3 * turn(90)]))
    needle = needle_on(owner, "rotation_quaternion[3]").id_data
    before = played(needle, [1, 11])
    assert_done(run("rebuild_slerp"))
    assert_plays(needle, [1, 11], before)
    assert_plays(owner, between(1, 11), [turn(9 * (t - 1)) for t in between(1, 11)], 0.001)


def test_a_driver_that_reads_an_unanimated_bone_does_not_go_dead(run):
    rig = new_rig(mode="XYZ")
    needle_on(rig, 'pose.bones["Lower"].rotation_euler[0]')
    assert_skipped(run("convert_mode", mode="QUATERNION"), "when it is posed", "Lower")
    assert [bone.rotation_mode for bone in rig.pose.bones] == ["QUATERNION", "XYZ"]
    assert rig.animation_data is None
    assert rig.pose.bones["Lower"].rotation_euler[:] == (0, 0, 0)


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
    assert_refused(run("fix_all", scope="SCENE"), "by 32° at frame 31")
    assert snapshot() == before


def test_a_constraint_that_follows_its_targets_order(run):
    parent, _ = thing(TILTED, "XYZ")
    child = bystander("Child")
    follow = child.constraints.new("CHILD_OF")
    follow.target = parent
    follow.use_rotation_x = follow.use_rotation_y = follow.set_inverse_pending = False
    before = played(child, list(TILTED))
    assert_refused(run("convert_mode", mode="ZXY"), "would turn Child by 43°")
    assert_done(run("convert_mode", mode="QUATERNION"))
    assert parent.rotation_mode == "QUATERNION"
    assert_plays(child, list(TILTED), before)


def test_an_action_constraint_starts_from_the_rest_pose(run):
    rig = new_rig(["Lid"], "XYZ")
    lid = rig.pose.bones[0]
    animate(lid, yaws(0, 40), channels=[2])
    action, rig.animation_data.action = rig.animation_data.action, None
    play = lid.constraints.new("ACTION")
    assign(play, action)
    play.use_eval_time, play.eval_time, play.frame_start, play.frame_end = True, 0.5, 1, 11
    lid.rotation_euler.x = np.radians(30)
    bpy.context.view_layer.update()
    before = lid.matrix.to_quaternion()[:]
    run("convert_mode", mode="QUATERNION")
    assert lid.rotation_mode == "QUATERNION"
    assert degrees_apart(before, lid.matrix.to_quaternion()[:]) < 0.05
