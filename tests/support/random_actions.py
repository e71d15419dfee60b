"""Random animation with everything that real files have, made from one seed."""

import numpy as np

from quat_tools.core import EULER_ORDERS
from tests.support.rotations import as_euler, as_values, random_walk, turn
from tests.support.scenes import (
    add_cycles,
    animate,
    new_action,
    new_object,
    push_down,
    set_keys,
    spaced,
)

INTERPOLATIONS = ["BEZIER"] * 6 + [
    "LINEAR",
    "LINEAR",
    "CONSTANT",
    "SINE",
    "BACK",
    "BOUNCE",
    "ELASTIC",
]
HANDLES = ["AUTO_CLAMPED"] * 4 + ["AUTO", "VECTOR", "FREE", "ALIGNED"]


def _values(random, mode, count):
    poses = random_walk(int(random.integers(1 << 30)), count, random.choice([20, 100, 170]))
    for key in np.flatnonzero(random.random(count - 1) < 0.15):
        poses[key + 1] = poses[key]
    if random.random() < 0.3:
        poses[-1] = poses[0]
    signs = random.choice([1, -1], (count, 1), p=[0.7, 0.3])
    if mode == "QUATERNION":
        return poses * signs * random.choice([1, 1, 1, 0.8, 1.4], (count, 1))
    if mode == "AXIS_ANGLE":
        return as_values(poses, mode) * signs
    return np.degrees(as_euler(poses, mode)) + 360 * (random.random((count, 3)) < 0.04)


def _random_track(random, owner, name=None):
    count = int(random.integers(2, 8))
    gaps = random.choice(
        [0.005, 0.5, 1, 2, 5, 7.25, 12], count, p=[0.02, 0.05, 0.13, 0.2, 0.3, 0.1, 0.2]
    )
    frames = (random.choice([-30, 0, 100]) + gaps.cumsum()).astype("f").tolist()
    values = _values(random, owner.rotation_mode, count)
    channels = [c for c in range(values.shape[1]) if random.random() > 0.05] or [0]
    curves = animate(
        owner,
        dict(zip(frames, values, strict=True)),
        name,
        channels,
        back=1.7,
        amplitude=0.1,
        period=4,
    )
    for key in range(count):
        set_keys(
            curves,
            slice(key, key + 1),
            random.choice(HANDLES),
            interpolation=random.choice(INTERPOLATIONS),
        )
    whole = set(frames)
    for curve in curves if random.random() < 0.3 else ():
        if len(curve.keyframe_points) > 2 and random.random() < 0.5:
            key = curve.keyframe_points[int(random.integers(count))]
            whole.discard(key.co.x)
            curve.keyframe_points.remove(key)
    whole = sorted(whole)
    if random.random() < 0.25:
        # With an offset, a loop that closes on the other sign drifts, and is meant to change.
        add_cycles(curves, "REPEAT" if random.random() < 0.7 else "MIRROR")
        if frames[0] in whole and frames[-1] in whole and gaps.min() > 0.1:
            whole += [
                frame + 2 * (frames[-1] - frames[0]) for frame in whole[1:-1] if frame % 0.25 == 0
            ]
    if random.random() < 0.1:
        curves[0].modifiers.new("NOISE").strength = 0.1
    if random.random() < 0.05:
        curves[-1].mute = True
    if random.random() < 0.05:
        curves[0].keyframe_points[0].co.y = np.nan
        whole = [frame for frame in whole if frames[2:] and frames[1] < frame <= frames[-1]]
    return whole


def random_scene(seed):
    """An object, the scene frames of its keyed poses, and whether its NLA mixes anything."""
    random = np.random.default_rng(seed)
    owner = new_object(mode=random.choice(["QUATERNION"] * 6 + [*EULER_ORDERS, "AXIS_ANGLE"]))
    owner.rotation_euler = random.choice([0, 0.4], 3)
    frames, mixed = _random_track(random, owner), False
    if random.random() < 0.3:
        start, end = owner.animation_data.action.frame_range
        mixed = random.random() < 0.6
        blend = [{"influence": 0.6}, {"blend_in": 2}, {"blend_out": 2}, {"blend_type": "ADD"}][
            random.integers(4)
        ]
        strip = push_down(owner, **(blend if mixed else {}))
        frames = [
            frame + strip.frame_start - start
            for frame in frames
            if frame <= end and frame % 0.25 == 0 and start % 0.25 == 0
        ]
    elif random.random() < 0.2:
        active = owner.animation_data.action
        new_action(owner)
        _random_track(random, owner)
        push_down(owner).mute = True
        owner.animation_data.action = active
    return owner, frames, mixed


ROUND_ANGLES = [
    0, 0, 0, 10, 30, 45, 90, -90, 135, 150, -150, 170, -170, 180, -180, 200, 270, 360, -360, 540,
]  # fmt: skip


def round_euler_scene(seed):
    """Like `random_scene`, with the angles that people type."""
    random = np.random.default_rng(seed)
    count = random.integers(2, 7)
    angles = random.choice(ROUND_ANGLES, (count, 3)) * (random.random(3) < 0.7)
    frames = random.choice([1, 5, 10, 24], count).cumsum().tolist()
    owner = new_object(mode=random.choice(EULER_ORDERS))
    keys = dict(zip(frames, angles, strict=True))
    animate(owner, keys, interpolation=random.choice(["BEZIER", "LINEAR"]))
    return owner, frames, False


STRIP_SETTINGS = [
    {},
    {"blend_in": 3},
    {"blend_out": 4},
    {"blend_in": 3, "blend_out": 3},
    {"influence": 0.5},
    {"blend_type": "COMBINE", "blend_in": 4},
]


def stack_scene(seed):
    """Like `random_scene`: overlapping strips, full of flips, some of them sharing an action."""
    random = np.random.default_rng(seed)
    owner = new_object(mode=random.choice(["QUATERNION", "QUATERNION", "XYZ"]))
    actions, start = [], 0
    for _ in range(random.integers(2, 5)):
        if not actions or random.random() > 0.2:
            actions.append(new_action(owner))
            steps = random.choice([0, 30, -40, 90, 120], random.integers(2, 6))
            values = [
                (0, 10, (angle + 180) % 360 - 180)
                if owner.rotation_mode == "XYZ"
                else turn(angle, (0.2, 0.1, 1)) * random.choice([1, 1, -1])
                for angle in random.uniform(-180, 180) + steps.cumsum()
            ]
            animate(owner, spaced(values, 5))
        strip = push_down(owner, start, actions[-1], **random.choice(STRIP_SETTINGS))
        start = int(strip.frame_end - random.integers(6))
    return owner, [], True
