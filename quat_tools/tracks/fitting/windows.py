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
from .sampled_path import SampledPath, Samples

# A piece's four unknowns are its first value and slope, and its last value and slope. These rows
# say what each adds to the curve, in powers of `u`.
_HERMITE = np.array([[1, 0, -3, 2], [0, 1, -2, 1], [0, 0, 3, -2], [0, 0, -1, 1]], float)
_DEGREES = np.arange(4)
# The first fit is to the means of six bins. Narrow ones at the ends spread the error evenly.
_EDGES = (1 - np.cos(np.linspace(0, np.pi, 7))) / 2
_MEAN_POWERS = np.diff(_EDGES ** (_DEGREES[:, None] + 1)) / np.outer(_DEGREES + 1, np.diff(_EDGES))
_BIN_WEIGHTS = _HERMITE @ _MEAN_POWERS
# After each fit, the loads below which a window is worth another.
_HOPEFUL = (2, 1.4, 1.2, 1.1, 1.07, 1.05, 1)
# Added to each load, so that no sample loses all its weight.
_LEAST_WEIGHT = 0.2


class Windows(NamedTuple):
    """Every array has the windows on its first axis."""

    first: Indices
    last: Indices
    """The knots at the two ends."""
    positions: Array
    """``(windows, pieces + 1)``"""
    shapes: Array
    """``(windows, pieces, 4, channels)``: each piece's unknowns."""

    @staticmethod
    def merged(parts: Sequence["Windows"]) -> "Windows":
        return Windows(*(np.concatenate(column) for column in zip(*parts, strict=True)))

    def take(self, index: Mask | slice) -> "Windows":
        return Windows(*(column[index] for column in self))

    def controls(self) -> Array:
        """``(4, channels, pieces)``, window after window."""
        shapes = self.shapes.reshape(-1, *self.shapes.shape[2:])
        start, leaving, end, arriving = shapes.transpose(1, 2, 0)
        return hermite_controls(np.diff(self.positions).ravel(), start, leaving, arriving, end)


def fit_windows(path: SampledPath, knots: Knots, wanted: Windows, *, with_corners: bool) -> Windows:
    """Those of the `wanted` windows that can be shaped to within the tolerance."""
    spans = np.diff(wanted.positions)
    pieces = spans.shape[1]
    means = path.means(wanted.positions[:, :-1, None] + spans[..., None] * _EDGES)
    equations = _BIN_WEIGHTS @ _BIN_WEIGHTS.T, _BIN_WEIGHTS @ means
    samples = path.samples(wanted.positions[:, :-1].ravel(), wanted.positions[:, 1:].ravel())
    weights, found = 1 / samples.limits**2, []
    for hopeful in _HOPEFUL:
        wanted = wanted._replace(shapes=_solved(knots, wanted, *equations, with_corners))
        loads = path.loads(samples, wanted.controls())
        worst = samples.largest(loads).reshape(-1, pieces).max(axis=1)
        found.append(wanted.take(worst <= 1))
        if not (again := (worst > 1) & (worst < hopeful)).any():
            break
        chosen = again.repeat(pieces)
        weights = (weights * (loads + _LEAST_WEIGHT))[chosen.repeat(samples.counts)]
        samples, wanted = samples.of_pieces(chosen), wanted.take(again)
        equations = _weighted_equations(samples, weights, pieces)
    return Windows.merged(found)


def _weighted_equations(samples: Samples, weights: Array, pieces: int) -> tuple[Array, Array]:
    """Each piece's normal equations: ``(windows, pieces, 4, 4)`` and ``(..., 4, channels)``."""
    powers = np.empty((7, len(weights)))
    powers[0] = weights
    for degree in range(1, len(powers)):
        np.multiply(powers[degree - 1], samples.u, out=powers[degree])
    grams = _HERMITE @ samples.sums(powers).T[:, _DEGREES[:, None] + _DEGREES] @ _HERMITE.T
    pulls = _HERMITE @ samples.sums(powers[:4, None] * samples.wanted).transpose(2, 0, 1)
    return grams.reshape(-1, pieces, 4, 4), pulls.reshape(-1, pieces, *pulls.shape[1:])


def _solved(
    knots: Knots, windows: Windows, grams: Array, pulls: Array, with_corners: bool
) -> Array:
    """The ends keep their values, and their slopes too where they are aligned."""
    spans = np.diff(windows.positions)
    scales = np.ones((*spans.shape, 4, 1))
    scales[..., 1::2, 0] = spans[..., None]
    grams, pulls = grams * scales * scales.swapaxes(2, 3), pulls * scales

    # Which of the window's unknowns each piece has. Neighbours share a value, and if aligned a slope.
    own, stride = ([0, 1, 3, 2], 3) if with_corners else ([0, 1, 2, 3], 2)
    starts = stride * np.arange(spans.shape[1])
    unknowns, size = starts[:, None] + own, starts[-1] + 4
    normal = np.zeros((len(spans), size, size))
    pull = np.zeros((len(spans), size, pulls.shape[-1]))
    if with_corners:
        grams, pulls = grams[..., own, :][..., own], pulls[..., own, :]
    for piece, start in enumerate(starts.tolist()):
        normal[:, start : start + 4, start : start + 4] += grams[:, piece]
        pull[:, start : start + 4] += pulls[:, piece]

    identity = np.eye(size)
    for (value, slope), knot, slopes in (
        (unknowns[0, :2], windows.first, knots.leaving),
        (unknowns[-1, 2:], windows.last, knots.arriving),
    ):
        normal[:, value], pull[:, value] = identity[value], knots.values[:, knot].T
        fixed = knots.aligned[knot]
        normal[fixed, slope], pull[fixed, slope] = identity[slope], slopes[:, knot[fixed]].T
    return np.linalg.solve(normal, pull)[:, unknowns]
