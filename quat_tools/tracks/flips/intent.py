"""Evidence that a long step between two keys is a mistake, or that it is meant.

An unfixed flip costs one more click, and a reversed turn costs the animator's work. So a step is a
flip only on evidence of a mistake, and evidence that it is meant wins. Every function takes the
pairs of a batch; those for angles answer with a ``(channels, pairs)`` mask.
"""

from typing import NamedTuple

import numpy as np

from ... import core
from ...core.arrays import Array, Channels, Indices, Mask, length
from ..analysis.velocity import turn_between
from ..model import TURN, KeyBatch
from ..model.curve import SAME_FRAME

# Float32 keys at 180° and 360° land a little to either side.
SLACK = 1e-4
# In public rigs, accidents travel 292° or more and deliberate turns 212° or less.
WIDEST_TURN = np.radians(220)
# More than this between keys a frame apart is a cut or a pop.
JUMP = np.pi / 2 + SLACK
# Two angles within ±180° and further apart than this lie close to either side of the seam.
_WRAPPED_STEP = np.radians(320) + SLACK
# A smaller step may be a swing out and back, which reads just like a wrapped turn.
_WIDEST_SWING = np.radians(260)
# The steps of a steady spin differ by less than this share, and each is under the widest.
ALIKE = 0.25
WIDEST_SPIN_STEP = np.radians(300) - SLACK
# How many times nearer to the motion around it the short reading must be than the long one.
_CLEARLY_NEARER = 8
# Faster than this each frame, a neighbouring step is motion and not noise.
_BRISK = np.radians(15)
# People type multiples of this.
_ROUND_ANGLE = np.radians(5)


class Wraps(NamedTuple):
    """``(channels, pairs)`` masks of the steps over 180°."""

    flip: Mask
    wide: Mask
    """Perhaps meant. A steady spin keyed on every frame is neither."""


def judge_wraps(batch: KeyBatch, pairs: Indices, step: Channels, in_range: Mask) -> Wraps:
    """`in_range` marks angles that may come from a conversion, which keeps within one turn."""
    size, dense = np.abs(step), batch.within_a_frame(pairs)
    long = size > np.pi + SLACK
    if not long.any():
        return Wraps(long, long)
    around = _Surroundings(batch, pairs, step)
    across_the_seam = in_range & (size > _WRAPPED_STEP) & (size < TURN - SLACK)
    # A conversion's angles are all in range, so beyond it one neighbour proves too little.
    continues = around.short_reading_continues() & (in_range | around.exists.all(axis=0))
    wrapped_turn = continues & (size > _WIDEST_SWING) & (size < TURN)
    if_sparse = (across_the_seam | wrapped_turn) & ~at_half_turn(batch, pairs)
    flip = np.where(dense, across_the_seam | ~around.long_reading_suits(), if_sparse)
    steady = is_steady(batch, pairs)
    flip &= long & ~steady
    return Wraps(flip, long & ~flip & ~(steady & dense))


class _Surroundings:
    """Speeds in radians a frame. Those of the neighbours are ``(2, channels, pairs)``."""

    def __init__(self, batch: KeyBatch, pairs: Indices, step: Channels) -> None:
        gaps = batch.gaps(pairs)
        self.long, self.short = step / gaps, core.wrap_angle(step) / gaps
        others, exists = map(np.array, zip(*batch.neighbours(pairs), strict=True))
        self.exists = exists[:, None]
        # At the end of a track, the one neighbour stands for both.
        others = np.where(exists, others, others[::-1])
        known = exists.any(axis=0)
        steps = batch.steps[:, others].swapaxes(0, 1) * known
        other_gaps = np.where(known, batch.gaps(others), 1)[:, None]
        self.keyed, self.wrapped = steps / other_gaps, core.wrap_angle(steps) / other_gaps
        self.short_miss = _outside(self.short, self.wrapped)
        self.long_miss = _outside(self.long, self.keyed)

    def short_reading_continues(self) -> Mask:
        onward = (self.wrapped * self.short > SLACK**2).all(axis=0) & (self.long * self.short < 0)
        return np.asarray(onward & (_CLEARLY_NEARER * self.short_miss < self.long_miss))

    def long_reading_suits(self) -> Mask:
        """A fast spin peaks between its neighbours, so it may miss their speed by twice as much."""
        onward = self.keyed * np.sign(self.long) > _BRISK
        as_near = onward.any(axis=0) & (self.long_miss <= 2 * self.short_miss)
        only_way_on = (onward & self.exists).all(axis=0) & (self.long * self.short < 0)
        return np.asarray(as_near | only_way_on)


def _outside(speed: Array, neighbours: Array) -> Array:
    """How far a speed lies outside the range between those of its two neighbours."""
    return np.asarray(np.abs(speed - np.clip(speed, *np.sort(neighbours, axis=0))))


def at_half_turn(batch: KeyBatch, pairs: Indices) -> Mask:
    """People type exactly ±180°."""
    return np.asarray((np.abs(np.abs(batch.ends(pairs)) - np.pi) < SLACK).any(axis=1))


def is_steady(batch: KeyBatch, pairs: Indices) -> Mask:
    """Whether a neighbouring pair turns as fast the same way, as a propeller does."""
    speed = batch.steps[:, pairs] / batch.gaps(pairs)
    steady = np.zeros(speed.shape, bool)
    for other, exists in batch.neighbours(pairs):
        other_speed = batch.steps[:, other] / np.where(exists, batch.gaps(other), 1)
        fast = np.abs(batch.steps[:, other]) > np.pi / 2
        steady |= fast & exists & (np.abs(other_speed - speed) < ALIKE * np.abs(speed))
    return steady


def is_tumble(batch: KeyBatch, pairs: Indices) -> Mask:
    """Per pair: Euler angles that climb steadily together, or all by one round amount."""
    step = batch.steps[:, pairs].T
    size = np.abs(step)
    is_round = np.abs(core.wrap_angle(size[:, 0], _ROUND_ANGLE)) < SLACK
    result = is_round & (np.ptp(size, axis=1) < SLACK) & (size[:, 0] > JUMP)
    for other, exists in batch.neighbours(pairs):
        other_gaps = np.where(exists, batch.gaps(other), 1)
        result |= exists & _alike(step, batch.gaps(pairs), batch.steps[:, other].T, other_gaps)
    return np.asarray(result)


def in_steady_spin(batch: KeyBatch, pairs: Indices) -> Mask:
    """Per pair of quaternions: one of three or more like steps about one axis."""
    window = pairs + np.arange(-2, 3)[:, None]
    rows = np.clip(window, 0, len(batch.joined) - 1)
    first, second = (batch.poses((rows + end).ravel()).reshape(*rows.shape, 4) for end in (0, 1))
    steps = turn_between(first, second, shortest=False)
    usable = (rows == window) & batch.joined[rows] & (length(steps) < WIDEST_SPIN_STEP)
    gaps = np.where(usable, batch.gaps(rows), 1)
    linked = usable[:-1] & usable[1:] & _alike(steps[:-1], gaps[:-1], steps[1:], gaps[1:])
    return np.asarray((linked[:-1] & linked[1:]).any(axis=0))


def _alike(first: Array, first_gaps: Array, second: Array, second_gaps: Array) -> Mask:
    """Steps ``(..., 3)`` that go the same way, by about as much or about as fast."""

    def near(a: Array, b: Array) -> Mask:
        return np.asarray(length(a - b) < ALIKE * np.maximum(length(a), length(b)))

    as_fast = near(first / first_gaps[..., None], second / second_gaps[..., None])
    return np.asarray(near(first, second) | as_fast)


def is_cut(batch: KeyBatch, pairs: Indices, short: Array) -> Mask:
    """Per pair: a jump in one frame, on a track that has unkeyed frames.

    Transforming one side would move the automatic handles, and so the shots on both sides.
    """
    cut = batch.within_a_frame(pairs) & (short > JUMP)
    if cut.any():
        sparse = batch.joined & (np.diff(batch.times) > 1 + SAME_FRAME)
        cut &= np.isin(batch.owner[pairs], batch.owner[:-1][sparse])
    return np.asarray(cut)
