"""Turns that are too sudden to be motion."""

from collections.abc import Iterator

import numpy as np

from ... import core
from ...core import Array
from ...core.arrays import length
from ..curve import BREAKDOWN
from ..findings import Finding, Kind, Severity, Verdict, pair_findings
from ..forms import Form
from ..table import Table
from .intent import JUMP
from .steps import POPS


def _velocity(table: Table, pairs: Array) -> Array:
    step = core.multiply(table.poses(pairs + 1), core.conjugate(table.poses(pairs)))
    return np.asarray(core.to_rotation_vector(step) / np.maximum(table.gaps(pairs), 1)[:, None])


def _is_in_between(table: Table, pairs: Array) -> Array:
    """Breakdowns shape a turn that someone has looked at, as Keep This Turn's do."""
    result = np.zeros(len(pairs), bool)
    for track, share in table.by_track(pairs):
        curve = next(iter(track.playing.values()))
        for row in (pairs[share], pairs[share] + 1):
            result[share] |= curve["type"][curve.key_before(table.times[row])] == BREAKDOWN
    return result


def check(table: Table) -> Iterator[Finding]:
    if table.form is Form.QUATERNION:
        pairs = np.flatnonzero(np.abs(table.cosines) < np.cos(JUMP / 2))
    else:
        pairs = np.flatnonzero(np.abs(table.steps).sum(axis=0) > 0.4)
    # No turn is over 180° the short way, so keys further apart than this cannot be a pop.
    pairs = pairs[table.gaps(pairs) < 2]
    if not len(pairs):
        return
    velocity = _velocity(table, pairs)
    speed = length(velocity)
    sudden = speed > JUMP
    for other, exists in table.neighbours(pairs):
        other_velocity = _velocity(table, other)
        # At half a turn a frame the direction cannot be told.
        other_velocity *= np.where(
            (speed > 0.95 * np.pi) & ((velocity * other_velocity).sum(axis=1) < 0), -1, 1
        )[:, None]
        sudden &= ~(exists & (length(other_velocity - velocity) < 0.25 * speed))
    sudden[sudden] = ~table.stepped(pairs[sudden]) & ~_is_in_between(table, pairs[sudden])
    verdict = Verdict(Kind.POP, Severity.WARNING, POPS)
    choice = np.zeros(sudden.sum(), int)
    yield from pair_findings(table, pairs[sudden], [verdict], choice, speed[sudden], speed[sudden])
