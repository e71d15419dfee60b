"""Steps that stand out from the motion around them."""

from typing import NamedTuple

import numpy as np

from ...core.arrays import TINY, Array, Indices, Mask, inner, length
from ..flips.intent import ALIKE, JUMP
from ..model import TURN
from ..model.batch import runs
from .motion import Motion

DEFAULT_SENSITIVITY = 1.0
# Sensitivity divides the limits of a jump. It departs from the motion around it by this much a
# second, and by this much in all: at high frame rates mere noise is as fast.
_SLOWEST_JUMP, SMALLEST_JUMP = np.radians(720), np.radians(25)
# It also departs this many times as far as the steps around it do.
_STANDS_OUT, _STANDS_OUT_BY_HAND = 4, 10
# A cut is this many times as fast as the moves beside it. Snaps in public rigs reach 13.
_CUT_STANDS_OUT = 20
# A step under this many times its track's median needs less evidence of being fast action.
_IN_KEEPING = 10
# The motion around a step is this many steps on each side. Over half of them must be sound.
REACH = 5
_OFFSETS = np.arange(-REACH, REACH + 1)
# A step leads into the next if their directions have this cosine, and it is this share as fast.
_SAME_WAY, _LEADS_IN = 0.8, 0.2
# A take with this many jumps has lost its markers, and its lesser jumps are faults too. It is held
# to these shares of the limits, so that none is left to stand out once the noise is gone.
_GLITCHY_JUMPS = 6
_GLITCHY_SIZE, _GLITCHY_STANDS_OUT, _GLITCHY_LEADS_IN = 0.85, 0.4, 1.5
# A step recurs if its window has this many, itself included, of at least this share of it.
_RECURS, _LIKE_STEP = 3, 0.5
# Two such steps one way end where they began, so they may as well be out and back.
_NEAR_HALF_TURN = np.radians(150)
# A step is read the long way round if that brings it this near to the step being judged.
_SAME_SPIN = np.radians(60)


class Jumps(NamedTuple):
    pairs: Indices
    expected: Array
    """``(jumps, 3)``: the velocity of the motion around each, a frame, in its own axes."""
    by_hand: Mask
    """The keys around it are too few or too far apart for a take."""
    sure: Mask
    """False for a step on hand-made keys that is a fault only if it comes straight back."""

    def take(self, chosen: Mask | slice) -> "Jumps":
        columns: tuple[Array, ...] = self
        return Jumps(*(column[chosen] for column in columns))


def glitchy_tracks(motion: Motion, sensitivity: float) -> Mask:
    return _glitchy(motion, _jumps(motion, sensitivity, np.zeros(len(motion.tracks), bool)))


def _glitchy(motion: Motion, jumps: Jumps) -> Mask:
    owners = motion.owner[jumps.pairs[~jumps.by_hand]]
    return np.asarray(np.bincount(owners, minlength=len(motion.tracks)) >= _GLITCHY_JUMPS)


def find_jumps(motion: Motion, sensitivity: float, glitchy: Mask | None = None) -> Jumps:
    """`glitchy` has an entry for each track. Without it, the jumps themselves tell."""
    if glitchy is None:
        jumps = _jumps(motion, sensitivity, np.zeros(len(motion.tracks), bool))
        if not (glitchy := _glitchy(motion, jumps)).any():
            return jumps
    return _jumps(motion, sensitivity, glitchy)


def _jumps(motion: Motion, sensitivity: float, glitchy: Mask) -> Jumps:
    strict = glitchy[motion.owner[:-1]]
    least = np.maximum(SMALLEST_JUMP, _SLOWEST_JUMP * motion.gaps / motion.frames_per_second)
    least = np.minimum(least, JUMP) / sensitivity * np.where(strict, _GLITCHY_SIZE, 1)
    pairs = np.flatnonzero(motion.close & (motion.angles > least) & ~motion.kept_turns)
    if not len(pairs):
        return Jumps(pairs, np.empty((0, 3)), np.empty(0, bool), np.empty(0, bool))
    window, exists = motion.around(pairs, _OFFSETS)
    gaps, others = motion.gaps[window], exists & (_OFFSETS != 0)
    steps = _read_like_the_middle(motion.steps(window)) * exists[..., None]
    velocities = steps / gaps[..., None]
    expected = _median(velocities, others[..., None])
    departures = (velocities - expected[:, None]) * exists[..., None]
    sizes = length(departures)
    size, scatter = sizes[:, REACH], _median(sizes, others)

    by_hand = (others & motion.close[window]).sum(axis=1) < REACH
    by_hand |= ~motion.is_take[motion.owner[pairs]]
    # Poses set by hand have no noise to go by, only the speed of the moves around them.
    speeds = length(velocities)
    slower = speeds < (1 - ALIKE) * speeds[:, [REACH]]
    usual = np.where(by_hand, _median(speeds, others & slower), scatter)
    factor = np.where(by_hand, _STANDS_OUT_BY_HAND, _STANDS_OUT) / sensitivity
    strict = strict[pairs] & ~by_hand
    factor[strict] *= _GLITCHY_STANDS_OUT
    cut = by_hand & _is_cut(motion, pairs, speeds[:, [REACH - 1, REACH + 1]], sensitivity)
    sudden = (size * gaps[:, REACH] > least[pairs]) & (cut | (size > factor * usual))
    if not sudden.any():
        return Jumps(pairs, expected, by_hand, cut).take(sudden)
    links_needed = np.ones(len(pairs), int)
    links_needed[~by_hand] += ~_is_usual_speed(motion, pairs[~by_hand])
    leads_in = _LEADS_IN * np.where(strict, _GLITCHY_LEADS_IN, 1)
    is_fast_action = _links(departures, length(steps), leads_in) >= links_needed
    sudden &= ~is_fast_action | (strict & (motion.angles[pairs] > JUMP))
    sudden &= by_hand | ~_is_on_twos(steps)
    sudden[sudden] = ~motion.stepped(pairs[sudden])
    return Jumps(pairs, expected, by_hand, cut | ~by_hand).take(sudden)


def _is_cut(motion: Motion, pairs: Indices, beside: Array, sensitivity: float) -> Mask:
    """`beside` is ``(pairs, 2)``: the speeds before and after. A camera may cut at any speed."""
    speed = motion.angles[pairs] / np.maximum(motion.gaps[pairs], 1)
    wide = speed > JUMP / sensitivity
    cut = wide & (speed > _CUT_STANDS_OUT / sensitivity * beside.max(axis=1))
    for place in np.flatnonzero(wide & ~cut).tolist():
        track = motion.tracks[motion.owner[pairs[place]]]
        cut[place] = track.context.turns_a_camera(track)
    return np.asarray(cut)


def _is_usual_speed(motion: Motion, pairs: Indices) -> Mask:
    """Whether each step is in keeping with its whole track, as in a baked run cycle."""
    usual = np.empty(len(pairs))
    for owner, share in runs(motion.owner[pairs]):
        start, end = motion.owner.searchsorted([owner, owner + 1])
        usual[share] = np.median(motion.angles[start : end - 1])
    return np.asarray(motion.angles[pairs] < _IN_KEEPING * usual)


def _is_on_twos(steps: Array) -> Mask:
    """Whether like steps recur with none back, as when a move is held for every other frame."""
    middle = steps[:, [REACH]]
    shares = inner(steps, middle) / inner(middle, middle)
    onward = (shares > _LIKE_STEP) & (length(steps) < _NEAR_HALF_TURN)
    onward &= shares * length(middle) > _SAME_WAY * length(steps)
    return np.asarray((onward.sum(axis=1) >= _RECURS) & (shares.min(axis=1) > -_LIKE_STEP))


def _read_like_the_middle(steps: Array) -> Array:
    """``(jumps, window, 3)``. Past half a turn a frame, a spin seems to go backwards."""
    long_way = steps * (1 - TURN / (length(steps) + TINY))[..., None]
    continues = length(long_way - steps[:, [REACH]]) < _SAME_SPIN
    return np.where(continues[..., None], long_way, steps)


def _median(values: Array, counted: Mask) -> Array:
    """Along the second axis, of the counted values; 0 where there are none."""
    ordered = np.sort(np.where(counted, values, np.inf), axis=1)
    count = counted.sum(axis=1, keepdims=True)
    low, high = (np.take_along_axis(ordered, n // 2, 1) for n in (np.maximum(count - 1, 0), count))
    return np.asarray(np.where(count > 0, (low + high) / 2, 0)[:, 0])


def _links(departures: Array, angles: Array, least_share: Array) -> Indices:
    """How many steps lead into or out of the middle of each window, as in fast action."""
    sizes = length(departures)

    def cosine(a: int, b: int) -> Array:
        return np.asarray(
            inner(departures[:, a], departures[:, b]) / (sizes[:, a] * sizes[:, b] + TINY)
        )

    def linked(a: int, b: int) -> Mask:
        slower, faster = np.sort(sizes[:, [a, b]]).T
        has_direction = np.minimum(angles[:, a], angles[:, b]) < _NEAR_HALF_TURN
        return np.asarray(
            (cosine(a, b) > _SAME_WAY) & (slower > least_share * faster) & has_direction
        )

    links = np.zeros(len(sizes), int)
    for near, far in ((REACH - 1, REACH - 2), (REACH + 1, REACH + 2)):
        leads_in = linked(REACH, near)
        links += leads_in
        # Two like steps are a move over two frames, and of two unlike ones the faster is judged.
        keeps_up = sizes[:, near] > (1 - ALIKE) * sizes[:, REACH]
        links += leads_in & (linked(near, far) | keeps_up)
        # The peak of a whip is over half a turn, and so reads as a step back.
        whips = (cosine(REACH, near) < -_SAME_WAY) & (angles[:, far] > JUMP)
        links += whips & linked(REACH, far)
    return links
