"""Working with many rotations, where q and -q must count as the same."""

import numpy as np
from numpy.typing import ArrayLike

from .algebra import dot, normalize
from .arrays import Array, as_vectors


def align_signs(track: ArrayLike) -> Array:
    """Negate keys of a ``(..., keys, 4)`` track so that every step goes the short way.

    The first key keeps its sign. Zero and non-finite keys are stepped over, unchanged.
    """
    track = as_vectors(track, 4)
    valid = np.asarray(np.isfinite(track).all(axis=-1) & track.any(axis=-1))
    latest_valid = np.maximum.accumulate(np.where(valid, np.arange(track.shape[-2]), 0), axis=-1)
    clean = np.where(valid[..., None], track, 0)
    previous = np.take_along_axis(clean, latest_valid[..., :-1, None], axis=-2)
    negated = np.zeros_like(valid)
    negated[..., 1:] = np.logical_xor.accumulate(dot(previous, clean[..., 1:, :]) < 0, axis=-1)
    return np.where((negated & valid)[..., None], -track, track)


def mean(rotations: ArrayLike, weights: ArrayLike = 1.0) -> Array:
    """The weighted mean of ``(..., count, 4)`` rotations, with the sign of the first."""
    rotations = normalize(rotations)
    weights = np.broadcast_to(weights, rotations.shape[:-1])
    if (weights < 0).any() or not (weights.sum(axis=-1) > 0).all():
        raise ValueError("weights must not be negative, and one must be positive")
    # An outer product is the same for q and -q; the mean is the main axis of their sum.
    moments = np.einsum("...n,...ni,...nj->...ij", weights, rotations, rotations)
    result = np.linalg.eigh(moments)[1][..., -1]
    return np.where(dot(result, rotations[..., 0, :])[..., None] < 0, -result, result)
