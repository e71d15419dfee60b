"""Statistics of the rows around each row, for many tracks that lie end to end."""

import numpy as np

from ...core.arrays import Array, Indices


class SlidingWindows:
    """No window reaches into another track. `owner` has each row's track, and is sorted."""

    def __init__(self, owner: Indices) -> None:
        counts = np.bincount(owner)
        self._rows = np.arange(len(owner))
        self._stop = counts.cumsum()[owner]
        self._start = self._stop - counts[owner]

    def sums(self, values: Array, reach: int) -> Array:
        """For values ``(..., rows)``, the sum over `reach` rows on each side."""
        totals: Array = np.zeros((*values.shape[:-1], len(self._rows) + 1))
        np.cumsum(values, axis=-1, out=totals[..., 1:])
        start, stop = self._bounds(reach)
        return np.asarray(totals.take(stop, axis=-1) - totals.take(start, axis=-1))

    def means(self, values: Array, reach: int) -> Array:
        start, stop = self._bounds(reach)
        return np.asarray(self.sums(values, reach) / (stop - start))

    def medians(self, values: Array, reach: int, stride: int) -> Array:
        """To save time, each `stride` rows of a track share the median around their middle."""
        leads = (self._rows - self._start) % stride == 0
        rows = self.around(self._rows[leads], np.arange(-reach, reach + 1) + stride // 2)
        return np.asarray(np.sort(values[rows.T], axis=1)[leads.cumsum() - 1, reach])

    def around(self, rows: Indices, offsets: Indices) -> Indices:
        """``(offsets, rows)``: neighbouring rows. At the end of a track the window slides in."""
        start, stop = self._start[rows], self._stop[rows]
        middle: Array = np.minimum(rows, stop - 1 - offsets[-1])
        middle = np.maximum(middle, start - offsets[0])
        neighbours: Array = middle + offsets[:, None]
        return np.asarray(np.minimum(neighbours, stop - 1))

    def _bounds(self, reach: int) -> tuple[Indices, Indices]:
        rows = self._rows
        return np.maximum(rows - reach, self._start), np.minimum(rows + reach + 1, self._stop)


def medians_by_track(values: Array, owner: Indices, track_count: int) -> Array:
    """Zero for a track with no rows. `owner` is sorted."""
    bounds = owner.searchsorted(np.arange(track_count + 1)).tolist()
    result = np.zeros(track_count)
    for track in np.flatnonzero(np.diff(bounds)).tolist():
        own = values[bounds[track] : bounds[track + 1]]
        result[track] = np.partition(own, len(own) // 2)[len(own) // 2]
    return result
