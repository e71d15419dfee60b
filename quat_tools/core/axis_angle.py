"""Rotations as an axis and an angle."""

import numpy as np
from numpy.typing import ArrayLike

from .algebra import conjugate, multiply, normalize
from .arrays import Array, as_vectors, direction, inner, join, length, split, unit


def from_axis_angle(axis: ArrayLike, angle: ArrayLike) -> Array:
    """The axis may have any length. A zero axis gives no rotation, as in Blender."""
    axis = as_vectors(axis, 3)
    half = np.where(length(axis) == 0, 0, np.asarray(angle, dtype=np.float64) / 2)
    sine = np.sin(half)
    return join(np.cos(half), *(sine * part for part in split(unit(axis, 0), 3)))


def to_axis_angle(q: ArrayLike) -> tuple[Array, Array]:
    """The unit axis, and an angle up to 2π that is over π where w is negative.

    With no rotation the axis is undefined, and is given as Y, Blender's default.
    """
    q = normalize(q)
    return unit(q[..., 1:], (0, 1, 0)), 2 * np.arctan2(length(q[..., 1:]), q[..., 0])


def from_rotation_vector(vector: ArrayLike) -> Array:
    """From an axis whose length is the angle."""
    vector = as_vectors(vector, 3)
    return from_axis_angle(vector, length(vector))


def to_rotation_vector(q: ArrayLike, *, shortest: bool = True) -> Array:
    """The axis times the angle, which follows the sign of `q` if not `shortest`."""
    axis, angle = to_axis_angle(q)
    if shortest:
        angle = np.where(angle > np.pi, angle - 2 * np.pi, angle)
    return np.asarray(axis * angle[..., None])


def swing_twist(q: ArrayLike, axis: ArrayLike) -> tuple[Array, Array]:
    """Split `q` into ``multiply(swing, twist)``, where `twist` turns about `axis`.

    A half-turn swing leaves the twist undefined; it is then no rotation.
    """
    q, axis = normalize(q), direction(axis, 3, "the twist axis")
    along = inner(q[..., 1:], axis)
    twist = unit(join(q[..., 0], *(along * part for part in split(axis, 3))), (1, 0, 0, 0))
    return multiply(q, conjugate(twist)), twist
