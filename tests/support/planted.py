"""A clean random track with one known fault planted in it, in one of the settings that files have.

Everything comes from one seed. Unlike `random_actions`, the right result is known.
"""

from collections.abc import Callable
from typing import NamedTuple

import bpy
import numpy as np

from quat_tools.blender import compat
from quat_tools.core import EULER_ORDERS
from tests.support.examples import bystander
from tests.support.rotations import random_walk, turn
from tests.support.scenes import (
    add_cycles,
    all_curves,
    animate,
    drive,
    linked,
    new_action,
    new_object,
    new_rig,
    property_of,
    push_down,
    set_keys,
    strip_modifier,
)


class Fault(NamedTuple):
    mode: str
    kind: str
    operator: str
    plant: Callable
    """Keys the subject. Gives its curves, and the frames over which it should turn how far."""


class Planted(NamedTuple):
    subject: object
    curves: list
    frames: np.ndarray
    """Scene frames across the fault."""
    degrees: float
    """How far the subject turns over them, at most, once it is repaired."""
    keyed: list
    """Frames at which neither the subject nor its follower may move."""
    follower: object
    reason: str | None
    """Why the repair has to refuse, if it has to."""


def _frames(random, count):
    return (1 + random.integers(4, 12, count).cumsum()).tolist()


def _key(subject, frames, values, random):
    interpolation = random.choice(["BEZIER", "LINEAR"])
    return animate(subject, dict(zip(frames, values, strict=True)), interpolation=interpolation)


def _across(frames, key):
    return np.linspace(frames[key - 1], frames[key], 65)


def _sign_flip(subject, random):
    frames, key = _frames(random, 6), int(random.integers(1, 6))
    poses = random_walk(int(random.integers(1 << 30)), 6, 55, 20)
    poses[key:] *= -1
    return _key(subject, frames, poses, random), _across(frames, key), 75, frames


def _wrap(subject, random):
    frames, key = _frames(random, 6), int(random.integers(1, 6))
    angles = random.uniform(-20, 20, 3) + random.uniform(-5, 5, (6, 3))
    angles[:, random.integers(3)] = 180 + (np.arange(6) - key + 0.5) * random.uniform(10, 35)
    return (
        _key(subject, frames, (angles + 180) % 360 - 180, random),
        _across(frames, key),
        60,
        frames,
    )


def _second_solution(subject, random):
    frames, key = _frames(random, 6), int(random.integers(1, 6))
    middle = "XYZ".index(subject.rotation_mode[1])
    angles = random.uniform(15, 40, 3) + random.uniform(-5, 5, (6, 3))
    angles[:, middle] = 30 + np.arange(6) * random.uniform(2, 6)
    angles[key:] -= 180
    angles[key:, middle] *= -1
    return _key(subject, frames, angles, random), _across(frames, key), 45, frames


def _reversed_axis(subject, random):
    frames, key = _frames(random, 6), int(random.integers(1, 6))
    axis = turn(180, random.normal(size=3))[1:]
    values = np.array([[angle, *axis] for angle in 0.8 + random.uniform(0.1, 0.4, 6).cumsum()])
    values[key:] *= -1
    return _key(subject, frames, values, random), _across(frames, key), 30, frames


def _long_blend(subject, random):
    owner, (first, second) = subject.id_data, random_walk(int(random.integers(1 << 30)), 2, 90, 20)
    fade = int(random.integers(3, 9))
    _key(subject, [1, 30], [first, first], random)
    push_down(owner)
    curves = _key(subject, [1, 30], [-second, -second], random)
    push_down(owner, 20, blend_in=fade)
    return curves, np.linspace(20, 20 + fade, 65), 91, [1, 19, 30, 49]


def _drifting_loop(subject, random):
    axis, step = random.normal(size=3), int(random.integers(4, 12))
    frames = [1 + step * quarter for quarter in range(5)]
    curves = animate(subject, {f: turn(90 * q, axis) for q, f in enumerate(frames)})
    add_cycles(curves, "REPEAT_OFFSET")
    return curves, frames[-1] + np.array([step, 5 * step]), 0.01, frames


FAULTS = {
    "sign flip": Fault("QUATERNION", "sign_flip", "fix_signs", _sign_flip),
    "wrap": Fault("EULER", "euler_flip", "fix_euler", _wrap),
    "second solution": Fault("EULER", "euler_flip", "fix_euler", _second_solution),
    "reversed axis": Fault("AXIS_ANGLE", "euler_flip", "fix_euler", _reversed_axis),
    "long blend": Fault("QUATERNION", "blend_flip", "fix_blends", _long_blend),
    "drifting loop": Fault("QUATERNION", "loop_seam", "fix_loops", _drifting_loop),
}


def _strips(owner):
    """The action goes into a strip, unless it is in one. A loop plays on for some cycles."""
    if owner.animation_data.action:
        push_down(owner).action_frame_end = 200
    return [strip for track in owner.animation_data.nla_tracks for strip in track.strips]


def _constrained(subject):
    follower = bystander("Follower")
    constraint = follower.constraints.new("COPY_ROTATION")
    constraint.target = subject.id_data
    constraint.subtarget = "" if subject == subject.id_data else subject.name
    return follower, None


def _driver_of_the_pose(subject):
    follower = bystander("Follower")
    variable = drive(follower, "rotation_euler", subject.id_data, "").driver.variables[0]
    variable.type = "TRANSFORMS"
    target = variable.targets[0]
    target.id, target.transform_type, target.rotation_mode = (
        subject.id_data,
        "ROT_X",
        "SWING_TWIST_X",
    )
    target.bone_target = "" if subject == subject.id_data else subject.name
    return follower, None


def _driver_of_the_numbers(subject):
    follower, path = bystander("Follower"), subject.path_from_id(property_of(subject))
    for index in range(3):
        drive(follower, "rotation_euler", subject.id_data, f"{path}[{index}]", "value / 3", index)
    return follower, "a driver on Follower would turn Follower by"


def _stepped_strip(subject):
    modifier = strip_modifier(subject.id_data, _strips(subject.id_data)[-1], "STEPPED")
    modifier.frame_step = 1 / 64
    return None, None


def _offset_strips(subject):
    for strip in _strips(subject.id_data):
        modifier = strip_modifier(subject.id_data, strip, "GENERATOR")
        modifier.use_additive, modifier.coefficients = True, (0.1, 0)
    return None, "the NLA of"


def _second_slot(subject):
    other = bystander("Follower")
    if compat.HAS_SLOTS:
        action = bpy.data.actions[0]
        other.animation_data_create().action = action
        other.animation_data.action_slot = action.slots.new("OBJECT", other.name)
    for frame, other.delta_rotation_euler.z in ((1, 0), (40, 1)):
        other.keyframe_insert("delta_rotation_euler", frame=frame)
    return other, None


def _locked(_subject):
    for curve in all_curves():
        curve.lock = True
    return None, "locked"


SETTINGS = {
    "plain": lambda _: (None, None),
    "constraint": _constrained,
    "driver of the pose": _driver_of_the_pose,
    "driver of the numbers": _driver_of_the_numbers,
    "stepped strip": _stepped_strip,
    "second slot": _second_slot,
    "override": lambda _: (None, None),
    "generator on the strip": _offset_strips,
    "locked": _locked,
}


def plant(fault, setting, seed, folder):
    random = np.random.default_rng([seed, list(FAULTS).index(fault), list(SETTINGS).index(setting)])
    mode = FAULTS[fault].mode
    mode = random.choice(EULER_ORDERS) if mode == "EULER" else mode
    on_bone = random.random() < 0.5
    owner = new_rig(mode=mode) if on_bone else new_object(mode=mode)
    if setting == "override":
        owner = linked(owner, folder).override_create(remap_local_usages=True)
    subject = owner.pose.bones["Lower"] if on_bone else owner
    new_action(owner)
    curves, frames, degrees, keyed = FAULTS[fault].plant(subject, random)
    set_keys(curves)
    return Planted(subject, curves, frames, degrees, keyed, *SETTINGS[setting](subject))
