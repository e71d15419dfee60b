import bpy
import pytest

from tests.support.examples import EULER_KEYS, assert_converts, bystander
from tests.support.reports import assert_done, assert_refused, assert_warned
from tests.support.scenes import (
    add_cycles,
    all_curves,
    animate,
    assert_plays,
    assign,
    between,
    drive,
    needs_slots,
    new_action,
    new_object,
    new_rig,
    played,
    pose_mode,
    push_down,
    snapshot,
    spaced,
    thing,
    turns,
    yaws,
)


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
    assert_done(run("convert_mode", mode="QUATERNION"))
    assert bone.rotation_mode == "QUATERNION"
    for action, motion in motions.items():
        assign(rig.animation_data, action)
        assert_plays(bone, between(1, 11), motion, 0.05)


def shared_with_another(owner, _curves):
    assign(bystander("Other").animation_data_create(), owner.animation_data.action)


def read_by_a_driver(owner, _curves):
    drive(bystander("Reader"), "scale", owner, "rotation_euler[0]", "1 + value")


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
    assert_refused(run("convert_mode", mode="QUATERNION"), reason)
    assert (snapshot(), owner.rotation_mode) == (before, "XYZ")


def test_a_constraint_that_follows_the_order_is_not_broken(run):
    owner, _ = thing(EULER_KEYS, "ZXY")
    limit = owner.constraints.new("LIMIT_ROTATION")
    limit.use_limit_x, limit.max_x = True, 0.2
    assert_refused(run("convert_mode", mode="QUATERNION"), "a constraint would turn Thing")
    assert owner.rotation_mode == "ZXY"
    owner.constraints[0].euler_order = "ZXY"
    assert_converts(run, owner, "QUATERNION", list(EULER_KEYS))


def test_an_objects_spare_actions_are_converted_or_named(run):
    owner = new_object(mode="XYZ")
    for owner.name, name in (("Old Name", "Wave"), ("Thing", "ThingAction.001"), ("Thing", "Idle")):
        new_action(owner, name)
        animate(owner, EULER_KEYS)
    report = run("convert_mode", mode="QUATERNION")
    assert_warned(report, "Wave")
    channels = {action.name: len(all_curves(action)) for action in bpy.data.actions}
    assert channels == {"Wave": 3, "ThingAction.001": 4, "Idle": 4}


@needs_slots
def test_an_unassigned_slot_is_named(run):
    owner, _ = thing(EULER_KEYS, "XYZ")
    animation, first = owner.animation_data, owner.animation_data.action_slot
    animation.action_slot = animation.action.slots.new("OBJECT", "Take 2")
    owner.keyframe_insert("rotation_euler")
    animation.action_slot = first
    assert_warned(run("convert_mode", mode="QUATERNION"), "Take 2")
    assert owner.rotation_mode == "QUATERNION"


@pytest.mark.parametrize(("scope", "count"), [("SELECTED", 1), ("ACTION", 2), ("RIG", 2)])
def test_the_wider_scopes_cover_unselected_bones(run, scope, count):
    rig = new_rig(mode="XYZ")
    for bone in rig.pose.bones:
        animate(bone, EULER_KEYS)
    pose_mode(rig, only="Lower")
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


def test_objects_tied_by_shared_actions_are_left_together(run):
    """The first two share an action and the last two another, but a driver reads only the last."""
    first, _ = thing(turns(0, 40), name="First")
    middle, last = new_object("Middle"), thing(turns(0, 70), name="Last")[0]
    apart, _ = thing(turns(0, 20), name="Apart")
    middle.animation_data_create()
    push_down(middle, action=last.animation_data.action)
    assign(middle.animation_data, first.animation_data.action)
    drive(new_object("Dial"), "location", last, "rotation_quaternion[3]")
    report = run("convert_mode", scope="SCENE", mode="XYZ")
    assert {skip.target for skip in report.skipped} == {"First", "Middle", "Last"}
    assert all("a driver on Dial" in skip.reason for skip in report.skipped)
    modes = [each.rotation_mode for each in (first, middle, last, apart)]
    assert modes == ["QUATERNION", "QUATERNION", "QUATERNION", "XYZ"]
