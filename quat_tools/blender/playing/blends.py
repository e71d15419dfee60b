"""Tell an NLA blend that a repair has made shorter from one that it has damaged.

Our reading of the NLA says where to look. What Blender plays there decides.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ... import core
from ...core.arrays import Array
from ...tracks.model import Mixing, Track
from ..reading import AnimationCache, NlaOverlap, RotationOwner, slot_of
from ..writing.trial import Trial
from .sampler import Samples

_AS_LONG = np.radians(1)

Replay = Callable[[Array, Callable[[Trial], None]], Samples]
"""Plays the unedited stand-ins at some frames, with the file arranged further."""


class Window(NamedTuple):
    """A blend in which an edited track takes part."""

    target: RotationOwner
    track: Track
    overlap: NlaOverlap


def windows(arranged: AnimationCache, tracks: Iterable[Track]) -> Iterator[Window]:
    places = {(o, track.path): track for track in tracks for o in slot_of(track).owners}
    for (owner, path), track in places.items():
        if track.bone in arranged.modes(owner):
            for overlap in arranged.overlaps(owner, path, track.type).all:
                if overlap.mixing in (Mixing.FADE, Mixing.PARTIAL):
                    yield Window(RotationOwner(owner, track.bone), track, overlap)


class Change:
    """The same frames, played before and after some edits."""

    def __init__(self, frames: Array, before: Samples, after: Samples, replay: Replay) -> None:
        self._frames, self._plays, self._replay = frames, (before, after), replay
        self._extra_travel: dict[int, Array] = {}

    def rows_of(self, window: Window) -> slice:
        return slice(*self._frames.searchsorted(window.overlap.span).tolist())

    def is_no_longer(self, window: Window, column: int) -> bool:
        rows = self.rows_of(window)
        if window.overlap.mixing is Mixing.FADE:
            return bool(self._extra_steps(column)[rows.start : rows.stop - 1].sum() <= _AS_LONG)

        # At a steady influence nothing travels, but the short way stays nearer to where it starts.
        def without_the_top(trial: Trial) -> None:
            clip, name = window.overlap.clip, window.track.path.rpartition(".")[2]
            if clip.strip:
                trial.assign(clip.strip, "mute", True)
            else:
                trial.set_action(window.target.object, None)
            trial.assign(window.target.subject, name, window.track.type.default)

        start = core.from_matrix(self._replay(self._frames[rows], without_the_top).local[:, column])
        old_reach, new_reach = (
            core.angle_between(start, core.from_matrix(each.local[rows, column])).mean()
            for each in self._plays
        )
        return bool(new_reach <= old_reach + _AS_LONG)

    def _extra_steps(self, column: int) -> Array:
        """How much further than before a subject turns from each frame to the next."""
        if column not in self._extra_travel:
            poses = (core.from_matrix(each.local[:, column]) for each in self._plays)
            old, new = (core.angle_between(q[:-1], q[1:]) for q in poses)
            self._extra_travel[column] = new - old
        return self._extra_travel[column]
