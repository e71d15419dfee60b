"""Quaternion keys whose length bends the motion."""

from collections.abc import Iterator

import numpy as np

from ...core.arrays import Array, Indices
from ..model import KeyBatch, RotationType
from .finding import Check, Finding, Kind, Remedy, Severity, Verdict

NON_UNIT = Kind("non_unit", "uneven key length")
_TOOLTIP = "Give this track's keys the same length, keeping every pose"
EVEN_OUT = Remedy("NORMALIZE", "Even Out", _TOOLTIP)
_MESSAGE = "keys of unequal length pull the timing {degrees} off"
_PULLS = Verdict(NON_UNIT, Severity.WARNING, _MESSAGE, (EVEN_OUT,))
# Many hand-made keys are off unit length and play well; this is about twice the error
# that linear keys have anyway.
_NOTICEABLE = np.radians(15)


def distorted_pairs(batch: KeyBatch) -> tuple[Indices, Array]:
    """Pairs whose halfway pose is pulled towards the longer key, and by what angle."""
    first, second = batch.lengths[:-1], batch.lengths[1:]
    imbalance = np.abs(second - first) / (second + first)
    pairs = np.flatnonzero(batch.joined & (imbalance > _NOTICEABLE / 2))
    # Judged on the short way, since a flip is reported by itself.
    quarter_angle = np.arccos(np.minimum(np.abs(batch.cosines[pairs]), 1)) / 2
    pull = 2 * np.arctan(imbalance[pairs] * np.tan(quarter_angle))
    shows = (pull > _NOTICEABLE) & ~batch.within_a_frame(pairs)
    shows[shows] = ~batch.stepped(pairs[shows])
    return pairs[shows], pull[shows]


def _find(batch: KeyBatch) -> Iterator[Finding]:
    return _PULLS.on_pairs(batch, *distorted_pairs(batch))


CHECK = Check(_find, (NON_UNIT,), [RotationType.QUATERNION])
