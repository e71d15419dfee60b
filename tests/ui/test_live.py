"""When a live track is solved again, and what else stays as it is."""

import bpy
import pytest
from mathutils import Matrix

from quat_tools.blender.fcurves.key_memory import key_memory
from quat_tools.blender.operations import following
from tests.support.live import FRAMES, curves_of, key_at, select_only, update, walker
from tests.support.rotations import as_values, random_walk, slerp
from tests.support.scenes import (
    animate,
    assert_plays,
    between,
    drive,
    kinds,
    new_object,
    new_rig,
    played,
    property_of,
    snapshot,
)


@pytest.fixture
def solved(monkeypatch):
    """The targets of the tracks that have been solved again."""
    targets, real = [], following.repair_unasked

    def observed(cache, tracks, *arguments, **options):
        targets.extend(track.target for track in tracks)
        real(cache, tracks, *arguments, **options)

    monkeypatch.setattr(following, "repair_unasked", observed)
    return targets


def live_rig(run, mode):
    rig = new_rig(["A", "B", "C"], mode)
    for seed, bone in enumerate(rig.pose.bones):
        animate(bone, dict(zip(FRAMES, as_values(random_walk(seed, 6, 90, 50), mode), strict=True)))
        animate(bone, {1: (0, 0, 0), 66: (1, 1, 1)}, "location")
    run("rebuild_slerp")
    bpy.context.scene.frame_set(25)
    return rig


def turn_and_key(bone):
    bone.matrix_basis = bone.matrix_basis @ Matrix.Rotation(0.9, 4, "X")
    bone.keyframe_insert(property_of(bone))


@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ"])
def test_only_the_edited_track_is_solved_and_unkeyed_posing_stays(run, solved, mode):
    rig = live_rig(run, mode)
    _, second, third = rig.pose.bones
    second.location.x, third.matrix_basis = 5, Matrix.Rotation(1, 4, "Y")
    update()
    turn_and_key(second)
    edited = snapshot()
    update()
    assert solved == ["B"]
    changed = {name[1] for name, keys in snapshot().items() if keys != edited[name]}
    assert changed == {second.path_from_id(property_of(second))}
    assert second.location.x == 5
    assert third.matrix_basis.to_quaternion().angle == pytest.approx(1)
    times = between(1, 66, 1)
    assert_plays(second, times, slerp(FRAMES, played(second, FRAMES), times), 0.05)


@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ"])
def test_the_pose_on_screen_follows_at_once(run, mode):
    owner = walker(0, mode)
    run("rebuild_slerp")
    bpy.context.scene.frame_set(30)
    for curve in curves_of(owner):
        key_at(curve, 41).co_ui.x = 46
        curve.update()
    update()
    shown = owner.matrix_world.to_quaternion()[:]
    assert_plays(owner, [30], shown, 0.001)
    assert_plays(owner, [30], slerp([25, 46], played(owner, [25, 46]), [30]), 0.05)


def test_playback_posing_and_rendering_do_no_work(run, monkeypatch):
    rig = live_rig(run, "XYZ")
    scene = bpy.context.scene
    scene.camera = new_object("Camera", data=bpy.data.cameras.new("Camera"))
    scene.render.engine, scene.cycles.samples, scene.render.resolution_percentage = "CYCLES", 1, 1
    scene.cycles.use_denoising = False
    update()
    calls = []
    monkeypatch.setattr(following.Follower, "catch_up", lambda *_, **__: calls.append(1))
    for frame in range(1, 30):
        scene.frame_set(frame)
    rig.pose.bones[0].rotation_euler.x += 1
    update()
    bpy.ops.render.render()
    assert calls == []
    turn_and_key(rig.pose.bones[0])
    update()
    assert calls == [1]


@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ"])
def test_one_edit_is_one_undo(run, mode):
    bpy.ops.ed.undo_push()
    live_rig(run, mode)
    states = [snapshot()]
    for name in "ABA":
        turn_and_key(bpy.data.objects["Rig"].pose.bones[name])
        # As a tool does: the step is pushed before anything is evaluated.
        bpy.ops.ed.undo_push()
        update()
        states.append(snapshot())
    for state in states[-2::-1]:
        bpy.ops.ed.undo()
        assert snapshot() == state
    for state in states[1:]:
        bpy.ops.ed.redo()
        assert snapshot() == state


def test_an_update_that_would_move_something_else_is_not_made(run):
    owner = walker(0, "QUATERNION")
    drive(new_object("Needle", "XYZ"), "rotation_euler", owner, "rotation_quaternion[0]")
    select_only(owner)
    run("rebuild_slerp")
    owner.rotation_quaternion = [-curve.evaluate(1) for curve in curves_of(owner)]
    owner.keyframe_insert("rotation_quaternion", frame=1)
    edited = snapshot()
    update()
    assert snapshot() == edited
    assert "sign_flip" in kinds()


def test_any_change_to_a_key_shows_in_its_memory():
    curve = curves_of(walker(0, "XYZ"))[0]
    last = curve.keyframe_points[-1]
    changes = {"co": (66, 9), "handle_right": (70, 9), "interpolation": "SINE", "type": "JITTER"}
    for name, value in {**changes, "handle_left_type": "FREE", "period": 2}.items():
        before = bytearray(key_memory(curve))
        assert before == key_memory(curve)
        setattr(last, name, value)
        assert before != key_memory(curve), name
    start = curve.keyframe_points[0].as_pointer()
    assert last.as_pointer() - start == len(before) * 5 / 6
