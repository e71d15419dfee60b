"""What many tracks play, sampled once, so that any cubic can be fitted to it and measured.

The tracks lie end to end on one axis of *positions*: a frame plus its track's whole-number offset.
"""

import numpy as np

from ...core.arrays import Array, Channels, Indices, Mask
from ..analysis.segments import Segments
from ..model import RotationType
from ..model.batch import ranges
from ..model.curve import SAME_FRAME
from .representations import Representation
from .samples import Samples, SampleSet

# From each frame or key to the next, two cubics differ by a cubic. At these Lobatto points its
# samples bound it: nowhere is it over 1.5 times the largest.
_FRACTIONS = np.array([0, (1 - 5**-0.5) / 2, (1 + 5**-0.5) / 2, 1])
_BETWEEN_FRAMES = 2 / 1.5
# Bounce and its like are no cubics, so each of their frames is sampled in this many parts.
_PARTS = 4


def is_whole(positions: Array) -> Mask:
    return np.asarray(np.abs(positions - np.rint(positions)) <= SAME_FRAME)


class SampledPath:
    def __init__(self, segments: Segments, allowance: Array) -> None:
        """`allowance` is the error that each segment may have on a frame: 0 if it has to stay."""
        self.segments, self.representation = segments, Representation.of(segments.mode)
        ends = np.array([track.keys.times[[0, -1]] for track in segments.tracks])
        first, last = np.floor(ends[:, 0]), np.ceil(ends[:, 1])
        self.offsets: Array = (last - first + 1).cumsum() - last
        self.key_positions: Array = segments.keys.times + self.offsets[segments.keys.owner]
        self.reducible: Mask = allowance > 0

        segment, positions, kept = self._sample_positions()
        start = self.key_positions[segments.first[segment], None]
        played = segments.play(segment, (positions - start) / segments.span[segment, None])
        limits = allowance[segment, None] * np.where(is_whole(positions), 1, _BETWEEN_FRAMES)
        self._positions, self._values = positions[kept], np.ascontiguousarray(played[:, kept])
        self.everywhere = SampleSet(self._positions, self._values, limits[kept])
        self.on_frames = SampleSet(positions[:, 0], played[..., 0], limits[:, 0])
        """A third of the samples, which nearly always decide: those on frames and keys."""
        self._integrals = self._integral_table()

    def _sample_positions(self) -> tuple[Indices, Array, Mask]:
        """For each interval: its segment, its four positions, and which are not the next one's."""
        index = np.flatnonzero(self.reducible)
        start, end = (each[index] for each in self.segments.ends(self.key_positions))
        parts = np.where(self.segments.non_polynomial[index], _PARTS, 1)
        low = np.floor((start + SAME_FRAME) * parts).astype(int)
        counts = np.maximum(np.ceil((end - SAME_FRAME) * parts).astype(int) - low, 1)
        marks, parts = ranges(low, counts), np.repeat(parts, counts)
        lefts, rights, after = marks / parts, (marks + 1) / parts, counts.cumsum()
        lefts[after - counts], rights[after - 1] = start, end
        positions = lefts[:, None] + (rights - lefts)[:, None] * _FRACTIONS
        kept = np.ones(positions.shape, bool)
        kept[:-1, -1] = rights[:-1] != lefts[1:]
        return np.repeat(index, counts), positions, kept

    def _integral_table(self) -> Array:
        """``(3, channels, samples)``: the path's integral, as a parabola from each sample on."""
        values, gaps = self._values, np.diff(self._positions)
        table = np.zeros((3, *values.shape))
        table[0, :, 1:] = ((values[:, 1:] + values[:, :-1]) * (gaps / 2)).cumsum(axis=1)
        table[1], table[2, :, :-1] = values, np.diff(values) / (2 * gaps)
        return table

    def means(self, edges: Array) -> Array:
        """``(bins, channels, pieces)``: the mean values between positions ``(bins + 1, pieces)``.

        Unlike single samples, means average out the noise of a long piece.
        """
        sample = self.everywhere.places(edges.T).T.astype(int)
        beyond = edges - self._positions[sample]
        constant, linear, square = self._integrals.take(sample, axis=-1)
        integrals = constant + beyond * (linear + beyond * square)
        return np.asarray((np.diff(integrals, axis=1) / np.diff(edges, axis=0)).swapaxes(0, 1))

    def largest_error_ratios(self, start: Array, end: Array, controls: Array) -> Array:
        """For each cubic ``(4, channels, pieces)``, its largest error as a share of the limit."""
        samples, (a, b, c, d) = self.everywhere.between(start, end), controls
        cubics = np.stack([a, 3 * (b - a), 3 * (a - 2 * b + c), d - a + 3 * (b - c)])
        return samples.largest(self.error_ratios(samples, cubics))

    def error_ratios(self, samples: Samples, cubics: Array) -> Array:
        """At each sample, the error as a share of its limit.

        `cubics` is ``(4, channels, pieces)``, in rising powers of `u`.
        """
        values = cubics[3].repeat(samples.counts, axis=1)
        for coefficient in cubics[2::-1]:
            values *= samples.u
            values += coefficient.repeat(samples.counts, axis=1)
        return np.asarray(self._errors(values, samples.wanted) / samples.limits)

    def _errors(self, values: Channels, wanted: Channels) -> Array:
        errors = self.representation.error(values[:, None], wanted[:, None])[0]
        if self.segments.type is RotationType.EULER:
            # That measure is exact for small misses only, and near lock large ones can cancel.
            errors *= 1 + np.abs(values - wanted).max(axis=0) / 2
        elif self.segments.type is RotationType.QUATERNION:
            # That measure is twice the sine of half the angle.
            errors *= 1 + errors * errors / 7
        return np.asarray(errors)
