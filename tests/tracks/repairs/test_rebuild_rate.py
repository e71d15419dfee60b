"""How seldom Rebuild leaves a segment of random Euler and axis-angle tracks, and how they play."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from quat_tools.core import EULER_ORDERS
from tests.support.examples import TIMINGS
from tests.support.reports import assert_done
from tests.support.rotations import as_values, degrees_apart, random_walk, slerp
from tests.support.scenes import (
    assert_plays,
    between,
    findings,
    key_counts,
    kinds,
    played,
    seeds,
    thing,
)

MODES = [*EULER_ORDERS, "AXIS_ANGLE"]
# The largest step in degrees, or None for any pose; and the widest gap between keys.
SPREADS = [(30, 24), (90, 24), (175, 24), (None, 24), (60, 1), (175, 4)]
TRACKS, KEYS = 420, 6


def random_keys(random, largest, widest_gap):
    """Frames and poses with no pop among them."""
    seed = int(random.integers(2**31))
    poses = Rotation.random(KEYS, seed).as_quat()
    if largest:
        poses = random_walk(seed, KEYS, largest)
    shortest_gaps = 1 + (degrees_apart(poses[:-1], poses[1:]) > 90)
    gaps = random.integers(shortest_gaps, widest_gap + 1)
    return np.append(1, 1 + gaps.cumsum()).tolist(), poses


@pytest.mark.parametrize("timing", TIMINGS)
@pytest.mark.parametrize("seed", seeds(1))
def test_under_three_in_a_hundred_tracks_have_a_segment_left(run, timing, seed):
    random = np.random.default_rng(seed)
    for number in range(TRACKS):
        frames, poses = random_keys(random, *SPREADS[number % len(SPREADS)])
        mode = MODES[number % len(MODES)]
        thing(dict(zip(frames, as_values(poses, mode), strict=True)), mode, f"Thing {number}")
    report = run("rebuild_slerp", timing=timing, wide_turns=True)
    left = {skip.target for skip in (*report.skipped, *report.unfinished)}
    assert len(left) < 0.03 * TRACKS
    assert [f for f in findings() if f.severity != "NOTE" and f.target not in left] == []


@pytest.mark.parametrize(("span", "turn"), [(1, 160), (4, 170), (24, 179)])
def test_close_past_gimbal_lock_it_plays_slerp_at_every_moment(run, span, turn):
    frames = [1, 1 + span]
    owner, curves = thing({1: (0, 60, 0), 1 + span: (turn, 50, turn)}, "XYZ")
    poses = played(owner, frames)
    assert_done(run("rebuild_slerp"))
    keys = np.array([key.co.x for key in curves[0].keyframe_points])
    assert (keys % 1).any()
    times = np.append(between(*frames, 1 / 64), np.linspace(keys[:-1], keys[1:], 33))
    assert_plays(owner, times, slerp(frames, poses, times), 0.05)
    assert kinds() == []


@pytest.mark.parametrize("timing", TIMINGS)
@pytest.mark.parametrize(("mode", "keep_level"), [("XYZ", False), ("QUATERNION", True)])
def test_a_pop_is_not_split(run, timing, mode, keep_level):
    poses = Rotation.from_euler("xz", [(0, 0), (100, 120)], degrees=True).as_quat(scalar_first=True)
    _, curves = thing(dict(enumerate(as_values(poses, mode), 1)), mode)
    assert kinds() == ["pop"]
    run("rebuild_slerp", timing=timing, keep_level=keep_level)
    assert (key_counts(curves), kinds()) == ([2] * len(curves), ["pop"])
