"""What a repair tells the user. A report holds only text and numbers, so it outlives an undo."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..model import TrackId, counted, frame_text, in_degrees

_NOTHING_TO_FIX = "Nothing to fix"


class Skip(NamedTuple):
    action: str
    target: str
    reason: str

    def __str__(self) -> str:
        return f"{self.action} › {self.target}: {self.reason}"


@dataclass(frozen=True)
class Report:
    result: str
    changed: bool
    track_count: int = 0
    """Tracks in scope, changed or not."""
    skipped: tuple[Skip, ...] = ()
    """Left exactly as they were, each listed once."""
    unfinished: tuple[Skip, ...] = ()
    """Changed, with a part that could not be done."""
    wide_turns_kept: int = 0
    warnings: tuple[str, ...] = ()
    unfitted: Mapping[TrackId, str] = field(default_factory=dict)
    """Tracks with a segment that only quaternions could follow, each with its bone or object."""
    recorded: frozenset[TrackId] = frozenset()
    """Tracks whose record was written."""
    skip_noun: str = "track"
    """What each of `skipped` is."""

    def warning_of(self, more: tuple[str, ...]) -> "Report":
        return replace(self, warnings=self.warnings + more)

    def followed_by(self, later: "Report") -> "Report":
        """For two repairs of the same tracks."""
        results = [each for each in (self.result, later.result) if each != _NOTHING_TO_FIX]
        return Report(
            ". ".join(results) or _NOTHING_TO_FIX,
            self.changed or later.changed,
            later.track_count,
            tuple(dict.fromkeys(self.skipped + later.skipped)),
            tuple(dict.fromkeys(self.unfinished + later.unfinished)),
            self.wide_turns_kept + later.wide_turns_kept,
            self.warnings + later.warnings,
        )

    def summary(self) -> str:
        return ". ".join([self.result, *self.warnings])


class Change(NamedTuple):
    """Where the motion differs most from what it was."""

    angle: float = 0.0
    target: str = ""
    frame: float = 0.0

    def describe(self) -> str:
        angle, frame = in_degrees(math.degrees(self.angle)), frame_text(round(self.frame, 1))
        return f"{angle} on {self.target} at frame {frame}"


@dataclass(frozen=True)
class Tally:
    """What one or more passes of a repair have done, before it is put into words."""

    track_count: int
    edited: frozenset[TrackId]
    left: Mapping[TrackId, Skip]
    fixed: Counter[str]
    keys_added: int
    largest_error: float
    largest_change: Change
    wide_turns_kept: int
    warnings: tuple[str, ...]
    unfitted: Mapping[TrackId, str]
    recorded: frozenset[TrackId]

    def then(self, later: "Tally", revisited: Collection[TrackId]) -> "Tally":
        """With a later pass over some of the tracks, which may have mended what this one left."""
        left = {n: skip for n, skip in self.left.items() if n not in revisited or n in later.left}
        left |= {name: skip for name, skip in later.left.items() if name in later.edited}
        return replace(
            self,
            edited=self.edited | later.edited,
            left=left,
            fixed=self.fixed + later.fixed,
            keys_added=self.keys_added + later.keys_added,
            largest_error=max(self.largest_error, later.largest_error),
            largest_change=max(self.largest_change, later.largest_change),
        )

    def report(self, summarize: Callable[["Tally"], str]) -> Report:
        return Report(
            summarize(self),
            changed=bool(self.edited),
            track_count=self.track_count,
            skipped=tuple(skip for name, skip in self.left.items() if name not in self.edited),
            unfinished=tuple(skip for name, skip in self.left.items() if name in self.edited),
            wide_turns_kept=self.wide_turns_kept,
            warnings=self.warnings,
            unfitted=self.unfitted,
            recorded=self.recorded,
        )


def counted_tracks(tracks: Collection[TrackId]) -> str:
    """With the number of actions, which is why a rig may have more tracks than bones."""
    text, actions = counted(len(tracks), "track"), {track.action for track in tracks}
    return f"{text} in {len(actions):,} actions" if len(actions) > 1 else text


def faults_fixed(tally: Tally) -> str:
    if not tally.fixed:
        return "Nothing was fixed" if tally.left else _NOTHING_TO_FIX
    counts = ", ".join(counted(count, noun) for noun, count in tally.fixed.items())
    return f"Fixed {counts} in {counted(len(tally.edited), 'track')}"
