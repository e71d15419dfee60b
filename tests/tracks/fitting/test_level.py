"""Keep Level, judged by SciPy's Euler angles of what Blender plays."""

import numpy as np
import pytest
from mathutils import Euler, Quaternion
from scipy.spatial.transform import Rotation

from quat_tools.core import EULER_ORDERS
from quat_tools.tracks.analysis.segments import Segments
from quat_tools.tracks.fitting.level import horizon_roll
from quat_tools.tracks.fitting.paths import rebuild_path
from quat_tools.tracks.fitting.segment_arcs import segment_arcs
from tests.support.arrays import array_track
from tests.support.examples import TIMINGS
from tests.support.reports import assert_done
from tests.support.rotations import as_euler, as_values, rotation, slerp, travel
from tests.support.scenes import (
    add_cycles,
    assert_plays,
    between,
    key_counts,
    kinds,
    played,
    seeds,
    spaced,
    thing,
)

MODES = ["QUATERNION", "AXIS_ANGLE", *EULER_ORDERS]


def tripod(angles):
    """Quaternions for tilts, rolls and pans in degrees, with the signs that those turns give."""
    return Rotation.from_euler("xyz", angles, degrees=True).as_quat(scalar_first=True)


def camera(angles, mode, **settings):
    """In another Euler order, each key has the angles nearest to the last, as Blender keys them."""
    values = angles if mode == "XYZ" else as_values(tripod(angles), mode)
    if mode in EULER_ORDERS[1:]:
        for key, pose in enumerate(tripod(angles)[1:], 1):
            last = Euler(np.radians(values[key - 1]), mode)
            values[key] = np.degrees(Quaternion(pose).to_euler(mode, last))
    return thing(spaced(values, 24), mode, **settings)


def evenly(angles, times):
    frames = list(spaced(angles, 24))
    return tripod(np.transpose([np.interp(times, frames, each) for each in np.transpose(angles)]))


def rolls(poses):
    return np.degrees(as_euler(poses)[:, 1])


def velocities(owner, time, step=1 / 32):
    poses = rotation(played(owner, time + step * np.arange(-2, 3)))
    a, b, c, d = np.degrees((poses[1:] * poses[:-1].inv()).as_rotvec()) / step
    return 1.5 * b - 0.5 * a, 1.5 * c - 0.5 * d


@pytest.mark.parametrize("timing", TIMINGS)
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("seed", seeds(1))
def test_level_keys_stay_level(run, mode, timing, seed):
    random = np.random.default_rng(seed)
    # The last key is rolled, which must not leak into the segment before its own.
    angles = [random.uniform(30, 130, 4), [0, 0, 0, 20], random.uniform(-90, 90, 4).cumsum()]
    owner, _ = camera(np.transpose(angles), mode)
    poses = played(owner, [1, 25, 49, 73])
    report = run("rebuild_slerp", timing=timing, keep_level=True)
    assert (report.skipped, report.unfinished) == ((), ())
    # That check measures from the arc, which a level path leaves on purpose.
    assert kinds() == []
    assert np.abs(rolls(played(owner, between(1, 49)))).max() <= 0.05
    assert_plays(owner, [1, 25, 49, 73], poses)


@pytest.mark.parametrize("mode", MODES)
def test_constant_speed_moves_each_angle_evenly(run, mode):
    angles = [(85, 0, 0), (50, 0, 100), (70, 15, 170), (100, -10, 215)]
    owner, _ = camera(angles, mode)
    assert_done(run("rebuild_slerp", keep_level=True))
    assert_plays(owner, between(1, 73), evenly(angles, between(1, 73)), 0.05)


@pytest.mark.parametrize("timing", ["CONSTANT_SPEED", "SMOOTH"])
@pytest.mark.parametrize(
    "angles",
    [
        [(90, 0, 0), (50, 5, 100), (70, 0, 140)],
        [(90, 0, 0), (80, 0, 250)],
        [(90, 0, 0), (90, 0, -720)],
        [(-90, 180, 180), (-130, 170, 280)],
    ],
)
def test_an_xyz_camera_needs_no_added_keys(run, timing, angles):
    owner, curves = camera(angles, "XYZ", interpolation="SINE" if timing != "SMOOTH" else "LINEAR")
    run("rebuild_slerp", timing=timing, keep_level=True)
    assert key_counts(curves) == [len(angles)] * 3
    if timing != "SMOOTH" or len(angles) == 2:
        assert_plays(owner, between(1, 25), evenly(angles, between(1, 25)))


def test_level_keys_in_different_euler_solutions_are_no_tumble(run):
    angles = [(85, 0, 0), (50, 0, 100)]
    owner, _ = thing(spaced([(85, 0, 0), (230, 180, 80)], 24), "XZY")
    assert "more than one axis" in run("rebuild_slerp").skipped[0].reason
    assert_done(run("rebuild_slerp", keep_level=True))
    assert_plays(owner, between(1, 25), evenly(angles, between(1, 25)), 0.05)


def test_a_plain_pan_needs_no_added_quaternion_keys(run):
    angles = [(70, 0, 0), (70, 0, 150)]
    owner, curves = camera(angles, "QUATERNION")
    assert_done(run("rebuild_slerp", keep_level=True))
    assert key_counts(curves) == [2] * 4
    assert_plays(owner, between(1, 25), evenly(angles, between(1, 25)), 0.001)


@pytest.mark.parametrize("end", [(60, 0, 205), (60, 0, -205), (290, 0, 20)])
def test_a_wide_turn_keeps_its_direction(run, end):
    angles = [(90, 0, 0), end]
    owner, _ = camera(angles, "QUATERNION")
    assert_done(run("rebuild_slerp", keep_level=True))
    assert_plays(owner, between(1, 25), evenly(angles, between(1, 25)), 0.05)


def test_keep_easing_keeps_the_timing_of_a_level_move(run):
    owner, curves = camera([(90, 0, 0), (40, 0, 120)], "XYZ")
    before = played(owner, between(1, 25))
    run("rebuild_slerp", timing="KEEP_EASING", keep_level=True)
    assert_plays(owner, between(1, 25), before)
    assert key_counts(curves) == [2] * 3


def test_keep_easing_takes_the_ease_from_quaternions(run):
    owner, _ = camera([(90, 0, 0), (60, 0, 60)], "QUATERNION")
    assert_done(run("rebuild_slerp", timing="KEEP_EASING", keep_level=True))
    tilt, _, pan = np.degrees(as_euler(played(owner, between(1, 25)))).T
    u = np.linspace(0, 1, len(pan))
    assert tilt == pytest.approx(90 - pan / 2, abs=0.06)
    assert pan == pytest.approx(60 * u * u * (3 - 2 * u), abs=1)


@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ"])
def test_smooth_runs_through_keys_and_the_seam_and_holds_still(run, mode):
    angles = [(80, 0, 0), (60, 10, 50), (90, 25, 90), (90, 25, 90), (100, -5, -40), (80, 0, 0)]
    owner, curves = camera(angles, mode)
    add_cycles(curves)
    assert_done(run("rebuild_slerp", timing="SMOOTH", keep_level=True))
    for frame in (25, 97, 121):
        arriving, leaving = velocities(owner, frame)
        assert np.linalg.norm(arriving - leaving) < 0.02
        assert np.linalg.norm(leaving) > 0.1
    assert travel(played(owner, between(49, 73))) < 1e-3


def test_a_key_rolled_on_its_side_falls_back_to_slerp(run):
    angles = [(90, 0, 0), (60, 0, 60), (40, 88, 90)]
    owner, _ = camera(angles, "QUATERNION")
    assert_done(run("rebuild_slerp", keep_level=True))
    assert_plays(owner, between(1, 25), evenly(angles, between(1, 25)), 0.05)
    assert_plays(owner, between(25, 49), slerp([1, 25, 49], tripod(angles), between(25, 49)), 0.001)


def test_smooth_has_no_jump_where_it_falls_back(run):
    angles = [(90, 0, 0), (60, 0, 60), (40, 88, 90), (70, 10, 150), (90, 30, 200)]
    owner, _ = camera(angles, "QUATERNION")
    assert_done(run("rebuild_slerp", timing="SMOOTH", keep_level=True))
    assert np.abs(rolls(played(owner, between(1, 25)))).max() <= 0.05
    for frame in (25, 49, 73):
        arriving, leaving = velocities(owner, frame)
        assert np.linalg.norm(arriving - leaving) < 0.02
        assert np.linalg.norm(leaving) > 0.1


def test_horizon_roll_is_the_roll_beyond_both_keys():
    angles = [(90, 0, 0), (50, 0, 100), (100, 6, 190), (100, 30, 190), (40, 88, 90)]
    keys = spaced(tripod(angles), 24)
    segments, index = Segments([array_track(keys)]), np.arange(4)
    plain, level = (
        rebuild_path(segments, segment_arcs(segments), "CONSTANT_SPEED", keep_level).path
        for keep_level in (False, True)
    )
    found, frames = horizon_roll(segments, plain, index)
    for segment, highest in enumerate((0, 6)):
        times = between(1, 25, 0.01) + 24 * segment
        roll = rolls(slerp(list(keys), tripod(angles), times))
        outside = np.maximum(-roll, roll - highest)
        assert np.degrees(found[segment]) == pytest.approx(outside.max(), abs=0.02)
        assert frames[segment] == pytest.approx(times[outside.argmax()], abs=0.3)
    assert np.degrees(found[:2]).min() > 3
    assert found[2:] == pytest.approx(0, abs=1e-6)
    assert horizon_roll(segments, level, index)[0] == pytest.approx(0, abs=1e-6)
