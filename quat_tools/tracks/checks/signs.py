"""Quaternion keys with opposite signs."""

from collections.abc import Iterator

import numpy as np

from ... import core
from ...core.arrays import Array
from ..flips import intent
from ..model.batch import KeyBatch
from ..model.rotation_type import SAME_POSE, TURN
from .finding import Finding, Kind, Severity, Verdict, pair_findings
from .steps import LongSteps

# In public rigs, accidents travel 292° or more and deliberate turns 212° or less.
WIDEST_TURN = np.radians(220)
# Closer to zero than this, rounding decides the sign of a dot product: the step is a half turn.
HALF_TURN_COSINE = 1e-6


def _opposite_pairs(batch: KeyBatch) -> tuple[Array, Array, Array]:
    """The pairs, their short angles, and which are swaps: stepped to the same pose, on purpose."""
    pairs = np.flatnonzero(batch.cosines < -HALF_TURN_COSINE)
    short = core.angle_between(batch.values[:, pairs].T, batch.values[:, pairs + 1].T)
    swap = short < SAME_POSE
    swap[swap] = batch.stepped(pairs[swap])
    return pairs, short, swap


def _classified(batch: KeyBatch, pairs: Array, short: Array) -> LongSteps:
    flip = (TURN - short > WIDEST_TURN) | batch.within_a_frame(pairs)
    spin = np.zeros_like(flip)
    if (maybe := TURN - short < intent.WIDEST_SPIN_STEP).any():
        spin[maybe] = intent.in_steady_spin(batch, pairs[maybe])
    cut = intent.is_cut(batch, pairs, short) & ~spin
    return LongSteps(
        batch, pairs, flip & ~spin & ~cut, cut, np.zeros_like(flip), TURN - short, short
    )


def long_steps(batch: KeyBatch) -> LongSteps:
    pairs, short, swap = _opposite_pairs(batch)
    return _classified(batch, pairs[~swap], short[~swap])


def check(batch: KeyBatch) -> Iterator[Finding]:
    pairs, short, swap = _opposite_pairs(batch)
    yield from _classified(batch, pairs[~swap], short[~swap]).findings(Kind.SIGN_FLIP)
    verdict = Verdict(Kind.SIGN_FLIP, Severity.NOTE, "swaps sign in a hold; keep it stepped", True)
    none = np.zeros(swap.sum(), int)
    yield from pair_findings(batch, pairs[swap], [verdict], none, none, none)


def check_half_turns(batch: KeyBatch) -> Iterator[Finding]:
    """A half turn and then the same half turn back is how people try to key a full one."""
    halves = np.flatnonzero(np.abs(batch.cosines) <= HALF_TURN_COSINE)
    pairs = halves[1:][np.diff(halves) == 1]
    if len(pairs):
        there_and_back = core.angle_between(
            batch.poses(pairs - 1), batch.poses(pairs + 1), shortest=False
        )
        pairs = pairs[(there_and_back < SAME_POSE) & ~batch.stepped(pairs)]
        verdict = Verdict(Kind.WIDE_TURN, Severity.WARNING, HALF_TURN_BACK)
        half = np.full(len(pairs), np.pi)
        yield from pair_findings(batch, pairs, [verdict], np.zeros(len(pairs), int), half, half)


HALF_TURN_BACK = "turns {degrees} back again; was a full turn meant?"
