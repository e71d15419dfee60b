"""The findings on show. They are plain data, made ahead of time so that a redraw only reads."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from bpy.types import ViewLayer

from ..blender.operations.scanning import Scan
from ..blender.pose_flips.plays import rigged_in
from ..blender.reading import AnimationCache, Role
from ..blender.reading import scope as scopes
from ..blender.reading.ids import BlockId, block_id
from ..blender.reading.subjects import in_pose_mode
from ..core.arrays import Array
from ..tracks.checks import checks_at, findings_in
from ..tracks.checks.finding import Finding, Remedy, Severity, Verdict, counts_text
from ..tracks.model import Track, TrackId, counted
from ..tracks.model.batch import BATCH_KEYS
from ..tracks.model.record import TIMING_LABELS
from .memo import Memo


class Row(NamedTuple):
    finding: Finding
    """The worst, where the row stands for several."""
    total: int
    start: float
    end: float

    @property
    def remedies(self) -> list[Remedy]:
        return [r for r in self.finding.verdict.remedies if r.for_groups or self.total == 1]


class Rebuilt(NamedTuple):
    target: str
    timing: str
    """In words."""
    live: bool


@dataclass
class Results:
    rows: list[Row] = field(default_factory=list)
    """Worst first."""
    counts: Counter[Severity] = field(default_factory=Counter)
    summary: str = ""
    elsewhere: int = 0
    """Errors of the selected rigs outside the scope."""
    empty: bool = False
    rigged: frozenset[BlockId] = frozenset()
    """The objects in scope that more than keys can turn."""
    bands: Array = field(default_factory=lambda: np.empty((0, 3)))
    """Scene frames from and to, and severity, of findings in the selection's active actions."""
    flagged: dict[TrackId, Array] = field(default_factory=dict)
    """The frames to mark, for each track that has findings and plays."""
    rebuilt: list[Rebuilt] = field(default_factory=list)
    """The tracks in scope that have a record of their rebuild, the live ones first."""
    made: Memo = field(default_factory=Memo)

    def matching(self, text: str, kind: str) -> list[Row]:
        return self.made.get("rows", (text, kind), lambda: self._matching(text.casefold(), kind))

    def _matching(self, needle: str, kind: str) -> list[Row]:
        rows = self.rows
        if kind != "ALL":
            rows = [row for row in rows if row.finding.kind.name.upper() == kind]
        if needle:
            names = {n for row in rows for n in (row.finding.target, row.finding.track.action)}
            names = {name for name in names if needle in name.casefold()}
            rows = [r for r in rows if r.finding.target in names or r.finding.track.action in names]
        return rows


class ResultsBuilder:
    """Scans the scope and then the rest of the selected rigs, and turns the findings into rows."""

    def __init__(
        self, cache: AnimationCache, view_layer: ViewLayer, scope: str, sensitivity: float
    ) -> None:
        self.scope = scope
        self._checks = checks_at(sensitivity)
        self._selected = {owner.name_full for owner in scopes.selection(view_layer)}
        self._posing = in_pose_mode(view_layer)
        listed = dict.fromkeys(scopes.track_ids_in(cache, scope, view_layer))
        wider = scopes.track_ids_in(cache, "RIG", view_layer) if scope != "FILE" else []
        self._actions = {track.action for track in listed}
        self._listed, self._others = Scan(listed), Scan(t for t in wider if t not in listed)
        self._total = self._remaining()
        rigged = frozenset(map(block_id, rigged_in(scope, view_layer)))
        self._results = Results(empty=not self._total, rigged=rigged)
        self._outside: list[Finding] = []
        self._ranks: list[Array] = [np.empty((0, 3))]
        self._bands = [self._results.bands]

    def _remaining(self) -> int:
        return len(self._listed.waiting) + len(self._others.waiting)

    @property
    def progress(self) -> float:
        return 1 - self._remaining() / max(self._total, 1)

    def step(self, cache: AnimationCache, keys: int = BATCH_KEYS) -> bool:
        """Scan about this many keys, and say whether all is done."""
        listed = bool(self._listed.waiting)
        by_track: dict[TrackId, list[Finding]] = {}
        tracks = (self._listed if listed else self._others).next_tracks(cache, keys)
        if listed:
            self._results.rebuilt += filter(None, map(_rebuilt, tracks))
        for finding in findings_in(tracks, self._checks):
            by_track.setdefault(finding.track, []).append(finding)
        self._record(cache, by_track, listed)
        return not self._remaining()

    def _record(
        self, cache: AnimationCache, by_track: dict[TrackId, list[Finding]], listed: bool
    ) -> None:
        results = self._results
        rows: list[Row] = []
        for name, findings in by_track.items():
            if listed:
                rows += _rows(findings)
            else:
                self._outside += [f for f in findings if f.severity is Severity.ERROR]
            if (slot := cache.find_slot(name)) and slot.in_use:
                marks = _marks(findings)
                results.flagged[name] = marks[:, :2]
                use = next((u for u in slot.uses if u.role is Role.ACTIVE), None)
                if listed and use and use.owner.name_full in self._selected:
                    frames = use.to_scene(marks[:, :2].ravel()).reshape(-1, 2)
                    self._bands.append(np.column_stack([np.sort(frames), marks[:, 2]]))
        if rows:
            results.rows += rows
            results.counts.update(f.verdict.severity for own in by_track.values() for f in own)
            self._ranks.append(np.array([row.finding.rank() for row in rows], float))

    def results(self) -> Results:
        results = self._results
        order = np.lexsort(np.concatenate(self._ranks).T[::-1])
        results.rows = [results.rows[index] for index in order.tolist()]
        results.bands = np.concatenate(self._bands)
        results.rebuilt.sort(key=lambda each: not each.live)
        results.elsewhere = len(self._outside)
        results.summary = self._summary(results.counts, self._outside)
        return results

    def _summary(self, counts: Counter[Severity], outside: list[Finding]) -> str:
        if not (actions := self._actions):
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
            if counts:
                text = f"{name}: {counts_text(counts)}"
            elif self._posing and self.scope == "SELECTED":
                bones = "selected bones' keys" if self._results.rigged else "selected bones"
                text = f"The {bones} are clean in {name}"
            elif self._results.rigged:
                text = f"The keys of {name} are clean"
            else:
                text = f"{name} {'is' if len(actions) == 1 else 'are'} clean"
        if not outside:
            return text
        kinds = {finding.kind for finding in outside}
        only_noun = next(iter(kinds)).noun if len(kinds) == 1 else "error"
        noun = "flip" if all(kind.is_flip for kind in kinds) else only_noun
        others = {finding.track.action for finding in outside}
        elsewhere = f"in {counted(len(others), 'other action')}"
        where = "elsewhere in the rig" if others & actions else elsewhere
        return f"{text}; {counted(len(outside), noun)} {where}"


def _rebuilt(track: Track) -> Rebuilt | None:
    record = track.context.record(track)
    if record is None or not (styles := record.styles.in_use.values()):
        return None
    timings = {TIMING_LABELS[style.timing] for style in styles}
    timing = timings.pop() if len(timings) == 1 else "Mixed"
    return Rebuilt(track.target, timing, record.live)


def _marks(findings: list[Finding]) -> Array:
    """Rows of from, to and severity, for the findings whose frames are shaded."""
    shaded = [(f.start, f.end, f.verdict.severity) for f in findings if f.verdict.kind.is_shaded]
    return np.array([mark for mark in shaded if mark[2] is not Severity.NOTE]).reshape(-1, 3)


def _rows(findings: list[Finding]) -> Iterator[Row]:
    """Flips that do not show on whole frames come by the hundred, so a track's are one row."""
    groups: dict[Verdict, list[Finding]] = {}
    for finding in findings:
        if finding.verdict.hidden:
            groups.setdefault(finding.verdict, []).append(finding)
        else:
            yield Row(finding, 1, finding.start, finding.end)
    for group in groups.values():
        start, end = min(f.start for f in group), max(f.end for f in group)
        yield Row(min(group, key=Finding.rank), len(group), start, end)
