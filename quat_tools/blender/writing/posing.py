"""Keep unkeyed posing, which Blender throws away when it plays an edited action afresh."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy
from bpy.types import Object

from ...tracks.model import RotationType
from ..reading import AnimationCache, Property, parse, path_to, users
from ..reading.data_paths import ROTATION_TYPES
from ..reading.subjects import subject

# Further than this from its curve, a value was set by hand.
_POSED = 1e-5


@contextmanager
def posing_kept(
    cache: AnimationCache, owners: Iterable[Object], edited: set[str]
) -> Iterator[None]:
    """For work that edits the curves at the data paths in `edited`, or changes the NLA."""
    view_layer, scene = bpy.context.view_layer, bpy.context.scene
    assert view_layer is not None
    assert scene is not None
    frame = scene.frame_current_final
    posed = [(o, path) for o in owners for path in _posed_paths(cache, o, frame, edited)]
    in_scene = set(scene.objects) if posed else set()
    posed = [(owner, path) for owner, path in posed if owner in in_scene]
    try:
        yield
    finally:
        # Nothing has been evaluated yet, so the properties still hold the posing.
        properties = [found for owner, path in posed if (found := _property(owner, path))]
        values = [_copy(each.get()) for each in properties]
        if properties:
            view_layer.update()
        for each, value in zip(properties, values, strict=True):
            if _copy(each.get()) != value:
                each.set(value)


def _posed_paths(cache: AnimationCache, owner: Object, frame: float, edited: set[str]) -> set[str]:
    active = users.active_use(owner)
    stacked = cache.stacked_slots(owner)
    if any(clip.strip for clip in stacked):
        # What the NLA would play is not known, so all that is not being edited counts as posed.
        slots = set(stacked.values())
        return {fcurve.data_path for slot in slots for fcurve in slot.channelbag.fcurves} - edited
    slot = active and cache.slot(active.key)
    fcurves = slot.channelbag.fcurves if slot else ()
    return {c.data_path for c in fcurves if not c.mute and _is_off_its_curve(owner, c, frame)}


def _is_off_its_curve(owner: Object, fcurve: Any, frame: float) -> bool:
    try:
        value: Any = owner.path_resolve(fcurve.data_path)
        number = value if isinstance(value, int | float) else value[fcurve.array_index]
        return not math.isclose(number, fcurve.evaluate(frame), rel_tol=_POSED, abs_tol=_POSED)
    except (IndexError, TypeError, ValueError):
        return False


def _property(owner: Object, path: str) -> Property | None:
    """A posed rotation follows its bone into another mode."""
    found = parse(path)
    if found and found.property_name in ROTATION_TYPES and (holder := subject(owner, found.bone)):
        prefix = found.property_name.removesuffix(ROTATION_TYPES[found.property_name].property_name)
        path = path_to(found.bone, prefix + RotationType.of(holder.rotation_mode).property_name)
    return Property.at(owner, path)


def _copy(value: Any) -> Any:
    return value if isinstance(value, int | float | str) else tuple(value)
