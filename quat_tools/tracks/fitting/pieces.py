"""Cubic pieces with handles at thirds, each of which covers a segment or a part of one."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...core.arrays import Array, Channels, Indices, Mask
from ..analysis.segments import Segments
from ..model import Interpolation


class Pieces(NamedTuple):
    """Every array has one entry per piece on its last axis."""

    segment: Indices
    start: Array
    end: Array
    controls: Array
    """``(4, channels, pieces)``"""
    interpolation: Array
    error: Array

    @staticmethod
    def whole(
        segments: Segments, index: Indices, controls: Array, interpolation: Array | int
    ) -> "Pieces":
        """One piece for each of these segments."""
        kinds = np.broadcast_to(interpolation, index.shape).astype(np.uint8)
        start, end = segments.start[index], segments.end[index]
        return Pieces(index, start, end, controls, kinds, np.zeros(len(index)))

    @staticmethod
    def stepped(segments: Segments, index: Indices, values: Channels) -> "Pieces":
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

    def by_track(self, segments: Segments) -> list["Pieces"]:
        edges = segments.owner[self.segment].searchsorted(np.arange(len(segments.tracks) + 1))
        return [self.take(slice(start, end)) for start, end in pairwise(edges.tolist())]

    def take(self, index: Indices | Mask | slice) -> "Pieces":
        return Pieces(*(column[..., index] for column in self))
