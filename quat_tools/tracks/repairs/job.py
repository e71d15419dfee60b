"""One run of repairs: what was asked, the edits so far, and what to tell the user."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...core import Array
from ..curve import SAME_FRAME
from ..forms import Form
from ..table import BATCH_KEYS, Table, batches, tables
from ..track import RefusalError, Track
from ..wording import counted

DEFAULT_TOLERANCE = float(np.radians(0.05))


@dataclass(frozen=True)
class Options:
    wide_turns: bool = False
    tolerance: float = DEFAULT_TOLERANCE
    timing: str = "CONSTANT_SPEED"
    only_selected_keys: bool = False
    frames: tuple[float, float] = (-np.inf, np.inf)
    """Only pairs of keys within these frames are repaired."""

    def covers(self, track: Track, starts: Array, ends: Array) -> Array:
        inside = (starts >= self.frames[0] - SAME_FRAME) & (ends <= self.frames[1] + SAME_FRAME)
        if self.only_selected_keys:
            inside &= track.selected(starts) & track.selected(ends)
        return np.asarray(inside)

    @property
    def is_partial(self) -> bool:
        return self.only_selected_keys or self.frames != Options.frames


class Skip(NamedTuple):
    action: str
    target: str
    reason: str

    def __str__(self) -> str:
        return f"{self.action} › {self.target}: {self.reason}"


@dataclass
class Job:
    """Nothing is written while a job runs, so a failure part-way leaves the file as it was."""

    originals: Sequence[Track]
    options: Options = field(default_factory=Options)
    progress: Callable[[float], None] = lambda _fraction: None
    shorten_blends: bool = False
    fixed: Counter[str] = field(default_factory=Counter)
    skipped: list[Skip] = field(default_factory=list)
    wide_turns_kept: int = 0
    result: str = ""
    """For a repair with more to say than counts."""
    warning: str = ""
    edits: dict[Track, Track] = field(default_factory=dict)
    """From each original to its repaired version."""
    refused: dict[Track, str] = field(default_factory=dict)
    changed: bool = False
    _original_of: dict[Track, Track] = field(default_factory=dict)

    @property
    def tracks(self) -> list[Track]:
        return [self.edits.get(track, track) for track in self.originals]

    def batches(self, size: int = BATCH_KEYS) -> Iterator[list[Track]]:
        done = 0
        for batch in batches(self.tracks, size):
            yield batch
            for track in batch:
                track.forget_keys()
            done += len(batch)
            self.progress(done / len(self.originals))

    def tables(self, forms: Iterable[Form] = Form) -> Iterator[Table]:
        for batch in self.batches():
            yield from tables(batch, forms)

    def latest(self, track: Track) -> Track:
        return self.edits.get(self._original_of.get(track, track), track)

    def replace(self, track: Track, repaired: Track) -> None:
        if repaired is not track:
            original = self._original_of.get(track, track)
            self.edits[original] = repaired
            self._original_of[repaired] = original
            self.changed = True

    def skip(self, track: Track, reason: RefusalError | str) -> None:
        self.refused[self._original_of.get(track, track)] = str(reason)
        self.skipped.append(Skip(track.id.action, track.target, str(reason)))

    def summary(self) -> str:
        if self.result:
            return self.result
        counts = ", ".join(counted(count, noun) for noun, count in self.fixed.items() if count)
        if not counts:
            return "Nothing was fixed" if self.skipped else "Nothing to fix"
        return f"Fixed {counts} in {counted(len(self.edits), 'track')}"
