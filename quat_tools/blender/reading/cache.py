"""A view of the file's animation for the length of one operation.

It caches references to Blender's data, which die on undo, so it must never be kept.
"""

import gc
from collections import defaultdict
from functools import cached_property
from typing import Self

import bpy
from bpy.types import ID, Action, Object

from ...tracks.model.ids import TrackId
from ...tracks.model.rotation_type import RotationType
from ...tracks.model.track import Track
from .. import compat
from ..fcurves.stored import PreviewAction
from . import nla_overlaps, users
from .data_paths import RotationPath, parse
from .drivers import Driver, find_drivers
from .nla_stack import Clip, SlotKey, layers
from .slots import Slot
from .users import Use


class AnimationCache:
    def __init__(self) -> None:
        self.previews = PreviewAction()
        self._slots: dict[Action, dict[str, Slot]] = {}
        self._modes: dict[Object, dict[str | None, tuple[str, ...]]] = {}
        self._stacks: dict[Object, tuple[list[list[Clip]], dict[Clip, Slot]]] = {}
        self._mixing: dict[Object, tuple[bool, set[str]]] = {}
        self._overlaps: dict[
            tuple[frozenset[Clip], RotationType], list[nla_overlaps.NlaOverlap]
        ] = {}

    def __enter__(self) -> Self:
        # Thousands of small objects would set off collection after collection, and none is garbage.
        self._collecting = gc.isenabled()
        gc.disable()
        return self

    def __exit__(self, *_: object) -> None:
        if self._collecting:
            gc.enable()
        self.previews.close()
        # Slots point back here. Breaking that loop frees the keys now, not at the next collection.
        for slots in self._slots.values():
            for slot in slots.values():
                vars(slot).clear()
        vars(self).clear()

    def slots(self, action: Action) -> dict[str, Slot]:
        if action not in self._slots:
            channelbags = compat.channelbags(action)
            self._slots[action] = {
                b.slot: Slot(self, SlotKey(action, b.slot), b) for b in channelbags
            }
        return self._slots[action]

    def slot(self, key: SlotKey) -> Slot | None:
        return self.slots(key.action).get(key.slot)

    def all_slots(self) -> list[Slot]:
        return [slot for action in bpy.data.actions for slot in self.slots(action).values()]

    @cached_property
    def _actions(self) -> dict[tuple[str, str], Action]:
        return {(a.name, a.library.filepath if a.library else ""): a for a in bpy.data.actions}

    def find_slot(self, track: TrackId) -> Slot | None:
        action = self._actions.get((track.action, track.library))
        return None if action is None else self.slots(action).get(track.slot)

    def find(self, track: TrackId) -> Track | None:
        slot = self.find_slot(track)
        return slot.read(track.path) if slot and track.path in slot.fcurves else None

    @cached_property
    def uses(self) -> dict[SlotKey, list[Use]]:
        found = defaultdict(list)
        for owner in bpy.data.objects:
            for use in users.uses(owner):
                found[use.key].append(use)
        return dict(found)

    @cached_property
    def rigs(self) -> dict[Object, set[str | None]]:
        return {o: set(self.modes(o)) for o in bpy.data.objects if o.pose}

    @cached_property
    def drivers(self) -> list[Driver]:
        return find_drivers()

    @cached_property
    def driven(self) -> set[tuple[ID, RotationPath]]:
        """The rotations and rotation modes that drivers set."""
        return {(d.holder, path) for d in self.drivers if (path := parse(d.fcurve.data_path))}

    def modes(self, owner: Object) -> dict[str | None, tuple[str, ...]]:
        """The rotation mode of each bone, and of the object itself under None."""
        if owner not in self._modes:
            bones = owner.pose.bones if owner.pose else ()
            self._modes[owner] = {None: (owner.rotation_mode,)}
            self._modes[owner].update({bone.name: (bone.rotation_mode,) for bone in bones})
        return self._modes[owner]

    def _stack(self, owner: Object) -> tuple[list[list[Clip]], dict[Clip, Slot]]:
        if owner not in self._stacks:
            stack = layers(owner)
            playing = [clip for layer in stack for clip in layer if not clip.muted]
            slots = {clip: slot for clip in playing if clip.key and (slot := self.slot(clip.key))}
            self._stacks[owner] = stack, slots
        return self._stacks[owner]

    def stacked_slots(self, owner: Object) -> dict[Clip, Slot]:
        """What plays in the object's NLA stack."""
        return self._stack(owner)[1]

    @property
    def has_nla(self) -> bool:
        return any(o.animation_data and o.animation_data.nla_tracks for o in bpy.data.objects)

    def may_mix(self, owner: Object, path: str) -> bool:
        """False only if one strip at a time sets the whole rotation, whichever are muted."""
        stack = self._stack(owner)[0]
        if not stack:
            return False
        if owner not in self._mixing:
            slots = {self.slot(clip.key) for layer in stack for clip in layer if clip.key}
            partial = {p for slot in slots if slot for p in slot.paths() if not slot.is_whole(p)}
            self._mixing[owner] = not users.only_replaces(owner), partial
        blends, partial = self._mixing[owner]
        return blends or path in partial

    def overlaps(
        self, owner: Object, path: str, rotation_type: RotationType
    ) -> list[nla_overlaps.NlaOverlap]:
        stack, slots = self._stack(owner)
        # Most bones are animated by the same strips, and so share one walk through the stack.
        animating = frozenset(clip for clip, slot in slots.items() if slot.animates_in_nla(path))
        if not animating:
            return []
        if (animating, rotation_type) not in self._overlaps:
            self._overlaps[animating, rotation_type] = nla_overlaps.overlaps(
                stack, animating, rotation_type
            )
        return self._overlaps[animating, rotation_type]
