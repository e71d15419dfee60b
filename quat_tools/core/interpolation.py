"""Moving from one rotation to another."""

import numpy as np
from numpy.typing import ArrayLike

from .algebra import angle_between, conjugate, dot, multiply, normalize
from .arrays import Array
from .axis_angle import from_axis_angle, to_axis_angle


def _on_side_of(a: Array, b: ArrayLike) -> Array:
    b = normalize(b)
    return np.where(dot(a, b)[..., None] < 0, -b, b)


def slerp(a: ArrayLike, b: ArrayLike, t: ArrayLike, *, long_way: bool = False) -> Array:
    """Turn from `a` (t = 0) to `b` (t = 1) about one axis at constant speed.

    The signs of `a` and `b` do not matter. The long way between equal poses is a full turn
    about the local Y axis.
    """
    a = normalize(a)
    axis, angle = to_axis_angle(multiply(conjugate(a), _on_side_of(a, b)))
    if long_way:
        axis = np.where(angle[..., None] < 1e-12, (0, 1, 0), axis)
        angle = angle - 2 * np.pi
    return multiply(a, from_axis_angle(axis, angle * np.asarray(t)))


def nlerp(a: ArrayLike, b: ArrayLike, t: ArrayLike) -> Array:
    """The same arc as `slerp`, but faster in the middle. Blender's linear keys play this."""
    a = normalize(a)
    return normalize(a + (_on_side_of(a, b) - a) * np.asarray(t)[..., None])


def rotate_towards(a: ArrayLike, b: ArrayLike, max_angle: ArrayLike) -> Array:
    """Turn from `a` towards `b` by at most `max_angle`, and never past it."""
    angle = angle_between(a, b)
    return slerp(a, b, np.clip(max_angle, 0, angle) / np.where(angle == 0, 1, angle))


def follow(a: ArrayLike, b: ArrayLike, half_life: ArrayLike, elapsed: ArrayLike) -> Array:
    """Close half of the gap to `b` in every `half_life`, at any frame rate."""
    if (np.asarray(half_life) <= 0).any():
        raise ValueError("half_life must be positive")
    return slerp(a, b, 1 - np.exp2(-np.asarray(elapsed) / np.asarray(half_life)))
