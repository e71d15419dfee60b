"""Curves that are keyed on different frames, lined up for many tracks at once."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from ...core.arrays import Array, Indices, Mask
from .curve import SAME_FRAME, Curve


class UnevenKeys:
    """From each track's playing curves, by channel, of which there is at least one in all.

    A track has a row for each frame on which some curve has a key, and a row has a cell for each
    curve. Cells are in the order of their curves.
    """

    def __init__(self, playing: Sequence[Mapping[int, Curve]]) -> None:
        self._curves = [curve for curves in playing for curve in curves.values()]
        self._owner = np.repeat(np.arange(len(playing)), list(map(len, playing)))
        self._channel = np.array([channel for curves in playing for channel in curves])
        self._counts = np.array([len(curve.co) for curve in self._curves])
        self._co: Array = np.concatenate([curve.co for curve in self._curves])

    def keyed_frames(self) -> tuple[Array, Indices]:
        """The frame of each row, and its track."""
        frames, owner = self._co[:, 0].astype(float), self._owner.repeat(self._counts)
        order = np.lexsort((frames, owner))
        order = order[np.isfinite(frames[order])]
        frames, owner = frames[order], owner[order]
        is_new = np.ones(len(frames), bool)
        is_new[1:] = (frames[1:] - frames[:-1] > SAME_FRAME) | (owner[1:] != owner[:-1])
        return frames[is_new], owner[is_new]

    def cells(self, owner: Indices) -> tuple[Indices, Indices, Indices]:
        """For rows of these tracks, each cell's curve, channel and row."""
        first, end = (owner.searchsorted(self._owner + step) for step in (0, 1))
        sizes = end - first
        curve = np.arange(len(sizes)).repeat(sizes)
        row = np.arange(len(curve)) + (end - sizes.cumsum())[curve]
        return curve, self._channel[curve], row

    def values(self, curve: Indices, times: Array) -> tuple[Array, Mask]:
        """What each cell's curve plays at its time, and whether it has a key there."""
        keys = self._sorted_keys[self._key_before(curve, times).clip(self._firsts[curve])]
        keyed = np.abs(keys[:, 0] - times) <= SAME_FRAME
        values, missing = keys[:, 1].astype(float), np.flatnonzero(~keyed)
        if len(missing):
            at, shares = times[missing], self._shares(curve[missing])
            values[missing] = np.concatenate([self._curves[i].evaluate(at[s]) for i, s in shares])
        return values, keyed

    def changes(self, curve: Indices, times: Array) -> Array:
        """How much each cell's curve changes between its own keys on either side of its time."""
        key, first = self._key_before(curve, times), self._firsts[curve]
        last, values = first + self._counts[curve] - 1, self._sorted_keys[:, 1]
        with np.errstate(invalid="ignore", over="ignore"):
            return np.asarray(values[(key + 1).clip(first, last)] - values[key.clip(first, last)])

    @cached_property
    def _firsts(self) -> Indices:
        return np.asarray(self._counts.cumsum() - self._counts)

    @cached_property
    def _sorted_keys(self) -> Array:
        curve = np.arange(len(self._curves)).repeat(self._counts)
        return np.asarray(self._co[np.lexsort((self._co[:, 0], curve))])

    def _key_before(self, curve: Indices, times: Array) -> Indices:
        """The place in `_sorted_keys` of the key at or before each time, or else one too early."""
        curves = np.arange(len(self._curves)).repeat(self._counts)
        keys = labelled(curves, self._sorted_keys[:, 0])
        return np.asarray(keys.searchsorted(labelled(curve, times + SAME_FRAME), "right") - 1)

    def _shares(self, curve: Indices) -> list[tuple[int, slice]]:
        bounds = curve.searchsorted(np.arange(len(self._curves) + 1)).tolist()
        return [(i, slice(a, b)) for i, (a, b) in enumerate(pairwise(bounds)) if a < b]


def labelled(labels: Indices, frames: Array) -> Array:
    """Complex numbers, which NumPy sorts by label and then by frame. NaN counts as the latest."""
    result = labels.astype(complex)
    result.imag = np.fmin(frames, np.inf)
    return result
