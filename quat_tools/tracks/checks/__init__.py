"""Every check is a function from a table of tracks to findings."""

from collections.abc import Callable, Iterable, Iterator

from ..findings import Finding
from ..forms import Form
from ..table import Table, batches, tables
from ..track import Track
from . import axis_angle, blends, euler, gimbal, ignored, keys, loops, pops, signs

CHECKS: tuple[tuple[Callable[[Table], Iterable[Finding]], Iterable[Form]], ...] = (
    (signs.check, [Form.QUATERNION]),
    (signs.check_half_turns, [Form.QUATERNION]),
    (keys.check_lengths, [Form.QUATERNION]),
    (keys.check_validity, Form),
    (euler.check, [Form.EULER]),
    (gimbal.check, [Form.EULER]),
    (axis_angle.check, [Form.AXIS_ANGLE]),
    (blends.check, Form),
    (loops.check, Form),
    (ignored.check, Form),
    (pops.check, Form),
)


def findings_in(tracks: Iterable[Track]) -> Iterator[Finding]:
    for batch in batches(tracks):
        for table in tables(batch):
            for check, forms in CHECKS:
                if table.form in forms:
                    yield from check(table)


def scan(tracks: Iterable[Track]) -> list[Finding]:
    """All findings, worst first."""
    return sorted(findings_in(tracks), key=Finding.rank)
