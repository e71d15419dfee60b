"""The findings on show. They are plain data, made ahead of time so that a redraw only reads."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from bpy.types import ViewLayer

from ..blender.operations.ignoring import sort_out
from ..blender.operations.played_drift import PlayedDrift
from ..blender.operations.scanning import Scan
from ..blender.operations.unkeyed_bones import clip_findings
from ..blender.pose_flips.plays import rigged_in
from ..blender.reading import AnimationCache, Role
from ..blender.reading import scope as scopes
from ..blender.reading.ids import BlockId, block_id
from ..blender.reading.subjects import in_pose_mode
from ..core.arrays import Array
from ..tracks.checks import checks_at, findings_in
from ..tracks.checks.finding import Finding, Severity, by_track, counts_text
from ..tracks.model import Track, TrackId
from ..tracks.model.batch import BATCH_KEYS
from ..tracks.model.record import TIMING_LABELS
from ..tracks.repairs import is_for_fix_all
from . import played, summary
from .memo import Memo
from .rows import KeyRow, key_rows


class ScanSettings(NamedTuple):
    scope: str
    pop_sensitivity: float
    game: bool
    drift: PlayedDrift | None
    """What Check Playback has seen of the game clips, if that still holds."""


class Rebuilt(NamedTuple):
    target: str
    timing: str
    """In words."""
    live: bool


@dataclass
class Results:
    rows: list[KeyRow] = field(default_factory=list)
    """Worst first, ignored ones included."""
    counts: Counter[Severity] = field(default_factory=Counter)
    """Of the findings that are not ignored."""
    ignored: int = 0
    summary: str = ""
    can_fix: bool = False
    """Whether Fix All has anything to do."""
    elsewhere: str = ""
    """The part of the summary about errors of the selected rigs outside the scope."""
    can_fix_elsewhere: bool = False
    empty: bool = False
    only_other_actions: bool = False
    rigged: frozenset[BlockId] = frozenset()
    """The objects in scope that more than keys can turn."""
    playing: set[TrackId] = field(default_factory=set)
    """The tracks with findings whose actions play in the scene."""
    flagged: dict[TrackId, Array] = field(default_factory=dict)
    """For such a track, the frames of the action to mark, from and to."""
    bands: dict[TrackId, Array] = field(default_factory=dict)
    """For one in an active action: from and to as the editors show its keys, and the severity."""
    rebuilt: list[Rebuilt] = field(default_factory=list)
    """The tracks in scope that have a record of their rebuild, the live ones first."""
    made: Memo = field(default_factory=Memo)


class ResultsBuilder:
    """Scans the scope and then the rest of the selected rigs, and turns the findings into rows."""

    def __init__(self, cache: AnimationCache, view_layer: ViewLayer, chosen: ScanSettings) -> None:
        scope = chosen.scope
        # Rows of equal rank stay in this order, whichever action is the active one.
        in_scope = sorted(scopes.track_ids_in(cache, scope, view_layer), key=lambda t: t.action)
        listed = dict.fromkeys(in_scope)
        wider = scopes.track_ids_in(cache, "RIG", view_layer) if scope != "FILE" else []
        self._listed, self._others = Scan(listed), Scan(t for t in wider if t not in listed)
        self._checks = checks_at(chosen.pop_sensitivity, game=chosen.game)
        # The game checks find no errors, which are all that is said of the other tracks.
        self._other_checks = checks_at(chosen.pop_sensitivity)
        self._total = self._remaining()
        rigged = frozenset(map(block_id, rigged_in(scope, view_layer)))
        self._results = Results(empty=not self._total, rigged=rigged)
        if wider and not listed:
            self._results.only_other_actions = not scopes.track_ids_in(cache, "ACTION", view_layer)
        self._other_errors: list[Finding] = []
        self._ranks: list[Array] = [np.empty((0, 3))]
        of_clips = clip_findings(cache, scope, view_layer) if chosen.game else []
        self._list(cache, of_clips)
        slots = scopes.slots_in(cache, scope, view_layer) if chosen.drift else ()
        self._drift = chosen.drift and chosen.drift.of_slots({slot.id for slot in slots})
        self._unmerged: list[Finding] = []
        # A clip may key nothing but the places of IK targets, and then no step is for it.
        self._list(cache, self._with_played_drift([]))
        self._scanned = summary.Scanned(
            scope,
            {track.action for track in listed} | {finding.track.action for finding in of_clips},
            has_selection=bool(scopes.selection(view_layer)),
            only_some_bones=scope == "SELECTED" and in_pose_mode(view_layer),
            is_rigged=bool(rigged),
            only_other_actions=self._results.only_other_actions,
        )

    def _remaining(self) -> int:
        return len(self._listed.waiting) + len(self._others.waiting)

    @property
    def progress(self) -> float:
        return 1 - self._remaining() / max(self._total, 1)

    def step(self, cache: AnimationCache, keys: int = BATCH_KEYS) -> bool:
        """Scan about this many keys, and say whether all is done."""
        if self._listed.waiting:
            tracks = self._listed.next_tracks(cache, keys)
            self._results.rebuilt += filter(None, map(_rebuilt, tracks))
            self._list(cache, self._with_played_drift(list(findings_in(tracks, self._checks))))
        else:
            tracks = self._others.next_tracks(cache, keys)
            self._note_others(cache, list(findings_in(tracks, self._other_checks)))
        return not self._remaining()

    def _with_played_drift(self, found: list[Finding]) -> list[Finding]:
        """Any track's fault may explain another's drift, so nothing is given until the end."""
        if self._drift is None:
            return found
        self._unmerged += found
        flips = (row.flip for row in played.rows())
        return [] if self._listed.waiting else self._drift.merged_with(self._unmerged, flips)

    def _list(self, cache: AnimationCache, found: list[Finding]) -> None:
        results, (findings, ignored) = self._results, sort_out(cache, found)
        rows: list[KeyRow] = []
        for name, own in by_track(findings).items():
            rows += key_rows(own)
            self._mark(cache, name, own)
            results.can_fix = results.can_fix or _can_fix(cache, name, own)
        for name, own in by_track(ignored).items():
            rows += key_rows(own, is_ignored=True)
            if (slot := cache.find_slot(name)) and slot.in_use:
                results.playing.add(name)
        results.rows += rows
        results.counts.update(finding.verdict.severity for finding in findings)
        results.ignored += len(ignored)
        self._ranks.append(np.array([row.finding.rank() for row in rows], float).reshape(-1, 3))

    def _note_others(self, cache: AnimationCache, found: list[Finding]) -> None:
        results = self._results
        for name, own in by_track(sort_out(cache, found).listed).items():
            self._mark(cache, name, own)
            errors = [finding for finding in own if finding.severity is Severity.ERROR]
            self._other_errors += errors
            results.can_fix_elsewhere = results.can_fix_elsewhere or _can_fix(cache, name, errors)

    def _mark(self, cache: AnimationCache, name: TrackId, findings: list[Finding]) -> None:
        results, slot = self._results, cache.find_slot(name)
        if not (slot and slot.in_use):
            return
        results.playing.add(name)
        if not len(marks := _marks(findings)):
            return
        results.flagged[name] = marks[:, :2]
        if use := next((u for u in slot.uses if u.role is Role.ACTIVE), None):
            frames = use.to_scene(marks[:, :2].ravel()).reshape(-1, 2)
            results.bands[name] = np.column_stack([np.sort(frames), marks[:, 2]])

    def results(self) -> Results:
        results, scanned = self._results, self._scanned
        order = np.lexsort(np.concatenate(self._ranks).T[::-1])
        results.rows = [results.rows[index] for index in order.tolist()]
        results.rebuilt.sort(key=lambda each: not each.live)
        results.elsewhere = summary.of_other_errors(scanned, self._other_errors)
        ignored = f"{results.ignored:,} ignored" if results.ignored else ""
        if found := ", ".join(filter(None, (counts_text(results.counts), ignored))):
            text = f"{scanned.name}: {found}"
        else:
            text = summary.without_findings(scanned)
        results.summary = "; ".join(filter(None, (text, results.elsewhere)))
        return results


def _can_fix(cache: AnimationCache, name: TrackId, findings: list[Finding]) -> bool:
    if not any(is_for_fix_all(verdict) for verdict in {finding.verdict for finding in findings}):
        return False
    track = cache.read(name)
    # A blend can also be mended from its other side.
    return bool(
        track and (not track.context.read_only_reason(track) or track.context.blends(track))
    )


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
