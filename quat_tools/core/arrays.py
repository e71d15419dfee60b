"""Shape checks and small vector helpers shared by the core."""

from typing import Any, NewType, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[Any]
"""Numbers for which there is no closer type below, such as frames and angles."""
Mask: TypeAlias = NDArray[np.bool_]
Indices: TypeAlias = NDArray[np.intp]
# These two axes exist only for mypy, which then refuses one layout in place of the other.
_Channel = NewType("_Channel", int)
_Component = NewType("_Component", int)
_Floats: TypeAlias = np.dtype[np.floating[Any]]
Channels: TypeAlias = np.ndarray[tuple[_Channel, *tuple[int, ...]], _Floats]
"""``(channels, ...)``: the values of a track's curves, in whatever rotation mode it has."""
Quaternions: TypeAlias = np.ndarray[tuple[*tuple[int, ...], _Component], _Floats]
"""``(..., 4)``: poses as w, x, y, z."""

# Added to a divisor that may be zero, where the result is then of no account.
TINY = 1e-30


def as_vectors(values: ArrayLike, size: int) -> Array:
    array = np.asarray(values, dtype=np.float64)
    if array.shape[-1:] != (size,):
        raise ValueError(f"expected {size} numbers on the last axis, got shape {array.shape}")
    return array


def split(values: ArrayLike, size: int) -> Array:
    """A view with the components first, ready to unpack."""
    array = as_vectors(values, size)
    return array.transpose(-1, *range(array.ndim - 1))


def join(*components: ArrayLike) -> Array:
    """The inverse of `split`. Each component stays contiguous, which NumPy is fastest on."""
    result = np.empty((len(components), *np.broadcast(*components).shape))
    for index, component in enumerate(components):
        result[index] = component
    return components_last(result)


def components_last(array: Array) -> Array:
    return array.transpose(*range(1, array.ndim), 0)


def cross(a: Array, b: Array) -> Array:
    """Several times faster than NumPy's on the few vectors of a redraw."""
    (ax, ay, az), (bx, by, bz) = split(a, 3), split(b, 3)
    return join(ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx)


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
    return unit(cross(vectors, least), (1, 0, 0))
