"""Reference rotations from SciPy, so that the core is never judged by itself."""

import numpy as np
from scipy.spatial.transform import Rotation, Slerp

X, Y, Z = np.eye(3)


def turn(degrees, axis=Z):
    """The quaternion for a turn, with the sign that turning that far gives."""
    half = np.radians(degrees) / 2
    return np.array([np.cos(half), *(np.sin(half) * np.array(axis) / np.linalg.norm(axis))])


def rotation(q):
    return q if isinstance(q, Rotation) else Rotation.from_quat(np.roll(np.array(q, float), -1, -1))


def degrees_apart(a, b):
    return np.degrees((rotation(a).inv() * rotation(b)).magnitude())


def travel(path):
    return degrees_apart(path[:-1], path[1:]).sum()


def slerp(frames, poses, times):
    return Slerp(frames, rotation(poses))(times)


def random_walk(seed, count, largest=130, smallest=5):
    """Quaternions with matching signs, whose steps are between the given degrees."""
    random = np.random.default_rng(seed)
    pose, keys = Rotation.random(random_state=seed), []
    for _ in range(count):
        q = np.roll(pose.as_quat(), 1)
        keys.append(-q if keys and q @ keys[-1] < 0 else q)
        pose = pose * rotation(turn(random.uniform(smallest, largest), random.normal(size=3)))
    return np.array(keys)


def as_euler(q, order="XYZ"):
    angles = rotation(q).as_euler(order.lower())
    return angles[..., [order.index(axis) for axis in "XYZ"]]
