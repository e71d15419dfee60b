"""Which tracks an operator or command acts on."""

from collections.abc import Iterator
from typing import TypeAlias

import bpy
from bpy.types import Object, PoseBone, Scene, ViewLayer

from ..tracks.track import Track
from . import compat, users
from .library import Library
from .slots import Slot

Bones: TypeAlias = set[str | None] | None
"""Bone names, where None is the object itself; or None for all."""


def scene_of(view_layer: ViewLayer) -> Scene:
    assert isinstance(view_layer.id_data, Scene)
    return view_layer.id_data


def in_pose_mode(view_layer: ViewLayer) -> bool:
    active = view_layer.objects.active
    return active is not None and active.mode == "POSE"


def selected_bones(rig: Object) -> list[PoseBone]:
    return [bone for bone in rig.pose.bones if compat.is_selected(bone)] if rig.pose else []


def selection(view_layer: ViewLayer) -> dict[Object, Bones]:
    """From the view layer rather than the context, which has no selection inside a timer."""
    selected = list(view_layer.objects.selected)
    if not in_pose_mode(view_layer):
        return dict.fromkeys(selected)
    rigs = [
        o for o in dict.fromkeys([view_layer.objects.active, *selected]) if o and o.mode == "POSE"
    ]
    return {rig: {bone.name for bone in selected_bones(rig)} for rig in rigs}


def slots_in(
    library: Library, scope: str, view_layer: ViewLayer | None = None
) -> dict[Slot, Bones]:
    """`STACK`, which blends need, is `SELECTED` plus the NLA strips that play with it."""
    if scope == "FILE":
        return dict.fromkeys(library.all_slots())
    view_layer = view_layer or bpy.context.view_layer
    assert view_layer is not None
    owners = (
        dict.fromkeys(scene_of(view_layer).objects) if scope == "SCENE" else selection(view_layer)
    )
    if scope in ("ACTION", "RIG"):
        owners = dict.fromkeys(owners)
    found: list[tuple[Slot | None, Object]] = []
    for owner in owners:
        if scope in ("SCENE", "RIG"):
            found += [(library.slot(use.key), owner) for use in users.uses(owner)]
        elif active := users.active_use(owner):
            found.append((library.slot(active.key), owner))
        if scope == "STACK":
            found += [(slot, owner) for slot in library.stacked_slots(owner).values()]
    if scope == "RIG" and owners:
        unused = [slot for slot in library.all_slots() if not slot.uses]
        found += [(slot, owner) for slot in unused for owner in slot.owners if owner in owners]

    slots: dict[Slot, Bones] = {}
    for slot, owner in found:
        if slot is not None:
            bones, known = owners[owner], slots.get(slot, set())
            slots[slot] = None if bones is None or known is None else bones | known
    return slots


def tracks_in(library: Library, scope: str) -> Iterator[Track]:
    for slot, bones in slots_in(library, scope).items():
        yield from map(slot.read, slot.paths(bones))
