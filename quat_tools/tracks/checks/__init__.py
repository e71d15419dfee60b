"""Every check is a function from a table of tracks to findings."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from ...core import Array
from ..findings import Finding, Kind
from ..forms import Form
from ..table import Table, batches, tables
from ..track import Track
from . import axis_angle, blends, euler, gimbal, ignored, keys, loops, pops, signs

Checks = tuple[tuple[Callable[[Table], Iterable[Finding]], Iterable[Form]], ...]

# These find the errors in a track's own curves, so they can also judge an unwritten edit.
KEY_CHECKS: Checks = (
    (signs.check, [Form.QUATERNION]),
    (keys.check_validity, Form),
    (euler.check, [Form.EULER]),
    (axis_angle.check, [Form.AXIS_ANGLE]),
    (loops.check, Form),
)
CHECKS: Checks = (
    *KEY_CHECKS,
    (signs.check_half_turns, [Form.QUATERNION]),
    (keys.check_lengths, [Form.QUATERNION]),
    (gimbal.check, [Form.EULER]),
    (blends.check, Form),
    (ignored.check, Form),
    (pops.check, Form),
)
_JUMPS = (Kind.SIGN_FLIP, Kind.EULER_FLIP, Kind.WIDE_TURN, Kind.POP)


def cuts(table: Table) -> Array:
    """The pairs that are cuts between keys in different spellings."""
    if table.form is Form.QUATERNION:
        steps = signs.long_steps(table)
    else:
        steps = next((euler if table.form is Form.EULER else axis_angle).long_steps(table)).steps
    return np.asarray(steps.pairs[steps.cut])


def findings_in(tracks: Iterable[Track], checks: Checks = CHECKS) -> Iterator[Finding]:
    for batch in batches(tracks):
        for table in tables(batch):
            found = [f for check, forms in checks if table.form in forms for f in check(table)]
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
