"""How far a jump throws a track off, once its own motion is allowed for."""

from typing import NamedTuple

import numpy as np

from ... import core
from ...core.arrays import Array, Indices, Quaternions, length
from ..analysis.velocity import turn_between
from .jumps import SMALLEST_JUMP


class JumpSides(NamedTuple):
    """The poses on the two sides of some jumps, each extrapolated to the middle of its jump."""

    before: Quaternions
    after: Quaternions
    roughness: Array
    """How much the steps beside each jump differ from the next ones out."""

    @staticmethod
    def of(times: Array, poses: Quaternions, first: Indices, last: Indices) -> "JumpSides":
        """For jumps from the rows `first` to the rows `last`."""
        rows, outward = np.stack([first, last]), np.array([[-1], [1]])
        near, far = (np.clip(rows + n * outward, 0, len(times) - 1) for n in (1, 2))
        step, outer_step = turn_between(poses[np.stack([near, far])], poses[np.stack([rows, near])])
        # A step that is itself a jump says nothing about the motion.
        change = length(step - outer_step)
        sound = np.minimum(length(step), change) < SMALLEST_JUMP
        gaps = np.where(near == rows, np.inf, np.abs(times[rows] - times[near]))
        onward = sound * (times[last] - times[first]) / 2 / gaps
        carried = core.multiply(poses[rows], core.from_rotation_vector(step * onward[..., None]))
        return JumpSides(carried[0], carried[1], change.sum(axis=0))

    def take(self, chosen: Indices | slice) -> "JumpSides":
        return JumpSides(self.before[chosen], self.after[chosen], self.roughness[chosen])

    @property
    def sizes(self) -> Array:
        return core.angle_between(self.before, self.after)

    @property
    def in_own_axes(self) -> Array:
        return core.multiply(core.conjugate(self.before), self.after)

    @property
    def in_parent_axes(self) -> Array:
        return core.multiply(self.after, core.conjugate(self.before))


def mismatch(out: JumpSides, back: JumpSides) -> Array:
    """By how much each jump back fails to undo its jump out, in the axes that suit it best."""
    own = core.angle_between(out.in_own_axes, core.conjugate(back.in_own_axes))
    parents = core.angle_between(out.in_parent_axes, core.conjugate(back.in_parent_axes))
    return np.asarray(np.minimum(own, parents))
