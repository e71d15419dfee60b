import numpy as np
import pytest

from quat_tools.tracks.analysis.orders import best_order, order_table
from tests.support.rotations import degrees_from_lock, random_walk, slerp


@pytest.mark.parametrize("seed", range(5))
def test_distance_from_lock_counts_what_lies_between_keys(seed):
    poses = random_walk(seed, 3, 100)
    path = slerp(range(3), poses, np.linspace(0, 2, 4001))
    scores = order_table(poses)
    for score in scores:
        nearest = np.radians(degrees_from_lock(path, score.order))
        assert score.lock_distance in (0, pytest.approx(nearest, abs=1e-3))
    assert best_order(scores).lock_distance > np.radians(20)


def test_a_still_pose_is_scored_like_a_barely_moving_one():
    poses = random_walk(1, 2, 1e-4, 1e-5)
    for still, moving in zip(order_table(poses[[0, 0]]), order_table(poses), strict=True):
        assert still[1:] == pytest.approx(moving[1:], abs=1e-5)
