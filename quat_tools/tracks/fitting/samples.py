"""The samples of many pieces of unequal length, end to end."""

from typing import NamedTuple

import numpy as np

from ...core.arrays import Array, Channels, Indices, Mask
from ..model.batch import ranges


class Samples(NamedTuple):
    """The samples of some pieces, piece after piece."""

    counts: Indices
    """How many each piece has. The other arrays have the samples on their last axis."""
    u: Array
    wanted: Channels
    limits: Array

    def of_pieces(self, chosen: Mask) -> tuple["Samples", Indices]:
        """The samples of the chosen pieces, and their indices in these."""
        index = np.flatnonzero(chosen.repeat(self.counts))
        columns = (each.take(index, axis=-1) for each in self[1:])
        return Samples(self.counts[chosen], *columns), index

    def largest(self, values: Array) -> Array:
        return np.asarray(np.maximum.reduceat(values, self.counts.cumsum() - self.counts))

    def sums(self, values: Array) -> Array:
        return np.asarray(np.add.reduceat(values, self.counts.cumsum() - self.counts, axis=-1))


class SampleSet:
    """A path's values, and the errors allowed, at sorted positions."""

    def __init__(self, positions: Array, values: Channels, limits: Array) -> None:
        self._positions, self._values, self._limits = map(
            np.ascontiguousarray, (positions, values, limits)
        )
        self._numbers = np.arange(len(positions), dtype=float)

    def places(self, positions: Array) -> Array:
        """Fractional sample numbers. Unlike `searchsorted`, this starts from its last result."""
        return np.asarray(np.interp(positions, self._positions, self._numbers))

    def between(self, start: Array, end: Array) -> Samples:
        """For each piece, the samples from its start to just before its end."""
        first, after = np.ceil(self.places(np.column_stack([start, end]))).astype(int).T
        after = np.where(end > self._positions[-1], len(self._positions), after)
        counts = np.maximum(after - first, 1)
        index = ranges(first, counts)
        u = (self._positions[index] - start.repeat(counts)) / (end - start).repeat(counts)
        return Samples(counts, u, self._values.take(index, axis=1), self._limits[index])
