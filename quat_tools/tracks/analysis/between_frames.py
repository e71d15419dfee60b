"""What plays between two whole frames, which a screen does not show and an export does not hold."""

from collections.abc import Callable

import numpy as np

from ... import core
from ...core.arrays import Array, Channels, Mask, Quaternions, length
from ..model import to_quaternions
from .arcs import Arcs

# Fractions of a frame: for a first look, and to find the size of what that turns up.
COARSE, FINE = np.linspace(0, 1, 5), np.linspace(0, 1, 33)
# The first look sees at least this share of the drift of a smooth curve, or of a jump.
_SEEN_AT_FIRST = 0.5
# A part of a frame that moves this many times as far as those beside it holds a jump.
_JUMP_RATIO = 4
# A share of a step that is too small to wrap round, even at hundreds of turns a frame.
_TANGENT = 1e-4


def drift(poses: Quaternions, fractions: Array) -> Array:
    """How far ``(frames, fractions, 4)`` poses get from the slerp between each frame's ends."""
    slerp = Arcs.between(poses[:, 0], poses[:, -1]).at(fractions)
    return np.asarray(core.angle_between(poses, slerp).max(axis=1))


def needs_a_closer_look(coarse_drift: Array, visible: float) -> Mask:
    return coarse_drift > _SEEN_AT_FIRST * visible


def sample_frames(sample: Callable[[Array], Array], frames: Array, fractions: Array) -> Array:
    """``(..., frames, fractions)`` from a function that gives ``(..., times)``."""
    times, index = np.unique(frames[:, None] + fractions, return_inverse=True)
    return np.asarray(sample(times)[..., index.reshape(len(frames), len(fractions))])


def net_turn(values: Channels, mode: str) -> Array:
    """How far ``(channels, frames, fractions)`` values turn in each frame, whole turns included.

    A swing out and back cancels. A jump, as at a stepped key or a cycle's seam, is no turn.
    """
    before, change = values[..., :-1], np.diff(values)
    # Angles count the turns that poses cannot, so their rate is measured and scaled up.
    share = 1 if mode == "QUATERNION" else _TANGENT
    start, end = (to_quaternions(each, mode) for each in (before, before + share * change))
    steps = core.to_rotation_vector(core.multiply(core.conjugate(start), end)) / share
    sizes = np.pad(length(steps), ((0, 0), (1, 1)))
    is_jump = sizes[:, 1:-1] > _JUMP_RATIO * np.maximum(sizes[:, :-2], sizes[:, 2:])
    return length(np.where(is_jump[..., None], 0, steps).sum(axis=1))
