"""Keys that are not rotations, or whose length bends the motion."""

from collections.abc import Iterator

import numpy as np

from ...core.arrays import Array
from ..model.batch import KeyBatch
from .finding import Finding, Kind, Severity, Verdict, pair_findings, track_finding

# Many hand-made keys are off unit length and play well; this is about twice the error
# that linear keys have anyway.
_NOTICEABLE = np.radians(15)


def check_validity(batch: KeyBatch) -> Iterator[Finding]:
    for track, time, is_zero in batch.invalid:
        cause = "is all zeros, which plays as a half turn about X" if is_zero else "is not a number"
        message = f"the key {cause}; key the pose again"
        yield track_finding(track, Kind.INVALID_KEY, Severity.ERROR, (time, time), np.pi, message)
    for track in () if batch.shared_frames else batch.tracks:
        if not all(np.isfinite(curve.times).all() for curve in track.playing.values()):
            message = "a key's frame is not a number; delete that key"
            yield track_finding(track, Kind.INVALID_KEY, Severity.ERROR, (0, 0), np.pi, message)


def distorted_pairs(batch: KeyBatch) -> tuple[Array, Array]:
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


def check_lengths(batch: KeyBatch) -> Iterator[Finding]:
    pairs, pull = distorted_pairs(batch)
    message = "keys of unequal length pull the timing {degrees} off"
    verdict = Verdict(Kind.NON_UNIT, Severity.WARNING, message)
    return pair_findings(batch, pairs, [verdict], np.zeros(len(pairs), int), pull, pull)
