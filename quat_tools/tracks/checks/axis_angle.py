"""Axis-angle keys whose axis reverses or whose angle wraps."""

from collections.abc import Iterator

import numpy as np

from ... import core
from ...core.arrays import inner, unit
from ..findings import Finding, Kind
from ..forms import TURN
from ..table import Table
from . import intent
from .euler import EulerSteps
from .intent import SLACK
from .steps import LongSteps

_REVERSED = np.cos(np.radians(120))


def long_steps(table: Table) -> Iterator[EulerSteps]:
    axes = unit(table.values[1:].T.astype(float), 0)
    reverses = table.joined & (inner(axes[:-1], axes[1:]) < _REVERSED)
    pairs = np.flatnonzero(reverses | (np.abs(table.steps[0]) > np.pi + SLACK))
    pairs = pairs[~table.stepped(pairs)]
    mirrored, angles = reverses[pairs], table.values[0, np.stack([pairs, pairs + 1])]
    size = np.abs(np.where(mirrored, -angles[1], angles[1]) - angles[0])
    # Blender spells angles from 0° to 360°, and other programs within ±180°.
    in_range = (np.abs(angles) <= np.pi + SLACK).all(axis=0) | ((angles > 0) & (angles < TURN)).all(
        axis=0
    )
    plain = intent.judge_wraps(table, pairs, table.steps[:, pairs], in_range)
    long = np.where(mirrored, size > np.pi + SLACK, plain.flip[0] | plain.wide[0])
    wrapped = np.where(mirrored, long & (in_range | table.within_a_frame(pairs)), plain.flip[0])
    kept = mirrored | long
    short = core.angle_between(table.poses(pairs), table.poses(pairs + 1))
    # Half-way through a reversal the pose jumps from the angle to its negative.
    jump = mirrored * np.abs(core.wrap_angle(angles.sum(axis=0)))
    travel = np.abs(angles[1] - angles[0]) + jump
    flip = mirrored | wrapped
    cut = flip & intent.is_cut(table, pairs, short)
    columns = (pairs, flip & ~cut, cut, ~in_range, travel, short)
    steps = LongSteps(table, *(column[kept] for column in columns))
    yield EulerSteps(steps, mirrored[kept], wrapped[None, kept], (long & ~wrapped)[None, kept])


def check(table: Table) -> Iterator[Finding]:
    for found in long_steps(table):
        yield from found.steps.findings(Kind.EULER_FLIP)
