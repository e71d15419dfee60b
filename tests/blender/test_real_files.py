"""Files made by other people. They stay outside the project; without them these tests skip."""

from collections import Counter

import bpy
import numpy as np
import pytest

from quat_tools.blender import compat
from tests.support.examples import TIMINGS
from tests.support.reports import assert_skipped
from tests.support.rotations import degrees_apart, slerp, travel
from tests.support.scenes import all_curves, between, kinds, open_real, played, push_down


@pytest.mark.parametrize("operators", [["fix_all"], ["fix_signs", "fix_blends"]])
@pytest.mark.parametrize("fade", [2, 5])
@pytest.mark.parametrize("fix_first", [False, True])
def test_the_knight_rolls_between_two_idles(run, operators, fade, fix_first):
    open_real("quaternius_knight.blend")
    if fix_first:
        run("fix_signs", scope="FILE")
    rig, actions = bpy.data.objects["HumanArmature"], bpy.data.actions
    push_down(rig, 0, actions["Idle"])
    push_down(rig, 70, actions["Roll"], blend_in=fade)
    push_down(rig, 100 - fade, actions["Idle"], blend_in=fade)
    reports = [run(name, scope="SCENE") for name in operators]
    for foot in ("Foot.L", "Foot.R"):
        bone = rig.pose.bones[foot]
        assert travel(played(bone, between(93, 95))) < 80
        assert travel(played(bone, between(95, 105))) < 1
    assert travel(played(rig.pose.bones["Foot.R"], between(65, 75))) < 1
    left = (*reports[-1].skipped, *reports[-1].unfinished)
    assert any(skip.target == "Body" and "full turn" in skip.reason for skip in left)


COUNTS = {
    "quaternius_knight.blend": {"sign_flip": 4},
    "quaternius_bat.blend": {"sign_flip": 1, "wide_turn": 1, "non_unit": 1},
    "m2m_human_backflip.blend": {"wide_turn": 4},
    "yofrankie_sheep.blend": {"wide_turn": 5, "loop_seam": 2},
    "cmu_05_06.bvh": {"sign_flip": 40, "pop": 16},
    "quaternius_man.blend": {"sign_flip": 2, "wide_turn": 1, "loop_seam": 8, "pop": 2},
    "quaternius_robot.blend": {"pop": 1},
    "m2m_fox_fall.blend": {},
    "chronolooper_character.blend": {},
    "cmu_49_08.fbx": {"pop": 17},
    "khronos_fox.glb": {},
    "khronos_box_animated.gltf": {},
}


def quaternion_tracks():
    tracks = {}
    for curve in all_curves():
        if curve.data_path.endswith("rotation_quaternion"):
            tracks.setdefault((curve.id_data.name, curve.data_path), []).append(curve)
    return {name: sorted(curves, key=lambda c: c.array_index) for name, curves in tracks.items()}


def frames_of(curve):
    return [key.co.x for key in curve.keyframe_points]


def evaluated(curves, times):
    return np.array([[curve.evaluate(time) for curve in curves] for time in times])


def keyed_poses():
    frames = {
        n: sorted(set.intersection(*(set(frames_of(c)) for c in cs)))
        for n, cs in quaternion_tracks().items()
    }
    return {
        name: (frames[name], evaluated(curves, frames[name]))
        for name, curves in quaternion_tracks().items()
        if frames[name]
    }


def assert_poses_kept(before):
    tracks = quaternion_tracks()
    for name, (frames, poses) in before.items():
        assert degrees_apart(poses, evaluated(tracks[name], frames)).max() < 0.01, name


@pytest.mark.parametrize("name", COUNTS)
def test_findings_and_fix_all(run, name):
    open_real(name)
    assert Counter(kinds()) == COUNTS[name]
    before = keyed_poses()
    assert run("fix_all", scope="FILE").skipped == ()
    left = {kind: n for kind, n in COUNTS[name].items() if kind != "sign_flip"}
    # One pop of this take shares its keys, and so its row, with a flip.
    assert Counter(kinds()) == left | ({"pop": 17} if name == "cmu_05_06.bvh" else {})
    assert_poses_kept(before)


@pytest.mark.parametrize("timing", TIMINGS)
@pytest.mark.parametrize("name", COUNTS)
def test_rebuild_keeps_poses_and_settles(run, name, timing):
    open_real(name)
    before = keyed_poses()
    assert run("rebuild_slerp", scope="FILE", timing=timing).changed or timing == "KEEP_EASING"
    assert_poses_kept(before)
    assert kinds(["ERROR"]) == []
    assert not run("rebuild_slerp", scope="FILE", timing=timing).changed


@pytest.mark.parametrize("name", COUNTS)
def test_rebuilt_curves_are_slerp(run, name):
    open_real(name)
    report = run("rebuild_slerp", scope="FILE", wide_turns=True)
    checked = 0
    for (action, path), curves in quaternion_tracks().items():
        frames = np.array(frames_of(curves[0])[:40])
        left = any(s.action == action and s.target in path for s in report.skipped)
        if len(frames) < 2 or left or any(m.type == "NOISE" for c in curves for m in c.modifiers):
            continue
        poses = evaluated(curves, frames)
        pairs = degrees_apart(poses[:-1], poses[1:]) < 179.99
        times = (
            (frames[:-1, None] + np.diff(frames)[:, None] * np.array([0.125, 0.375, 0.75]))[pairs]
            .astype("f")
            .ravel()
        )
        checked += 1
        if len(times):
            # Blender solves for the time in float32, which is worth a little angle at speed.
            rounding = (
                4
                * np.spacing(np.float32(frames.max()))
                * (degrees_apart(poses[:-1], poses[1:]) / np.diff(frames)).max()
            )
            assert (
                degrees_apart(evaluated(curves, times), slerp(frames, poses, times)).max()
                < 0.001 + rounding
            ), (action, path)
    assert checked


def test_the_knights_rebuilt_feet_play_slerp_in_the_pose(run):
    open_real("quaternius_knight.blend")
    rig, roll = bpy.data.objects["HumanArmature"], bpy.data.actions["Roll"]
    compat.assign(rig.animation_data, roll, compat.channelbags(roll)[0].slot)
    foot, frames, times = rig.pose.bones["Foot.R"], [19, 22, 23, 25], np.arange(19, 25, 0.125)
    poses = played(foot, frames)
    run("rebuild_slerp", scope="FILE")
    assert degrees_apart(played(foot, times), slerp(frames, poses, times)).max() < 0.001


def test_clips_that_never_play_their_extrapolation_convert(run):
    open_real("quaternius_man.blend")
    bones = [bone for each in bpy.data.objects if each.pose for bone in each.pose.bones]
    before = Counter(bone.rotation_mode for bone in bones)
    report = run("convert_mode", scope="FILE", mode="XYZ")
    assert_skipped(report, "in Man_Punch, a channel is muted", "LowerArm.L")
    assert Counter(bone.rotation_mode for bone in bones) - before == {"XYZ": 25}


def test_motion_capture_near_gimbal_lock_converts_to_quaternions(run):
    open_real("cmu_05_06.bvh", "NATIVE")
    assert Counter(kinds()) == {"pop": 17}
    bone, times = bpy.context.object.pose.bones["RightUpLeg"], np.arange(140, 170, 0.125)
    before = played(bone, times)
    assert run("convert_mode", mode="QUATERNION").skipped == ()
    assert bone.rotation_mode == "QUATERNION"
    assert degrees_apart(before, played(bone, times)).max() < 0.05
