"""A half turn and then the same half turn back, which is how people try to key a full one."""

from collections.abc import Iterator

import numpy as np

from ... import core
from ..analysis.arcs import HALF_TURN_COSINE
from ..model import SAME_POSE, KeyBatch, RotationType
from .finding import Check, Finding, Remedy, Severity, Verdict
from .flips import WIDE_TURN

FULL_TURN = Remedy("FULL_TURN", "Make Full Turn", "Carry on round instead of turning back")
_MESSAGE = "turns {degrees} back again; was a full turn meant?"
_TURNS_BACK = Verdict(WIDE_TURN, Severity.WARNING, _MESSAGE, (FULL_TURN,))


def _find(batch: KeyBatch) -> Iterator[Finding]:
    halves = np.flatnonzero(np.abs(batch.cosines) <= HALF_TURN_COSINE)
    pairs = halves[1:][np.diff(halves) == 1]
    if len(pairs):
        apart = core.angle_between(batch.poses(pairs - 1), batch.poses(pairs + 1), shortest=False)
        pairs = pairs[(apart < SAME_POSE) & ~batch.stepped(pairs)]
        yield from _TURNS_BACK.on_pairs(batch, pairs, np.full(len(pairs), np.pi))


CHECK = Check(_find, (), [RotationType.QUATERNION])
