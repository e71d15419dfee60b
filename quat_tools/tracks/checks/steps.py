"""What the checks for flips have in common: pairs of keys that go the long way round."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...core.arrays import Array
from ..flips.intent import JUMP
from ..model.batch import KeyBatch
from .finding import Finding, Kind, Severity, Verdict, no_frame_between, pair_findings

TURNS = "turns {degrees} instead of {expected}"
POPS = "pops {degrees} in one frame"
_BETWEEN_FRAMES = TURNS + ", only between frames (motion blur, retiming)"
_WIDE = "turns {degrees}; the short way is {expected}"


class LongSteps(NamedTuple):
    batch: KeyBatch
    pairs: Array
    flip: Array
    """False for a wide turn, which may be meant, and for a cut."""
    cut: Array
    """No flip repair touches these, even when asked to shorten wide turns."""
    keyed_as_spin: Array
    travel: Array
    short: Array

    def findings(self, kind: Kind) -> Iterator[Finding]:
        stepped, hidden = self.batch.stepped(self.pairs), no_frame_between(self.batch, self.pairs)
        once_splined = "will turn {degrees} instead of {expected} once splined"
        also_pops = _BETWEEN_FRAMES + ", and pops either way"
        cases = [
            (
                self.cut & stepped,
                Verdict(Kind.POP, Severity.NOTE, "cuts {degrees}; keep it stepped"),
            ),
            (self.cut, Verdict(Kind.POP, Severity.WARNING, POPS)),
            (self.flip & stepped, Verdict(kind, Severity.ERROR, once_splined, hidden=True)),
            (self.flip & hidden & (self.short > JUMP), Verdict(kind, Severity.ERROR, also_pops)),
            (self.flip & hidden, Verdict(kind, Severity.ERROR, _BETWEEN_FRAMES, hidden=True)),
            (self.flip, Verdict(kind, Severity.ERROR, TURNS)),
            (self.keyed_as_spin, Verdict(Kind.WIDE_TURN, Severity.NOTE, "spins {degrees}")),
            # A propeller has one of these on every frame, and hidden findings share a row.
            (hidden, Verdict(Kind.WIDE_TURN, Severity.WARNING, _WIDE, hidden=True)),
            (~self.flip, Verdict(Kind.WIDE_TURN, Severity.WARNING, _WIDE)),
        ]
        choice = np.argmax([applies for applies, _ in cases], axis=0)
        verdicts = [verdict for _, verdict in cases]
        angle = np.where(self.cut, self.short, self.travel)
        return pair_findings(self.batch, self.pairs, verdicts, choice, angle, self.short)
