"""Play a long NLA stack a stretch at a time, on copies that hold only that stretch's strips.

Blender goes through every strip on every frame, so a whole stack costs the square of its length.
The copies share the actions of their object, and Blender still plays every frame. Since our own
reading chooses the strips, the whole stack is played on a few frames too, and has to agree.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from math import ceil
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Object

from ...core.arrays import Array
from ..reading import Driver, RotationOwner, Slot, Use, users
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
    if len(frames) <= _FEW_FRAMES or not (stacks := _whole_stacks(stacked)):
        return None
    parts = list(_played_parts(objects, frames, drivers, stacks))
    rows = np.linspace(0, len(frames) - 1, _FRAMES_TO_COMPARE).astype(int)
    whole = sample(objects, frames[rows], drivers)
    if any(part.subjects != whole.subjects for part in parts):
        return None
    samples = _joined(parts)
    picked = whole._replace(
        local=samples.local[rows], final=samples.final[rows], values=samples.values[rows]
    )
    return None if Movement.between(whole, picked).amount.any() else samples


class SingleFrames:
    """Plays a few frames many times over, to find which edit is to blame for known damage.

    The stacks are read once and never compared with the whole, so this proves nothing safe.
    """

    def __init__(self, stacked: Sequence[Object]) -> None:
        self._stacks = _whole_stacks(stacked)

    def sample(
        self, objects: Sequence[Object], frames: Array, drivers: Sequence[Driver]
    ) -> Samples | None:
        """None if there is no long stack."""
        if not self._stacks:
            return None
        singles = frames[:, None]
        return _joined(
            [p for f in singles for p in _played_parts(objects, f, drivers, self._stacks)]
        )

    def slots_in_play(self, slots: Iterable[Slot], frames: Array) -> set[Slot]:
        """Those of them that may have a say on these frames."""
        shown = {
            (owner, key)
            for owner, (_, outline) in self._stacks.items()
            for frame in frames.tolist()
            for strips, kept in zip(outline, strips_that_matter(outline, frame, frame), strict=True)
            for number in kept
            for key in strips[number].slots
        }

        def may_show(use: Use) -> bool:
            in_long_stack = use.owner in self._stacks and use.clip and use.clip.strip
            return not in_long_stack or (use.owner, use.key) in shown

        return {slot for slot in slots if not slot.uses or any(map(may_show, slot.uses))}


def _whole_stacks(stacked: Sequence[Object]) -> dict[Object, _Excerpt]:
    return {owner: _Excerpt(owner, outline) for owner in stacked if (outline := outline_of(owner))}


def _joined(parts: Sequence[Samples]) -> Samples:
    return Samples(
        parts[0].subjects,
        np.concatenate([part.local for part in parts]),
        np.concatenate([part.final for part in parts]),
        np.concatenate([part.values for part in parts]),
        list(dict.fromkeys(driver for part in parts for driver in part.unplayed)),
    )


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
