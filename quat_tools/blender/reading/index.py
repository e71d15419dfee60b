"""Who plays which slot, in which rotation mode and NLA stack. Each answer is found once."""

from abc import ABC, abstractmethod
from collections import defaultdict
from functools import cached_property
from typing import Any, Generic, TypeVar

import bpy
from bpy.types import ID, Action, Object

from ...tracks.model import RefusalError, RotationType, SlotId, Track, TrackId
from .. import compat
from ..compat import Channelbag
from ..fcurves.stored import PreviewAction
from . import users
from .data_paths import RotationPath, parse
from .drivers import Driver, drivers_of, find_animated
from .ids import block_id
from .nla_overlaps import Overlaps, overlaps
from .nla_stack import Clip, SlotKey, layers
from .records import TrackRecords
from .slot_curves import SlotCurves
from .users import Use

# Slots ask the index about each other, so it leaves the making of them to `AnimationCache`.
SlotType = TypeVar("SlotType", bound=SlotCurves)


class AnimationIndex(ABC, Generic[SlotType]):
    def __init__(self) -> None:
        self.previews = PreviewAction()
        self._slots: dict[Action, dict[str, SlotType]] = {}
        self._records: dict[Action, TrackRecords] = {}
        self._partners: dict[TrackId, Track | None] = {}
        self._modes: dict[Object, dict[str | None, tuple[str, ...]]] = {}
        self._stacks: dict[Object, tuple[list[list[Clip]], dict[Clip, SlotType]]] = {}
        self._mixing: dict[Object, tuple[bool, set[str]]] = {}
        self._walks: dict[tuple[frozenset[Clip], RotationType], Overlaps] = {}
        self._overlaps: dict[tuple[Object, str], Overlaps] = {}

    @abstractmethod
    def _new_slot(self, key: SlotKey, channelbag: Channelbag) -> SlotType: ...

    def slots(self, action: Action) -> dict[str, SlotType]:
        if (slots := self._slots.get(action)) is None:
            slots = self._slots[action] = {}
            for channelbag in compat.channelbags(action):
                key = SlotKey(action, channelbag.slot)
                slots[key.slot] = self._new_slot(key, channelbag)
        return slots

    def records(self, action: Action) -> TrackRecords:
        if action not in self._records:
            self._records[action] = TrackRecords(action, self.slots(action))
        return self._records[action]

    def slot(self, key: SlotKey) -> SlotType | None:
        return self.slots(key.action).get(key.slot)

    def all_slots(self) -> list[SlotType]:
        return [slot for action in bpy.data.actions for slot in self.slots(action).values()]

    @cached_property
    def _actions(self) -> dict[tuple[str, str], Action]:
        return {block_id(action): action for action in bpy.data.actions}

    def find_slot(self, track: TrackId | SlotId) -> SlotType | None:
        action = self._actions.get(track[:2])
        return None if action is None else self.slots(action).get(track.slot)

    def read(self, track: TrackId) -> Track | None:
        slot, path = self.find_slot(track), track.path
        return slot.read(path, track) if slot and path in slot.fcurves else None

    def require(self, track: TrackId) -> Track:
        if found := self.read(track):
            return found
        raise RefusalError("That bone or its curves were renamed or deleted since the last scan")

    def partner(self, track: TrackId) -> Track | None:
        """Like `read`, but kept: one strip's track is asked for by each that blends with it."""
        if track not in self._partners:
            self._partners[track] = self.read(track)
        return self._partners[track]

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
    def camera_carriers(self) -> set[Object]:
        """Cameras, their parents, and the parents of those."""
        found: set[Object] = set()
        generation = {o for o in bpy.data.objects if o.type == "CAMERA"}
        while generation:
            found |= generation
            generation = {each.parent for each in generation if each.parent} - found
        return found

    @cached_property
    def animated(self) -> list[tuple[ID, Any]]:
        return find_animated()

    @cached_property
    def drivers(self) -> list[Driver]:
        return drivers_of(self.animated)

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

    def _stack(self, owner: Object) -> tuple[list[list[Clip]], dict[Clip, SlotType]]:
        if owner not in self._stacks:
            stack = layers(owner)
            playing = [clip for layer in stack for clip in layer if not clip.muted]
            slots = {clip: slot for clip in playing if clip.key and (slot := self.slot(clip.key))}
            self._stacks[owner] = stack, slots
        return self._stacks[owner]

    def stacked_slots(self, owner: Object) -> dict[Clip, SlotType]:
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
            blends = not users.only_replaces(owner)
            keys = () if blends else {clip.key for layer in stack for clip in layer if clip.key}
            slots = filter(None, map(self.slot, keys))
            partial = {path for slot in slots for path in slot.paths() if not slot.is_whole(path)}
            self._mixing[owner] = blends, partial
        blends, partial = self._mixing[owner]
        return blends or path in partial

    def overlaps(self, owner: Object, path: str, rotation_type: RotationType) -> Overlaps:
        if (found := self._overlaps.get((owner, path))) is None:
            stack, slots = self._stack(owner)
            # Most bones are animated by the same strips, and so share one walk through the stack.
            animating = frozenset(c for c, slot in slots.items() if slot.animates_in_nla(path))
            if (animating, rotation_type) not in self._walks:
                self._walks[animating, rotation_type] = overlaps(stack, animating, rotation_type)
            found = self._overlaps[owner, path] = self._walks[animating, rotation_type]
        return found
