"""The findings on show. They are plain data, made ahead of time so that a redraw only reads."""

from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from bpy.types import ViewLayer

from ..blender.reading import scope as scopes
from ..blender.reading.cache import AnimationCache
from ..blender.reading.subjects import in_pose_mode
from ..blender.reading.users import Role
from ..core.arrays import Array
from ..tracks.checks import findings_in
from ..tracks.checks.finding import NOUNS, Finding, Kind, Severity
from ..tracks.model.batch import BATCH_KEYS, chunks
from ..tracks.model.ids import TrackId
from ..tracks.model.track import Track
from ..tracks.model.wording import counted
from .memo import Memo

_FLIPS = {Kind.SIGN_FLIP, Kind.EULER_FLIP, Kind.BLEND_FLIP}


class Row(NamedTuple):
    finding: Finding
    """The worst, where the row stands for several."""
    total: int
    start: float
    end: float


@dataclass
class Results:
    rows: list[Row] = field(default_factory=list)
    """Worst first."""
    counts: Counter[Severity] = field(default_factory=Counter)
    summary: str = ""
    elsewhere: int = 0
    """Errors of the selected rigs outside the scope."""
    empty: bool = False
    playing: set[tuple[str, ...]] = field(default_factory=set)
    bands: Array = field(default_factory=lambda: np.empty((0, 3)))
    """Scene frames from and to, and severity, of findings in the selection's active actions."""
    flagged: dict[TrackId, Array] = field(default_factory=dict)
    made: Memo = field(default_factory=Memo)

    def matching(self, text: str, kind: str) -> list[Row]:
        return self.made.get("rows", (text, kind), lambda: self._matching(text.casefold(), kind))

    def _matching(self, needle: str, kind: str) -> list[Row]:
        rows = self.rows
        if kind != "ALL":
            wanted = Kind[kind]
            rows = [row for row in rows if row.finding.kind is wanted]
        if needle:
            names = {
                name for row in rows for name in (row.finding.target, row.finding.track.action)
            }
            names = {name for name in names if needle in name.casefold()}
            rows = [r for r in rows if r.finding.target in names or r.finding.track.action in names]
        return rows


class Scan:
    """A scan that can be done a little at a time. Between steps it holds only names."""

    def __init__(self, cache: AnimationCache, view_layer: ViewLayer, scope: str) -> None:
        self.scope = scope
        self._selected = {owner.name_full for owner in scopes.selection(view_layer)}
        self._posing = in_pose_mode(view_layer)
        self._listed = _paths_by_slot(cache, scope, view_layer)
        wider = _paths_by_slot(cache, "RIG", view_layer) if scope != "FILE" else {}
        # The scope's own tracks come first, then the rest of the selected rigs.
        self._waiting = deque((slot, deque(paths), True) for slot, paths in self._listed.items())
        for slot, paths in wider.items():
            listed = set(self._listed.get(slot, ()))
            if others := deque(path for path in paths if path not in listed):
                self._waiting.append((slot, others, False))
        self._total, self._done = sum(len(paths) for _, paths, _ in self._waiting), 0
        self._results = Results(empty=not self._total)
        self._outside: list[Finding] = []
        self._ranks: list[Array] = [np.empty((0, 3))]
        self._bands = [self._results.bands]

    @property
    def progress(self) -> float:
        return self._done / max(self._total, 1)

    def step(self, cache: AnimationCache, keys: int = BATCH_KEYS) -> bool:
        """Scan about this many keys, and say whether all is done."""
        if self._waiting:
            listed = self._waiting[0][2]
            by_track: dict[TrackId, list[Finding]] = {}
            for finding in findings_in(next(chunks(self._tracks(cache, listed), keys), [])):
                by_track.setdefault(finding.track, []).append(finding)
            self._record(cache, by_track, listed)
        return not self._waiting

    def _tracks(self, cache: AnimationCache, listed: bool) -> Iterator[Track]:
        while self._waiting and self._waiting[0][2] == listed:
            name, paths, _ = self._waiting[0]
            slot = cache.find_slot(TrackId(*name, ""))
            while paths:
                path = paths.popleft()
                self._done += 1
                if slot and path in slot.fcurves:
                    yield slot.read(path)
            self._waiting.popleft()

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
                results.playing.add(slot.name)
                marks = np.array(
                    [(f.start, f.end, f.severity) for f in findings if _is_marked(f)]
                ).reshape(-1, 3)
                results.flagged[name] = marks[:, :2]
                use = next((u for u in slot.uses if u.role is Role.ACTIVE), None)
                if listed and use and use.owner.name_full in self._selected:
                    frames = use.to_scene(marks[:, :2].ravel()).reshape(-1, 2)
                    self._bands.append(np.column_stack([np.sort(frames), marks[:, 2]]))
        if rows:
            results.rows += rows
            results.counts.update(f.severity for findings in by_track.values() for f in findings)
            self._ranks.append(np.array([row.finding.rank() for row in rows], float))

    def results(self) -> Results:
        results = self._results
        order = np.lexsort(np.concatenate(self._ranks).T[::-1])
        results.rows = [results.rows[index] for index in order.tolist()]
        results.bands = np.concatenate(self._bands)
        results.elsewhere = len(self._outside)
        results.summary = self._summary(results.counts, self._outside)
        return results

    def _summary(self, counts: Counter[Severity], outside: list[Finding]) -> str:
        actions = {action for action, _, _ in self._listed}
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
            if counts:
                text = f"{name}: " + ", ".join(
                    counted(n, s.name.lower()) for s, n in sorted(counts.items())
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


def _paths_by_slot(
    cache: AnimationCache, scope: str, view_layer: ViewLayer
) -> dict[tuple[str, str, str], list[str]]:
    slots = scopes.slots_in(cache, scope, view_layer)
    return {slot.name: paths for slot, bones in slots.items() if (paths := slot.paths(bones))}


def _is_marked(finding: Finding) -> bool:
    return finding.severity is not Severity.NOTE and finding.kind is not Kind.IGNORED_CURVES


def _rows(findings: list[Finding]) -> Iterator[Row]:
    """Flips that do not show on whole frames come by the hundred, so a track's are one row."""
    groups: dict[str, list[Finding]] = {}
    for finding in findings:
        if finding.hidden:
            groups.setdefault(finding.message, []).append(finding)
        else:
            yield Row(finding, 1, finding.start, finding.end)
    for group in groups.values():
        start, end = min(f.start for f in group), max(f.end for f in group)
        yield Row(min(group, key=Finding.rank), len(group), start, end)
