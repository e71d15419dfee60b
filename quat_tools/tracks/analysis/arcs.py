"""Turns about one fixed axis: the paths that slerp follows."""

from typing import NamedTuple

import numpy as np

from ... import core
from ...core.arrays import Array, Indices, Quaternions, inner, length, unit

# Closer to zero than this, rounding decides the sign of a dot product: the step is a half turn.
HALF_TURN_COSINE = 1e-6
# Radians. Keys closer than this are equal in 32 bits, and a turn under the second has no sure axis.
STILL, NO_AXIS = 2e-6, 1e-5


class Arcs(NamedTuple):
    """Many arcs, each ``cos(a / 2) * start + sin(a / 2) * heading`` for `a` up to `angle`."""

    start: Quaternions
    heading: Quaternions
    angle: Array

    @staticmethod
    def between(start: Quaternions, end: Quaternions, *, shortest: bool = True) -> "Arcs":
        """From unit quaternions. If not `shortest`, their signs choose the way."""
        cosine = inner(start, end)
        # At half a turn neither way is shorter, so the way that it plays now stands.
        if shortest:
            side = np.where(cosine < -HALF_TURN_COSINE, -1, 1)
            end, cosine = end * side[..., None], cosine * side
        across = end - start * cosine[..., None]
        return Arcs(start, unit(across, 0), 2 * np.arctan2(length(across), cosine))

    @staticmethod
    def about(start: Quaternions, turn: Array) -> "Arcs":
        """From rotation vectors of any length, in each start pose's own axes."""
        heading = core.multiply(start, np.insert(unit(turn, 0), 0, 0, axis=-1))
        return Arcs(start, heading, length(turn))

    def take(self, index: Indices) -> "Arcs":
        start, heading = (part.T.take(index, axis=1).T for part in self[:2])
        return Arcs(start, heading, self.angle[index])

    @property
    def turn(self) -> Array:
        """The rotation vectors, which are the same in the axes of every pose on the arc."""
        axis = core.multiply(core.conjugate(self.start), self.heading)[..., 1:]
        return np.asarray(axis * self.angle[..., None])

    def at_angles(self, angles: Array) -> Quaternions:
        """Poses ``(arcs, samples, 4)`` at these angles along each arc."""
        # Samples go first in memory, so that NumPy's inner loops run along the many arcs.
        half = np.ascontiguousarray(angles.T) / 2
        poses = self.start.T[:, None] * np.cos(half)
        poses += self.heading.T[:, None] * np.sin(half)
        return np.asarray(poses.T)

    def at(self, fractions: Array) -> Quaternions:
        return self.at_angles(self.angle[:, None] * fractions)

    def project(self, poses: Quaternions) -> tuple[Array, Array]:
        """The parts of ``(arcs, samples, 4)`` poses along `start` and along `heading`."""
        return inner(poses, self.start[:, None]), inner(poses, self.heading[:, None])

    def distance(self, poses: Quaternions) -> Array:
        """The angle from each pose to its arc's whole circle, whatever the timing."""
        return np.asarray(2 * np.arccos(np.minimum(np.hypot(*self.project(poses)), 1)))
