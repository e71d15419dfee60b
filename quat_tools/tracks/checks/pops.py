"""Turns that are too sudden to be motion."""

from collections.abc import Iterator

import numpy as np

from ... import core
from ...core.arrays import Array, Indices, Mask, inner, length
from ..editing.keys import is_added
from ..flips.intent import ALIKE, JUMP
from ..model import KeyBatch, KeyType, RotationType
from .finding import Check, Finding, Kind, Severity, Verdict

POP = Kind("pop", "pop", explains_pop=True)
POPS = Verdict(POP, Severity.WARNING, "pops {degrees} in one frame")
# Values that change by less than this in all, in radians or along an axis, cannot hide a pop.
_SMALLEST_STEP = 0.4
# Near half a turn a frame, the direction of a turn cannot be told.
_EITHER_WAY = 0.95 * np.pi


def _velocity(batch: KeyBatch, pairs: Indices) -> Array:
    step = core.multiply(batch.poses(pairs + 1), core.conjugate(batch.poses(pairs)))
    return np.asarray(core.to_rotation_vector(step) / np.maximum(batch.gaps(pairs), 1)[:, None])


def _has_added_key(batch: KeyBatch, pairs: Indices) -> Mask:
    """Such keys shape a turn that someone has looked at, as Keep This Turn's do."""
    result = np.zeros(len(pairs), bool)
    for track, share in batch.by_track(pairs):
        for row in (pairs[share], pairs[share] + 1):
            result[share] |= is_added(track.first_curve, batch.times[row])
            if track.context.record(track):
                result[share] |= track.first_curve.at("type", batch.times[row]) == KeyType.GENERATED
    return result


def _find(batch: KeyBatch) -> Iterator[Finding]:
    if batch.type is RotationType.QUATERNION:
        pairs = np.flatnonzero(np.abs(batch.cosines) < np.cos(JUMP / 2))
    else:
        pairs = np.flatnonzero(np.abs(batch.steps).sum(axis=0) > _SMALLEST_STEP)
    # No turn is over 180° the short way, so keys further apart than this cannot be a pop.
    pairs = pairs[batch.gaps(pairs) < 2]
    if not len(pairs):
        return
    velocity = _velocity(batch, pairs)
    speed = length(velocity)
    sudden = speed > JUMP
    for other, exists in batch.neighbours(pairs):
        other_velocity = _velocity(batch, other)
        other_velocity[(speed > _EITHER_WAY) & (inner(velocity, other_velocity) < 0)] *= -1
        sudden &= ~(exists & (length(other_velocity - velocity) < ALIKE * speed))
    sudden[sudden] = ~batch.stepped(pairs[sudden]) & ~_has_added_key(batch, pairs[sudden])
    yield from POPS.on_pairs(batch, pairs[sudden], speed[sudden])


def without_explained_pops(findings: list[Finding]) -> list[Finding]:
    """One finding for each jump: the flip, wide turn or cut, where there is one."""
    if not any(finding.kind is POP for finding in findings):
        return findings
    explained, result = set(), []
    for finding in findings:
        pair = finding.track, finding.start, finding.end
        if finding.kind is not POP or pair not in explained:
            result.append(finding)
        if finding.kind.explains_pop:
            explained.add(pair)
    return result


CHECK = Check(_find, (POP,))
