"""Play a long NLA stack a stretch at a time, on copies that hold only that stretch's strips.

Blender goes through every strip on every frame, so a whole stack costs the square of its length.
The copies share the actions of their object, and Blender still plays every frame. Since our own
reading chooses the strips, the whole stack is played on a few frames too, and has to agree.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from math import ceil
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Object

from ...core.arrays import Array
from ..reading import Driver, RotationOwner, users
from ..reading.nla_outline import Outline, outline_of, strip_count, strips_that_matter
from .movement import Movement
from .sampler import Samples, sample

# Fewer strips, or fewer frames, play faster than a copy and its scene are set up.
_FEW_STRIPS = 24
_FEW_FRAMES = 80
# Each copy is made from one that is already shorter, so that none starts from the whole stack.
_MOST_PARTS = 8
_WORTH_CUTTING = 0.75
_FRAMES_TO_COMPARE = 8


class _Excerpt(NamedTuple):
    """An object or a copy of it, with the strips that it has."""

    holder: Object
    outline: Outline


def is_long(owner: Object) -> bool:
    animation = owner.animation_data
    tracks = animation.nla_tracks if animation else ()
    return sum(len(track.strips) for track in tracks) > _FEW_STRIPS


def sample_in_excerpts(
    objects: Sequence[Object], frames: Array, drivers: Sequence[Driver], stacked: Sequence[Object]
) -> Samples | None:
    """As `sample` would, for sorted frames. None if the stacks have to be played whole.

    `stacked` are those of the objects to copy. They have no drivers, and nothing else follows them.
    """
    if len(frames) <= _FEW_FRAMES:
        return None
    excerpts = {o: _Excerpt(o, outline) for o in stacked if (outline := outline_of(o))}
    if not excerpts:
        return None
    parts = list(_played_parts(objects, frames, drivers, excerpts))
    samples = Samples(
        parts[0].subjects,
        np.concatenate([part.local for part in parts]),
        np.concatenate([part.final for part in parts]),
        np.concatenate([part.values for part in parts]),
        list(dict.fromkeys(driver for part in parts for driver in part.unplayed)),
    )
    rows = np.linspace(0, len(frames) - 1, _FRAMES_TO_COMPARE).astype(int)
    whole = sample(objects, frames[rows], drivers)
    if any(part.subjects != whole.subjects for part in parts):
        return None
    picked = whole._replace(
        local=samples.local[rows], final=samples.final[rows], values=samples.values[rows]
    )
    return None if Movement.between(whole, picked).amount.any() else samples


def _played_parts(
    objects: Sequence[Object],
    frames: Array,
    drivers: Sequence[Driver],
    excerpts: Mapping[Object, _Excerpt],
) -> Iterator[Samples]:
    for part in np.array_split(frames, min(ceil(len(frames) / _FEW_FRAMES), _MOST_PARTS)):
        with ExitStack() as copies:
            cut = {o: copies.enter_context(_cut(each, part)) for o, each in excerpts.items()}
            if len(part) > _FEW_FRAMES and _size(cut) < _WORTH_CUTTING * _size(excerpts):
                yield from _played_parts(objects, part, drivers, cut)
                continue
            originals = {(cut[o].holder if o in cut else o): o for o in objects}
            samples = sample(list(originals), part, drivers)
            subjects = [RotationOwner(originals[o], bone) for o, bone in samples.subjects]
            yield samples._replace(subjects=subjects)


def _size(excerpts: Mapping[Object, _Excerpt]) -> int:
    return sum(strip_count(each.outline) for each in excerpts.values())


@contextmanager
def _cut(excerpt: _Excerpt, frames: Array) -> Iterator[_Excerpt]:
    """A temporary copy, without the strips that have no say on these frames."""
    kept = strips_that_matter(excerpt.outline, float(frames[0]), float(frames[-1]))
    copy = excerpt.holder.copy()
    try:
        tracks = users.animation_of(copy).nla_tracks
        outline = []
        for track, strips, numbers in zip(list(tracks), excerpt.outline, kept, strict=True):
            if not numbers:
                tracks.remove(track)
                continue
            for number, strip in enumerate(list(track.strips)):
                if number not in numbers:
                    track.strips.remove(strip)
            outline.append([strips[number] for number in sorted(numbers)])
        yield _Excerpt(copy, outline)
    finally:
        bpy.data.objects.remove(copy)
