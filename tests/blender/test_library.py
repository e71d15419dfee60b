"""Finding tracks, and writing them back, in the situations that files get into."""

import subprocess
import sys

import bpy
import numpy as np
import pytest

from quat_tools.blender import compat
from quat_tools.blender.fcurves import stored
from quat_tools.blender.operations import navigation, repairing
from quat_tools.blender.writing import transaction
from tests.support.rotations import degrees_apart, random_walk, slerp, travel, turn
from tests.support.scenes import (
    add_cycles,
    all_curves,
    animate,
    assert_plays,
    between,
    key_counts,
    kinds,
    new_action,
    new_object,
    new_rig,
    nla_operator,
    played,
    push_down,
    set_keys,
    snapshot,
    spaced,
    thing,
    turns,
    yaws,
)

FLIP = spaced([turn(0), -turn(20)])


def actions_in(scope):
    return sorted({finding.track.action for finding in repairing.scan(scope)})


def test_scopes():
    rig = new_rig()
    for name in ("Unused", "Stashed", "Strip", "Active"):
        new_action(rig, name)
        for bone in rig.pose.bones:
            animate(bone, FLIP)
        if name.startswith("St"):
            push_down(rig).mute = name == "Stashed"
    other = new_object("Other")
    new_action(other, "Elsewhere")
    animate(other, FLIP, "delta_rotation_quaternion")
    other.select_set(False)
    assert actions_in("SELECTED") == ["Active"]
    assert actions_in("RIG") == ["Active", "Stashed", "Strip", "Unused"]
    assert actions_in("SCENE") == ["Active", "Elsewhere", "Stashed", "Strip"]
    assert len(actions_in("FILE")) == 5
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="POSE")
    compat.select_only(rig, "Lower")
    assert [finding.target for finding in repairing.scan("SELECTED")] == ["Lower"]


def test_every_rig_in_pose_mode_counts_selected_or_not():
    rigs = [new_rig(), new_rig()]
    for rig in rigs:
        animate(rig.pose.bones[0], FLIP)
    bpy.ops.object.mode_set(mode="POSE")
    bpy.ops.pose.select_all(action="SELECT")
    rigs[0].select_set(False)
    assert actions_in("SELECTED") == actions_in("ACTION") == ["Action", "Action.001"]


def test_going_to_a_finding_respects_time_stretching():
    thing(FLIP)
    bpy.context.scene.render.frame_map_new = 200
    (finding,) = repairing.scan("FILE")
    navigation.go_to(bpy.context.view_layer, finding.track, (1, 11), None, assign=False, alone=True)
    assert bpy.context.scene.frame_current == 12


def test_tweak_mode_hides_no_action(run):
    owner, _ = thing(FLIP)
    strip = push_down(owner, 51)
    new_action(owner, "Top")
    animate(owner, FLIP)
    strip.select = True
    owner.animation_data.nla_tracks.active = owner.animation_data.nla_tracks[0]
    owner.animation_data.nla_tracks[0].select = True
    nla_operator(bpy.ops.nla.tweakmode_enter)
    assert owner.animation_data.use_tweak_mode
    assert (actions_in("SELECTED"), actions_in("SCENE")) == (["Action"], ["Action", "Top"])
    run("fix_signs", scope="SCENE")
    assert kinds() == []


@pytest.mark.skipif(not compat.HAS_SLOTS, reason="slots came in 4.4")
def test_each_slot_of_an_action_is_its_own(run):
    first, _ = thing(FLIP, name="First")
    second = new_object("Second")
    second.animation_data_create().action = first.animation_data.action
    second.animation_data.action_slot = first.animation_data.action.slots.new("OBJECT", "Second")
    for frame, value in FLIP.items():
        second.rotation_quaternion = value
        second.keyframe_insert("rotation_quaternion", frame=frame)
    first.select_set(False)
    run("fix_signs")
    assert [finding.target for finding in repairing.scan("FILE")] == ["First"]


def test_the_pose_on_screen_follows_a_repair(run):
    owner, _ = thing(FLIP, handles="FREE")
    bpy.context.scene.frame_set(4)
    run("rebuild_slerp")
    bpy.context.view_layer.update()
    assert degrees_apart(owner.matrix_world.to_quaternion()[:], turn(6)) < 0.001


@pytest.mark.parametrize("case", ["linked", "override", "local on override"])
def test_linked_and_overridden_rigs(run, tmp_path, case):
    animate(new_rig().pose.bones[0], FLIP)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "rig.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "rig.blend"), link=True) as (_, wanted):
        wanted.objects = ["Rig"]
    rig = wanted.objects[0]
    bpy.context.scene.collection.objects.link(rig)
    if case != "linked":
        rig = rig.override_create(remap_local_usages=True)
        action = rig.animation_data.action
        action = action.override_create() if case == "override" else action.copy()
        compat.assign(rig.animation_data, action, compat.channelbags(action)[0].slot)
    before = snapshot(all_curves(rig.animation_data.action))
    report = run("fix_signs", scope="SCENE")
    if case == "local on override":
        assert "Fixed 1 sign flip" in report
    else:
        assert case in report
        assert "Nothing was converted" in run("convert_mode", scope="SCENE", mode="XYZ")
        assert snapshot(all_curves(rig.animation_data.action)) == before


OPERATIONS = [
    ("fix_all", {}),
    ("rebuild_slerp", {}),
    ("rebuild_slerp", {"timing": "KEEP_EASING"}),
    ("convert_mode", {"mode": "ZXY"}),
]


def faulty_scene():
    add_cycles(thing(turns(0, 90, 180, 270, 0), name="Fan")[1], "REPEAT_OFFSET")
    thing(
        spaced([turn(0), -turn(90, (1, 1, 0)), turn(20)]), interpolation="BOUNCE", handles="ALIGNED"
    )
    thing(spaced([(0, 0, 170), (60, 0, -170)]), "XYZ", "Euler", channels=[0, 2])


def state():
    return (
        snapshot(),
        [
            (o.rotation_mode, o.rotation_euler[:], o.rotation_quaternion[:])
            for o in bpy.data.objects
        ],
        len(bpy.data.actions),
    )


@pytest.mark.parametrize("step", ["write_keys", "solve_handles"])
@pytest.mark.parametrize(("name", "options"), OPERATIONS)
def test_a_failure_at_any_point_leaves_everything_as_it_was(
    monkeypatch, capfd, name, options, step
):
    faulty_scene()
    bpy.context.view_layer.update()
    before, real, countdown = state(), getattr(stored, step), [0]

    def failing(*arguments):
        real(*arguments)
        countdown[0] -= 1
        if countdown[0] == 0:
            raise MemoryError

    for module in (stored, transaction):
        monkeypatch.setattr(module, step, failing)
    for calls in range(1, 100):
        countdown[0] = calls
        try:
            getattr(bpy.ops.quat_tools, name)(**options)
        except RuntimeError as error:
            message = str(error)
        else:
            break
        assert "changed nothing" in message
        assert "Traceback" not in message
        assert "Traceback" in capfd.readouterr().err
        assert state() == before
    assert calls > 8


@pytest.mark.parametrize(("name", "options"), OPERATIONS)
def test_a_repair_is_one_undo_step(run, name, options):
    faulty_scene()
    bpy.ops.ed.undo_push()
    before = snapshot()
    run(name, **options)
    after = snapshot()
    bpy.ops.ed.undo()
    assert snapshot() == before != after
    bpy.ops.ed.redo()
    assert snapshot() == after


@pytest.mark.parametrize(
    "frames", [[1_000_000, 1_000_004, 1_000_010], [1, 1.005, 10], [-20.5, -10.25, 0]]
)
@pytest.mark.parametrize(("name", "options"), OPERATIONS)
def test_odd_frames_lose_no_key(run, name, options, frames):
    poses = random_walk(1, 3, 40) * [[1], [-1], [1]]
    owner, _ = thing(dict(zip(frames, poses, strict=True)))
    run(name, **options)
    assert min(key_counts(all_curves())) >= 3
    assert_plays(owner, frames, poses)


def test_keys_doubled_on_one_frame_are_checked_fixed_and_kept(run):
    owner, curves = thing(spaced([turn(0), turn(20), turn(20), -turn(40)]))
    for curve in curves:
        curve.keyframe_points[2].co.x = 11
    run("fix_signs")
    assert (kinds(), key_counts(curves)) == ([], [4] * 4)
    assert travel(played(owner, between(11, 31))) < 25
    assert "doubled or out of order at frame 11" in run("rebuild_slerp")


def test_a_rebuilt_file_plays_the_same_without_the_add_on_and_through_gltf(run, tmp_path):
    poses, frames = random_walk(8, 4, 170), [1, 11, 21, 31]
    thing(spaced(poses))
    bpy.context.scene.frame_end = 31
    run("rebuild_slerp")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "rebuilt.blend"))
    script = """if True:
        import os, bpy, numpy
        def record(name, times):
            poses = []
            for time in times:
                bpy.context.scene.frame_set(int(time), subframe=time % 1)
                poses.append(bpy.data.objects["Thing"].matrix_world.to_quaternion()[:])
            numpy.save(name, poses)
        bpy.ops.wm.open_mainfile(filepath=os.path.abspath("rebuilt.blend"))
        record("opened", numpy.arange(1, 31, 0.25))
        bpy.ops.export_scene.gltf(filepath=os.path.abspath("out.glb"))
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.ops.import_scene.gltf(filepath=os.path.abspath("out.glb"))
        record("imported", range(1, 32))
        os._exit(0)
    """
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, capture_output=True)
    for name, times in (("opened", np.arange(1, 31, 0.25)), ("imported", np.arange(1, 32))):
        assert (
            degrees_apart(np.load(tmp_path / f"{name}.npy"), slerp(frames, poses, times)).max()
            < 0.001
        )


def test_unneeded_changes_are_not_made(run):
    _, untouched = thing(yaws(0, 90), "XYZ", "Clean")
    _, curves = thing(spaced([turn(0), turn(20), turn(40), turn(60), -turn(80), -turn(100)]))
    set_keys(curves, slice(0, 2), "ALIGNED", type="JITTER", select_control_point=False)
    for curve in curves:
        curve.keyframe_points[1].handle_left.y += 0.1
    others, before = snapshot(untouched), snapshot(curves)
    run("fix_all")
    assert snapshot(untouched) == others
    for name, (keys, *settings) in snapshot(curves).items():
        assert (keys[:2], settings) == (before[name][0][:2], list(before[name][1:]))
        assert [key[3:] for key in keys] == [key[3:] for key in before[name][0]]


@pytest.mark.parametrize("state", ["muted", "empty", "no frame", "unsorted"])
@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ", "AXIS_ANGLE"])
@pytest.mark.parametrize(("name", "options"), OPERATIONS)
def test_broken_curves_lose_nothing(run, name, options, mode, state):
    _, curves = thing(yaws(0, 20, 40) if mode == "XYZ" else turns(10, 20, 40), mode)
    for curve in curves:
        if state == "muted":
            curve.mute = True
        elif state == "empty":
            curve.keyframe_points.clear()
        else:
            curve.keyframe_points[1].co.x = np.nan if state == "no frame" else 50
    before = repr(snapshot())
    assert kinds() == ["invalid_key"] * (state == "no frame")
    run(name, **options)
    assert repr(snapshot()) == before
