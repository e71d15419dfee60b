"""The fitter: a path and a tolerance in, few Bézier pieces out.

Each segment is walked from its start, taking the longest piece that fits. All segments take
their steps together, so the cost is a few NumPy calls for each try.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from ...core.arrays import Array
from ..analysis.segments import Segments, bezier, straight
from ..model.curve import KEY_GAP, Interpolation
from ..model.key_transform import nearest_correction
from ..model.rotation_type import to_quaternions
from .pieces import Pieces, Sampling
from .representations import QuaternionRepresentation, Representation

Path: TypeAlias = Callable[[Array, Array], Array]
"""Unit quaternions ``(segments, samples, 4)`` at fractions of some sorted segments."""

MOST_PIECES = 4000
# The error peaks between samples, so the samples have to do better than the tolerance.
_MARGIN = 0.8
_SECOND_TRY = 0.6
_SAMPLES = {False: 12, True: 40}
# No piece reaches half a turn: a check would flag it, and a game engine might reverse it.
_WIDEST_STEP = np.radians(179)
# In frames. A key has to land this near the corner of a fast Bounce.
_FINEST_SEARCH = 1 / 16384


class FitRequest(NamedTuple):
    """Masks have one entry for each of `segments`."""

    segments: Segments
    path: Path
    mode: str
    values: Array
    """The keys that the pieces must meet, in `mode`: one column for each row of `segments`."""
    tolerance: float
    non_polynomial: Array
    may_split: Array
    may_leave_frames: Array
    prefer_linear: Array
    match_speed: bool = False


class Fit(NamedTuple):
    pieces: Pieces
    """A segment's last piece may reach its key in another transform than the key has."""
    failed: Array


def fit(goal: FitRequest, index: Array) -> Fit:
    """Fit the segments in `index`. Those that cannot meet the tolerance get no pieces."""
    first = _fit_once(goal, index)
    # The longest piece may end too near a corner for the next. Shorter ones end elsewhere.
    if not len(again := first.failed[goal.non_polynomial[first.failed]]):
        return first
    second = _fit_once(goal._replace(tolerance=goal.tolerance * _SECOND_TRY), again)
    failed = np.union1d(np.setdiff1d(first.failed, again), second.failed)
    return Fit(Pieces.merged([first.pieces, second.pieces]), failed)


def _fit_once(goal: FitRequest, index: Array) -> Fit:
    nothing = Pieces.whole(
        goal.segments, index[:0], np.empty((4, len(goal.values), 0)), Interpolation.BEZIER
    )
    parts, failed = [nothing], [index[:0]]
    for non_polynomial, count in _SAMPLES.items():
        walk = _Walk(
            goal,
            index[goal.non_polynomial[index] == non_polynomial],
            Sampling(count, match_speed=goal.match_speed),
        )
        while len(walk.index):
            parts.append(walk.advance())
        failed += walk.failed
    failures = np.sort(np.concatenate(failed))
    pieces = Pieces.merged(parts)
    return Fit(
        pieces.take(~np.isin(pieces.segment, failures)) if len(failures) else pieces, failures
    )


class _Walk:
    """For each unfinished segment: where the next piece starts, and the search for its end."""

    def __init__(self, goal: FitRequest, index: Array, sampling: Sampling) -> None:
        self.goal, self.sampling, self.space = goal, sampling, Representation.of(goal.mode)
        self.limit = goal.tolerance * _MARGIN
        self.failed: list[Array] = []
        self.index = index
        self.count = np.zeros(len(index), int)
        self.trial = goal.segments.end[index]
        self.too_far = np.full(len(index), np.inf)
        # The longest piece that has fitted so far; at first it has no length.
        values = goal.values.take(goal.segments.first[index], axis=-1)
        self.best = Pieces.whole(
            goal.segments, index, straight(values, values), Interpolation.BEZIER
        )
        self.best.end[:] = self.best.start

    def advance(self) -> Pieces:
        """Try one piece in every segment, and return the pieces that are now settled."""
        best, last = self.best, self.goal.segments.end[self.index]
        tried = self._try()
        fits = tried.error <= self.limit
        for kept, new in zip(best, tried, strict=True):
            np.copyto(kept, new, where=fits)
        self.too_far = np.where(fits, self.too_far, self.trial)

        # The error of a cubic grows with the fourth power of its length.
        reach = (self.trial - best.start) * (0.9 * self.limit / (tried.error + 1e-12)) ** 0.25
        self.trial = self._next_trial(reach)
        exhausted, started = np.isnan(self.trial), best.end > best.start
        near_enough = (
            self.too_far - best.end < 0.05 * (best.end - best.start)
        ) & ~self.goal.non_polynomial[self.index]
        settled = started & ((best.end == last) | exhausted | near_enough)
        result = best.take(settled)

        reach = best.end - best.start
        best.start[settled] = best.end[settled]
        np.copyto(best.controls[0], best.controls[3], where=settled)
        self.too_far[settled] = np.inf
        self.trial = np.where(settled, self._next_trial(1.3 * reach), self.trial)
        self.count += settled
        unfinished = best.start < last
        stuck = unfinished & ((exhausted & ~started) | (self.count > MOST_PIECES))
        self.failed.append(self.index[stuck])

        going = unfinished & ~stuck
        self.best = best.take(going)
        self.index, self.count = self.index[going], self.count[going]
        self.trial, self.too_far = self.trial[going], self.too_far[going]
        return result

    def _next_trial(self, reach: Array) -> Array:
        """An end between the best fit and the first miss, near `reach`; NaN if none is left."""
        goal, index = self.goal, self.index
        start, low, last = self.best.start, self.best.end, goal.segments.end[index]
        high = np.minimum(self.too_far, last)
        unbounded = np.isinf(self.too_far)
        width = np.where(unbounded, 0, high - low)
        guess = np.clip(start + reach, low + 0.15 * width, high - 0.15 * width)
        guess = np.where(unbounded, np.maximum(guess, low + 0.3 * (low - start)), guess)

        gap = np.maximum(KEY_GAP, 2 * np.spacing(np.abs(last, dtype=np.float32)))
        earliest = np.maximum(low + _FINEST_SEARCH, start + gap)
        latest = np.minimum(high - _FINEST_SEARCH, last - gap)
        first_frame, last_frame = np.ceil(earliest), np.floor(latest)
        whole = np.clip(np.rint(guess), first_frame, last_frame)
        between = np.clip(guess, earliest, latest).astype(np.float32)
        # Between frames is the last resort: a piece that fits up to a whole frame ends there.
        may_leave = goal.may_leave_frames[index] & ((low == start) | (low % 1 != 0))
        may_leave &= (earliest <= latest) & (between > low) & (between < high)
        trial = np.where(first_frame <= last_frame, whole, np.where(may_leave, between, np.nan))
        trial = np.where(goal.may_split[index], trial, np.nan)
        return np.where(unbounded & (np.isnan(trial) | (guess >= last)), last, trial)

    def _try(self) -> Pieces:
        goal, space, index, u = self.goal, self.space, self.index, self.sampling.u
        segments, start, start_values = goal.segments, self.best.start, self.best.controls[0]
        final = self.trial == segments.end[index]
        whole = final & (start == segments.start[index])
        within = along = np.append(u, 1)
        remaining = within * ((self.trial - start) / (segments.end[index] - start))[:, None]
        if not whole.all():
            times = start[:, None] + (self.trial - start)[:, None] * within
            along = (times - segments.start[index, None]) / segments.span[index, None]
        poses = goal.path(index, along)
        key_values = goal.values.take(segments.first[index] + 1, axis=-1)
        poses[final, -1] = to_quaternions(key_values[:, final], goal.mode)

        followed = space.follow(poses, start_values, key_values, remaining)
        wanted, end_values = followed[..., :-1], followed[..., -1]
        scale, offset = nearest_correction(goal.mode, key_values, end_values)
        end_values = np.where(final, key_values * scale + offset, end_values)

        controls = self.sampling.fit(start_values, end_values, wanted)
        error = space.error(bezier(controls, u), wanted).max(axis=1)
        if isinstance(space, QuaternionRepresentation) and (poor := error > self.limit).any():
            freer = self.sampling.fit_directions(
                controls[..., poor], wanted[:, poor], 2 * self.limit
            )
            controls[..., poor] = freer
            error[poor] = space.error(bezier(freer, u), wanted[:, poor]).max(axis=1)

        interpolation = np.full(len(index), Interpolation.BEZIER, np.uint8)
        if len(plain := np.flatnonzero(whole & goal.prefer_linear[index])):
            lines = straight(start_values[:, plain], end_values[:, plain])
            line_error = space.error(bezier(lines, u), wanted[:, plain]).max(axis=1)
            good = line_error <= self.limit
            plain = plain[good]
            controls[..., plain], error[plain], interpolation[plain] = (
                lines[..., good],
                line_error[good],
                Interpolation.LINEAR,
            )

        unfit = space.step(start_values, end_values) > _WIDEST_STEP
        if not whole.all():
            # The next rebuild would take a piece that returns to its start for a hold.
            origin = to_quaternions(start_values, goal.mode)
            away = 1 - np.abs(np.einsum("pmc,pc->pm", poses, origin))
            # These grow with the square of the angle.
            unfit |= ~whole & (away[:, -1] < 4e-4 * away.max(axis=1) - 1e-14)
        error = np.where(unfit, np.maximum(error, 3 * self.limit), np.nan_to_num(error, nan=np.pi))
        return Pieces(index, start, self.trial, controls, interpolation, error)
