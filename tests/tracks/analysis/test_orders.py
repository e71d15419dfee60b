import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from quat_tools.tracks.analysis.orders import best_order, order_table, order_tables, unwrapped
from tests.support.rotations import as_euler, degrees_apart, degrees_from_lock, random_walk, slerp
from tests.support.scenes import seeds


def crosses_lock(poses, order):
    """Whether a key is nearer to the one before in its second solution, beyond the lock."""
    angles = as_euler(poses, order)
    second = np.pi + angles * [-1 if axis == order[1] else 1 for axis in "XYZ"]
    steps = np.array([angles[1:], second[1:]]) - angles[:-1]
    direct, across = np.linalg.norm((steps + np.pi) % (2 * np.pi) - np.pi, axis=-1)
    return (across < direct).any()


@pytest.mark.parametrize("seed", seeds(5))
def test_distance_from_lock_counts_what_lies_between_keys(seed):
    poses = random_walk(seed, 3, 100)
    path = slerp(range(3), poses, np.linspace(0, 2, 4001))
    scores = order_table(poses)
    for score in scores:
        nearest = np.radians(degrees_from_lock(path, score.order))
        expected = 0 if crosses_lock(poses, score.order) else nearest
        assert score.lock_distance == pytest.approx(expected, abs=1e-3)
    clear = [score for score in scores if score.lock_distance > np.radians(20)]
    assert best_order(scores) in (clear or scores)


def test_a_still_pose_is_scored_like_a_barely_moving_one():
    poses = random_walk(1, 2, 1e-4, 1e-5)
    for still, moving in zip(order_table(poses[[0, 0]]), order_table(poses), strict=True):
        assert still[1:] == pytest.approx(moving[1:], abs=1e-5)


@pytest.mark.parametrize("seed", seeds(3))
def test_each_track_of_a_batch_gets_the_largest_stray_of_all_its_samples(seed):
    shapes = ((2, 170, 5), (9, 170, 5), (30, 40, 35), (9, 3, 1), (400, 90, 5))
    tracks = [random_walk(seed, *shape) for shape in shapes]
    owner = np.repeat(np.arange(len(tracks)), list(map(len, tracks)))
    for poses, scores in zip(tracks, order_tables(np.concatenate(tracks), owner), strict=True):
        frames = np.arange(len(poses))
        times = np.linspace(0, frames[-1], frames[-1] * (38 if len(poses) == 400 else 64) + 1)
        direct = slerp(frames, poses, times)
        for order, _, stray in scores:
            keys = unwrapped(as_euler(poses, order).T, order)
            angles = [np.interp(times, frames, keys["XYZ".index(axis)]) for axis in order]
            path = Rotation.from_euler(order.lower(), np.transpose(angles))
            assert np.degrees(stray) == pytest.approx(degrees_apart(path, direct).max(), abs=1e-6)
