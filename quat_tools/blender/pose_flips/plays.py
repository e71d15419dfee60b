"""What to play for a scope: each scene as it is, and each other action by itself."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Object, Scene, ViewLayer

from ...tracks.model import SlotId
from ..playing.sampler import LAST_FRAME
from ..reading import AnimationCache, Role, Slot, users
from ..reading.ids import BlockId, block_id
from ..reading.rigging import is_rigged
from ..reading.scope import owners_in

WIDE_SCOPES = ("RIG", "SCENE", "FILE")


class Play(NamedTuple):
    """Only names and numbers, so that it outlives an undo."""

    scene: BlockId
    objects: tuple[BlockId, ...]
    start: int
    end: int
    """In the animation's own time, before Time Stretching."""
    action: SlotId | None = None
    """Played by itself on the one object, in place of its own animation."""

    @property
    def length(self) -> int:
        return self.end - self.start


def enclosing_frames(start: float, end: float) -> tuple[int, int]:
    """Within what Blender can play, whatever the keys say."""
    first, last = np.clip(np.nan_to_num([start, end]), -LAST_FRAME, LAST_FRAME).tolist()
    return math.floor(first), math.ceil(last)


def rigged_in(scope: str, view_layer: ViewLayer | None = None) -> list[Object]:
    """A flip shows far from the control that makes it, so whole rigs are always played."""
    return list(filter(is_rigged, owners_in(scope, view_layer)))


def plays_in(cache: AnimationCache, scope: str) -> list[Play]:
    owners = rigged_in(scope)
    plays = list(scene_plays(owners, every_scene=scope == "FILE"))
    if scope in WIDE_SCOPES:
        plays += action_plays(cache, owners)
    return plays


def scene_plays(owners: list[Object], *, every_scene: bool) -> Iterator[Play]:
    """An object that is in none of the scenes plays with the present one."""
    present = bpy.context.scene
    assert present is not None
    members: dict[Scene, list[Object]] = {}
    for scene in bpy.data.scenes if every_scene else (present,):
        inside = set(scene.objects)
        members[scene] = [owner for owner in owners if owner in inside]
    placed = {owner for own in members.values() for owner in own}
    members[present] += [owner for owner in owners if owner not in placed]
    for scene, own in members.items():
        if own:
            frames = enclosing_frames(*users.scene_range(scene))
            yield Play(block_id(scene), tuple(map(block_id, own)), *frames)


def action_plays(
    cache: AnimationCache, owners: list[Object], slots: Iterable[Slot] | None = None
) -> Iterator[Play]:
    """Of these slots, or of all, the owners' that do not come up as the scene plays."""
    scene, wanted = bpy.context.scene, set(owners)
    assert scene is not None
    for slot in (cache.all_slots() if slots is None else slots) if owners else ():
        start, end = enclosing_frames(*slot.own_range)
        for owner in slot.owners if end > start else ():
            if owner in wanted and _needs_its_own_play(slot, owner, scene):
                yield Play(block_id(scene), (block_id(owner),), start, end, slot.id)


def _needs_its_own_play(slot: Slot, owner: Object, scene: Scene) -> bool:
    uses = [use for use in slot.uses if use.owner == owner]
    # An Action constraint's action is made for the constraint, and need not suit assigning.
    if uses and all(use.role is Role.CONSTRAINT for use in uses):
        return False
    first, last = users.scene_range(scene)
    for use in uses:
        clip = use.clip if use.clip and use.clip.strip else None
        if use.plays and (clip is None or (clip.start < last and clip.end > first)):
            return False
    return True
