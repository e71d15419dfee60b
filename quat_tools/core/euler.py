"""Euler angles ``(x, y, z)`` in Blender's orders: XYZ turns about X first, then Y, then Z."""

import numpy as np
from numpy.typing import ArrayLike

from .algebra import normalize
from .arrays import Array, as_vectors, join, split

EULER_ORDERS = ("XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX")
_LOCKED = 1e-9


def order_axes(order: str) -> tuple[int, int, int, int]:
    """The first, middle and last axis, and +1 if they are in right-handed order, else -1."""
    if order not in EULER_ORDERS:
        raise ValueError(f"unknown Euler order {order!r}; use one of {', '.join(EULER_ORDERS)}")
    first, middle, last = ("XYZ".index(letter) for letter in order)
    return first, middle, last, 1 if (middle - first) % 3 == 1 else -1


def wrap_angle(angle: ArrayLike, period: float = 2 * np.pi) -> Array:
    """The equivalent angle nearest to zero."""
    angle = np.asarray(angle)
    return np.asarray(angle - period * np.rint(angle / period))


def from_euler(euler: ArrayLike, order: str = "XYZ") -> Array:
    """The result is continuous in the angles, so a full turn gives the opposite sign."""
    first, middle, last, hand = order_axes(order)
    half = split(euler, 3) / 2
    cosine, sine = np.cos(half), np.sin(half)
    cc, cs = cosine[first] * cosine[last], cosine[first] * sine[last]
    sc, ss = sine[first] * cosine[last], sine[first] * sine[last]
    c, s = cosine[middle], sine[middle]
    vector = {
        first: c * sc - hand * s * cs,
        middle: s * cc + hand * c * ss,
        last: c * cs - hand * s * sc,
    }
    return join(c * cc + hand * s * ss, vector[0], vector[1], vector[2])


def euler_planes(q: ArrayLike, order: str) -> tuple[Array, Array, Array, Array]:
    """Two 2D vectors ``(a, b)`` and ``(c, d)`` that hold the Euler angles without branches.

    Their directions are half the sum and half the difference of the outer angles, and the
    ratio of their lengths gives the middle angle. In gimbal lock one of them is zero.
    """
    first, middle, last, hand = order_axes(order)
    w, *vector = split(q, 4)
    tilt = hand * vector[middle]
    return w - tilt, vector[last] + vector[first], w + tilt, vector[last] - vector[first]


def euler_from_planes(half_sum: Array, half_difference: Array, tilt: Array, order: str) -> Array:
    """Euler angles from the directions of `euler_planes`, and the angle of their two lengths."""
    first, middle, last, hand = order_axes(order)
    angles = {
        first: half_sum - half_difference,
        middle: hand * (2 * tilt - np.pi / 2),
        last: half_sum + half_difference,
    }
    return join(angles[0], angles[1], angles[2])


def to_euler(q: ArrayLike, order: str = "XYZ", *, near: ArrayLike | None = None) -> Array:
    """Angles within ±π, the middle one within ±π/2; or the spelling nearest to `near`."""
    a, b, c, d = euler_planes(normalize(q), order)
    sum_size, difference_size = np.hypot(a, b), np.hypot(c, d)
    half_sum, half_difference = np.arctan2(b, a), np.arctan2(d, c)
    # In gimbal lock only one combination of the outer angles counts. Keep the last where it was.
    last = 0 if near is None else as_vectors(near, 3)[..., order_axes(order)[2]]
    half_sum = np.where(sum_size < _LOCKED, last - half_difference, half_sum)
    half_difference = np.where(difference_size < _LOCKED, last - half_sum, half_difference)
    tilt = np.arctan2(difference_size, sum_size)
    euler = wrap_angle(euler_from_planes(half_sum, half_difference, tilt, order))
    return euler if near is None else nearest_euler(euler, near, order)


def second_solution(euler: ArrayLike, order: str) -> Array:
    """The other angles that give the same rotation, whole turns aside."""
    other = as_vectors(euler, 3).copy()
    other[..., order_axes(order)[1]] *= -1
    return other + np.pi


def nearest_euler(euler: ArrayLike, near: ArrayLike, order: str = "XYZ") -> Array:
    """The spelling of the same rotation that is nearest to `near`."""
    near = as_vectors(near, 3)
    plain = wrap_angle(as_vectors(euler, 3) - near)
    other = wrap_angle(second_solution(euler, order) - near)
    nearer = np.abs(other).sum(axis=-1) < np.abs(plain).sum(axis=-1)
    return np.asarray(near + np.where(nearer[..., None], other, plain))
