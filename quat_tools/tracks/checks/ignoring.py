"""Tell the findings that the user has ignored from the rest."""

from collections.abc import Iterable, Sequence
from itertools import compress

import numpy as np

from ...core.arrays import Array
from ..model import Track, to_quaternions
from ..model.ignored import Ignored, Signature
from .finding import Finding


def posed_keys(track: Track | None) -> Array:
    """``(keys, 5)``: each frame and pose. A bone that the action does not key has none."""
    if track is None:
        return np.empty((0, 5))
    times, values, _ = track.keys
    poses = to_quaternions(np.nan_to_num(values, posinf=0, neginf=0), track.mode)
    return np.column_stack([times, poses])


def spans_of(findings: Iterable[Finding]) -> Array:
    """``(findings, 3)``: first frame, last frame and degrees."""
    return np.array([(each.start, each.end, each.degrees) for each in findings]).reshape(-1, 3)


def ignored_among(
    findings: Sequence[Finding], track: Track | None, stored: Iterable[Ignored]
) -> set[Finding]:
    """For the findings of one track."""
    keys, result = posed_keys(track), set[Finding]()
    by_signature: dict[Signature, list[Finding]] = {}
    for finding in findings:
        by_signature.setdefault(finding.verdict.signature, []).append(finding)
    for ignored in stored:
        if alike := by_signature.get(ignored.signature):
            result.update(compress(alike, ignored.still_valid(keys).covers(spans_of(alike))))
    return result
