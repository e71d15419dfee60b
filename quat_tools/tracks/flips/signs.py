"""Classify quaternion keys with opposite signs."""

import numpy as np

from ... import core
from ...core.arrays import Indices
from ..analysis.arcs import HALF_TURN_COSINE
from ..model import SAME_POSE, TURN, KeyBatch
from . import intent
from .steps import LongSteps


def classify(batch: KeyBatch) -> tuple[LongSteps, Indices]:
    """The long steps, and the pairs that swap sign on purpose, in a stepped hold."""
    pairs = np.flatnonzero(batch.cosines < -HALF_TURN_COSINE)
    if not len(pairs):
        # As in most batches. Even on empty arrays, the rest would be a good part of a scan.
        none, angles = np.empty(0, bool), np.empty(0)
        return LongSteps(batch, pairs, none, none, none, angles, angles, none, none, none), pairs
    short = core.angle_between(batch.values[:, pairs].T, batch.values[:, pairs + 1].T)
    swap = short < SAME_POSE
    swap[swap] = batch.stepped(pairs[swap])
    swaps, pairs, short = pairs[swap], pairs[~swap], short[~swap]

    travel, never = TURN - short, np.zeros(len(pairs), bool)
    spin = travel < intent.WIDEST_SPIN_STEP
    if spin.any():
        spin[spin] = intent.in_steady_spin(batch, pairs[spin])
    cut = intent.is_cut(batch, pairs, short) & ~spin
    flip = ((travel > intent.WIDEST_TURN) | batch.within_a_frame(pairs)) & ~spin & ~cut
    return LongSteps(batch, pairs, flip, cut, never, travel, short, ~never, never, never), swaps
