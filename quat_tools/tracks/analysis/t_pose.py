"""Many takes begin with one frame in the pose that the rig was calibrated in."""

import numpy as np

from ... import core
from ...core.arrays import Array
from ..model import Track

# A bone leaves a T-pose with a step of this size, and this many times its usual one after that.
_LEAVES, _TIMES_THE_USUAL = np.radians(10), 3
_LATER_STEPS = 3
# It is the whole rig's pose if this share of the moving bones do.
_SHARE_OF_BONES = 0.25


def steps_out_of_t_pose(track: Track, times: Array) -> dict[str, float]:
    """How far each bone of the track's rig jumps in the first step of `times`.

    Empty unless many of them do. A bone that barely moves then cannot tell by itself.
    """
    frames = times[0] + (times[1] - times[0]) * np.arange(_LATER_STEPS + 2)
    leaving, moving = {}, 0
    for bone in track.context.skeleton:
        if (sibling := track.context.sibling(bone)) and sibling.playing:
            with np.errstate(invalid="ignore"):
                poses = sibling.poses(frames)
                step, *later = core.angle_between(poses[:-1], poses[1:]).tolist()
            moving += step > 0
            if step > max(_LEAVES, _TIMES_THE_USUAL * float(np.median(later))):
                leaving[bone] = step
    return leaving if len(leaving) >= _SHARE_OF_BONES * moving else {}
