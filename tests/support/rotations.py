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


def as_values(poses, mode):
    """What to key for these quaternions in a mode, with Euler angles unwrapped and in degrees."""
    if mode == "QUATERNION":
        return poses
    if mode == "AXIS_ANGLE":
        vectors = rotation(poses).as_rotvec()
        angles = np.linalg.norm(vectors, axis=1, keepdims=True)
        return np.hstack([angles, vectors / angles])
    return np.unwrap(np.degrees(as_euler(poses, mode)), period=360, axis=0)


def degrees_from_lock(poses, order):
    """How near the poses come to gimbal lock."""
    return 90 - np.degrees(np.abs(as_euler(poses, order)[..., "XYZ".index(order[1])]).max())


def _arcs(starts, ends):
    """The axis of each arc, and its angle, which is over half a turn between opposite signs."""
    step = (rotation(starts).inv() * rotation(ends)).as_quat()
    sine = np.linalg.norm(step[:, :3], axis=1, keepdims=True)
    # Between equal poses there is only rounding noise, and no axis.
    axes = step[:, :3] / np.where(sine > 1e-6, sine, np.inf)
    return axes, 2 * np.arctan2(sine, step[:, 3:])


def swept(starts, ends, fractions):
    """Row by row, the pose at a fraction of the arc that the quaternions' signs ask for."""
    axes, angles = _arcs(starts, ends)
    return rotation(starts) * Rotation.from_rotvec(axes * angles * fractions[:, None])


def nearest_on_arc(starts, ends, poses):
    """Row by row, the pose on the arc's circle that has turned as far about its axis."""
    axes, _ = _arcs(starts, ends)
    turned = (rotation(starts).inv() * rotation(poses)).as_quat()
    angles = 2 * np.arctan2((turned[:, :3] * axes).sum(axis=1), turned[:, 3])
    return rotation(starts) * Rotation.from_rotvec(axes * angles[:, None])
