"""What the checks for flips have in common: pairs of keys that go the long way round."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...core import Array
from ..findings import Finding, Kind, Severity, Verdict, no_frame_between, pair_findings
from ..table import Table

TURNS = "turns {degrees} instead of {expected}"
_BETWEEN_FRAMES = TURNS + ", only between frames (motion blur, retiming)"
_WIDE = "turns {degrees}; the short way is {expected}"


class LongSteps(NamedTuple):
    table: Table
    pairs: Array
    flip: Array
    """False for a wide turn, which may be meant."""
    keyed_as_spin: Array
    travel: Array
    short: Array

    def findings(self, kind: Kind) -> Iterator[Finding]:
        verdicts = [
            Verdict(kind, Severity.ERROR, TURNS),
            Verdict(kind, Severity.ERROR, _BETWEEN_FRAMES, hidden=True),
            Verdict(
                kind, Severity.ERROR, "will turn {degrees} instead of {expected} once splined", True
            ),
            Verdict(Kind.WIDE_TURN, Severity.WARNING, _WIDE),
            Verdict(Kind.WIDE_TURN, Severity.NOTE, "spins {degrees}"),
        ]
        flips = np.where(
            self.table.stepped(self.pairs), 2, no_frame_between(self.table, self.pairs)
        )
        choice = np.where(self.flip, flips, 3 + self.keyed_as_spin)
        return pair_findings(self.table, self.pairs, verdicts, choice, self.travel, self.short)


def is_steady(table: Table, pairs: Array) -> Array:
    """Per channel, whether a neighbouring pair turns as fast the same way, as a propeller does."""
    speed = table.steps[:, pairs] / table.gaps(pairs)
    steady = np.zeros(speed.shape, bool)
    for other, exists in table.neighbours(pairs):
        other_speed = table.steps[:, other] / np.where(exists, table.gaps(other), 1)
        fast = np.abs(table.steps[:, other]) > np.pi / 2
        steady |= fast & exists & (np.abs(other_speed - speed) < 0.25 * np.abs(speed))
    return steady
