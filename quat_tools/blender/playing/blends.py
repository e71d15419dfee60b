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
            for overlap in arranged.overlaps(owner, path, track.type):
                if overlap.mixing in (Mixing.FADE, Mixing.PARTIAL):
                    yield Window(RotationOwner(owner, track.bone), track, overlap)


def rows_of(window: Window, frames: Array) -> slice:
    return slice(*frames.searchsorted(window.overlap.span).tolist())


def is_no_longer(
    window: Window, frames: Array, column: int, before: Samples, after: Samples, replay: Replay
) -> bool:
    rows = rows_of(window, frames)
    old, new = (core.from_matrix(each.local[rows, column]) for each in (before, after))
    if window.overlap.mixing is Mixing.FADE:
        old_travel, new_travel = (core.angle_between(q[:-1], q[1:]).sum() for q in (old, new))
        return bool(new_travel <= old_travel + _AS_LONG)

    # At a steady influence nothing travels, but the short way stays nearer to where it starts.
    def without_the_top(trial: Trial) -> None:
        clip, name = window.overlap.clip, window.track.path.rpartition(".")[2]
        if clip.strip:
            trial.assign(clip.strip, "mute", True)
        else:
            trial.set_action(window.target.object, None)
        trial.assign(window.target.subject, name, window.track.type.default)

    start = core.from_matrix(replay(frames[rows], without_the_top).local[:, column])
    old_reach, new_reach = (core.angle_between(start, q).mean() for q in (old, new))
    return bool(new_reach <= old_reach + _AS_LONG)
