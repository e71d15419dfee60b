import bpy
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from tests.support import noise
from tests.support.noise import quaternions, rms, sway, take, turned, with_noise
from tests.support.reports import assert_done, assert_idle, assert_refused
from tests.support.rotations import as_euler, degrees_apart, rotation
from tests.support.scenes import (
    add_cycles,
    add_noise,
    between,
    key_counts,
    kinds,
    open_real,
    played,
    remove_key,
    seeds,
    select_keys,
    snapshot,
    thing,
)

MODES = ("QUATERNION", "XYZ", "ZXY", "AXIS_ANGLE")
FRAMES = np.arange(1, 201)
TRUTH = sway()
NOISY = with_noise(TRUTH)


def values(curves):
    return np.array([[key.co.y for key in curve.keyframe_points] for curve in curves]).T


def through_lock():
    angles = np.column_stack([FRAMES * 0.2, 60 + FRAMES * 0.3, FRAMES * 0.1])
    return quaternions(Rotation.from_euler("xyz", angles, degrees=True))


def spin(degrees):
    turns = Rotation.from_rotvec(np.outer(np.radians(degrees) * FRAMES, [0.36, 0.48, 0.8]))
    return quaternions(rotation(TRUTH[0]) * turns)


def through_rest():
    return quaternions(Rotation.from_rotvec(np.outer(FRAMES - 100, [0.003, 0.001, 0])))


@pytest.mark.parametrize("seed", seeds(3))
@pytest.mark.parametrize("truth", [TRUTH, through_lock(), spin(25), through_rest()])
def test_the_same_poses_come_out_in_every_mode(run, truth, seed):
    noisy = with_noise(truth, seed=seed)
    owners = [take(noisy, mode, name=mode)[0] for mode in MODES]
    signs = np.random.default_rng(seed).choice([-1, 1], (200, 1))
    owners.append(take(noisy * signs, name="Signs")[0])
    wrapped = dict(zip(FRAMES, np.degrees(as_euler(noisy)), strict=True))
    owners.append(thing(wrapped, "XYZ", "Wraps")[0])
    assert_done(run("denoise", scope="FILE"))
    first, *others = (played(owner, FRAMES) for owner in owners)
    assert rms(first, truth) < rms(noisy, truth) / 2
    assert max(degrees_apart(first, other).max() for other in others) < 0.01


@pytest.mark.parametrize("seed", seeds(6))
@pytest.mark.parametrize(
    ("truth", "mode"), [(through_lock(), "XYZ"), (through_rest(), "AXIS_ANGLE")]
)
def test_it_leaves_no_new_flip(run, truth, mode, seed):
    take(with_noise(truth, seed=seed), mode)
    run("fix_all")
    assert kinds(["ERROR"]) == []
    assert_done(run("denoise"))
    assert kinds(["ERROR"]) == []


@pytest.mark.parametrize("speed", [10, 60, 120, np.linspace(0, 45, 200)])
def test_a_spin_does_not_lag(run, speed):
    truth = spin(speed)
    owner, _ = take(with_noise(truth))
    run("denoise")
    after = played(owner, FRAMES)
    assert rms(after, truth) < 0.5 * rms(with_noise(truth), truth)
    assert (
        np.abs((rotation(truth).inv() * rotation(after)).as_rotvec(True).mean(axis=0)).max() < 0.5
    )


def test_it_reports_its_largest_change_and_a_second_run_does_nothing(run):
    owner, _ = take(NOISY)
    assert_idle(run("fix_all"))
    report = run("denoise")
    change = degrees_apart(played(owner, FRAMES), NOISY)
    assert report.result == (
        f"Denoised 1 track; largest change {change.max():.1f}° on Thing "
        f"at frame {change.argmax() + 1}"
    )
    assert_idle(run("denoise"))


def test_strength_scales_the_smoothing(run):
    shaking = []
    for strength in (0, 0.1, 0.4, 1, 2):
        owner, _ = take(NOISY)
        assert run("denoise", strength=strength).changed == (strength > 0)
        shaking.append(np.square(np.diff(played(owner, FRAMES), 3, axis=0)).sum())
        bpy.data.objects.remove(owner)
    assert (np.diff(shaking) < 0).all()


def test_each_bone_gets_its_own_strength(run):
    truths = [sway(speed=0.2), sway(speed=5), TRUTH]
    noisy = [with_noise(truths[0], 4), with_noise(truths[1], 0.5), TRUTH]
    rig = noise.rig_playing(noisy)
    run("denoise")
    slow, quick, clean = (played(bone, FRAMES) for bone in rig.pose.bones)
    assert rms(slow, truths[0]) < 0.3 * rms(noisy[0], truths[0])
    assert rms(quick, truths[1]) < 0.7 * rms(noisy[1], truths[1])
    assert degrees_apart(clean, TRUTH).max() < 1e-3


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("degrees", [30, 170])
def test_a_cut_stays_sharp(run, mode, degrees):
    truth = np.vstack([TRUTH[:100], turned(TRUTH[100:], degrees)])
    owner, _ = take(with_noise(truth, 1), mode)
    assert_done(run("denoise"))
    after = played(owner, FRAMES)
    assert rms(after, truth) < 0.9
    assert degrees_apart(after, truth)[90:110].max() < 2.5


@pytest.mark.parametrize("length", [1, 2, 3])
def test_a_spike_stays_and_sways_nothing(run, length):
    spiked, spike = NOISY.copy(), slice(80, 80 + length)
    spiked[spike] = turned(NOISY[spike], 60)
    (owner, curves), (plain, _) = take(spiked), take(NOISY, name="Plain")
    before = values(curves)
    assert_done(run("denoise"))
    assert (values(curves)[spike] == before[spike]).all()
    others = np.delete(FRAMES, spike)
    assert degrees_apart(played(owner, others), played(plain, others)).max() < 1


@pytest.mark.parametrize("mode", MODES)
def test_a_hold_stays_bit_for_bit(run, mode):
    rows = np.r_[0:60, [60] * 90, 61:111]
    owner, curves = take(NOISY[rows], mode)
    before = values(curves)
    assert_done(run("denoise"))
    assert (values(curves)[60:150] == before[60:150]).all()
    assert degrees_apart(played(owner, between(61, 150, 0.5)), NOISY[60]).max() < 1e-3
    moving = np.r_[0:60, 150:200]
    assert rms(played(owner, FRAMES)[moving], TRUTH[rows][moving]) < 2


def test_the_t_pose_stays_also_on_a_bone_that_barely_leaves_it(run):
    tracks = [with_noise(TRUTH, seed=seed) for seed in range(3)]
    for poses, degrees in zip(tracks, (70, 50, 4), strict=True):
        poses[0] = turned(TRUTH[:1], degrees)[0]
    noise.rig_playing(tracks)
    before = noise.keyed_poses()
    assert_done(run("denoise"))
    for old, new in zip(before, noise.keyed_poses(), strict=True):
        assert (old[0] == new[0]).all()
        assert rms(new[1:], TRUTH[1:]) < 1.5


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("turns", [0, 1])
@pytest.mark.parametrize("closed", [True, False])
def test_a_loop_is_closed_and_smooth_across_its_seam(run, mode, turns, closed):
    phase = np.linspace(0, 2 * np.pi, 121)
    angles = np.column_stack([0.5 + 0.4 * np.sin(phase), 0.3 * np.cos(phase), turns * phase])
    truth = quaternions(Rotation.from_euler("xyz", angles))
    noisy = with_noise(truth)
    if closed:
        noisy[-1] = noisy[0] * np.sign(noisy[0] @ noisy[-1])
    owner, curves = take(noisy, mode)
    if not closed:
        add_cycles(curves)
    assert_done(run("denoise"))
    after = played(owner, FRAMES[:121])
    assert degrees_apart(after[0], after[-1]) < 0.001
    assert rms(after, truth) < 1.7
    steps = (rotation(after[:-1]).inv() * rotation(after[1:])).as_rotvec(degrees=True)
    swerves = np.linalg.norm(steps - np.roll(steps, 1, axis=0), axis=1)
    assert swerves[0] < 1.2 * swerves[1:].max() < 1


def test_a_cycle_keeps_its_offset(run):
    owner, curves = take(NOISY, "XYZ")
    add_cycles(curves, "REPEAT_OFFSET")
    before = values(curves)
    assert run("denoise").changed
    assert (values(curves)[[0, -1]] == before[[0, -1]]).all()
    assert rms(played(owner, FRAMES), TRUTH) < 1.7


@pytest.mark.parametrize(("spacing", "rate"), [(0.2, 24), (0.8, 24), (1.25, 30), (2.5, 60)])
def test_keys_between_frames_and_dropped_ones(run, spacing, rate):
    bpy.context.scene.render.fps = rate
    kept = np.random.default_rng(0).random(200) > 0.2
    frames = FRAMES[kept] * spacing
    owner, _ = take(NOISY[kept], frames=frames)
    assert_done(run("denoise"))
    assert rms(played(owner, frames), TRUTH[kept]) < 1.5


def test_uneven_channels(run):
    owner, curves = take(NOISY)
    for frame in range(5, 200, 7):
        remove_key(curves[frame % 4], frame)
    assert_done(run("denoise"))
    assert rms(played(owner, FRAMES), TRUTH) < 1.5


def test_a_hinge_gets_no_other_curves(run):
    truth = 30 * np.sin(FRAMES / 20)
    angles = truth + np.random.default_rng(0).normal(0, 2, 200)
    keys = {frame: (angle, 0, 0) for frame, angle in zip(FRAMES, angles, strict=True)}
    _, curves = thing(keys, "XYZ", channels=[0])
    assert_done(run("denoise"))
    assert len(snapshot()) == 1
    assert np.std(np.degrees(values(curves)[:, 0]) - truth) < 1


@pytest.mark.parametrize("mode", MODES)
def test_only_selected_keys(run, mode):
    owner, curves = take(NOISY, mode)
    select_keys(curves, 60, 140)
    outside = np.r_[between(1, 60, 0.5), between(140, 200, 0.5)]
    before, motion = values(curves), played(owner, outside)
    assert_done(run("denoise", only_selected_keys=True))
    assert (values(curves) == before)[np.r_[:60, 139:200]].all()
    assert degrees_apart(played(owner, outside), motion).max() < 0.001
    after = played(owner, FRAMES[59:140])
    assert rms(after, TRUTH[59:140]) < 2
    steps = (rotation(after[:-1]).inv() * rotation(after[1:])).as_rotvec(degrees=True)
    assert np.linalg.norm(np.diff(steps, axis=0), axis=1).max() < 1


def test_a_noisy_stretch_of_a_clean_take_can_be_selected(run):
    owner, curves = take(np.vstack([TRUTH[:80], NOISY[80:130], TRUTH[130:]]))
    select_keys(curves, 80, 131)
    assert_done(run("denoise", only_selected_keys=True))
    assert rms(played(owner, FRAMES[80:130]), TRUTH[80:130]) < 1.7


def test_motion_keyed_by_hand_after_a_take_stays(run):
    frames = np.r_[1:151, 170, 190, 210]
    owner, _ = take(NOISY[np.r_[:150, 165, 180, 199]], frames=frames)
    before = played(owner, between(150, 210, 1))
    assert_done(run("denoise"))
    assert degrees_apart(played(owner, between(150, 210, 1)), before).max() < 0.001


def test_uneven_keys_set_by_hand_at_a_high_frame_rate_are_left(run):
    bpy.context.scene.render.fps = 60
    take(NOISY, frames=np.cumsum([2, 3] * 100))
    assert_idle(run("denoise"))


def test_sparse_stepped_and_short_tracks_are_left(run):
    take(NOISY, frames=FRAMES * 2, name="Sparse")
    take(NOISY, interpolation="CONSTANT", name="Stepped")
    take(NOISY.repeat(2, axis=0), name="On twos")
    take(NOISY[:12], name="Short")
    assert_idle(run("denoise"))


@pytest.mark.parametrize("fault", ["muted", "not a number", "locked", "modifier"])
def test_refusals(run, fault):
    _, curves = take(NOISY)
    curves[1].mute, curves[1].lock = fault == "muted", fault == "locked"
    if fault == "not a number":
        curves[2].keyframe_points[50].co.y = np.nan
    if fault == "modifier":
        remove_key(curves[2], 50)
        add_noise(curves, 0.01)
    assert_refused(run("denoise"), fault)


def test_a_rebuilt_track(run):
    owner, curves = take(NOISY)
    run("rebuild_slerp")
    assert_done(run("denoise"))
    assert rms(played(owner, FRAMES), TRUTH) < 1.5
    assert key_counts(curves) == [200] * 4


def test_keys_that_a_rebuild_added_are_no_poses(run):
    (owner, curves), (plain, _) = take(NOISY, "XYZ"), take(NOISY, "XYZ", name="Plain")
    for subject in (owner, plain):
        far = np.degrees(as_euler(turned(TRUTH[-1:], 100)))[0]
        subject.rotation_euler = np.radians(far + 60)
        subject.keyframe_insert("rotation_euler", frame=240)
    plain.select_set(False)
    run("rebuild_slerp", tolerance=np.radians(0.01))
    assert min(key_counts(curves)) > 201
    before = played(owner, between(200, 240, 1))
    run("denoise", scope="FILE")
    assert rms(played(owner, FRAMES), TRUTH) < 1.7
    assert degrees_apart(played(owner, FRAMES), played(plain, FRAMES)).max() < 0.01
    assert degrees_apart(played(owner, between(200, 240, 1)), before).max() < 0.05


@pytest.mark.parametrize("speed", [0.1, 1, 4, 10, 20])
@pytest.mark.parametrize("count", [30, 200])
def test_smooth_motion_is_left(run, speed, count):
    take(sway(count, speed))
    assert_idle(run("denoise"))


def baked(step):
    """Each moving quaternion track of the file, as Blender plays it on every `step` frames."""
    tracks = {}
    for curve in noise.all_curves():
        if curve.data_path.endswith("quaternion"):
            frames = between(*curve.id_data.frame_range, step)
            samples = [curve.evaluate(frame) for frame in frames]
            tracks.setdefault((curve.id_data.name, curve.data_path), []).append(samples)
    return [np.array(t).T for t in tracks.values() if len(t) == 4 and np.ptp(t, axis=1).any()]


@pytest.mark.parametrize("step", [0.5, 1, 2])
@pytest.mark.parametrize("name", ["quaternius_man.blend", "quaternius_knight.blend"])
def test_baked_clips_are_left(run, name, step):
    open_real(name)
    tracks = baked(step)
    assert sum(len(poses) > 24 for poses in tracks) > 10
    bpy.ops.wm.read_homefile(use_empty=True)
    for poses in tracks:
        take(poses)
    assert "jitter" not in kinds()
    assert_idle(run("denoise", scope="FILE"))


@pytest.mark.parametrize(("name", "every"), [("cmu_05_06.bvh", 4), ("cmu_49_08.fbx", 1)])
def test_it_comes_nearer_the_truth_than_blenders_filters_at_their_best(run, name, every):
    truth = noise.real_motion(name, every)[::2]
    noisy = [with_noise(poses, seed=seed) for seed, poses in enumerate(truth)]
    ours = noise.error_after(lambda: run("denoise"), noisy, truth)
    assert ours <= noise.best_filter("gaussian_smooth", noisy, truth)
    assert ours <= noise.best_filter("butterworth_smooth", noisy, truth)


def test_it_calms_a_depth_camera(run):
    def shaking():
        moving = [quaternions(rotation(p)) for p in noise.keyed_poses() if np.ptp(p[:, 0]) > 0.01]
        return np.percentile(np.linalg.norm(np.diff(moving, 2, axis=1), axis=2), [50, 90])

    open_real("kinect_sample01.bvh")
    run("fix_all")
    before = shaking()
    assert "jitter" in kinds()
    assert_done(run("denoise"))
    assert (shaking() < before / 2).all()
    assert {"jitter", "sign_flip"}.isdisjoint(kinds())
    assert_idle(run("denoise"))
