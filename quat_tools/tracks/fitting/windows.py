"""The best smooth spline over a few pieces, between two knots that stay.

As in `candidates.py` the curve depends linearly on what is sought, so least squares finds it.
Here the inner knots' values are free as well as their slopes, and each has one slope.
"""

from typing import NamedTuple

import numpy as np

from ...core.arrays import Array, Indices, Mask
from ..analysis.segments import bernstein
from .knots import Knots, hermite_controls
from .sampled_path import SampledPath

_BINS = 6
# Bins that narrow towards a piece's ends bring least squares near to the least largest error.
_EDGES = (1 - np.cos(np.linspace(0, np.pi, _BINS + 1))) / 2


def _mean_basis() -> Array:
    """``(bins, 4)``: what a piece's value, slope, last value and last slope add to each mean."""
    low, high = _EDGES[:-1], _EDGES[1:]
    # Simpson's rule, which is exact for a cubic.
    a, b, c, d = (bernstein(low) + 4 * bernstein((low + high) / 2) + bernstein(high)) / 6
    return np.column_stack([a + b, b / 3, c + d, -c / 3])


_BASIS = _mean_basis()
_GRAM = _BASIS.T @ _BASIS


class Windows(NamedTuple):
    """Every array has the windows on its first axis."""

    first: Indices
    last: Indices
    """The knots at the two ends."""
    positions: Array
    """``(windows, knots)``, with both ends."""
    values: Array
    slopes: Array
    """``(windows, knots, channels)``"""

    def take(self, index: Indices | Mask) -> "Windows":
        return Windows(*(column[index] for column in self))

    def pieces(self) -> tuple[Array, Array, Array]:
        """Their starts, ends and control points, window after window."""
        start, end = self.positions[:, :-1].ravel(), self.positions[:, 1:].ravel()
        parts = self.values[:, :-1], self.slopes[:, :-1], self.slopes[:, 1:], self.values[:, 1:]
        channels = (np.moveaxis(part, -1, 0).reshape(part.shape[-1], -1) for part in parts)
        return start, end, hermite_controls(end - start, *channels)


def fit_windows(
    path: SampledPath, knots: Knots, first: Indices, last: Indices, positions: Array
) -> Windows:
    """The ends keep their values, and their slopes too where they are aligned."""
    spans = np.diff(positions)
    count, size = len(first), 2 * positions.shape[1]
    means = path.means(positions[:, :-1, None] + spans[..., None] * _EDGES)
    scales = np.ones((*spans.shape, 4))
    scales[..., 1::2] = spans[..., None]
    pulls = (_BASIS.T @ means) * scales[..., None]

    # The unknowns are each knot's value and slope in turn. All channels share the matrix.
    normal, pull = np.zeros((count, size, size)), np.zeros((count, size, means.shape[-1]))
    for piece in range(spans.shape[1]):
        own, scale = slice(2 * piece, 2 * piece + 4), scales[:, piece]
        normal[:, own, own] += _GRAM * scale[:, None] * scale[..., None]
        pull[:, own] += pulls[:, piece]
    identity = np.eye(size)
    for row, knot, slopes in ((0, first, knots.leaving), (size - 2, last, knots.arriving)):
        normal[:, row], pull[:, row] = identity[row], knots.values[:, knot].T
        fixed = knots.aligned[knot]
        normal[fixed, row + 1], pull[fixed, row + 1] = identity[row + 1], slopes[:, knot[fixed]].T
    solution = np.linalg.solve(normal, pull)
    return Windows(first, last, positions, solution[:, ::2], solution[:, 1::2])
