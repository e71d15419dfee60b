"""The fitter's search for the frame at which each segment's next piece ends."""

import numpy as np

from ...core.arrays import Array, Indices
from ..analysis.segments import straight
from ..model import Interpolation
from ..model.curve import KEY_GAP
from .pieces import Pieces
from .request import FitRequest

_MOST_PIECES = 4000  # in one segment, which then fails
# In frames. A key has to land this near the corner of a fast Bounce.
_FINEST_SEARCH = 1 / 16384
_AIM = 0.9  # the share of the allowed error at which a trial aims
_INSET = 0.15  # the share of the range left to search that a trial keeps from its ends
# Until a piece has missed, each trial is at least this much longer than the last fit or piece.
_GROWTH = 0.3
# The search ends once it could lengthen the piece by no more than this share.
_NEAR_ENOUGH = 0.05
_TINY_ERROR = 1e-12  # radians; keeps a perfect fit from dividing by zero


class Search:
    """Each array has one entry for each unfinished segment."""

    def __init__(self, request: FitRequest, index: Indices) -> None:
        self._request, segments = request, request.segments
        values = request.values.take(segments.first[index], axis=-1)
        self.best = Pieces.whole(segments, index, straight(values, values), Interpolation.BEZIER)
        """The longest piece that has fitted. Until one has, a piece of no length at the start."""
        self.best.end[:] = self.best.start
        self.trial: Array = segments.end[index]
        """The end to try next. NaN if none is left: `best` then stands, or the segment fails."""
        self._too_far = np.full(len(index), np.inf)
        """The earliest end that has missed."""
        self._piece_count = np.zeros(len(index), int)

    @property
    def _segment_end(self) -> Array:
        return np.asarray(self._request.segments.end[self.best.segment])

    def record(self, tried: Pieces) -> None:
        """Narrow the search by the pieces that end at `trial`, and choose the next trial."""
        limit = self._request.limit
        fits = tried.error <= limit
        for kept, new in zip(self.best, tried, strict=True):
            np.copyto(kept, new, where=fits)
        self._too_far = np.where(fits, self._too_far, self.trial)
        # The error of a cubic grows with the fourth power of its length.
        stretch = (_AIM * limit / (tried.error + _TINY_ERROR)) ** (1 / 4)
        self.trial = self._next_trial((self.trial - self.best.start) * stretch)

    def take_settled(self) -> Pieces:
        """The pieces that will get no longer. In their segments the next piece begins."""
        best = self.best
        span = best.end - best.start
        near_enough = self._too_far - best.end < _NEAR_ENOUGH * span
        near_enough &= ~self._request.non_polynomial[best.segment]
        at_the_end = best.end == self._segment_end
        settled = (span > 0) & (at_the_end | np.isnan(self.trial) | near_enough)
        pieces = best.take(settled)

        best.start[settled] = best.end[settled]
        np.copyto(best.controls[0], best.controls[3], where=settled)
        self._too_far[settled] = np.inf
        self.trial = np.where(settled, self._next_trial((1 + _GROWTH) * span), self.trial)
        self._piece_count += settled
        return pieces

    def drop_finished(self) -> Indices:
        """Forget the segments that are covered or never can be, and return the latter."""
        unfinished = self.best.start < self._segment_end
        stuck = unfinished & (np.isnan(self.trial) | (self._piece_count > _MOST_PIECES))
        failed, going = self.best.segment[stuck], unfinished & ~stuck
        self.best, self.trial = self.best.take(going), self.trial[going]
        self._too_far, self._piece_count = self._too_far[going], self._piece_count[going]
        return np.asarray(failed)

    def _next_trial(self, span: Array) -> Array:
        """An end between the best fit and the first miss, for a piece about `span` frames long."""
        start, low, last = self.best.start, self.best.end, self._segment_end
        high, has_missed = np.minimum(self._too_far, last), np.isfinite(self._too_far)
        inset = _INSET * np.where(has_missed, high - low, 0)
        guess = np.clip(start + span, low + inset, high - inset)
        guess = np.where(has_missed, guess, np.maximum(guess, low + _GROWTH * (low - start)))
        trial = self._key_frame_near(guess, low, high)
        return np.where(~has_missed & (np.isnan(trial) | (guess >= last)), last, trial)

    def _key_frame_near(self, guess: Array, low: Array, high: Array) -> Array:
        """Where a key may be added between `low` and `high`; NaN if nowhere."""
        request, index = self._request, self.best.segment
        start, last = self.best.start, self._segment_end
        gap = np.maximum(KEY_GAP, 2 * np.spacing(np.abs(last, dtype=np.float32)))
        earliest = np.maximum(low + _FINEST_SEARCH, start + gap)
        latest = np.minimum(high - _FINEST_SEARCH, last - gap)

        first_whole, last_whole = np.ceil(earliest), np.floor(latest)
        whole = np.clip(np.rint(guess), first_whole, last_whole)
        # Between frames is the last resort: a piece that fits up to a whole frame ends there.
        between = np.clip(guess, earliest, latest).astype(np.float32)
        none_fitted, off_frame = low == start, low % 1 != 0
        allowed = none_fitted | off_frame
        allowed &= (earliest <= latest) & (between > low) & (between < high)
        frame = np.where(first_whole <= last_whole, whole, np.where(allowed, between, np.nan))
        return np.where(request.may_split[index], frame, np.nan)
