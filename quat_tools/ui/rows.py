"""The rows of the list of findings."""

import json
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from ..blender.pose_flips.flip import PoseFlip
from ..core.arrays import Array
from ..tracks.checks import POSE_FLIP
from ..tracks.checks.finding import Finding, Kind, Remedy, Severity, Verdict
from ..tracks.checks.ignoring import spans_of
from ..tracks.model import frames_text


class Heading(NamedTuple):
    """What the one line of any row shows."""

    severity: Severity
    kind: Kind
    action: str
    target: str
    frame: float
    degrees: float


class KeyRow(NamedTuple):
    """One or more findings in the keys of a track."""

    finding: Finding
    """The worst, where the row stands for several."""
    start: float
    end: float
    group: Array | None = None
    """The `spans_of` them all, if there are several."""
    is_ignored: bool = False

    @property
    def total(self) -> int:
        return 1 if self.group is None else len(self.group)

    @property
    def spans(self) -> Array:
        return spans_of([self.finding]) if self.group is None else self.group

    @property
    def remedies(self) -> list[Remedy]:
        return [r for r in self.finding.verdict.remedies if r.for_groups or self.total == 1]

    @property
    def reference(self) -> str:
        """Names rather than a number, so that a click cannot land on a list that has moved on."""
        finding = self.finding
        return json.dumps(
            [finding.track, finding.verdict.signature, self.start, self.end, finding.scene_frame]
        )

    @property
    def heading(self) -> Heading:
        finding = self.finding
        return Heading(
            finding.severity,
            finding.kind,
            finding.track.action,
            finding.target,
            finding.start,
            finding.degrees,
        )

    @property
    def names(self) -> tuple[str, ...]:
        return self.finding.target, self.finding.track.action

    def describe(self, angle: Callable[[float], str]) -> str:
        finding, text = self.finding, self.finding.fault(angle)
        if self.total > 1:
            worst = frames_text(finding.start, finding.end)
            text = f"{self.total:,} times; the worst, at {worst}, {text}"
        return f"{finding.target}, {frames_text(self.start, self.end)}: {text}"


class FlipRow(NamedTuple):
    """A flip in the played pose."""

    flip: PoseFlip
    is_ignored: bool = False

    @property
    def reference(self) -> str:
        flip = self.flip
        return json.dumps([flip.cause, flip.start, flip.play.scene, flip.play.action])

    @property
    def heading(self) -> Heading:
        flip = self.flip
        return Heading(
            flip.severity, POSE_FLIP, flip.action, flip.target.name, flip.start, flip.degrees
        )

    @property
    def names(self) -> tuple[str, ...]:
        owners = (self.flip.target, self.flip.cause.owner, *self.flip.controls)
        return (self.flip.action, *(owner.name for owner in owners))

    def describe(self, angle: Callable[[float], str]) -> str:
        return self.flip.describe(angle)


Row: TypeAlias = KeyRow | FlipRow


def key_rows(findings: list[Finding], *, is_ignored: bool = False) -> Iterator[KeyRow]:
    """Flips that do not show on whole frames come by the hundred, so a track's are one row."""
    groups: dict[Verdict, list[Finding]] = {}
    for finding in findings:
        if finding.verdict.hidden:
            groups.setdefault(finding.verdict, []).append(finding)
        else:
            yield KeyRow(finding, finding.start, finding.end, None, is_ignored)
    for group in groups.values():
        spans = spans_of(group)
        start, end = float(spans[:, 0].min()), float(spans[:, 1].max())
        yield KeyRow(group[spans[:, 2].argmax()], start, end, spans, is_ignored)


def matching(rows: Sequence[Row], text: str, kind: str) -> Sequence[Row]:
    """Those of a kind, or of `ALL` kinds, with this text in one of their `names`."""
    if kind != "ALL":
        rows = [row for row in rows if row.heading.kind.name.upper() == kind]
    if needle := text.casefold():
        rows = [row for row in rows if any(needle in name.casefold() for name in row.names)]
    return rows
