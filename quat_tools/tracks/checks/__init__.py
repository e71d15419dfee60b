"""Every check is a function from a batch of tracks to findings."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from ...core.arrays import Array
from ..model.batch import KeyBatch, chunks, key_batches
from ..model.rotation_type import RotationType
from ..model.track import Track
from . import axis_angle, blends, euler, gimbal, ignored, keys, loops, pops, signs
from .finding import Finding, Kind

Checks = tuple[tuple[Callable[[KeyBatch], Iterable[Finding]], Iterable[RotationType]], ...]

# These find the errors in a track's own curves, so they can also judge an unwritten edit.
KEY_CHECKS: Checks = (
    (signs.check, [RotationType.QUATERNION]),
    (keys.check_validity, RotationType),
    (euler.check, [RotationType.EULER]),
    (axis_angle.check, [RotationType.AXIS_ANGLE]),
    (loops.check, RotationType),
)
CHECKS: Checks = (
    *KEY_CHECKS,
    (signs.check_half_turns, [RotationType.QUATERNION]),
    (keys.check_lengths, [RotationType.QUATERNION]),
    (gimbal.check, [RotationType.EULER]),
    (blends.check, RotationType),
    (ignored.check, RotationType),
    (pops.check, RotationType),
)
_JUMPS = (Kind.SIGN_FLIP, Kind.EULER_FLIP, Kind.WIDE_TURN, Kind.POP)


def cuts(batch: KeyBatch) -> Array:
    """The pairs that are cuts between keys in different spellings."""
    if batch.type is RotationType.QUATERNION:
        steps = signs.long_steps(batch)
    else:
        steps = next(
            (euler if batch.type is RotationType.EULER else axis_angle).long_steps(batch)
        ).steps
    return np.asarray(steps.pairs[steps.cut])


def findings_in(tracks: Iterable[Track], checks: Checks = CHECKS) -> Iterator[Finding]:
    for chunk in chunks(tracks):
        for batch in key_batches(chunk):
            found = [f for check, types in checks if batch.type in types for f in check(batch)]
            yield from _one_row_for_each_jump(found)


def _one_row_for_each_jump(findings: list[Finding]) -> list[Finding]:
    """The checks for flips come first, and what they say of a pair of keys covers its pop."""
    if not any(finding.kind is Kind.POP for finding in findings):
        return findings
    listed, result = set(), []
    for finding in findings:
        pair = finding.track, finding.start, finding.end
        if finding.kind is not Kind.POP or pair not in listed:
            result.append(finding)
        if finding.kind in _JUMPS:
            listed.add(pair)
    return result


def scan(tracks: Iterable[Track]) -> list[Finding]:
    """All findings, worst first."""
    return sorted(findings_in(tracks), key=Finding.rank)
