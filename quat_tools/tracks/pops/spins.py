"""Find sign flips that were baked, and are now real spins."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from ... import core
from ...core.arrays import TINY, inner, length
from ..flips.intent import WIDEST_TURN
from ..model import TURN
from .flip_fit import bezier_error, ease_fit, follows_a_cubic
from .grouping import Pop, Shape
from .motion import SLOWEST_STEP, Motion

_FEWEST_STEPS = 4
# The steps beside the fastest turn about its axis, to within this cosine.
_ONE_AXIS = 0.8
# A hill of speed can take in this much of the moves beside the spin, or lose as much.
_SPILL = np.radians(30)
# Some cubic passes through any five poses.
_TELLING_POSES = 6
# The keys are looked for at most this many steps outside the hill.
_WIDEST_SEARCH = 12
# A baked Bézier segment fits to within rounding, which is far less than this.
_EXACT = np.radians(0.02)
# Speeds and errors that differ by less than this do so only by rounding to 32 bits.
_ROUNDING = 1e-5


def find_spins(motion: Motion) -> Iterator[Pop]:
    for first, last in _speed_peaks(motion):
        if span := _flipped_span(motion, first, last):
            short = core.angle_between(*motion.poses[list(span)])
            yield Pop(Shape.SPIN, *span, float(TURN - short))


def _spans(motion: Motion, first: int, last: int, reach: int) -> Iterator[slice]:
    """Where the two keys may have been. The slowest step between two moves belongs to either."""
    starts = range(max(first - reach, 0), first + 2)
    for start, end in product(starts, range(last - 1, min(last + reach + 1, len(motion.times)))):
        if end - start >= _FEWEST_STEPS and motion.close[start:end].all():
            yield slice(start, end + 1)


def _flipped_span(motion: Motion, first: int, last: int) -> tuple[int, int] | None:
    """The rows of the two keys, if this hill is a flip."""
    eased = [
        (*fit, rows.start, rows.stop - 1)
        for rows in _spans(motion, first, last, 1)
        if (fit := ease_fit(motion.times[rows], motion.poses[rows]))
    ]
    error, is_flip = min(eased)[:2] if eased else (np.inf, False)
    span = _widest([(each, a, b) for each, flips, a, b in eased if flips]) if is_flip else None
    start = max((first + last + 1 - _TELLING_POSES) // 2, 0)
    middle = slice(start, start + _TELLING_POSES)
    if error < _ROUNDING or not follows_a_cubic(motion.times[middle], motion.poses[middle]):
        return span
    # With sloping handles the motion is slowest some way inside the keys.
    reach = min(2 + (last - first) // 2, _WIDEST_SEARCH)
    beziers = [
        (miss, rows.start, rows.stop - 1)
        for rows in _spans(motion, first, last, reach)
        if (miss := bezier_error(motion.times[rows], motion.poses[rows])) < _EXACT
    ]
    return _widest(beziers) if beziers else span


def _widest(fits: list[tuple[float, int, int]]) -> tuple[int, int]:
    """From errors, first rows and last rows. The inner part of a flip can fit as well as all."""
    limit = min(fits)[0] + _ROUNDING
    return max((fit[1:] for fit in fits if fit[0] < limit), key=lambda span: span[1] - span[0])


def _speed_peaks(motion: Motion) -> Iterator[tuple[int, int]]:
    """The first and last rows of each rise and fall in speed that is most of a turn on one axis."""
    angles = motion.angles * motion.close
    change = np.diff(angles / motion.gaps, prepend=0, append=0)
    rises, falls = change[:-1] > _ROUNDING, change[1:] < -_ROUNDING
    # The two fastest steps of an even ease are alike.
    top = rises & (change[1:] <= _ROUNDING) & (angles > SLOWEST_STEP)
    peaks = np.flatnonzero(top)
    if not len(peaks):
        return
    troughs = np.flatnonzero(~rises), np.flatnonzero(np.append(~falls, True))
    first = np.append(-1, troughs[0])[troughs[0].searchsorted(peaks)] + 1
    last = troughs[1][troughs[1].searchsorted(peaks + 1)]
    total = np.append(0, angles.cumsum())
    travel = total[last] - total[first]
    # The fastest step may be over half a turn, and read as a step back.
    turned_round = travel + TURN - 2 * angles[peaks]
    shortest, longest = WIDEST_TURN - _SPILL, TURN + _SPILL
    wide = (last - first >= _FEWEST_STEPS - 1) & ((travel > shortest) | (turned_round < longest))
    peaks, first, last = peaks[wide], first[wide], last[wide]
    if not len(peaks):
        return

    window, exists = motion.around(peaks, np.arange(-1, 2))
    steps = motion.steps(window)
    before, peak, after = (steps / (length(steps) + TINY)[..., None]).swapaxes(0, 1)
    along = inner(before, peak), inner(after, peak)
    one_axis = (np.abs(along).min(axis=0) > _ONE_AXIS) & (along[0] * along[1] > 0)
    # Or it is only a jump, against the way of a slow move.
    one_axis &= length(steps).min(axis=1) > SLOWEST_STEP
    travel = np.where(along[0] > 0, travel[wide], turned_round[wide])
    chosen = exists.all(axis=1) & one_axis & (travel > shortest) & (travel < longest)
    yield from zip(first[chosen].tolist(), last[chosen].tolist(), strict=True)
