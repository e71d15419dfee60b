"""Euler keys that differ by a turn about one plain axis, which the path between them leaves.

Nearly every Euler path leaves its arc. It is a fault only where the keys show that one axis was
meant: one of the object's own, of the world, or of its parent.
"""

from collections.abc import Iterator

import numpy as np

from ... import core
from ...core.arrays import Array, Indices, Mask, unit
from ..model import KeyBatch, RotationType, Track
from .finding import Check, Finding, Kind, Severity, Verdict
from .gimbal import GIMBAL_LOCK
from .straying import (
    STRAIGHTEN,
    largest_strays,
    pairs_that_may_stray,
    pairs_to_judge,
    path_between,
)

WOBBLE = Kind("wobble", "wobble")
_MESSAGE = "wobbles {degrees} off its turn about {0} {1} axis"
_WOBBLES = Verdict(WOBBLE, Severity.WARNING, _MESSAGE, (STRAIGHTEN,))
VISIBLE_WOBBLE = np.radians(3)
# About one random turn in a thousand comes this near to one of the nine axes.
SAME_AXIS = np.radians(1)
_SAME_AXIS_COSINE = np.cos(SAME_AXIS)
# Whose axes they are. Where two agree, the first is named. A bone turns from its rest pose.
_OBJECT_SPACES = ("its own", "the world's", "its parent's")
_BONE_SPACES = ("its own", "the world's", "its rest pose's")


def plain_axes(start: Array, end: Array, world_axes: Array, cosine: float) -> Mask:
    """``(pairs, 3, 3)``: whether each pair turns about X, Y or Z of each of the three spaces."""
    in_own = unit(core.multiply(core.conjugate(start), end)[:, 1:], 0)
    in_parent = core.rotate_vector(start, in_own)
    in_world = np.einsum("pij,pj->pi", world_axes, in_parent)
    return np.asarray(np.abs(np.stack([in_own, in_world, in_parent], axis=1)) > cosine)


def _plain_axes(batch: KeyBatch, pairs: Indices) -> Mask:
    world_axes: Array = np.empty((len(pairs), 3, 3))
    for track, share in batch.by_track(pairs):
        world_axes[share] = track.context.world_axes(track)
    return plain_axes(batch.poses(pairs), batch.poses(pairs + 1), world_axes, _SAME_AXIS_COSINE)


def _has_keys_inside(batch: KeyBatch, track: Track, pairs: Indices) -> Mask:
    """A batch leaves out some frames that are keyed on only a few channels."""
    start, end = (track.keys.times.searchsorted(frames) for frames in batch.frames(pairs))
    return np.asarray(end - start > 1)


def _pairs_to_play(batch: KeyBatch) -> Iterator[tuple[Track, Indices]]:
    """Each track's pairs that are meant to turn about one plain axis, and may not."""
    suspects = pairs_that_may_stray(batch, VISIBLE_WOBBLE)
    if not len(suspects):
        return
    suspects = suspects[_plain_axes(batch, suspects).any(axis=(1, 2))]
    suspects = pairs_to_judge(batch, suspects)
    for track, share in batch.by_track(suspects):
        pairs = suspects[share][~_has_keys_inside(batch, track, suspects[share])]
        if track.known_mode and len(pairs):
            yield track, pairs


def _find(batch: KeyBatch) -> Iterator[Finding]:
    for track, pairs in _pairs_to_play(batch):
        strays = largest_strays(batch, pairs, path_between(batch, track, pairs), track.mode)
        visible = strays > VISIBLE_WOBBLE
        pairs, spaces = pairs[visible], _OBJECT_SPACES if track.bone is None else _BONE_SPACES
        for pair, stray, axes in zip(
            pairs, strays[visible], _plain_axes(batch, pairs), strict=True
        ):
            space, axis = np.argwhere(axes)[0].tolist()
            yield _WOBBLES.on(
                track, batch.times[pair : pair + 2], stray, spaces[space], "XYZ"[axis]
            )


def without_explained_wobbles(findings: list[Finding]) -> list[Finding]:
    """One finding for each pair of keys: the gimbal lock or the pop, where there is one."""
    if not any(finding.kind is WOBBLE for finding in findings):
        return findings
    causes = (f for f in findings if f.kind is GIMBAL_LOCK or f.kind.explains_pop)
    explained = {(f.track, f.start, f.end) for f in causes}
    return [
        f for f in findings if f.kind is not WOBBLE or (f.track, f.start, f.end) not in explained
    ]


CHECK = Check(_find, (WOBBLE,), [RotationType.EULER])
