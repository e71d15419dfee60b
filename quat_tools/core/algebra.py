"""Products, lengths and component order."""

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array, as_vectors, cross, inner, join, length, split, unit


def multiply(a: ArrayLike, b: ArrayLike) -> Array:
    """The rotation `b` followed by `a`, as ``a @ b`` in Blender."""
    aw, ax, ay, az = split(a, 4)
    bw, bx, by, bz = split(b, 4)
    return join(
        aw * bw - ax * bx - ay * by - az * bz,
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
    )


def conjugate(q: ArrayLike) -> Array:
    """The opposite rotation, with the same length."""
    return np.asarray(as_vectors(q, 4) * np.array([1, -1, -1, -1]))


def inverse(q: ArrayLike) -> Array:
    """The quaternion whose product with `q` is exactly ``(1, 0, 0, 0)``."""
    squared = dot(q, q)
    if (squared == 0).any():
        raise ValueError("a zero quaternion has no inverse")
    return np.asarray(conjugate(q) / squared[..., None])


def dot(a: ArrayLike, b: ArrayLike) -> Array:
    """Negative where blending `a` and `b` number by number goes the long way round."""
    return inner(as_vectors(a, 4), as_vectors(b, 4))


def normalize(q: ArrayLike) -> Array:
    """Scale to unit length. Zero becomes a half turn about X, which is how Blender plays it."""
    return unit(as_vectors(q, 4), (0, 1, 0, 0))


def rotate_vector(q: ArrayLike, vector: ArrayLike) -> Array:
    """Rotate ``(..., 3)`` vectors."""
    rotation, vector = normalize(q), as_vectors(vector, 3)
    twice_cross = 2 * cross(rotation[..., 1:], vector)
    return np.asarray(
        vector + rotation[..., :1] * twice_cross + cross(rotation[..., 1:], twice_cross)
    )


def angle_between(a: ArrayLike, b: ArrayLike, *, shortest: bool = True) -> Array:
    """The angle from `a` to `b`: up to π, or up to 2π as their signs say if not `shortest`."""
    return unit_angle(normalize(a), normalize(b), shortest=shortest)


def unit_angle(a: Array, b: Array, *, shortest: bool = True) -> Array:
    """`angle_between` for quaternions that are already of unit length."""
    apart, together = length(a - b), length(a + b)
    if shortest:
        apart, together = np.minimum(apart, together), np.maximum(apart, together)
    return np.asarray(4 * np.arctan2(apart, together))


def from_xyzw(q: ArrayLike) -> Array:
    """From the order that glTF, SciPy and three.js use."""
    return np.roll(as_vectors(q, 4), 1, axis=-1)


def to_xyzw(q: ArrayLike) -> Array:
    """To the order that glTF, SciPy and three.js use."""
    return np.roll(as_vectors(q, 4), -1, axis=-1)
