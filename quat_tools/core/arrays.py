"""Shape checks and small vector helpers shared by the core."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[Any]


def as_vectors(values: ArrayLike, size: int) -> Array:
    array = np.asarray(values, dtype=np.float64)
    if array.shape[-1:] != (size,):
        raise ValueError(f"expected {size} numbers on the last axis, got shape {array.shape}")
    return array


def split(values: ArrayLike, size: int) -> Array:
    """A view with the components first, ready to unpack."""
    return np.moveaxis(as_vectors(values, size), -1, 0)


def join(*components: ArrayLike) -> Array:
    """The inverse of `split`. Each component stays contiguous, which NumPy is fastest on."""
    return np.moveaxis(np.stack(np.broadcast_arrays(*components)), 0, -1)


def inner(a: Array, b: Array) -> Array:
    return np.asarray(np.einsum("...i,...i->...", a, b))


def length(vectors: Array) -> Array:
    return np.asarray(np.sqrt(inner(vectors, vectors)))


def unit(vectors: Array, fallback: ArrayLike) -> Array:
    """Scale to length 1; a zero vector becomes `fallback`."""
    size = length(vectors)[..., None]
    zero = size == 0
    if not zero.any():
        return np.asarray(vectors / size)
    return np.where(zero, fallback, vectors / np.where(zero, 1, size))


def direction(values: ArrayLike, size: int, name: str) -> Array:
    """Scale to length 1, where a zero vector is the caller's mistake."""
    vectors = as_vectors(values, size)
    if (length(vectors) == 0).any():
        raise ValueError(f"{name} must not be zero")
    return unit(vectors, 0)


def perpendicular(vectors: Array) -> Array:
    """Some unit vector at right angles to each 3D vector."""
    least = np.eye(3)[np.abs(vectors).argmin(axis=-1)]
    return unit(np.cross(vectors, least), (1, 0, 0))
