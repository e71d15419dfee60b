"""Smooth at the ends that have no neighbour, and on keys that keep their length."""

import numpy as np
import pytest

from tests.support.reports import assert_done
from tests.support.rotations import as_values, degrees_apart, random_walk, rotation, turn
from tests.support.scenes import (
    assert_plays,
    between,
    key_counts,
    played,
    push_down,
    seeds,
    spaced,
    thing,
    yaws,
)

CAMERA = {1: (80, 0, 0), 25: (65, 5, 50), 49: (95, -5, 110), 73: (70, 0, 140)}


def speed(owner, frame, side):
    """Degrees a frame, just after a frame if `side` is 1 and just before it if -1."""
    poses = rotation(played(owner, frame + side * np.arange(3) / 16))
    near, far = np.degrees((poses[0].inv() * poses[1:]).as_rotvec())
    return np.linalg.norm(4 * near - far) * 8


@pytest.mark.parametrize("keep_level", [False, True])
def test_a_camera_still_eases_in_and_out(run, keep_level):
    owner, _ = thing(CAMERA, "XYZ")
    assert_done(run("rebuild_slerp", timing="SMOOTH", keep_level=keep_level))
    assert degrees_apart(played(owner, [1, 72]), played(owner, [2, 73])).max() < 0.25
    assert max(speed(owner, 1, 1), speed(owner, 73, -1)) < 0.01
    assert speed(owner, 25, 1) > 1


@pytest.mark.parametrize("mode", ["QUATERNION", "ZXY", "AXIS_ANGLE"])
def test_linear_keys_keep_their_full_speed(run, mode):
    poses = random_walk(0, 4, 60, 30)
    owner, _ = thing(spaced(as_values(poses, mode)), mode, interpolation="LINEAR")
    assert_done(run("rebuild_slerp", timing="SMOOTH"))
    expected = degrees_apart(poses[[0, 2]], poses[[1, 3]]) / 10
    assert [speed(owner, 1, 1), speed(owner, 31, -1)] == pytest.approx(expected, abs=0.02)


def test_each_end_keeps_its_own_speed(run):
    keys = spaced([turn(0), turn(60), turn(80, (1, 0, 2))])
    owner, curves = thing(keys, handles="FREE")
    curves[3].keyframe_points[0].handle_right.y += 0.08
    before = speed(owner, 1, 1)
    assert 1 < before < 5
    assert_done(run("rebuild_slerp", timing="SMOOTH"))
    assert [speed(owner, 1, 1), speed(owner, 21, -1)] == pytest.approx([before, 0], abs=0.02)


@pytest.mark.parametrize(("interpolation", "expected"), [("LINEAR", [4, 3]), ("SINE", [None, 0])])
def test_beside_a_cut_the_speed_stays(run, interpolation, expected):
    keys = {1: turn(0), 11: turn(40), 12: turn(170), 22: turn(200)}
    owner, _ = thing(keys, interpolation=interpolation, easing="EASE_IN")
    expected = [expected[0] or speed(owner, 11, -1), expected[1]]
    run("rebuild_slerp", timing="SMOOTH")
    assert [speed(owner, 11, -1), speed(owner, 12, 1)] == pytest.approx(expected, abs=0.02)


def test_a_turn_on_one_euler_axis_needs_no_added_keys(run):
    owner, curves = thing(yaws(0, 120, 150, 300), "XYZ")
    assert_done(run("rebuild_slerp", timing="SMOOTH"))
    assert key_counts(curves) == [4] * 3
    assert [speed(owner, 1, 1), speed(owner, 11, 1)] == pytest.approx([0, 7.5], abs=0.02)


@pytest.mark.parametrize("degrees", [0.05, 0.002])
@pytest.mark.parametrize("seed", seeds(3))
def test_keys_that_keep_their_length_play_the_same_path(run, seed, degrees):
    poses, lengths = random_walk(seed, 5, 170), np.array([1, 1.6, 0.7, 0.7, 1.01])
    unit, _ = thing(spaced(poses), name="Unit")
    owner, curves = thing(spaced(poses * lengths[:, None]))
    strip = push_down(owner, influence=0.5)
    assert_done(run("rebuild_slerp", scope="SCENE", timing="SMOOTH", tolerance=np.radians(degrees)))
    values = [[curve.evaluate(frame) for curve in curves] for frame in spaced(poses)]
    assert np.linalg.norm(values, axis=1) == pytest.approx(lengths)
    strip.use_animated_influence = False
    times = between(1, 41, 1 / 16)
    assert_plays(owner, times, played(unit, times), degrees)
