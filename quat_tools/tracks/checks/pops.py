"""Turns that are too sudden to be motion."""

from collections.abc import Iterator

import numpy as np

from ... import core
from ...core.arrays import Array, length
from ..flips.intent import JUMP
from ..model.batch import KeyBatch
from ..model.curve import KeyType
from ..model.rotation_type import RotationType
from .finding import Finding, Kind, Severity, Verdict, pair_findings
from .steps import POPS


def _velocity(batch: KeyBatch, pairs: Array) -> Array:
    step = core.multiply(batch.poses(pairs + 1), core.conjugate(batch.poses(pairs)))
    return np.asarray(core.to_rotation_vector(step) / np.maximum(batch.gaps(pairs), 1)[:, None])


def _is_in_between(batch: KeyBatch, pairs: Array) -> Array:
    """Breakdowns shape a turn that someone has looked at, as Keep This Turn's do."""
    result = np.zeros(len(pairs), bool)
    for track, share in batch.by_track(pairs):
        curve = track.first_curve
        for row in (pairs[share], pairs[share] + 1):
            result[share] |= curve["type"][curve.key_before(batch.times[row])] == KeyType.BREAKDOWN
    return result


def check(batch: KeyBatch) -> Iterator[Finding]:
    if batch.type is RotationType.QUATERNION:
        pairs = np.flatnonzero(np.abs(batch.cosines) < np.cos(JUMP / 2))
    else:
        pairs = np.flatnonzero(np.abs(batch.steps).sum(axis=0) > 0.4)
    # No turn is over 180° the short way, so keys further apart than this cannot be a pop.
    pairs = pairs[batch.gaps(pairs) < 2]
    if not len(pairs):
        return
    velocity = _velocity(batch, pairs)
    speed = length(velocity)
    sudden = speed > JUMP
    for other, exists in batch.neighbours(pairs):
        other_velocity = _velocity(batch, other)
        # At half a turn a frame the direction cannot be told.
        other_velocity *= np.where(
            (speed > 0.95 * np.pi) & ((velocity * other_velocity).sum(axis=1) < 0), -1, 1
        )[:, None]
        sudden &= ~(exists & (length(other_velocity - velocity) < 0.25 * speed))
    sudden[sudden] = ~batch.stepped(pairs[sudden]) & ~_is_in_between(batch, pairs[sudden])
    verdict = Verdict(Kind.POP, Severity.WARNING, POPS)
    choice = np.zeros(sudden.sum(), int)
    yield from pair_findings(batch, pairs[sudden], [verdict], choice, speed[sudden], speed[sudden])
