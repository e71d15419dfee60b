"""The findings on show. They are plain data, made ahead of time so that a redraw only reads."""

from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from bpy.types import ViewLayer

from ..blender import scope as scopes
from ..blender.library import Library
from ..blender.users import Role
from ..core import Array
from ..tracks.checks import findings_in
from ..tracks.findings import Finding, Kind, Severity
from ..tracks.table import batches
from ..tracks.track import Track
from ..tracks.uses import TrackId
from ..tracks.wording import NOUNS, counted

_FLIPS = {Kind.SIGN_FLIP, Kind.EULER_FLIP, Kind.BLEND_FLIP}
_TRACKS_AT_ONCE = 200


class Row(NamedTuple):
    finding: Finding
    """The worst, where the row stands for several."""
    total: int
    start: float
    end: float


@dataclass
class Results:
    findings: list[Finding] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    summary: str = ""
    severity: Severity | None = None
    """The worst in the list."""
    elsewhere: int = 0
    """Errors of the selected rigs outside the scope."""
    empty: bool = False
    playing: set[tuple[str, ...]] = field(default_factory=set)
    bands: Array = field(default_factory=lambda: np.empty((0, 3)))
    """Scene frames from and to, and severity, of findings in the selection's active actions."""
    flagged: dict[TrackId, Array] = field(default_factory=dict)
    drawings: dict[str, Any] = field(default_factory=dict)
    _filtered: tuple[tuple[str, str], list[Row]] | None = None

    def matching(self, text: str, kind: str) -> list[Row]:
        if self._filtered is None or self._filtered[0] != (text, kind):
            rows, needle = self.rows, text.casefold()
            if kind != "ALL":
                rows = [row for row in rows if row.finding.kind is Kind[kind]]
            if needle:
                names = {(row.finding.target, row.finding.track.action) for row in rows}
                names = {pair for pair in names if any(needle in name.casefold() for name in pair)}
                rows = [
                    row for row in rows if (row.finding.target, row.finding.track.action) in names
                ]
            self._filtered = (text, kind), rows
        return self._filtered[1]


class Scan:
    """A scan that can be done a little at a time. Between steps it holds only names."""

    def __init__(self, view_layer: ViewLayer, scope: str) -> None:
        self.scope = scope
        self._found: list[Finding] = []
        self._selected = bool(scopes.selection(view_layer))
        self._posing = scopes.in_pose_mode(view_layer)
        with Library() as library:
            self._listed = dict.fromkeys(self._names(library, scope, view_layer))
            wider = self._names(library, "RIG", view_layer) if scope != "FILE" else ()
            self._waiting = deque(self._listed | dict.fromkeys(wider))
        self._total = len(self._waiting)

    @staticmethod
    def _names(library: Library, scope: str, view_layer: ViewLayer) -> Iterator[TrackId]:
        for slot, bones in scopes.slots_in(library, scope, view_layer).items():
            yield from (TrackId(*slot.name, path) for path in slot.paths(bones))

    @property
    def progress(self) -> float:
        return 1 - len(self._waiting) / max(self._total, 1)

    def step(self, seconds: float) -> bool:
        """Scan for about this long, and say whether all is done."""
        with Library() as library:
            deadline = None
            while self._waiting and (deadline is None or perf_counter() < deadline):
                self._found += findings_in(next(batches(self._next_tracks(library)), []))
                # The first batch also pays for finding who uses what.
                deadline = deadline or perf_counter() + seconds
        return not self._waiting

    def _next_tracks(self, library: Library) -> Iterator[Track]:
        for _ in range(min(_TRACKS_AT_ONCE, len(self._waiting))):
            if track := library.find(self._waiting.popleft()):
                yield track

    def results(self) -> Results:
        findings = sorted((f for f in self._found if f.track in self._listed), key=Finding.rank)
        outside = [
            f for f in self._found if f.severity is Severity.ERROR and f.track not in self._listed
        ]
        results = Results(
            findings,
            _rows(findings),
            self._summary(findings, outside),
            findings[0].severity if findings else None,
            len(outside),
            empty=not self._total,
        )
        _place_in_time(results, self._found)
        return results

    def _summary(self, findings: list[Finding], outside: list[Finding]) -> str:
        actions = {name.action for name in self._listed}
        if not self._listed:
            if self.scope in ("SCENE", "FILE"):
                text = f"No rotation keys in this {self.scope.lower()}"
            elif not self._selected:
                text = "Nothing is selected"
            elif self._posing and self.scope == "SELECTED":
                text = "No selected bone has rotation keys"
            else:
                text = "No rotation keys in the active action" if outside else "No rotation keys"
        else:
            name = next(iter(actions)) if len(actions) == 1 else counted(len(actions), "action")
            if findings:
                counts = Counter(finding.severity for finding in findings)
                text = f"{name}: " + ", ".join(
                    counted(n, s.name.lower()) for s, n in counts.items()
                )
            elif self._posing and self.scope == "SELECTED":
                text = f"The selected bones are clean in {name}"
            else:
                text = f"{name} {'is' if len(actions) == 1 else 'are'} clean"
        if not outside:
            return text
        kinds = {finding.kind for finding in outside}
        noun = "flip" if kinds <= _FLIPS else NOUNS[kinds.pop()] if len(kinds) == 1 else "error"
        others = {finding.track.action for finding in outside}
        where = (
            "elsewhere in the rig"
            if others & actions
            else f"in {counted(len(others), 'other action')}"
        )
        return f"{text}; {counted(len(outside), noun)} {where}"


def _rows(findings: list[Finding]) -> list[Row]:
    """Flips that do not show on whole frames come by the hundred, so each bone's are one row."""
    rows: list[Row] = []
    groups: dict[tuple[TrackId, str], int] = {}
    for finding in findings:
        index = (
            groups.setdefault((finding.track, finding.message), len(rows))
            if finding.hidden
            else len(rows)
        )
        if index == len(rows):
            rows.append(Row(finding, 1, finding.start, finding.end))
        else:
            worst, total, start, end = rows[index]
            rows[index] = Row(worst, total + 1, min(start, finding.start), max(end, finding.end))
    return rows


def _place_in_time(results: Results, findings: list[Finding]) -> None:
    by_track: dict[TrackId, list[Finding]] = {}
    for finding in findings:
        by_track.setdefault(finding.track, []).append(finding)
    bands = [results.bands]
    listed = {finding.track for finding in results.findings}
    with Library() as library:
        for name, own in by_track.items():
            slot = library.find_slot(name)
            if slot is None or not slot.in_use:
                continue
            results.playing.add(slot.name)
            marked = [
                f
                for f in own
                if f.severity is not Severity.NOTE and f.kind is not Kind.IGNORED_CURVES
            ]
            results.flagged[name] = np.array([(f.start, f.end) for f in marked]).reshape(-1, 2)
            use = next(
                (u for u in slot.uses if u.role is Role.ACTIVE and u.owner.select_get()), None
            )
            if use and marked and name in listed:
                frames = use.to_scene(results.flagged[name].ravel()).reshape(-1, 2)
                bands.append(np.column_stack([np.sort(frames), [f.severity for f in marked]]))
    results.bands = np.concatenate(bands)
