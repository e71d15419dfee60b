"""Takes keyed on every frame, faults to plant in them, and flips baked by Blender."""

import bpy
import numpy as np
from scipy.spatial.transform import Rotation

from tests.support.layouts import settled
from tests.support.rotations import Y, as_values, rotation, turn
from tests.support.scenes import animate, findings, new_object, played, spaced, thing

MODES = ("QUATERNION", "XYZ", "ZXY", "AXIS_ANGLE")


def swaying(count=120, seed=0):
    """Smooth motion of a degree or two a frame."""
    random = np.random.default_rng(seed)
    phase = np.arange(count)[:, None] * random.uniform(0.03, 0.08, 3) + random.uniform(0, 7, 3)
    return Rotation.from_rotvec(0.35 * np.sin(phase) + (0.3, 0.2, -0.4))


def thrown_off(poses, first, last, degrees, axis=Y, *, in_parent=False):
    """With an error on these frames, which count from 1."""
    errors = np.tile(turn(0), (len(poses), 1))
    errors[first - 1 : last] = turn(degrees, axis)
    return rotation(errors) * poses if in_parent else poses * rotation(errors)


def key_take(subject, poses, step=1, **settings):
    """With no flips in its numbers."""
    keys = rotation(poses).as_quat(scalar_first=True)
    keys[1:] *= np.cumprod(np.where((keys[1:] * keys[:-1]).sum(axis=1) < 0, -1, 1))[:, None]
    values = as_values(keys, subject.rotation_mode)
    return animate(subject, spaced(values, step), **settings)


def take(poses, mode="QUATERNION", data=None, **settings):
    owner = new_object(mode=mode, data=data)
    return owner, key_take(owner, poses, **settings)


def yawing(degrees):
    return Rotation.from_rotvec(np.outer(degrees, (0, 0, 1)), degrees=True)


def pop_rows():
    return sorted(f.frames for f in findings() if f.kind == "pop")


def baked(keys, **settings):
    """The poses that Blender plays for these quaternion keys, from frame 1 to the last."""
    owner, _ = thing(keys, **settings)
    poses = played(owner, range(1, max(keys) + 1))
    bpy.data.actions.remove(owner.animation_data.action)
    bpy.data.objects.remove(owner)
    return rotation(poses)


def bone_poses(rig, frames, matrix="matrix"):
    """``(frames, bones, 4)``: in the rig's space, unless another matrix is named."""
    poses = []
    for frame in frames:
        bpy.context.scene.frame_set(int(frame))
        poses.append([getattr(bone, matrix).to_quaternion()[:] for bone in rig.pose.bones])
    return np.array(poses)


def click(label, scope="SCENE"):
    bpy.context.window_manager.quat_tools.scope = scope
    next(button for button in settled("Findings").buttons if button.text == label).click()
