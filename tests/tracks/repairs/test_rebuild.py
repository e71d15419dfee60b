from itertools import pairwise

import bpy
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from quat_tools.core import EULER_ORDERS
from tests.support.examples import TIMINGS
from tests.support.reports import assert_done, assert_refused, unfitted
from tests.support.rotations import (
    X,
    Y,
    as_values,
    degrees_apart,
    degrees_from_lock,
    nearest_on_arc,
    random_walk,
    rotation,
    slerp,
    travel,
    turn,
)
from tests.support.scenes import (
    add_cycles,
    assert_plays,
    between,
    key_counts,
    negate,
    played,
    push_down,
    remove_key,
    seeds,
    select_keys,
    set_keys,
    snapshot,
    spaced,
    thing,
    turns,
    yaws,
)

FRAMES = [1, 8, 20, 24, 41, 50]


SEGMENTS = list(pairwise(FRAMES))
# A row of times for each segment, from its first key to its last.
TIMES = np.linspace(FRAMES[:-1], FRAMES[1:], 257, axis=1)


def walk(seed, mode="QUATERNION", largest=175, **settings):
    poses = random_walk(seed, len(FRAMES), largest)
    return *keyed(poses, mode, **settings), poses


def keyed(poses, mode, **settings):
    return thing(dict(zip(FRAMES, as_values(poses, mode), strict=True)), mode, **settings)


def rebuild(run, **options):
    """Rebuild, and check that a second run changes nothing."""
    report = run("rebuild_slerp", **options)
    rebuilt = snapshot()
    assert not run("rebuild_slerp", **options).changed
    assert snapshot() == rebuilt
    return report


def without_flips(run, poses, mode, wide_turns=False, **settings):
    """What a twin plays once its flips are mended, as a rebuild does before anything else."""
    twin, _ = keyed(poses, mode, **settings)
    run("fix_euler", wide_turns=wide_turns)
    motion = played(twin, TIMES.ravel())
    bpy.data.batch_remove([twin.animation_data.action, twin])
    return motion


def segments_off(motion, expected, degrees):
    """Where two motions over TIMES differ by more than `degrees`."""
    errors = degrees_apart(motion, expected).reshape(TIMES.shape).max(axis=1)
    return [each for each, error in zip(SEGMENTS, errors, strict=True) if not error <= degrees]


def assert_left_at_lock(report, segments, mode, poses, before, after):
    """The report owns up to just these segments. Each grazes gimbal lock, and plays as it did."""
    assert unfitted(report) == (segments[:1], len(segments))
    for segment in segments:
        assert mode in EULER_ORDERS
        assert degrees_from_lock(slerp(FRAMES, poses, np.linspace(*segment, 2000)), mode) < 5
        assert segment not in segments_off(after, before, 0.001)


def past_lock(mode):
    """Poses whose second arc passes 0.2° from gimbal lock, and whose others stay clear of it."""
    first, middle, _ = (np.eye(3)["XYZ".index(axis)] for axis in mode)
    arc = rotation([turn(angle, middle) for angle in (30, 70, 112, 150, 190, 220)])
    return np.roll((rotation(turn(0.2, first)) * arc).as_quat(), 1, axis=1)


def values_at(curves, time):
    return np.array([curve.evaluate(time) for curve in curves])


@pytest.mark.parametrize("seed", seeds(4))
def test_constant_speed_is_slerp_with_no_added_keys(run, seed):
    poses = random_walk(seed, 6, 139)
    owner, curves = thing(
        dict(zip(FRAMES, poses * [[1], [2], [-0.5], [-1], [1], [1.1]], strict=True))
    )
    assert_done(rebuild(run))
    assert_plays(owner, between(1, 50), slerp(FRAMES, poses, between(1, 50)), 0.001)
    assert key_counts(curves) == [6] * 4
    assert [np.linalg.norm(values_at(curves, f)) for f in FRAMES] == pytest.approx(
        [1] * 6, abs=2e-6
    )


@pytest.mark.parametrize("angle", [0.001, 3, 7.5, 45, 179.9, 180, -180, 207, 215])
def test_every_angle_goes_the_way_it_played(run, angle):
    owner, _ = thing(spaced([turn(0), turn(angle, (1, 2, 3))], 16))
    run("rebuild_slerp")
    assert_plays(
        owner,
        between(1, 17),
        [turn(angle * (t - 1) / 16, (1, 2, 3)) for t in between(1, 17)],
        0.001,
    )


def test_wide_turns_are_offered(run):
    owner, _ = thing(turns(0, 200))
    assert run("rebuild_slerp").wide_turns_kept == 1
    run("rebuild_slerp", wide_turns=True)
    assert_plays(owner, [6], [turn(-80)], 0.001)


def test_dense_keys_become_linear(run):
    _, curves = thing(spaced(random_walk(1, 30, 4, 1), 1))
    rebuild(run)
    assert {key.interpolation for c in curves for key in c.keyframe_points[:-1]} == {"LINEAR"}


def test_uneven_channels_get_the_union_of_their_keys(run):
    owner, curves, _ = walk(2, largest=60)
    remove_key(curves[1], 20)
    remove_key(curves[2], 41)
    poses = played(owner, FRAMES)
    rebuild(run)
    assert key_counts(curves) == [6] * 4
    assert_plays(owner, between(1, 50), slerp(FRAMES, poses, between(1, 50)), 0.001)


def test_keys_keep_their_length_under_a_blend(run):
    owner, curves = thing(spaced([turn(0), 1.3 * turn(90, X), 0.8 * turn(60, Y)]))
    strip = push_down(owner, influence=0.5)
    before = played(owner, [1, 11, 21])
    rebuild(run, scope="SCENE")
    assert_plays(owner, [1, 11, 21], before)
    strip.use_animated_influence = False
    assert_plays(owner, between(1, 11), [turn(9 * (t - 1), X) for t in between(1, 11)], 0.001)
    assert key_counts(curves) == [3] * 4


def assert_keeps_easing(run, poses, mode, **settings):
    before = without_flips(run, poses, mode, **settings)
    ends = (each.repeat(TIMES.shape[1], axis=0) for each in (poses[:-1], poses[1:]))
    expected = nearest_on_arc(*ends, before)
    owner, _ = keyed(poses, mode, **settings)
    report = rebuild(run, timing="KEEP_EASING")
    after = played(owner, TIMES.ravel())
    missed = segments_off(after, expected, 0.05)
    # Quaternion channels that share an easing never leave the arc, and only have to stay on it.
    if mode != "QUATERNION" or settings["interpolation"] == "BEZIER":
        assert len(missed) < len(segments_off(before, expected, 0.05))
    assert_left_at_lock(report, missed, mode, poses, before, after)
    return missed


@pytest.mark.parametrize("mode", ["QUATERNION", "ZXY"])
@pytest.mark.parametrize("interpolation", ["BEZIER", "SINE", "BACK", "BOUNCE"])
@pytest.mark.parametrize("seed", seeds(2))
def test_keep_easing(run, mode, interpolation, seed):
    poses = random_walk(seed, len(FRAMES), 60)
    assert_keeps_easing(run, poses, mode, interpolation=interpolation, back=1.7)


def test_keep_easing_straightens_linear_keys_and_holds(run):
    keys = spaced([turn(0), turn(120, X), turn(120, X), turn(0)])
    owner, curves = thing(keys, handles="AUTO")
    set_keys(curves, slice(1), interpolation="LINEAR")
    rebuild(run, timing="KEEP_EASING")
    assert_plays(
        owner, between(1, 21), [turn(min(12 * (t - 1), 120), X) for t in between(1, 21)], 0.001
    )


def velocities(owner, time, step=1 / 64):
    poses = rotation(played(owner, time + step * np.arange(-2, 3)))
    a, b, c, d = np.degrees((poses[1:] * poses[:-1].inv()).as_rotvec()) / step
    return 1.5 * b - 0.5 * a, 1.5 * c - 0.5 * d


def handle_velocities(curves, index, order, step=1e-6):
    """Like `velocities`, from the slopes of an Euler key's two handles."""
    keys = [curves["XYZ".index(axis)].keyframe_points[index] for axis in order]
    co = np.array([key.co for key in keys], float)
    for side in ("handle_left", "handle_right"):
        run, rise = (np.array([getattr(key, side) for key in keys], float) - co).T
        now, soon = Rotation.from_euler(order.lower(), co[:, 1] + np.outer([0, step], rise / run))
        yield np.degrees((soon * now.inv()).as_rotvec()) / step


def assert_smooths(run, poses, mode, **settings):
    before = without_flips(run, poses, mode, **settings)
    owner, curves = keyed(poses, mode, **settings)
    report = rebuild(run, timing="SMOOTH")
    after = played(owner, TIMES.ravel())
    assert_plays(owner, FRAMES, poses)
    # Automatic handles have no jumps either, so every segment also has to have changed.
    changed = segments_off(after, before, 0.001)
    missed = [segment for segment in SEGMENTS if segment not in changed]
    assert_left_at_lock(report, missed, mode, poses, before, after)
    frames = [key.co.x for key in curves[0].keyframe_points]
    for index, frame in enumerate(frames[1:-1], 1):
        if not any(frame in segment for segment in missed):
            arriving, leaving = velocities(owner, frame)
            if min(np.diff(frames[index - 1 : index + 2])) < 1 / 4:
                # Such short pieces bend too much within the steps of `velocities`.
                arriving, leaving = handle_velocities(curves, index, mode)
            assert np.linalg.norm(arriving - leaving) < 0.02
            assert np.linalg.norm(leaving) > 0.1
    return missed


@pytest.mark.parametrize("mode", ["QUATERNION", "ZXY", "AXIS_ANGLE"])
@pytest.mark.parametrize("interpolation", ["BEZIER", "LINEAR"])
@pytest.mark.parametrize("seed", seeds(2))
def test_smooth_has_no_jump_in_angular_velocity(run, mode, interpolation, seed):
    assert_smooths(run, random_walk(seed, len(FRAMES), 60), mode, interpolation=interpolation)


@pytest.mark.parametrize("interpolation", ["BEZIER", "LINEAR"])
def test_smooth_crosses_the_seam_and_holds_still(run, interpolation):
    keys = {1: turn(0), 5: turn(70, X), 15: turn(70, X), 22: turn(80, (-1, 1, 0)), 40: turn(0)}
    owner, curves = thing(keys, interpolation=interpolation)
    add_cycles(curves)
    assert_done(rebuild(run, timing="SMOOTH"))
    arriving, leaving = velocities(owner, 40)
    assert np.linalg.norm(arriving - leaving) < 0.02
    assert np.linalg.norm(leaving) > 1
    assert travel(played(owner, between(5, 15))) < 1e-3


def assert_slerps(run, poses, mode):
    before = without_flips(run, poses, mode, wide_turns=True)
    owner, curves = keyed(poses, mode)
    report = rebuild(run, wide_turns=True)
    after = played(owner, TIMES.ravel())
    missed = segments_off(after, slerp(FRAMES, poses, TIMES.ravel()), 0.05)
    assert_left_at_lock(report, missed, mode, poses, before, after)
    assert owner.rotation_mode == mode
    assert_plays(owner, FRAMES, poses)
    assert all(
        (key.type == "GENERATED") == (key.co.x not in FRAMES) for key in curves[0].keyframe_points
    )
    return missed


@pytest.mark.parametrize("mode", [*EULER_ORDERS, "AXIS_ANGLE"])
@pytest.mark.parametrize("seed", seeds(3))
def test_other_modes_are_fitted_or_left_with_a_reason(run, mode, seed):
    assert_slerps(run, random_walk(seed, len(FRAMES), 100), mode)


@pytest.mark.parametrize("check", [assert_slerps, assert_keeps_easing, assert_smooths])
@pytest.mark.parametrize("mode", ["XYZ", "ZXY"])
def test_a_segment_that_grazes_gimbal_lock_is_fitted(run, mode, check):
    assert check(run, past_lock(mode), mode) == []


def test_an_arc_needs_few_euler_keys_on_whole_frames(run):
    owner, curves = thing(spaced([(0, 0, 0), (60, 40, 70)], 24), "XYZ")
    ends = played(owner, [1, 25])
    rebuild(run)
    assert_plays(owner, between(1, 25), slerp([1, 25], ends, between(1, 25)), 0.05)
    assert key_counts(curves)[0] <= 4
    assert all(key.co.x % 1 == 0 for key in curves[0].keyframe_points)


@pytest.mark.parametrize("timing", TIMINGS)
@pytest.mark.parametrize(
    ("start", "end", "degrees"), [(170, -170, 20), (0, 720, 720), (376, 132, -244)]
)
def test_euler_spins_keep_their_turns(run, timing, start, end, degrees):
    owner, curves = thing(yaws(start, end), "XYZ")
    run("rebuild_slerp", timing=timing)
    assert travel(played(owner, between(1, 11))) == pytest.approx(abs(degrees), abs=0.05)
    times = between(1, 11) if timing == "CONSTANT_SPEED" else [6]
    assert_plays(owner, times, [turn(start + degrees * (t - 1) / 10) for t in times], 0.05)
    assert key_counts(curves) == [2] * 3


@pytest.mark.parametrize("span", [1, 4])
def test_a_segment_too_fast_past_gimbal_lock_is_left(run, span):
    """Its outer angles would have to swing half a turn in less time than two keys keep apart."""
    owner, curves = thing(
        {1: (0, 0, 0), 11: (0, 60, 0), 11 + span: (179.7, 50, 179.7), 40: (170, 0, 120)}, "XYZ"
    )
    set_keys(curves, handles="FREE")
    run("fix_euler")
    before = played(owner, between(11, 11 + span))
    frames = [1, 11, 11 + span, 40]
    poses, rest = played(owner, frames), np.append(between(1, 11), between(11 + span, 40))
    assert unfitted(rebuild(run)) == ([(11, 11 + span)], 1)
    assert_plays(owner, between(11, 11 + span), before, 0.001)
    assert_plays(owner, rest, slerp(frames, poses, rest), 0.05)


def test_a_missing_euler_channel_is_added_only_if_the_arc_needs_it(run):
    owner, _ = thing(spaced([(0, 0, 0), (60, 0, 80)]), "XYZ", channels=[0, 2])
    ends = played(owner, [1, 11])
    rebuild(run)
    assert_plays(owner, between(1, 11), slerp([1, 11], ends, between(1, 11)), 0.05)
    _, curves = thing(yaws(0, 90), "XYZ", channels=[2])
    run("rebuild_slerp")
    assert len(curves[0].group.channels) == 1


@pytest.mark.parametrize("timing", TIMINGS)
@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ"])
def test_stepped_segments_stay_stepped(run, timing, mode):
    owner, curves, poses = walk(3, mode, 50)
    set_keys(curves, slice(1, 2), interpolation="CONSTANT")
    assert_done(rebuild(run, timing=timing))
    assert_plays(owner, between(8, 19.875), poses[1])


@pytest.mark.parametrize("timing", TIMINGS)
@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ"])
@pytest.mark.parametrize("uneven", [False, True])
def test_only_selected_keys_leaves_the_rest_as_it_played(run, timing, mode, uneven):
    owner, curves, _ = walk(3, mode, 50)
    if mode == "QUATERNION":
        negate(curves, 24)
    if uneven:
        remove_key(curves[1], 8)
    select_keys(curves, 8, 24)
    outside = np.append(between(1, 8), between(24, 50))
    before, poses = played(owner, outside), played(owner, FRAMES)
    assert_done(run("rebuild_slerp", timing=timing, only_selected_keys=True))
    assert_plays(owner, outside, before, 0.001)
    if timing == "CONSTANT_SPEED":
        assert_plays(owner, between(8, 24), slerp(FRAMES, poses, between(8, 24)), 0.05)
    elif timing == "KEEP_EASING":
        inside = played(owner, TIMES[1:3].ravel())
        ends = (each.repeat(TIMES.shape[1], axis=0) for each in (poses[1:3], poses[2:4]))
        assert degrees_apart(inside, nearest_on_arc(*ends, inside)).max() <= 0.05
    else:
        assert np.linalg.norm(np.subtract(*velocities(owner, 20))) < 0.02
    assert curves[0].keyframe_points[-1].handle_left_type == "AUTO_CLAMPED"


def test_animators_keep_working_afterwards(run):
    owner, curves, poses = walk(5, largest=90)
    run("rebuild_slerp")
    owner.rotation_quaternion = poses[2]
    owner.keyframe_insert("rotation_quaternion", frame=22)
    for curve in curves:
        curve.keyframe_points[-1].co_ui.x = 60
    frames, poses = [1, 8, 20, 22, 24, 41, 60], poses[[0, 1, 2, 2, 3, 4, 5]]
    assert_plays(owner, between(1, 60), slerp(frames, poses, between(1, 60)), 0.001)
    run("auto_handles")
    assert {key.handle_left_type for c in curves for key in c.keyframe_points} == {"AUTO_CLAMPED"}
    assert_plays(owner, frames, poses)


def test_absurd_requests_are_refused(run):
    thing(spaced([(0, 0, 0), (10, 0, 1e9)]), "XYZ")
    before = snapshot()
    with pytest.raises(RuntimeError, match=r"under 0\.001°"):
        run("rebuild_slerp", tolerance=1e-9)
    assert_refused(run("rebuild_slerp"), "over 500 turns")
    assert_refused(run("convert_mode", mode="QUATERNION"), "over 500 turns")
    assert snapshot() == before
    bpy.context.object.select_set(False)
    thing(yaws(*[0, 100_000] * 30), "XYZ", "Top")
    assert_refused(run("convert_mode", mode="QUATERNION"), "10,000 turns in all", "Top")


@pytest.mark.parametrize(
    ("mode", "keys"),
    [
        ("XYZ", [(0, 0, 0), (90, 90, 90)]),
        ("XYZ", [(90, 90, 90), (0, 0, 0)]),
        ("XYZ", [(0, 0, 0), (150, 90, 150), (0, 20, 0)]),
        ("XYZ", [(0, 0, 0), (-170, -90, 170)]),
        ("AXIS_ANGLE", [(1, 0.6, -0.8, 0), (0, 0, 1, 0), (1, 0.6, -0.8, 0)]),
        ("AXIS_ANGLE", [(1, 1, 0, 0), (0, 0, 1, 0), (1, 0, 0, 1), (0, 0, 1, 0)]),
        ("AXIS_ANGLE", [(0, 0, 1, 0), (2, 0, -0.3, 1), (0, 0, 1, 0)]),
    ],
)
def test_keys_whose_numbers_the_pose_leaves_open(run, mode, keys):
    owner, _ = thing(spaced(keys), mode)
    frames = list(spaced(keys))
    poses, times = played(owner, frames), between(1, frames[-1], 1 / 32)
    assert_done(rebuild(run))
    assert_plays(owner, times, slerp(frames, poses, times), 0.05)
