"""Axis-angle keys whose axis reverses or whose angle wraps."""

from collections.abc import Iterator

import numpy as np

from ... import core
from ...core.arrays import inner, unit
from ..flips import intent
from ..flips.intent import SLACK
from ..model.batch import KeyBatch
from ..model.rotation_type import TURN
from .euler import EulerSteps
from .finding import Finding, Kind
from .steps import LongSteps

_REVERSED = np.cos(np.radians(120))


def long_steps(batch: KeyBatch) -> Iterator[EulerSteps]:
    axes = unit(batch.values[1:].T.astype(float), 0)
    reverses = batch.joined & (inner(axes[:-1], axes[1:]) < _REVERSED)
    pairs = np.flatnonzero(reverses | (np.abs(batch.steps[0]) > np.pi + SLACK))
    pairs = pairs[~batch.stepped(pairs)]
    mirrored, angles = reverses[pairs], batch.values[0, np.stack([pairs, pairs + 1])]
    size = np.abs(np.where(mirrored, -angles[1], angles[1]) - angles[0])
    # Blender spells angles from 0° to 360°, and other programs within ±180°.
    in_range = (np.abs(angles) <= np.pi + SLACK).all(axis=0) | ((angles > 0) & (angles < TURN)).all(
        axis=0
    )
    plain = intent.judge_wraps(batch, pairs, batch.steps[:, pairs], in_range)
    long = np.where(mirrored, size > np.pi + SLACK, plain.flip[0] | plain.wide[0])
    wrapped = np.where(mirrored, long & (in_range | batch.within_a_frame(pairs)), plain.flip[0])
    kept = mirrored | long
    short = core.angle_between(batch.poses(pairs), batch.poses(pairs + 1))
    # Half-way through a reversal the pose jumps from the angle to its negative.
    jump = mirrored * np.abs(core.wrap_angle(angles.sum(axis=0)))
    travel = np.abs(angles[1] - angles[0]) + jump
    flip = mirrored | wrapped
    cut = flip & intent.is_cut(batch, pairs, short)
    columns = (pairs, flip & ~cut, cut, ~in_range, travel, short)
    steps = LongSteps(batch, *(column[kept] for column in columns))
    yield EulerSteps(steps, mirrored[kept], wrapped[None, kept], (long & ~wrapped)[None, kept])


def check(batch: KeyBatch) -> Iterator[Finding]:
    for found in long_steps(batch):
        yield from found.steps.findings(Kind.EULER_FLIP)
