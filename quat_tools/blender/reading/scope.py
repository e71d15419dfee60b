"""Which objects, bones and tracks an operator or command acts on."""

from collections.abc import Iterator
from typing import TypeAlias

import bpy
from bpy.types import Object, PoseBone, Scene, ViewLayer

from ...tracks.model import Track, TrackId
from .. import compat
from . import users
from .cache import AnimationCache
from .slots import Slot
from .subjects import in_pose_mode

Bones: TypeAlias = set[str | None] | None
"""Bone names, where None is the object itself; or None for all."""


def scene_of(view_layer: ViewLayer) -> Scene:
    assert isinstance(view_layer.id_data, Scene)
    return view_layer.id_data


def selected_bones(rig: Object) -> list[PoseBone]:
    return [bone for bone in rig.pose.bones if compat.is_selected(bone)] if rig.pose else []


def selection(view_layer: ViewLayer) -> dict[Object, Bones]:
    """From the view layer rather than the context, which has no selection inside a timer."""
    if not in_pose_mode(view_layer):
        return dict.fromkeys(view_layer.objects.selected)
    # Every rig in Pose Mode is being posed, whether or not its object is selected.
    posing = (each for each in view_layer.objects if each.mode == "POSE")
    posed = [each for each in posing if each.visible_get(view_layer=view_layer)]
    rigs = filter(None, [view_layer.objects.active, *posed])
    return {rig: {bone.name for bone in selected_bones(rig)} for rig in rigs}


def owners_in(scope: str, view_layer: ViewLayer | None = None) -> dict[Object, Bones]:
    view_layer = view_layer or bpy.context.view_layer
    assert view_layer is not None
    if scope == "FILE":
        return dict.fromkeys(bpy.data.objects)
    if scope == "SCENE":
        return dict.fromkeys(scene_of(view_layer).objects)
    selected = selection(view_layer)
    return selected if scope == "SELECTED" else dict.fromkeys(selected)


def slots_in(
    cache: AnimationCache,
    scope: str,
    view_layer: ViewLayer | None = None,
    *,
    with_strips: bool = False,
) -> dict[Slot, Bones]:
    """`with_strips` adds the NLA strips that play together with an active action."""
    if scope == "FILE":
        return dict.fromkeys(cache.all_slots())
    owners = owners_in(scope, view_layer)
    found: list[tuple[Slot | None, Object]] = []
    for owner in owners:
        if scope in ("SCENE", "RIG"):
            found += [(cache.slot(use.key), owner) for use in users.uses(owner)]
        elif active := users.active_use(owner):
            found.append((cache.slot(active.key), owner))
        if with_strips:
            found += [(slot, owner) for slot in cache.stacked_slots(owner).values()]
    if scope == "RIG" and owners:
        unused = [slot for slot in cache.all_slots() if not slot.uses]
        found += [(slot, owner) for slot in unused for owner in slot.owners if owner in owners]

    slots: dict[Slot, Bones] = {}
    for slot, owner in found:
        if slot is not None:
            bones, known = owners[owner], slots.get(slot, set())
            slots[slot] = None if bones is None or known is None else bones | known
    return slots


def track_ids_in(
    cache: AnimationCache, scope: str, view_layer: ViewLayer | None = None
) -> list[TrackId]:
    slots = slots_in(cache, scope, view_layer).items()
    return [TrackId(*slot.id, path) for slot, bones in slots for path in slot.paths(bones)]


def tracks_in(cache: AnimationCache, scope: str, *, with_strips: bool = False) -> Iterator[Track]:
    for slot, bones in slots_in(cache, scope, with_strips=with_strips).items():
        yield from map(slot.read, slot.paths(bones))
