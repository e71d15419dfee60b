"""The record on the action: what it survives, and what happens when it cannot be read."""

import contextlib

import bpy
import numpy as np
import pytest

import quat_tools
from quat_tools.blender import compat
from tests.support.live import FRAMES, key_pose, update, walker
from tests.support.reports import assert_done, assert_refused
from tests.support.rotations import as_values, random_walk, slerp, turn
from tests.support.scenes import (
    ROOT,
    all_curves,
    animate,
    assert_plays,
    assign,
    between,
    findings,
    kinds,
    needs_slots,
    new_rig,
    played,
    snapshot,
)


@contextlib.contextmanager
def without_the_add_on():
    quat_tools.unregister()
    try:
        yield
        update()
    finally:
        quat_tools.register()


def repose(subject):
    subject.rotation_euler = [angle + 0.3 for angle in subject.rotation_euler]
    subject.keyframe_insert("rotation_euler", frame=bpy.context.scene.frame_current)


def assert_slerp(subject):
    times = between(1, 66, 0.5)
    assert_plays(subject, times, slerp(FRAMES, played(subject, FRAMES), times), 0.05)


def assert_follows(subject):
    bpy.context.scene.frame_set(25)
    repose(subject)
    update()
    assert_slerp(subject)


@pytest.fixture
def rig(run):
    """Only its first bone is rebuilt."""
    rig = new_rig(["Arm.L", 'Arm "R"'], "XYZ")
    for seed, bone in enumerate(rig.pose.bones):
        animate(
            bone, dict(zip(FRAMES, as_values(random_walk(seed, 6, 60, 30), "XYZ"), strict=True))
        )
        if not seed:
            run("rebuild_slerp")
    return rig


def reopen(folder):
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "saved.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(folder / "saved.blend"))


@pytest.mark.parametrize("watching", [True, False])
@pytest.mark.parametrize("change", ["rename", "swap"])
def test_it_survives_renaming_bones(rig, run, change, watching):
    rebuilt, plain = rig.pose.bones
    if change == "swap":
        run("rebuild_slerp", scope="ACTION", timing="SMOOTH")
        bpy.ops.object.mode_set(mode="POSE")
        bpy.ops.pose.select_all(action="DESELECT")
        compat.select_only(rig, rebuilt.name)
        run("rebuild_slerp")
    with contextlib.nullcontext() if watching else without_the_add_on():
        name, rebuilt.name = (
            rebuilt.name,
            "A name of more letters than a property can have in its own",
        )
        if change == "swap":
            other, plain.name = plain.name, name
            rebuilt.name = other
    assert_follows(rebuilt)


def test_it_survives_renaming_and_editing_at_once(rig):
    bone = rig.pose.bones[0]
    bpy.context.scene.frame_set(25)
    bone.name = "Other"
    repose(bone)
    update()
    assert_slerp(bone)


def test_deleting_a_live_track_does_not_pass_it_on_to_a_bone_with_like_keys(rig):
    plain = rig.pose.bones[1]
    channelbag = compat.channelbags(rig.animation_data.action)[0]
    for frame in FRAMES:
        plain.rotation_euler = [curve.evaluate(frame) for curve in channelbag.fcurves[:3]]
        plain.keyframe_insert("rotation_euler", frame=frame)
    for curve in channelbag.fcurves[:3]:
        channelbag.fcurves.remove(curve)
    before = snapshot()
    update()
    assert snapshot() == before


@needs_slots
def test_it_survives_renaming_the_slot_the_action_and_the_object(rig):
    rig.name = rig.animation_data.action.name = rig.animation_data.action_slot.name_display = "New"
    assert_follows(rig.pose.bones[0])


def test_a_copy_of_the_action_is_live_by_itself(rig):
    original = rig.animation_data.action
    before = snapshot(all_curves(original))
    assign(rig.animation_data, original.copy())
    assert_follows(rig.pose.bones[0])
    assert snapshot(all_curves(original)) == before


@pytest.mark.parametrize("way", ["open", "append"])
def test_it_survives_saving(rig, tmp_path, way):
    reopen(tmp_path)
    if way == "append":
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.ops.wm.append(directory=str(tmp_path / "saved.blend" / "Object"), filename="Rig")
    assert kinds() == []
    assert_follows(bpy.data.objects["Rig"].pose.bones[0])


@pytest.mark.parametrize("way", ["enable", "open", "append"])
def test_a_track_edited_without_the_add_on_waits_for_a_click_or_an_edit(rig, tmp_path, way):
    with without_the_add_on():
        bpy.context.scene.frame_set(25)
        repose(rig.pose.bones[0])
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "saved.blend"))
    edited = snapshot()
    if way == "open":
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "saved.blend"))
    elif way == "append":
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.ops.wm.append(directory=str(tmp_path / "saved.blend" / "Object"), filename="Rig")
    curves = all_curves()
    # Neither an edit of another track nor an undo is leave to change this one.
    bpy.ops.ed.undo_push()
    curves[4].keyframe_points[0].co.y += 0.1
    curves[0].keyframe_points[0].select_control_point = False
    bpy.ops.ed.undo_push()
    update()
    bpy.ops.ed.undo()
    bpy.context.scene.frame_set(3)
    assert snapshot() == edited
    assert [(f.kind, f.target) for f in findings()] == [("stale_slerp", "Arm.L")]
    assert_follows(bpy.data.objects["Rig"].pose.bones[0])
    assert kinds() == []


def damage_a_column(action):
    action["quat_tools"]["rebuilt_tracks"]["0"]["rebuilt"]["co"] = b"12345678"


DAMAGE = {
    "text": (lambda action: action.__setitem__("quat_tools", "text"), "damaged"),
    "number": (lambda action: action.__setitem__("quat_tools", 3), "damaged"),
    "no version": (lambda action: action["quat_tools"].pop("version"), "damaged"),
    "no entries": (lambda action: action["quat_tools"].update({"rebuilt_tracks": 1}), "damaged"),
    "a column": (damage_a_column, "damaged"),
    "later": (lambda action: action["quat_tools"].update({"version": 2}), "later Quat Tools"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_record_that_cannot_be_read_is_reported_and_left(run, damage):
    owner = walker(0, "XYZ")
    run("rebuild_slerp")
    action, (spoil, reason) = owner.animation_data.action, DAMAGE[damage]
    spoil(action)

    def stored():
        value = action["quat_tools"]
        return value.to_dict() if hasattr(value, "to_dict") else value

    before = stored()
    key_pose(owner, 25, turn(30))
    edited = snapshot()
    update()
    assert snapshot() == edited
    (found,) = (each for each in findings() if each.kind == "stale_slerp")
    assert reason in found.sentence
    assert_refused(run("auto_handles"), reason)
    assert reason in run("rebuild_slerp").warnings[-1]
    run("convert_mode", mode="QUATERNION")
    assert stored() == before


def test_the_format_is_as_documented(run):
    owner = walker(0, "XYZ")
    run("rebuild_slerp")
    (record,) = (value.to_dict() for value in owner.animation_data.action.values())
    page = (ROOT / "docs" / "stored-data.md").read_text(encoding="utf-8")
    (entry,) = record["rebuilt_tracks"].values()
    names = [*record, *entry, *entry["styles"][0], *entry["rebuilt"]]
    assert (record["version"], [name for name in names if f"`{name}`" not in page]) == (1, [])


def append_objects(name):
    with bpy.data.libraries.load(str(ROOT / "tests" / "data" / name)) as (found, wanted):
        wanted.objects = found.objects
    for each in wanted.objects:
        bpy.context.scene.collection.objects.link(each)
    return wanted.objects


def test_what_the_first_release_rebuilt_opens_unchanged_and_can_be_ended(run):
    """The file has an object for each timing in quaternions and in XYZ, rebuilt by 0.1.0."""
    owners = append_objects("first_release.blend")
    saved = snapshot()
    for curve in all_curves():
        curve.mute = False
    update()
    assert (snapshot(), kinds(), len(owners)) == (saved, [], 6)
    poses = [played(owner, [1, 13, 25, 41, 50]) for owner in owners]
    assert_done(run("auto_handles", scope="SCENE"))
    keys = [key for curve in all_curves() for key in curve.keyframe_points]
    assert {k.handle_left_type for k in keys} | {k.handle_right_type for k in keys} == {
        "AUTO_CLAMPED"
    }
    for owner, expected in zip(owners, poses, strict=True):
        assert_plays(owner, [1, 13, 25, 41, 50], expected)


def test_what_a_reduction_has_spent_is_kept_on_the_action_and_not_in_the_keys(run, tmp_path):
    rig = new_rig(["Arm"])
    waves = {
        f: turn(40 * np.sin(f / 9) + 9 * np.sin(f / 2.3), (1, 2, np.sin(f / 7))) for f in range(200)
    }
    curves = animate(rig.pose.bones[0], waves, back=1.7)
    assert_done(run("reduce_keys"))
    assert {round(key.back, 3) for curve in curves for key in curve.keyframe_points} == {1.7}
    rig.pose.bones[0].name = "Other"
    reopen(tmp_path)
    assert "reduced already" in run("reduce_keys").result
    assert_done(run("reduce_keys", tolerance=0.05))
    assert len(bpy.data.actions[0]["quat_tools"]["reduced_tracks"]) == 1
