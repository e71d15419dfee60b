"""Many takes begin with one frame in the pose that the rig was calibrated in."""

import numpy as np

from ... import core
from ...core.arrays import Array, Quaternions
from ..model import Track

# A bone leaves a T-pose with a step of this size, and this many times its next.
_LEAVES, _TIMES_THE_NEXT = np.radians(10), 3
# It is the whole rig's pose if this many bones do, and this share of those that move.
_FEWEST_BONES, _SHARE_OF_BONES = 3, 0.25
_AT_REST = np.radians(1)
_NO_ROTATION = (1, 0, 0, 0)


def t_pose_bone(track: Track, times: Array, first_pose: Quaternions) -> str | None:
    """If a track that jumps from its first key starts in a T-pose, the bone to list it under.

    `times` are the frames of its first three keys.
    """
    if track.bone is None:
        return None
    leaving, moving = {}, 0
    for bone in track.context.skeleton:
        if (sibling := track.context.sibling(bone)) and sibling.playing:
            with np.errstate(invalid="ignore"):
                poses = sibling.poses(times)
                step, next_step = core.angle_between(poses[:-1], poses[1:])
            moving += bool(step > 0)
            if step > max(_LEAVES, _TIMES_THE_NEXT * next_step):
                leaving[bone] = step
    if len(leaving) >= max(_FEWEST_BONES, _SHARE_OF_BONES * moving):
        return max(leaving, key=leaving.__getitem__)
    return track.bone if core.angle_between(first_pose, _NO_ROTATION) < _AT_REST else None
