import re

import bpy
import numpy as np
import pytest

from quat_tools.blender.operations.repairing import in_scope, repair
from quat_tools.tracks.model import RefusalError
from quat_tools.tracks.repairs.job import Options
from quat_tools.tracks.repairs.reduce import reduce_keys
from tests.support.reducing import errors, keyed_frames, poses_of, rotation_tracks
from tests.support.reports import assert_done, assert_idle, assert_refused
from tests.support.rotations import X, as_values, degrees_apart, random_walk, rotation, travel, turn
from tests.support.scenes import (
    add_cycles,
    add_noise,
    animate,
    between,
    drive,
    findings,
    key_counts,
    kinds,
    negate,
    new_object,
    new_rig,
    open_real,
    played,
    push_down,
    remove_key,
    seeds,
    select_keys,
    set_keys,
    snapshot,
    spaced,
    thing,
)

MODES = ["QUATERNION", "XYZ", "ZXY", "AXIS_ANGLE"]
FRAMES = np.arange(1, 122)
TIMES = between(1, 121)


def sway(frames=FRAMES, seed=0, noise=0.0):
    """Quaternions that swing smoothly about all axes, and repeat after 120 frames."""
    random = np.random.default_rng(seed)
    phases = np.outer(frames - 1, [1, 2, 3]) * np.pi / 60 + random.uniform(0, 7, 3)
    vectors = 0.4 * np.sin(phases) + (0.9, 0.2, 0.1)
    vectors += np.radians(noise) * random.normal(size=vectors.shape)
    return np.roll(rotation(turn(0)).from_rotvec(vectors).as_quat(), 1, axis=-1)


def take(poses=None, mode="QUATERNION", frames=FRAMES, interpolation="LINEAR"):
    values = as_values(sway(frames) if poses is None else poses, mode)
    return thing(dict(zip(frames.tolist(), values, strict=True)), mode, interpolation=interpolation)


def frames_of(curve):
    return [key.co.x for key in curve.keyframe_points]


@pytest.fixture
def reduce(run):
    """Reduce, check the promise about the error, and give the report."""

    def call(owner, degrees=0.5, times=TIMES, **options):
        before = played(owner, times)
        report = run("reduce_keys", scope="FILE", tolerance=np.radians(degrees), **options)
        changes = degrees_apart(before, played(owner, times))
        assert report.changed
        assert changes[times % 1 == 0].max() <= degrees
        assert changes.max() <= 2 * degrees
        return report

    return call


@pytest.mark.parametrize("interpolation", ["LINEAR", "BEZIER"])
@pytest.mark.parametrize("mode", MODES)
def test_smooth_motion_gets_few_aligned_keys_on_shared_whole_frames(reduce, mode, interpolation):
    owner, curves = take(mode=mode, interpolation=interpolation)
    ends = played(owner, [1, 121])
    assert_done(reduce(owner))
    frames = frames_of(curves[0])
    assert len(frames) < 20
    assert (frames[0], frames[-1]) == (1, 121)
    assert all(frame.is_integer() for frame in frames)
    assert all(frames_of(curve) == frames for curve in curves)
    assert np.array_equal(played(owner, [1, 121]), ends)
    keys = [key for curve in curves for key in curve.keyframe_points]
    assert {(key.handle_left_type, key.handle_right_type) for key in keys} == {("ALIGNED",) * 2}
    assert kinds() == []


@pytest.mark.parametrize("seed", seeds(2))
@pytest.mark.parametrize("degrees", [0.01, 0.5, 5, 40])
@pytest.mark.parametrize("mode", MODES)
def test_the_tolerance_holds_in_noise_and_handles_are_in_line(reduce, mode, degrees, seed):
    frames = FRAMES / (4 if degrees < 0.1 else 1)
    owner, curves = take(sway(frames, seed, noise=min(degrees, 5) / 2), mode)
    reduce(owner, degrees)
    assert kinds() == []
    before = played(owner, TIMES)
    for curve in curves:
        curve.update()
    assert degrees_apart(before, played(owner, TIMES)).max() < 0.001


@pytest.mark.parametrize("spacing", [0.2, 0.8, 1.25])
def test_keys_between_frames_move_to_whole_frames(reduce, spacing):
    owner, curves = take(frames=between(1, 121, spacing))
    reduce(owner)
    assert len(frames_of(curves[0])) < 20
    assert all(frame.is_integer() for frame in frames_of(curves[0]))


def test_motion_that_only_shows_between_frames_keeps_its_keys_there(reduce):
    frames = between(1, 121, 0.25)
    poses = sway(frames)
    poses[frames == 50.5] = turn(60, X)
    owner, curves = take(poses, frames=frames)
    reduce(owner)
    assert 50.5 in frames_of(curves[0])
    assert len(frames_of(curves[0])) < 30


def test_sign_flips_between_dense_keys_are_mended(run):
    owner, curves = take(sway() * np.random.default_rng(0).choice([-1, 1], (121, 1)))
    report = run("reduce_keys", scope="FILE")
    assert "flips between frames" in report.result
    assert len(frames_of(curves[0])) < 20
    assert degrees_apart(played(owner, TIMES), sway(TIMES)).max() < 1
    assert kinds() == []


@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ", "AXIS_ANGLE"])
def test_a_wrapped_spin_keeps_its_turns(run, mode):
    angles = 12.0 * (FRAMES - 1)
    wrapped = (angles + 179) % 360 - 179
    keys = {
        "QUATERNION": [turn(angle) for angle in wrapped],
        "XYZ": [(0, 0, angle) for angle in wrapped],
        "AXIS_ANGLE": [(np.radians(angle), 0, 0, 1) for angle in wrapped],
    }
    owner, curves = thing(spaced(keys[mode], 1), mode, interpolation="LINEAR")
    run("reduce_keys", scope="FILE")
    assert len(frames_of(curves[0])) < 20
    assert degrees_apart(played(owner, FRAMES), [turn(angle) for angle in angles]).max() <= 0.5
    assert travel(played(owner, TIMES)) == pytest.approx(1440, abs=1)
    assert findings() == []


@pytest.mark.parametrize("degrees", [0.5, 0.02])
def test_a_flip_that_a_driver_reads_stays_and_the_rest_is_reduced(reduce, degrees):
    """At the finer tolerance, the proof would take many poses for kept ones with other numbers."""
    owner, curves = take()
    negate(curves, 60)
    follower = new_object("Follower")
    drive(follower, "location", owner, "rotation_quaternion[0]")
    assert_done(reduce(owner, degrees))
    assert len(frames_of(curves[0])) < (22 if degrees == 0.5 else 100)
    assert curves[0].evaluate(59) > 0 > curves[0].evaluate(60)


def test_constraints_drivers_and_blends_are_no_reason_to_refuse(reduce):
    owner, _ = take()
    follower = new_object("Follower")
    drive(follower, "location", owner, "rotation_quaternion[1]", "100 * value")
    follower.constraints.new("COPY_ROTATION").target = owner
    push_down(owner, influence=0.6)
    assert_done(reduce(owner))


@pytest.mark.parametrize("mode", MODES)
def test_pops_stay_where_they_are(run, reduce, mode):
    poses = sway()
    poses[40] = np.roll((rotation(poses[40]) * rotation(turn(110, X))).as_quat(), 1)
    owner, curves = take(poses, mode)
    run("fix_all", scope="FILE")
    before = [(found.kind, found.frames, found.degrees) for found in findings()]
    reduce(owner)
    assert "pop" in kinds()
    assert [(found.kind, found.frames, found.degrees) for found in findings()] == before
    assert len(frames_of(curves[0])) < 25


@pytest.mark.parametrize("mode", MODES)
def test_a_hold_stays_still(reduce, mode):
    owner, curves = take(sway(np.where(FRAMES < 70, np.minimum(FRAMES, 40), FRAMES - 30)), mode)
    held = played(owner, [40])
    reduce(owner)
    assert degrees_apart(played(owner, between(40, 70)), held).max() < 1e-4
    assert [frame for frame in frames_of(curves[0]) if 40 <= frame <= 70] == [40, 70]


def test_stepped_keys_stay_stepped(reduce):
    owner, curves = take()
    set_keys(curves, slice(50, 60), interpolation="CONSTANT")
    before = played(owner, between(51, 61))
    reduce(owner)
    assert np.array_equal(played(owner, between(51, 61)), before)
    assert len(frames_of(curves[0])) < 32


@pytest.mark.parametrize("cycle", ["REPEAT", "REPEAT_OFFSET", "MIRROR"])
@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ"])
def test_a_loop_stays_closed_and_smooth(reduce, mode, cycle):
    owner, curves = take(mode=mode)
    add_cycles(curves, cycle)
    assert_done(reduce(owner, times=between(-130, 260, 0.5)))
    for curve in curves:
        first, last = curve.keyframe_points[0], curve.keyframe_points[-1]
        leaving, arriving = first.handle_right - first.co, last.co - last.handle_left
        assert leaving.y / leaving.x == pytest.approx(arriving.y / arriving.x, abs=1e-6)
    assert kinds() == []


@pytest.mark.parametrize("interpolation", ["LINEAR", "BEZIER"])
def test_extrapolation_plays_as_it_did(reduce, interpolation):
    owner, curves = take(mode="XYZ", interpolation=interpolation)
    for curve in curves:
        curve.extrapolation = "LINEAR"
        curve.update()
    outside = [-40, 0, 122, 160]
    before = played(owner, outside)
    assert_done(reduce(owner))
    assert degrees_apart(played(owner, outside), before).max() < 0.01


@pytest.mark.parametrize("blend", ["REPLACE", "MULTIPLY"])
def test_noise_modifiers_keep_playing(reduce, blend):
    owner, curves = take(mode="XYZ")
    add_noise(curves, 0.5 if blend == "REPLACE" else 3, blend_type=blend, scale=5)
    assert_done(reduce(owner))
    assert len(frames_of(curves[0])) < 30


def test_a_modifier_that_magnifies_the_error_too_much_is_refused(run):
    _, curves = take(mode="XYZ")
    add_noise(curves, 40, blend_type="MULTIPLY")
    assert_refused(run("reduce_keys", scope="FILE"), "modifiers")


@pytest.mark.parametrize("interpolation", ["LINEAR", "BEZIER"])
def test_uneven_and_missing_channels(reduce, interpolation):
    owner = new_object(mode="XYZ")
    keys = dict(zip(FRAMES.tolist(), as_values(sway(), "XYZ"), strict=True))
    curves = animate(owner, keys, channels=[0, 2], interpolation=interpolation)
    for frame in (1, 2, *range(10, 100, 3)):
        remove_key(curves[1], frame)
    assert_done(reduce(owner))
    assert frames_of(curves[0]) == frames_of(curves[1])
    assert len(frames_of(curves[0])) < 20


def test_channels_that_run_on_from_other_frames_are_refused(run):
    _, curves = take(mode="XYZ")
    remove_key(curves[1], 121)
    curves[1].extrapolation = "LINEAR"
    assert_refused(run("reduce_keys", scope="FILE"), "different frames")


@pytest.mark.parametrize("interpolation", ["LINEAR", "BEZIER", "BOUNCE", "BACK"])
@pytest.mark.parametrize("mode", MODES)
def test_hand_keyed_poses_stay_bit_for_bit(run, mode, interpolation):
    keys = spaced(as_values(random_walk(0, 8, largest=80, smallest=30), mode))
    thing(keys, mode, interpolation=interpolation)
    before = snapshot()
    assert_idle(run("reduce_keys", scope="FILE"))
    assert snapshot() == before


@pytest.mark.parametrize("interpolation", ["LINEAR", "BEZIER"])
def test_only_selected_keys_leaves_the_rest_as_it_played(reduce, interpolation):
    owner, curves = take(sway(noise=0.1), interpolation=interpolation)
    negate(curves, 100)
    select_keys(curves, 30, 80)
    outside = np.r_[between(1, 30), between(80, 121)]
    before = played(owner, outside)
    reduce(owner, only_selected_keys=True)
    assert degrees_apart(played(owner, outside), before).max() < 0.001
    frames = frames_of(curves[0])
    assert [frame for frame in frames if not 30 < frame < 80] == [*range(1, 31), *range(80, 122)]
    assert len(frames) < 85
    assert [k.select_control_point for k in curves[0].keyframe_points] == [
        30 <= frame <= 80 for frame in frames
    ]


@pytest.mark.parametrize("mode", MODES)
def test_errors_do_not_add_up_over_several_runs(run, reduce, mode):
    owner, curves = take(sway(noise=0.3), mode)
    original = played(owner, FRAMES)
    reduce(owner)
    once, count = snapshot(), key_counts(curves)
    for degrees in (0.5, 0.2):
        report = run("reduce_keys", scope="FILE", tolerance=np.radians(degrees))
        assert "reduced already" in report.result
        assert snapshot() == once
    reduce(owner, 2)
    assert key_counts(curves) < count
    assert degrees_apart(played(owner, FRAMES), original).max() <= 2


@pytest.mark.parametrize(
    ("start", "kind"), [((0, 50, 0), "wobble"), ((-40, 71, -40), "gimbal_lock")]
)
def test_euler_keys_are_not_thinned_into_a_finding(reduce, start, kind):
    """The take is the baked motion between two keys that have that finding."""
    tilted = rotation(turn(50, (0, 1, 0))) * rotation(turn(80))
    end = as_values(np.roll([tilted.as_quat()], 1), "XYZ")[0] if kind == "wobble" else (50, 71, 50)
    sparse, _ = thing({1: start, 121: end}, "XYZ", name="Sparse", interpolation="LINEAR")
    owner, _ = thing(spaced(np.linspace(start, end, 121), 1), "XYZ", interpolation="LINEAR")
    reduce(owner)
    assert [(found.target, found.kind) for found in findings()] == [(sparse.name, kind)]


def test_a_live_rebuild_ends_if_keys_are_saved(run, reduce):
    owner, curves = thing(spaced(as_values(random_walk(1, 7), "XYZ"), 20), "XYZ")
    run("rebuild_slerp", scope="FILE", tolerance=np.radians(0.005))
    assert "GENERATED" in {key.type for key in curves[0].keyframe_points}
    reduce(owner, 2)
    assert "GENERATED" not in {key.type for curve in curves for key in curve.keyframe_points}
    assert "stale_slerp" not in kinds()


@pytest.mark.parametrize(
    ("fault", "reason"), [("mute", "muted"), ("lock", "locked"), ("nan", "not a number")]
)
def test_refusals(run, fault, reason):
    _, curves = take()
    if fault == "nan":
        curves[1].keyframe_points[5].co.y = np.nan
    else:
        setattr(curves[1], fault, True)
    assert_refused(run("reduce_keys", scope="FILE"), reason)


def test_the_report_gives_the_keys_the_error_and_the_drift(run):
    rig = new_rig(("Upper", "Lower", "Hand", "Finger"))
    bones = rig.pose.bones
    curves = animate(bones[0], spaced(sway(seed=1), 1)) + animate(bones[2], spaced(sway(), 1))
    curves += animate(bones[1], {1: turn(70, X), 121: turn(-40)})

    def tails():
        result = []
        for frame in FRAMES.tolist():
            bpy.context.scene.frame_set(frame)
            result.append([bone.tail[:] for bone in bones])
        return np.array(result)

    poses, tips = [played(bone, FRAMES) for bone in bones], tails()
    text = run("reduce_keys", scope="FILE").result
    assert f"Reduced 976 keys to {sum(key_counts(curves))} in 2 tracks" in text
    angles = np.array([degrees_apart(poses[i], played(b, FRAMES)) for i, b in enumerate(bones)])
    bone, frame = np.unravel_index(angles.argmax(), angles.shape)
    assert f"error {angles.max():.2g}° on {bones[int(bone)].name} at frame {frame + 1}." in text
    drifts = np.linalg.norm(tails() - tips, axis=-1)
    frame, bone = np.unravel_index(drifts.argmax(), drifts.shape)
    assert text.endswith(f"the tip of {bones[int(bone)].name} at frame {frame + 1}")
    assert float(re.search(r"drift (\S+)", text)[1]) == pytest.approx(drifts.max(), rel=0.01)


@pytest.mark.parametrize("mode", ["QUATERNION", "NATIVE"])
def test_a_raw_capture(run, mode):
    open_real("cmu_05_06.bvh", mode)
    before = poses_of(rotation_tracks())
    known = {(found.target, found.frames) for found in findings()}
    pops = {(found.target, found.frames) for found in findings() if found.kind == "pop"}
    assert_done(run("reduce_keys", scope="FILE"))
    assert errors(before).max() <= 0.5
    # Decimate needs 9,571 for this error.
    assert keyed_frames() <= 0.4 * 9571
    assert pops <= {(found.target, found.frames) for found in findings()} <= known
    assert_idle(run("reduce_keys", scope="FILE"))


def test_a_track_is_reduced_alike_whatever_is_reduced_with_it(run):
    """Or a second run could change one that the first had left."""
    twins = [take(sway(noise=0.2))[1] for _ in range(4)]
    run("reduce_keys", scope="FILE")
    assert len({tuple(frames_of(curves[0])) for curves in twins}) == 1
    assert len(frames_of(twins[0][0])) < 80


def test_a_tolerance_finer_than_blender_stores_is_refused():
    take()
    before = snapshot()
    with pytest.raises(RefusalError, match="finer"):
        repair(in_scope("FILE"), reduce_keys, Options(tolerance=1e-7))
    assert snapshot() == before


@pytest.mark.parametrize("first", [-500, 100_000])
def test_the_tolerance_holds_far_from_frame_zero(reduce, first):
    owner, curves = take(sway(noise=0.2), "XYZ", FRAMES + first)
    times = TIMES + first
    reduce(owner, times=times)
    before = played(owner, times)
    for curve in curves:
        curve.update()
    assert degrees_apart(before, played(owner, times)).max() < 0.01
