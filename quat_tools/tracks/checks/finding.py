"""What a check is, and what it finds. A finding is plain data, so it outlives an undo."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ...core.arrays import Array, Indices
from ..model import KeyBatch, RotationType, Track, TrackId, counted, frames_text, in_degrees
from ..model.ignored import Signature


class Kind(NamedTuple):
    name: str
    """Public: JSON and the reference use it."""
    noun: str
    is_flip: bool = False
    explains_pop: bool = False
    """Whether it accounts for a sudden turn between the same two keys."""
    is_shaded: bool = True
    """Whether the editors and the overlay mark its frames."""


class Severity(IntEnum):
    ERROR = 0
    WARNING = 1
    NOTE = 2


def counts_text(counts: Mapping[Severity, int]) -> str:
    """Worst first, as in "1 error, 2 warnings"."""
    return ", ".join(counted(n, severity.name.lower()) for severity, n in sorted(counts.items()))


class Remedy(NamedTuple):
    """A button on a finding's row. `blender/operations/remedies.py` has what each one runs."""

    name: str
    label: str
    tooltip: str
    for_groups: bool = True
    """Whether it suits a row that stands for several findings."""


@dataclass(frozen=True, eq=False)
class Verdict:
    """One thing that a check can say. Each is a constant, and is told from others by identity."""

    kind: Kind
    severity: Severity
    message: str
    """A format string for `degrees`, `expected` and, by position, the finding's `names`."""
    remedies: tuple[Remedy, ...] = ()
    hidden: bool = False
    """Does not show on whole frames. A track's findings with such a verdict share one row."""
    in_bulk: bool = True
    """Whether a remedy that is run on a whole scope takes in these findings."""

    @property
    def signature(self) -> Signature:
        return Signature(self.kind.name, self.severity.name.lower(), not self.hidden)

    def on(self, track: Track, frames: Iterable[float], angle: float = 0, *names: str) -> "Finding":
        """A finding from one frame to another, about an angle in radians."""
        start, end = map(float, frames)
        return Finding(self, track.id, track.target, start, end, math.degrees(angle), names=names)

    def on_pairs(self, batch: KeyBatch, pairs: Indices, angles: Array) -> Iterator["Finding"]:
        return pair_findings(batch, pairs, [self] * len(pairs), angles, angles)


class Finding(NamedTuple):
    verdict: Verdict
    track: TrackId
    target: str
    start: float
    end: float
    """Frames in the action."""
    degrees: float
    """How much motion is wrong or in doubt."""
    expected: float = 0.0
    names: tuple[str, ...] = ()
    """Text from the user's file comes in here, and never into the format string."""
    scene_frame: float | None = None
    """Where to look, for a fault that belongs to one place in the NLA."""

    @property
    def kind(self) -> Kind:
        return self.verdict.kind

    @property
    def severity(self) -> Severity:
        return self.verdict.severity

    def rank(self) -> tuple[int, bool, float]:
        return self.verdict.severity, self.verdict.hidden, -self.degrees

    def fault(self, angle: Callable[[float], str] = in_degrees) -> str:
        degrees, expected = angle(self.degrees), angle(self.expected)
        return self.verdict.message.format(*self.names, degrees=degrees, expected=expected)

    def describe(self) -> str:
        return f"{self.target}, {frames_text(self.start, self.end)}: {self.fault()}"


def by_track(findings: Iterable[Finding]) -> dict[TrackId, list[Finding]]:
    groups: dict[TrackId, list[Finding]] = {}
    for finding in findings:
        groups.setdefault(finding.track, []).append(finding)
    return groups


class Check(NamedTuple):
    find: Callable[[KeyBatch], Iterable[Finding]]
    kinds: tuple[Kind, ...]
    """Those that it adds to the sidebar's filter."""
    types: Collection[RotationType] = tuple(RotationType)
    judges_edits: bool = False
    """Whether it finds errors from the track's own curves, and so may veto an unwritten edit."""


def pair_findings(
    batch: KeyBatch, pairs: Indices, verdicts: list[Verdict], angles: Array, expected: Array
) -> Iterator[Finding]:
    """One finding for each pair of keys. The angles are in radians."""
    columns = (*batch.frames(pairs), np.degrees(angles), np.degrees(expected))
    rows = list(zip(verdicts, *(column.tolist() for column in columns), strict=True))
    for track, share in batch.by_track(pairs):
        name, target = track.id, track.target
        for verdict, start, end, degrees, short in rows[share]:
            yield Finding(verdict, name, target, start, end, degrees, short)
