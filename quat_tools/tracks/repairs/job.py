"""One run of repairs: what was asked, the edits so far, and what to tell the user."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from ...core.arrays import Array, Mask
from ..analysis.guards import DEFAULT_TOLERANCE
from ..analysis.stand_ins import stand_ins
from ..checks.finding import Finding
from ..model import KeyBatch, RefusalError, RotationType, Track, TrackId
from ..model.batch import BATCH_KEYS, chunks, key_batches
from ..model.curve import SAME_FRAME
from ..model.record import Record
from ..pops.jumps import DEFAULT_SENSITIVITY
from . import outside
from .report import Change, Skip, Tally, faults_fixed


@dataclass(frozen=True)
class Options:
    wide_turns: bool = False
    tolerance: float = DEFAULT_TOLERANCE
    timing: str = "CONSTANT_SPEED"
    only_selected_keys: bool = False
    frames: tuple[float, float] = (-np.inf, np.inf)
    """Only pairs of keys within these frames are repaired."""
    keep_level: bool = False
    live: bool = True
    left_out: Mapping[TrackId, Array] = field(default_factory=dict)
    """For some tracks, the sorted first frames of segments that are not repaired."""
    sensitivity: float = DEFAULT_SENSITIVITY
    """To pops. Twice as much finds those of half the size."""
    spares_ignored: bool = True
    """Whether findings that the user has ignored stay as they are."""

    def covers(self, track: Track, starts: Array, ends: Array) -> Mask:
        inside = (starts >= self.frames[0] - SAME_FRAME) & (ends <= self.frames[1] + SAME_FRAME)
        if self.only_selected_keys:
            inside &= track.selected(starts) & track.selected(ends)
        if (left_out := self.left_out.get(track.id)) is not None:
            first, last = left_out.searchsorted([starts - SAME_FRAME, ends - SAME_FRAME])
            inside &= first == last
        return np.asarray(inside)

    @property
    def is_partial(self) -> bool:
        return self.only_selected_keys or self.frames != Options.frames or bool(self.left_out)


DEFAULTS = Options()
Progress: TypeAlias = Callable[[float], None]
"""Is told the share of the work that is done."""


def unobserved(_share: float) -> None:
    pass


@dataclass
class Job:
    """Nothing is written while a job runs, so a failure part-way leaves the file as it was.

    Every edit goes through `attempt`. A track ends up either edited or refused, never both.
    """

    originals: Sequence[Track]
    options: Options = DEFAULTS
    progress: Progress = unobserved
    keep_numbers: Mapping[Track, str] = field(default_factory=dict)
    """Originals whose keyed poses must keep their very numbers, each with the reason."""
    refused: dict[Track, str] = field(default_factory=dict)
    """Originals that stay exactly as they are, each with the reason."""
    edits: dict[Track, Track] = field(default_factory=dict)
    """From each original to its repaired version."""
    records: dict[Track, Record | None] = field(default_factory=dict)
    """What is to be stored for each of these originals, edited or not. None removes its record."""
    spent: dict[Track, Array] = field(default_factory=dict)
    """For each original that was reduced, the tolerance spent on each keyed frame of its edit."""
    thinned_takes: set[Track] = field(default_factory=set)
    """Those of them that had been captured or baked."""
    warnings: list[str] = field(default_factory=list)
    shorten_blends: bool = False
    """Whether an NLA blend may change, by getting shorter."""
    keeps_cycles: bool = False
    """Whether a change on later cycles is a side effect to report, rather than the repair."""
    wide_turns_kept: int = 0
    keys_added: int = 0
    largest_error: float = 0.0
    largest_change: Change = field(default_factory=Change)
    summarize: Callable[[Tally], str] = faults_fixed
    needs_another_pass: set[TrackId] = field(default_factory=set)
    """Tracks in which these edits may bring out more to do. They get another pass."""
    error_free: set[Track] = field(default_factory=set)
    """Edited versions that by construction have no new error in their keys, and need no scan."""
    unfitted: set[Track] = field(default_factory=set)
    """Originals with a segment that only quaternions could follow."""
    same_numbers: set[Track] = field(default_factory=set)
    """Edited versions in which every pose has kept its numbers, and which need no proof."""
    ignored: dict[Track, set[Finding]] = field(default_factory=dict)
    """The ignored findings of the originals that were asked about."""
    _fixed: dict[Track, list[str]] = field(default_factory=dict)
    _notes: dict[Track, list[str]] = field(default_factory=dict)
    _original_of: dict[Track, Track] = field(default_factory=dict)

    @property
    def tracks(self) -> list[Track]:
        return [self.edits.get(track, track) for track in self.originals]

    def chunks(self, size: int = BATCH_KEYS) -> Iterator[list[Track]]:
        done = 0
        for chunk in chunks(self.tracks, size):
            yield chunk
            for track in chunk:
                track.forget_keys()
            done += len(chunk)
            self.progress(done / len(self.originals))

    def key_batches(self, types: Iterable[RotationType] = RotationType) -> Iterator[KeyBatch]:
        for chunk in self.chunks():
            yield from key_batches(chunk, types)

    def original(self, track: Track) -> Track:
        return self._original_of.get(track, track)

    def latest(self, track: Track) -> Track:
        original = self.original(track)
        return self.edits.get(original, original)

    def read_only_reason(self, track: Track) -> str:
        """Why the track cannot be edited at all, if so."""
        if (original := self.original(track)) in self.edits:
            return ""
        return self.refused.get(original) or track.context.read_only_reason(track)

    def attempt(
        self, track: Track, edit: Callable[[Track], Track], fixes: Iterable[str] = ()
    ) -> bool:
        """Replace a track with `edit(track)`, which mends one fault for each noun in `fixes`.

        If it cannot be edited, or `edit` raises `RefusalError`, the track is left whole: earlier
        edits of it in this job are dropped, and later ones are not tried.
        """
        original = self.original(track)
        try:
            if read_only_reason := self.read_only_reason(track):
                raise RefusalError(read_only_reason)
            result = edit(track)
            if result is track:
                return True
            if original in self.keep_numbers and stand_ins(original, result):
                raise RefusalError(self.keep_numbers[original])
        except RefusalError as refusal:
            self.refused[original] = str(refusal)
            self.edits.pop(original, None)
            self.records.pop(original, None)
            return False
        self.edits[original] = result
        self._original_of[result] = original
        self._fixed.setdefault(original, []).extend(fixes)
        return True

    def admits(self, track: Track, require: Callable[[Track], None]) -> bool:
        """An attempt that only checks, for repairs that go on to edit many tracks at once."""

        def checked(track: Track) -> Track:
            require(track)
            return track

        return self.attempt(track, checked)

    def is_left(self, track: Track) -> bool:
        """Whether the track was refused, or has a note."""
        original = self.original(track)
        return original in self.refused or original in self._notes

    def note(self, track: Track, reason: str) -> None:
        """Say why a part of the work on a track was not done. The rest of it stands."""
        notes = self._notes.setdefault(self.original(track), [])
        if reason not in notes:
            notes.append(reason)

    def tally(self) -> Tally:
        """Call it before the edits are written: it compares them with the stored curves."""
        reasons = {track: "; ".join(notes) for track, notes in self._notes.items()} | self.refused
        return Tally(
            track_count=len(self.originals),
            edited=frozenset(track.id for track in self.edits),
            left={t.id: Skip(t.id.action, t.target, reason) for t, reason in reasons.items()},
            fixed=Counter(noun for track in self.edits for noun in self._fixed[track]),
            keys_added=self.keys_added,
            largest_error=self.largest_error,
            largest_change=self.largest_change,
            wide_turns_kept=self.wide_turns_kept,
            warnings=(*outside.warnings(self.edits, with_cycles=self.keeps_cycles), *self.warnings),
            recorded=frozenset(track.id for track in self.records),
            unfitted={track.id: track.target for track in self.unfitted if track in self.records},
        )


Repair: TypeAlias = Callable[[Job], None]
