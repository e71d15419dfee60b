"""Classify axis-angle keys whose axis reverses or whose angle wraps."""

import numpy as np

from ... import core
from ...core.arrays import Array, Indices, Mask, inner, unit
from ..model import TURN, KeyBatch
from . import intent
from .intent import SLACK
from .steps import LongSteps

# An axis that swings further than this from one key to the next has reversed.
REVERSAL = np.radians(120)


def classify(batch: KeyBatch) -> LongSteps:
    axes = unit(batch.values[1:].T.astype(float), 0)
    reverses = batch.joined & (inner(axes[:-1], axes[1:]) < np.cos(REVERSAL))
    pairs = np.flatnonzero(reverses | (np.abs(batch.steps[0]) > np.pi + SLACK))
    pairs = pairs[~batch.stepped(pairs)]
    mirrored, angles = reverses[pairs], batch.ends(pairs)[0]
    in_range = _in_range(angles)
    wrapped, wide = _wraps(batch, pairs, mirrored, in_range)

    mistake, short = mirrored | wrapped[0], batch.short_angles(pairs)
    cut = mistake & intent.is_cut(batch, pairs, short)
    # Half-way through a reversal the pose jumps from the angle to its negative.
    jump = mirrored * np.abs(core.wrap_angle(angles.sum(axis=0)))
    flip, travel = mistake & ~cut, np.abs(angles[1] - angles[0]) + jump
    steps = LongSteps(batch, pairs, flip, cut, ~in_range, travel, short, mirrored, wrapped, wide)
    return steps.take(mistake | wide[0])


def _in_range(angles: Array) -> Mask:
    """For ``(2, pairs)``. Blender converts to between 0° and 360°, other programs to ±180°."""
    signed, unsigned = np.abs(angles) <= np.pi + SLACK, (angles > 0) & (angles < TURN)
    return np.asarray(signed.all(axis=0) | unsigned.all(axis=0))


def _wraps(batch: KeyBatch, pairs: Indices, mirrored: Mask, in_range: Mask) -> intent.Wraps:
    """Of the one angle. Turning a reversed axis back negates it, so then that step is judged."""
    plain = intent.judge_wraps(batch, pairs, batch.steps[:, pairs], in_range)
    long = np.abs(batch.ends(pairs)[0].sum(axis=0)) > np.pi + SLACK
    mistake = in_range | batch.within_a_frame(pairs)
    flip = np.where(mirrored, long & mistake, plain.flip[:1])
    return intent.Wraps(flip, np.where(mirrored, long & ~mistake, plain.wide[:1]))
