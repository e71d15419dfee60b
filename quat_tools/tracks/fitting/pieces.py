"""Cubic pieces with handles at thirds, and the best one for a set of samples."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.arrays import Array
from ..analysis.segments import Segments, bernstein, bezier, straight
from ..model.curve import Interpolation


class Pieces(NamedTuple):
    """Every array has one entry per piece on its last axis."""

    segment: Array
    start: Array
    end: Array
    controls: Array
    """``(4, channels, pieces)``"""
    interpolation: Array
    error: Array

    @staticmethod
    def whole(
        segments: Segments, index: Array, controls: Array, interpolation: Array | int
    ) -> "Pieces":
        """One piece for each of these segments."""
        kinds = np.broadcast_to(interpolation, index.shape).astype(np.uint8)
        return Pieces(
            index, segments.start[index], segments.end[index], controls, kinds, np.zeros(len(index))
        )

    @staticmethod
    def stepped(segments: Segments, index: Array, values: Array) -> "Pieces":
        """`values` has a column for each row of `segments`."""
        rows = segments.first[index] + np.array([[0], [0], [1], [1]])
        return Pieces.whole(segments, index, values[:, rows].swapaxes(0, 1), Interpolation.CONSTANT)

    @staticmethod
    def merged(parts: Sequence["Pieces"]) -> "Pieces":
        """In order of segment and time, if each segment's pieces come in order."""
        parts = [part for part in parts if len(part.segment)] or parts[:1]
        if len(parts) == 1:
            return parts[0]
        pieces = Pieces(*(np.concatenate(column, axis=-1) for column in zip(*parts, strict=True)))
        return pieces.take(pieces.segment.argsort(kind="stable"))

    def take(self, index: Array | slice) -> "Pieces":
        return Pieces(*(column[..., index] for column in self))


class Sampling:
    """Where in a piece the path is compared, and the least-squares fit for those places."""

    def __init__(self, count: int, *, match_speed: bool) -> None:
        # Chebyshev points crowd towards the ends, where a corner would otherwise slip through.
        self.u: Array = (1 - np.cos(np.pi * (np.arange(count) + 0.5) / count)) / 2
        weights = np.ones(count)
        if match_speed:
            self.u[[0, -1]], weights[[0, -1]] = (1e-4, 1 - 1e-4), 1e7
        self._inner = bernstein(self.u)[1:3]
        self._solution = np.linalg.pinv(self._inner * weights) * weights[:, None]

    def fit(self, start: Array, end: Array, wanted: Array) -> Array:
        controls = straight(start, end)
        bends = (wanted - bezier(controls, self.u)) @ self._solution
        controls[1:3] += np.moveaxis(bends, -1, 0)
        return controls

    def fit_directions(self, controls: Array, wanted: Array, slack: float) -> Array:
        """Improve quaternion cubics by letting their length go, which Blender normalises away.

        A miss in length counts `slack` times as much as one in direction.
        """
        miss = np.moveaxis(wanted - bezier(controls, self.u), 0, 1)
        radial = np.moveaxis(wanted / np.sqrt(np.einsum("cpm,cpm->pm", wanted, wanted)), 0, 1)
        radial = radial * np.sqrt(1 - slack * slack)
        design = (self._inner[:, None] * radial[:, None]).reshape(len(miss), 8, -1)
        normal = np.kron(self._inner @ self._inner.T, np.eye(4)) - design @ design.swapaxes(1, 2)
        pull = (miss @ self._inner.T).swapaxes(1, 2).reshape(-1, 8, 1)
        pull = pull - design @ np.einsum("pcm,pcm->pm", radial, miss)[..., None]
        result = controls.copy()
        result[1:3] += np.linalg.solve(normal, pull).reshape(-1, 2, 4).transpose(1, 2, 0)
        return result
