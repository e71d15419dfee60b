import bpy
import numpy as np
import pytest

from quat_tools.blender import compat
from quat_tools.core import EULER_ORDERS
from tests.support.rotations import X, Y, random_walk, travel, turn
from tests.support.scenes import (
    add_cycles,
    all_curves,
    animate,
    assert_plays,
    between,
    drive,
    key_counts,
    kinds,
    new_action,
    new_object,
    new_rig,
    played,
    push_down,
    remove_key,
    set_keys,
    snapshot,
    spaced,
    thing,
    turns,
    yaws,
)

MODES = ["QUATERNION", *EULER_ORDERS, "AXIS_ANGLE"]
EULER_KEYS = spaced(
    [(0, 0, 0), (40, 30, 80), (-20, 50, 130), (10, -30, 60), (70, 10, 0), (0, 0, -40)], 12
)


def source(mode):
    if mode == "QUATERNION":
        return spaced(random_walk(4, 6, 90), 12)
    if mode == "AXIS_ANGLE":
        return spaced(
            [
                (0, 0, 1, 0),
                (1, 0, 1, 0),
                (2, 1, 1, 0),
                (1.5, 1, 0, 1),
                (0.5, 0, 0, 1),
                (1, 0, 1, 1),
            ],
            12,
        )
    return EULER_KEYS


def assert_converts(run, owner, mode, times):
    before = played(owner, times)
    assert "Converted" in run("convert_mode", mode=mode)
    assert owner.rotation_mode == mode
    assert_plays(owner, times, before, 0.05)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (old, new)
        for old in ("QUATERNION", "XYZ", "ZXY", "AXIS_ANGLE")
        for new in MODES
        if old != new
    ],
)
def test_the_motion_survives_between_any_two_modes(run, old, new):
    owner, _ = thing(source(old), old)
    assert_converts(run, owner, new, between(1, 61, 1 / 16))
    assert key_counts(all_curves())[0] <= (20 if new == "QUATERNION" else 32)
    assert {curve.group.name for curve in all_curves()} == {"Thing"}
    assert kinds(["ERROR"]) == []
    converted = snapshot()
    run("convert_mode", mode=new)
    assert snapshot() == converted


@pytest.mark.parametrize("mode", ["QUATERNION", "ZYX", "XZY", "AXIS_ANGLE"])
@pytest.mark.parametrize(
    "keys",
    [
        yaws(0, 720),
        yaws(376, 132),
        spaced([(0, 0, 0), (0, 90, 0), (0, 400, 0)]),
        yaws(0, 200, 400, step=1),
    ],
)
def test_spins_survive(run, mode, keys):
    owner, _ = thing(keys, "XYZ")
    assert_converts(run, owner, mode, between(1, max(keys), 1 / 16))
    assert kinds(["ERROR"]) == []


def test_a_key_in_gimbal_lock(run):
    owner, _ = thing(spaced([turn(0), turn(90, Y), turn(170, Y)]))
    assert_converts(run, owner, "XYZ", between(1, 21))


def test_holds_steps_uneven_channels_and_cycles(run):
    owner, curves = thing(
        spaced([(0, 0, 0), (40, 30, 80), (40, 30, 80), (5, 5, 120), (0, 0, 200), (0, 0, 360)]),
        "XYZ",
    )
    set_keys(curves, slice(2, 3), interpolation="CONSTANT")
    remove_key(curves[0], 41)
    add_cycles(curves, "REPEAT_OFFSET")
    assert_converts(run, owner, "QUATERNION", between(-49, 101, 0.25))
    assert travel(played(owner, between(11, 30.5))) < 1e-3


def test_deltas_and_the_unkeyed_pose(run):
    still = new_object("Still", "XYZ")
    still.rotation_euler, still.delta_rotation_euler = (0.3, 0.5, 1), (1, 0.2, 0)
    owner, _ = thing(EULER_KEYS, "XYZ")
    animate(owner, yaws(0, 90), "delta_rotation_euler")
    pose = played(still, [1])
    for mode in ("ZYX", "QUATERNION"):
        assert_converts(run, owner, mode, between(1, 61))
        assert_plays(still, [1], pose)


def test_every_action_of_the_rig_is_converted(run):
    rig = new_rig(mode="XYZ")
    bone, motions = rig.pose.bones["Lower"], {}
    for name, angle in (("Unused", 50), ("Stashed", 90), ("Active", 130)):
        action = new_action(rig, name)
        animate(bone, spaced([(0, 0, 0), (angle, 20, 40)]))
        motions[action] = played(bone, between(1, 11))
        if name == "Stashed":
            push_down(rig).mute = True
    assert "3 tracks" in run("convert_mode", mode="QUATERNION")
    for action, motion in motions.items():
        compat.assign(rig.animation_data, action, compat.channelbags(action)[0].slot)
        assert_plays(bone, between(1, 11), motion, 0.05)


def shared_with_another(owner, _curves):
    other = new_object("Other", "XYZ")
    action = owner.animation_data.action
    compat.assign(other.animation_data_create(), action, compat.channelbags(action)[0].slot)
    other.select_set(False)


def read_by_a_driver(owner, _curves):
    reader = new_object("Reader")
    reader.select_set(False)
    drive(reader, "scale", owner, "rotation_euler[0]", "1 + value")


REFUSED = {
    "Other also uses": shared_with_another,
    "a driver": read_by_a_driver,
    "Noise": lambda _, c: c[0].modifiers.new("NOISE"),
    "locked": lambda _, c: setattr(c[0], "lock", True),
    "the NLA of Thing would turn": lambda o, _: push_down(o, blend_in=5),
    "ignored quaternion curves": lambda o, _: animate(o, turns(0, 30), "rotation_quaternion"),
    "one whole turn": lambda _, c: add_cycles(c, "REPEAT_OFFSET"),
    "keys its rotation mode": lambda o, _: o.keyframe_insert("rotation_mode"),
}


@pytest.mark.parametrize("reason", REFUSED)
def test_refusals_change_nothing(run, reason):
    owner, curves = thing(EULER_KEYS, "XYZ")
    REFUSED[reason](owner, curves)
    before = snapshot()
    assert reason in run("convert_mode", mode="QUATERNION")
    assert (snapshot(), owner.rotation_mode) == (before, "XYZ")


def test_a_constraint_that_follows_the_order_is_not_broken(run):
    owner, _ = thing(EULER_KEYS, "ZXY")
    limit = owner.constraints.new("LIMIT_ROTATION")
    limit.use_limit_x, limit.max_x = True, 0.2
    assert "a constraint would turn Thing" in run("convert_mode", mode="QUATERNION")
    owner.constraints[0].euler_order = "ZXY"
    assert_converts(run, owner, "QUATERNION", list(EULER_KEYS))


def test_muted_modifiers_keep_their_settings_and_their_axis(run):
    _, curves = thing(EULER_KEYS, "XYZ")
    envelope = curves[1].modifiers.new("ENVELOPE")
    envelope.mute = True
    for frame in (3, 20):
        envelope.control_points.add(frame).max = frame / 4
    for mode in ("QUATERNION", "ZXY"):
        assert "Converted 1" in run("convert_mode", mode=mode)
        (kept,) = next(c for c in all_curves() if c.array_index == len(all_curves()) - 2).modifiers
        assert kept.mute
        assert [(point.frame, point.max) for point in kept.control_points] == [(3, 0.75), (20, 5)]


def test_an_objects_spare_actions_are_converted_or_named(run):
    owner = new_object(mode="XYZ")
    for owner.name, name in (("Old Name", "Wave"), ("Thing", "ThingAction.001"), ("Thing", "Idle")):
        new_action(owner, name)
        animate(owner, EULER_KEYS)
    report = run("convert_mode", mode="QUATERNION")
    assert "Converted 1 rotation and 2 tracks" in report
    assert "nothing shows whose they are: Wave" in report
    assert len(all_curves(bpy.data.actions["ThingAction.001"])) == 4


@pytest.mark.skipif(not compat.HAS_SLOTS, reason="slots came in 4.4")
def test_an_unassigned_slot_is_named(run):
    owner, _ = thing(EULER_KEYS, "XYZ")
    animation, first = owner.animation_data, owner.animation_data.action_slot
    animation.action_slot = animation.action.slots.new("OBJECT", "Take 2")
    owner.keyframe_insert("rotation_euler")
    animation.action_slot = first
    assert "Action (slot Take 2)" in run("convert_mode", mode="QUATERNION")


@pytest.mark.parametrize(("scope", "count"), [("SELECTED", 1), ("ACTION", 2), ("RIG", 2)])
def test_the_wider_scopes_cover_unselected_bones(run, scope, count):
    rig = new_rig(mode="XYZ")
    for bone in rig.pose.bones:
        animate(bone, EULER_KEYS)
    bpy.ops.object.mode_set(mode="POSE")
    compat.select_only(rig, "Lower")
    run("convert_mode", scope=scope, mode="QUATERNION")
    assert [bone.rotation_mode for bone in rig.pose.bones].count("QUATERNION") == count


def test_strips_that_only_replace_each_other_convert(run):
    owner, _ = thing(EULER_KEYS, "XYZ", channels=[0, 2])
    push_down(owner)
    animate(owner, yaws(10, 80), channels=[0, 2])
    push_down(owner, 70)
    assert_converts(run, owner, "QUATERNION", between(1, 90))


def test_two_users_convert_together(run):
    owner, curves = thing(EULER_KEYS, "XYZ")
    shared_with_another(owner, curves)
    other = bpy.data.objects["Other"]
    other.select_set(True)
    assert_converts(run, other, "QUATERNION", between(1, 61))
    assert owner.rotation_mode == "QUATERNION"


def test_ignored_curves_are_found_both_ways():
    animate(new_object(mode="XYZ"), spaced([turn(0), turn(80, X)]), "rotation_quaternion")
    animate(new_object(), yaws(0, 90), "rotation_euler")
    assert kinds(["ERROR"]) == ["ignored_curves"] * 2
    animate(bpy.context.object, {1: np.array(turn(0))})
    assert kinds(["ERROR"]) == ["ignored_curves"]


def test_an_ignored_curve_that_a_generator_makes_is_found():
    (curve,) = animate(new_object(), yaws(0), "rotation_euler", channels=[2])
    curve.keyframe_points.clear()
    assert kinds() == []
    curve.modifiers.new("GENERATOR").coefficients = (0, 0.1)
    assert kinds() == ["ignored_curves"]


def test_a_pose_asset_suits_any_mode_from_5_3():
    rig = new_rig()
    animate(rig.pose.bones[0], yaws(40), "rotation_euler")
    rig.animation_data.action.asset_mark()
    rig.animation_data.action = None
    assert kinds() == ["ignored_curves"] * (bpy.app.version < (5, 3))


def test_converting_a_flip_keeps_it_and_warns(run):
    owner, _ = thing(turns(0, 300))
    before = played(owner, between(1, 11))
    assert "now real spins" in run("convert_mode", mode="XYZ")
    assert_plays(owner, between(1, 11), before, 0.05)
