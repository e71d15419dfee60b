"""The best spline over a few pieces, between two knots that stay.

As in `candidates.py` the curve depends linearly on what is sought, so least squares finds it. Here
the inner knots' values are free as well as their slopes. A window that only just misses is fitted
again with more weight where it misses most (Lawson's algorithm), which lowers its largest error.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.arrays import Array, Indices, Mask
from .knots import Knots, hermite_controls
from .sampled_path import SampledPath
from .samples import Samples

# A piece's four unknowns are its first value and slope, and its last value and slope. These rows
# say what each adds to the curve, in powers of `u`.
_HERMITE = np.array([[1, 0, -3, 2], [0, 1, -2, 1], [0, 0, 3, -2], [0, 0, -1, 1]], float)
_DEGREES = np.arange(4)
# The first fit is to the means of six bins. Narrow ones at the ends spread the error evenly.
_EDGES = (1 - np.cos(np.linspace(0, np.pi, 7))) / 2
_MEAN_POWERS = np.diff(_EDGES ** (_DEGREES[:, None] + 1)) / np.outer(_DEGREES + 1, np.diff(_EDGES))
_BIN_WEIGHTS = _HERMITE @ _MEAN_POWERS
_BIN_GRAM = (_BIN_WEIGHTS @ _BIN_WEIGHTS.T)[..., None, None]
_GRAM_FROM_POWERS = np.array([np.convolve(a, b) for a in _HERMITE for b in _HERMITE])
# A weight beside which all others are lost in rounding.
_FIXED = 1e60
# After each fit, the error ratios below which a window is worth another.
_RETRY_BELOW = (1.7, 1.35, 1.2, 1.1, 1)
# A short piece has too few frames to settle its shape, so each bin keeps this weight.
_BIN_SHARE = 0.7
# Added to each error ratio, so that no sample loses all its weight.
_LEAST_WEIGHT = 0.2


class Windows(NamedTuple):
    """Every array has the windows on its last axis."""

    first: Indices
    last: Indices
    """The knots at the two ends."""
    positions: Array
    """``(pieces + 1, windows)``"""
    shapes: Array
    """``(4, channels, pieces, windows)``: each piece's end values and slopes."""

    @staticmethod
    def merged(parts: Sequence["Windows"]) -> "Windows":
        return Windows(*(np.concatenate(column, axis=-1) for column in zip(*parts, strict=True)))

    def take(self, index: Mask | slice) -> "Windows":
        return Windows(*(column[..., index] for column in self))

    def controls(self) -> Array:
        """``(4, channels, pieces * windows)``"""
        start, leaving, end, arriving = self.shapes.reshape(*self.shapes.shape[:2], -1)
        spans = np.diff(self.positions, axis=0).ravel()
        return hermite_controls(spans, start, leaving, arriving, end)


def fit_windows(path: SampledPath, knots: Knots, wanted: Windows, *, with_corners: bool) -> Windows:
    """Those of the `wanted` windows that can be shaped to within the tolerance on every frame."""
    starts, ends = wanted.positions[:-1], wanted.positions[1:]
    pieces, count = starts.shape
    # Slopes are by the frame, and `_HERMITE` is by the piece.
    scales = np.ones((4, 1, pieces, count))
    scales[1::2] = ends - starts
    means = path.means(starts.ravel() + (ends - starts).ravel() * _EDGES[:, None])
    bin_right_sides = _matrix_product(_BIN_WEIGHTS, means).reshape(4, -1, pieces, count)
    grams, right_sides = _BIN_GRAM, bin_right_sides
    samples = path.on_frames.between(starts.ravel(), ends.ravel())
    weights, fixed = np.ones(len(samples.u)), _fixed_ends(knots, wanted)
    shapes = np.empty((4, len(knots.values), pieces, count))
    fitted, trying = np.zeros(count, bool), np.arange(count)
    for retry_below in _RETRY_BELOW:
        tried = _solved(grams * scales * scales[:, 0], right_sides * scales, fixed, with_corners)
        error_ratios = path.error_ratios(
            samples, _matrix_product(_HERMITE.T, tried * scales).reshape(4, len(tried[0]), -1)
        )
        worst = samples.largest(error_ratios).reshape(pieces, -1).max(axis=0)
        shapes[..., trying], fitted[trying] = tried, worst <= 1
        if not (again := (worst > 1) & (worst < retry_below)).any():
            break
        trying, scales, fixed = trying[again], scales[..., again], fixed[..., again]
        samples, index = samples.of_pieces(np.tile(again, pieces))
        weights = weights[index] * (error_ratios[index] + _LEAST_WEIGHT)
        bin_right_sides = bin_right_sides[..., again]
        grams, right_sides = _weighted_equations(samples, weights, bin_right_sides)
    return wanted._replace(shapes=shapes).take(fitted)


def _matrix_product(matrix: Array, array: Array) -> Array:
    """The matrix times the array's first axis."""
    product = np.einsum("ij,jn->in", matrix, array.reshape(len(array), -1))
    return np.asarray(product.reshape(len(matrix), *array.shape[1:]))


def _fixed_ends(knots: Knots, windows: Windows) -> Array:
    """``(4, 1 + channels, windows)``: equations for the ends' values, and slopes where aligned.

    Each is a weight, and that weight times the goal.
    """
    fixed = np.ones((4, 1 + len(knots.values), len(windows.first)))
    for row, knot, slopes in ((0, windows.first, knots.leaving), (2, windows.last, knots.arriving)):
        fixed[row, 1:], fixed[row + 1, 1:] = knots.values[:, knot], slopes[:, knot]
        fixed[row + 1] *= knots.aligned[knot]
    return fixed * _FIXED


def _weighted_equations(
    samples: Samples, weights: Array, bin_right_sides: Array
) -> tuple[Array, Array]:
    """The normal equations: ``(4, 4, pieces, windows)`` and ``(4, channels, pieces, windows)``."""
    powers = np.empty((7, len(weights)))
    powers[0] = weights
    for degree in range(1, len(powers)):
        np.multiply(powers[degree - 1], samples.u, out=powers[degree])
    moments = samples.sums(powers[:4, None] * samples.wanted)
    grams = _matrix_product(_GRAM_FROM_POWERS, samples.sums(powers))
    grams = grams.reshape(4, 4, *bin_right_sides.shape[2:])
    right_sides = _matrix_product(_HERMITE, moments).reshape(bin_right_sides.shape)
    return grams + _BIN_SHARE * _BIN_GRAM, right_sides + _BIN_SHARE * bin_right_sides


def _solved(grams: Array, right_sides: Array, fixed: Array, with_corners: bool) -> Array:
    """Join the pieces' equations, which all channels share, and give the windows' `shapes`."""
    _, channels, pieces, count = right_sides.shape
    # Neighboring pieces share a value, and without corners a slope too.
    own, stride = (np.array([0, 1, 3, 2]), 3) if with_corners else (_DEGREES, 2)
    unknowns, size = own[:, None] + stride * np.arange(pieces), stride * (pieces - 1) + 4
    if with_corners:
        grams, right_sides = grams[own[:, None], own], right_sides[own]
    normal, right_side = np.zeros((size, size, count)), np.zeros((size, channels, count))
    for piece in range(pieces):
        rows = slice(stride * piece, stride * piece + 4)
        normal[rows, rows] += grams[:, :, piece]
        right_side[rows] += right_sides[:, :, piece]
    ends = np.append(unknowns[:2, 0], unknowns[2:, -1])
    normal[ends, ends] += fixed[:, 0]
    right_side[ends] += fixed[:, 1:]
    return np.asarray(_solve_banded(normal, right_side)[unknowns].swapaxes(1, 2))


def _solve_banded(normal: Array, right_side: Array) -> Array:
    """Gaussian elimination in place, with the systems on the last axis.

    They are positive definite and reach three places off the diagonal. On so many small ones, this
    is several times faster than `np.linalg.solve`.
    """
    for row in range(len(normal)):
        band = slice(row + 1, row + 4)
        right_side[row] /= normal[row, row]
        normal[row, band] /= normal[row, row]
        below = normal[band, row, None]
        normal[band, band] -= below * normal[row, band]
        right_side[band] -= below * right_side[row]
    for row in range(len(normal) - 1, 0, -1):
        above = slice(max(row - 3, 0), row)
        right_side[above] -= normal[above, row, None] * right_side[row]
    return right_side
