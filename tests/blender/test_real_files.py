"""Files made by other people. They stay outside the project; without them these tests skip."""

from collections import Counter
from typing import NamedTuple

import bpy
import numpy as np
import pytest

from tests.support.examples import TIMINGS
from tests.support.reports import assert_done, assert_idle, assert_skipped
from tests.support.rotations import degrees_apart, nearest_on_arc, rotation, slerp, swept, travel
from tests.support.scenes import (
    all_curves,
    assign,
    between,
    findings,
    kinds,
    new_object,
    open_real,
    played,
    push_down,
    snapshot,
)
from tests.support.takes import bone_poses, key_take, thrown_off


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
    "quaternius_bat.blend": {"sign_flip": 1, "wide_turn": 1, "non_unit": 1, "muted_channel": 2},
    "m2m_human_backflip.blend": {"wide_turn": 4},
    "yofrankie_sheep.blend": {"wide_turn": 5, "loop_seam": 2},
    "cmu_05_06.bvh": {"sign_flip": 40, "pop": 18},
    "quaternius_man.blend": {
        "sign_flip": 2,
        "wide_turn": 1,
        "loop_seam": 8,
        "muted_channel": 1,
    },
    "quaternius_robot.blend": {"muted_channel": 1},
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
    report = run("fix_all", scope="FILE")
    assert (report.changed, report.skipped, report.unfinished) == (
        "sign_flip" in COUNTS[name],
        (),
        (),
    )
    left = {kind: n for kind, n in COUNTS[name].items() if kind != "sign_flip"}
    assert Counter(kinds()) == left
    assert_poses_kept(before)


@pytest.mark.parametrize("timing", TIMINGS)
@pytest.mark.parametrize("name", COUNTS)
def test_rebuild_keeps_poses_and_settles(run, name, timing):
    open_real(name)
    before = keyed_poses()
    assert run("rebuild_slerp", scope="FILE", timing=timing).changed
    assert_poses_kept(before)
    assert kinds(["ERROR"]) == []
    assert not run("rebuild_slerp", scope="FILE", timing=timing).changed


class Samples(NamedTuple):
    """A track's motion, with a row for each of a few times in each of its segments."""

    times: np.ndarray
    fractions: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    poses: np.ndarray
    linear: np.ndarray
    rounding: np.ndarray


def without_noise(curves, times):
    """A rebuild shapes the curves under their Noise modifiers."""
    noises = [m for curve in curves for m in curve.modifiers if m.type == "NOISE" and not m.mute]
    for noise in noises:
        noise.mute = True
    poses = evaluated(curves, times)
    for noise in noises:
        noise.mute = False
    return poses


def is_linear(curve, frames):
    keys = np.array([key.interpolation == "LINEAR" for key in curve.keyframe_points])
    return keys[np.maximum(np.searchsorted(frames_of(curve), frames, "right") - 1, 0)]


def sampled(curves):
    frames = np.unique([frame for curve in curves for frame in frames_of(curve)])
    if len(frames) < 2:
        return None
    keys, spans = without_noise(curves, frames), np.diff(frames)
    segment = np.arange(len(spans)).repeat(3)
    times = (frames[:-1, None] + spans[:, None] * [0.125, 0.375, 0.75]).astype("f").ravel()
    speeds = degrees_apart(keys[:-1], keys[1:]) / spans
    return Samples(
        times=times,
        fractions=(times - frames[segment]) / spans[segment],
        starts=keys[segment],
        ends=keys[segment + 1],
        poses=without_noise(curves, times),
        linear=np.all([is_linear(curve, frames[segment]) for curve in curves], axis=0),
        # Blender solves for the time in float32, which is worth a little angle at speed.
        rounding=4 * np.spacing(np.float32(np.abs(frames).max())) * speeds[segment],
    )


def obstacle(curves):
    """The word for why these curves cannot be rebuilt, if they cannot."""
    if any(curve.mute for curve in curves):
        return "muted"
    return "doubled" if any((np.diff(frames_of(c)) < 0.01).any() for c in curves) else None


def assert_rebuilds(run, expected, degrees, **options):
    """Each track comes to play `expected(samples)`, or has an obstacle and stays as it is."""
    tracks = quaternion_tracks()
    blocked = {name: why for name, curves in tracks.items() if (why := obstacle(curves))}
    untouched = [curve for name in blocked for curve in tracks[name]]
    # A rebuild mends flips first, and keeps the motion that they then have.
    run("fix_signs", scope="FILE", wide_turns=options.get("wide_turns", False))
    keys = snapshot(untouched)
    before = {name: sampled(curves) for name, curves in tracks.items() if name not in blocked}

    report = run("rebuild_slerp", scope="FILE", **options)
    assert (snapshot(untouched), report.unfinished) == (keys, ())
    reasons = {
        (s.action, f'pose.bones["{s.target}"].rotation_quaternion'): s.reason
        for s in report.skipped
    }
    assert reasons.keys() == blocked.keys()
    assert all(blocked[name] in reason for name, reason in reasons.items())
    had_missed = False
    for name, curves in quaternion_tracks().items():
        if samples := before.get(name):
            wanted, limit = expected(samples), degrees + samples.rounding
            had_missed |= (degrees_apart(samples.poses, wanted) > limit).any()
            errors = degrees_apart(without_noise(curves, samples.times), wanted)
            assert samples.times[~(errors < limit)].tolist() == [], (name, errors.max())
    assert had_missed, "the file would pass without a rebuild"


def at_constant_speed(samples):
    return swept(samples.starts, samples.ends, samples.fractions)


def slerped(samples):
    assert (samples.starts * samples.ends).sum(axis=1).min() > -1e-5, "an arc goes the long way"
    return at_constant_speed(samples)


def with_its_easing(samples):
    """On the arc, and as far along it as it played. Linear keys ask for an even speed."""
    eased = nearest_on_arc(samples.starts, samples.ends, samples.poses).as_quat()
    even = at_constant_speed(samples).as_quat()
    return np.roll(np.where(samples.linear[:, None], even, eased), 1, axis=1)


@pytest.mark.parametrize("name", COUNTS)
def test_rebuilt_curves_are_slerp(run, name):
    open_real(name)
    assert_rebuilds(run, slerped, 0.001, wide_turns=True)


@pytest.mark.parametrize("name", COUNTS)
def test_keep_easing_follows_the_arc_with_the_timing_that_it_had(run, name):
    open_real(name)
    assert_rebuilds(run, with_its_easing, 0.05, timing="KEEP_EASING")


def test_the_knights_rebuilt_feet_play_slerp_in_the_pose(run):
    open_real("quaternius_knight.blend")
    rig, roll = bpy.data.objects["HumanArmature"], bpy.data.actions["Roll"]
    assign(rig.animation_data, roll)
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
    assert Counter(kinds()) == {"pop": 18}
    bone, times = bpy.context.object.pose.bones["RightUpLeg"], np.arange(140, 170, 0.125)
    before = played(bone, times)
    assert run("convert_mode", mode="QUATERNION").skipped == ()
    assert bone.rotation_mode == "QUATERNION"
    assert degrees_apart(before, played(bone, times)).max() < 0.05


@pytest.mark.parametrize("name", [name for name in COUNTS if "muted_channel" in COUNTS[name]])
def test_unmuting_changes_what_the_rows_say_and_lets_rebuild_through(run, name):
    open_real(name)
    rig = next(each for each in bpy.data.objects if each.pose and each.animation_data)

    def motion(row):
        action = bpy.data.actions[row.action]
        assign(rig.animation_data, action)
        return played(rig.pose.bones[row.target], between(*action.frame_range, 1))

    before = {}
    for action in [row.action for row in findings() if row.kind == "muted_channel"]:
        # A muted channel keeps what the last action left in it, so the row is read once assigned.
        assign(rig.animation_data, bpy.data.actions[action])
        (row,) = (row for row in findings() if row.kind == "muted_channel" and row.action == action)
        before[row] = motion(row)
    assert run("fix_every", scope="FILE", remedy="UNMUTE").skipped == ()
    for row, poses in before.items():
        assert degrees_apart(poses, motion(row)).max() == pytest.approx(row.degrees, abs=0.01)
    assert not [s for s in run("rebuild_slerp", scope="FILE").skipped if "muted" in s.reason]


TAKES = [
    ("cmu_05_06.bvh", "QUATERNION"),
    ("cmu_05_06.bvh", "NATIVE"),
    ("cmu_49_08.fbx", None),
    ("kinect_sample01.bvh", "QUATERNION"),
    ("kinect_sample01.bvh", "NATIVE"),
]


@pytest.mark.parametrize(("name", "mode"), TAKES)
@pytest.mark.parametrize("signs_first", [False, True])
def test_fix_pops_leaves_only_the_t_pose(run, name, mode, signs_first):
    open_real(name, mode)
    if signs_first:
        run("fix_all", scope="FILE")
    rig = next(each for each in bpy.data.objects if each.pose)
    flips = {(f.target, f.frames) for f in findings() if f.severity == "ERROR"}
    first_pose = bone_poses(rig, [1])[0]
    assert_done(run("fix_pops", scope="FILE"))
    left = [f for f in findings() if (f.target, f.frames) not in flips and f.kind != "jitter"]
    assert ["T-pose" in f.sentence for f in left] == [True] * name.startswith("cmu")
    assert_idle(run("fix_pops", scope="FILE"))
    assert degrees_apart(first_pose, bone_poses(rig, [1])[0]).max() < 1e-4
    if name.startswith("cmu"):
        frames = range(2, int(rig.animation_data.action.frame_range[1]) + 1)
        local = bone_poses(rig, frames, "matrix_basis")
        for poses in (local, bone_poses(rig, frames)):
            assert degrees_apart(poses[:-1].reshape(-1, 4), poses[1:].reshape(-1, 4)).max() < 35


@pytest.mark.parametrize("bone", ["Hips", "LeftUpLeg", "Neck", "LeftArm", "LeftHand"])
def test_faults_planted_in_a_real_take_come_back(run, bone):
    open_real("cmu_05_06.bvh")
    frames, rig = np.arange(1, 886), bpy.context.object
    truth = poses = rotation(played(rig.pose.bones[bone], frames + 1))
    rig.select_set(False)
    random, planted = np.random.default_rng(0), np.zeros(len(frames), bool)
    # No repair can tell what lay under a fault where the take has a kink of its own.
    kinks = np.linalg.norm(np.diff((truth[:-1].inv() * truth[1:]).as_rotvec(), axis=0), axis=1)
    for first in range(40, 840, 50):
        last = first + random.choice([0, 1, 9, 30])
        if kinks[np.r_[first - 3 : first, last - 2 : last + 1]].max() > np.radians(3):
            continue
        poses = thrown_off(poses, first, last, random.uniform(50, 180), random.normal(size=3))
        planted[first - 1 : last] = True
    assert planted.sum() > 50
    owner = new_object()
    key_take(owner, poses)
    before = played(owner, frames)
    assert_done(run("fix_pops"))
    after = played(owner, frames)
    assert degrees_apart(after, truth).max() < 3
    assert np.array_equal(after[~planted], before[~planted])
