"""Sign flips that were baked, and are now real spins.

Between the keys a and -b, Blender plays (1 - s) a - s b, where s eases from 0 to 1. That goes the
long way round their arc, and races through the middle, where the sum is short. So each baked pose
gives its s. A spin is a flip if s follows an ordinary ease, and meant if the angle itself does.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np

from ... import core
from ...core.arrays import TINY, Array, Quaternions, inner, length
from ..flips.intent import WIDEST_TURN
from ..model import TURN
from .grouping import Pop, Shape
from .motion import SLOWEST_STEP, Motion

_FEWEST_STEPS = 4
# With fewer steps than this, some Bézier ease fits anything.
_STEPS_FOR_ANY_HANDLES = 7
# The steps beside the fastest turn about its axis, to within this cosine.
_ONE_AXIS = 0.8
# A hill of speed can take in this much of the moves beside the spin, or lose as much.
_SPILL = np.radians(30)
# Keys nearer than this have no arc to speak of.
_SHORTEST_ARC = np.radians(2)
# Each channel has handles of its own, which take the path this far off the arc at most.
_OFF_THE_ARC = np.radians(35)
# The largest error in s, and how many times worse the angle must fit an ease than s does.
_FITS, _CLEARLY_WORSE = 0.04, 2
# Steeper handles than this, in mean slopes, would overshoot.
_STEEPEST = 3
# Rounding makes the speed of a hold or of a steady turn vary by less than this.
_SAME_SPEED = 1e-5


def find_spins(motion: Motion) -> Iterator[Pop]:
    for first, last in _fast_hills(motion):
        # The slowest step between two moves may belong to either.
        spans = product(range(first - 1, first + 2), range(last - 1, last + 2))
        fits = [
            (error, start, end)
            for start, end in spans
            if start >= 0 and end < len(motion.times) and end - start >= _FEWEST_STEPS
            if motion.close[start:end].all()
            if (error := _fit(motion.times[start : end + 1], motion.poses[start : end + 1]))
        ]
        if not fits:
            continue
        (_, is_flip), start, end = min(fits)
        if is_flip:
            short = core.angle_between(motion.poses[start], motion.poses[end])
            yield Pop(Shape.SPIN, start, end, float(TURN - short))


def _fast_hills(motion: Motion) -> Iterator[tuple[int, int]]:
    """The first and last rows of each rise and fall in speed that is most of a turn on one axis."""
    angles = motion.angles * motion.close
    change = np.diff(angles / motion.gaps, prepend=0, append=0)
    rises, falls = change[:-1] > _SAME_SPEED, change[1:] < -_SAME_SPEED
    # The two fastest steps of an even ease are alike.
    top = rises & (change[1:] <= _SAME_SPEED) & (angles > SLOWEST_STEP)
    peaks = np.flatnonzero(top)
    if not len(peaks):
        return
    feet = np.flatnonzero(~rises), np.flatnonzero(np.append(~falls, True))
    first = np.append(-1, feet[0])[feet[0].searchsorted(peaks)] + 1
    last = feet[1][feet[1].searchsorted(peaks + 1)]
    total = np.append(0, angles.cumsum())
    travel = total[last] - total[first]
    # The fastest step may be over half a turn, and read as a step back.
    turned_round = travel + TURN - 2 * angles[peaks]
    shortest, longest = WIDEST_TURN - _SPILL, TURN + _SPILL
    wide = (last - first >= _FEWEST_STEPS - 1) & ((travel > shortest) | (turned_round < longest))
    peaks, first, last = peaks[wide], first[wide], last[wide]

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


def _on_the_arc(poses: Quaternions) -> tuple[Array, Array, float]:
    """Each pose's parts along the middle of the short arc from the first to the last, and across
    it towards the first, with that second part positive. Then a quarter of the arc's angle."""
    start, end = core.align_signs(poses[[0, -1]])
    middle, across = poses @ core.normalize(start + end), poses @ core.normalize(start - end)
    return middle * np.sign(across), np.abs(across), float(core.angle_between(start, end)) / 4


def _blend_shares(middle: Array, across: Array, quarter: float) -> Array:
    """The s of each pose."""
    return np.asarray((1 - np.tan(quarter) * middle / (across + TINY)) / 2)


def _fit(times: Array, poses: Quaternions) -> tuple[float, bool] | None:
    """How far the poses are from the best ease, as an angle, and whether that ease is a flip's."""
    middle, across, quarter = _on_the_arc(poses)
    if not _SHORTEST_ARC < 4 * quarter < TURN - WIDEST_TURN:
        # With no short way to speak of, it is a whole turn that someone keyed.
        return (0.0, False) if 4 * quarter <= _SHORTEST_ARC else None
    if np.hypot(middle, across).min() < np.cos(_OFF_THE_ARC / 2):
        return None
    u = (times - times[0]) / (times[-1] - times[0])
    shares, travel = _blend_shares(middle, across, quarter), TURN - 4 * quarter
    turned = 2 * (np.arctan2(across, middle) - quarter)
    as_meant = np.abs(_eases(u, turned / travel) * travel - turned).max(axis=1).min()
    eases = _eases(u, shares)
    share_errors = np.abs(eases - shares).max(axis=1)
    flipped = 2 * (np.arctan2(np.tan(quarter), 1 - 2 * eases[share_errors.argmin()]) - quarter)
    as_flip = np.abs(flipped - turned).max()
    is_flip = share_errors.min() < _FITS and _CLEARLY_WORSE * as_flip < as_meant
    return float(share_errors.min() if is_flip else as_meant / travel), bool(is_flip)


def _eases(u: Array, progress: Array) -> Array:
    """``(eases, times)``: Blender's eases, and the Bézier ease that is nearest to `progress`."""

    def easing_in(x: Array) -> Array:
        powers = x ** np.arange(1, 6)[:, None]
        exponential = (2 ** (10 * x) - 1) / (2**10 - 1)
        return np.vstack([powers, 1 - np.cos(x * np.pi / 2), 1 - np.sqrt(1 - x**2), exponential])

    half = easing_in(2 * np.minimum(u, 1 - u)) / 2
    flat_handles = u**2 * (3 - 2 * u)
    eases = [easing_in(u), 1 - easing_in(1 - u), np.where(u < 0.5, half, 1 - half), flat_handles]
    if len(u) > _STEPS_FOR_ANY_HANDLES:
        handles = np.column_stack([u * (1 - u) ** 2, u**2 * (u - 1)])
        slopes = np.linalg.lstsq(handles, progress - flat_handles, rcond=None)[0]
        eases.append(flat_handles + handles @ np.clip(slopes, -1, _STEEPEST))
    return np.vstack(eases)


def unwound(poses: Quaternions) -> Quaternions:
    """A baked spin's poses, had its two keys had the same sign."""
    shares = np.clip(_blend_shares(*_on_the_arc(poses)), 0, 1)
    return core.nlerp(poses[0], poses[-1], shares)
