"""Angular velocity at a key, in radians per frame about the pose's own axes."""

import numpy as np

from ... import core
from ...core.arrays import TINY, Array, Quaternions, length


def turn_between(first: Quaternions, second: Quaternions, *, shortest: bool = True) -> Array:
    """The rotation vector from one pose to another, in the first one's own axes."""
    return core.to_rotation_vector(core.multiply(core.conjugate(first), second), shortest=shortest)


def blended_velocity(
    arriving: Array, span_before: Array, leaving: Array, span_after: Array
) -> Array:
    """One velocity for both sides of a key, from the mean velocities of its two segments.

    It is capped at three times the slower one, so a hold stays still and a slow segment is not
    thrown about by a fast neighbour.
    """
    share = np.asarray(span_after / (span_before + span_after))[..., None]
    velocity = share * arriving + (1 - share) * leaving
    cap = 3 * np.minimum(length(arriving), length(leaving))
    return np.asarray(velocity * np.minimum(1, cap / (length(velocity) + TINY))[..., None])


def quaternion_slope(pose: Quaternions, velocity: Array) -> Array:
    """How fast the four numbers change."""
    return core.multiply(pose, np.insert(velocity, 0, 0, axis=-1) / 2)
