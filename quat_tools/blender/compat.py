"""Every difference between the supported Blender versions.

The stubs describe one version, so what differs is typed as `Any`.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import bpy
from bpy.types import ID, Action, FCurve, Object, PoseBone

HAS_SLOTS = bpy.app.version >= (4, 4)
POSE_ASSETS_CONVERT_MODES = bpy.app.version >= (5, 3)
_POSE_BONES_SELECT = bpy.app.version >= (5, 0)


class Channelbag(NamedTuple):
    """The curves of one action slot. Before slots, an action is one channelbag named ""."""

    slot: str
    holder: Any

    @property
    def fcurves(self) -> Any:
        return self.holder.fcurves

    def new_fcurve(self, path: str, index: int, group: str = "") -> FCurve:
        fcurve: FCurve = self.fcurves.new(path, index=index)
        if group:
            fcurve.group = self.holder.groups.get(group) or self.holder.groups.new(group)
        return fcurve


def channelbags(action: Any) -> list[Channelbag]:
    if not HAS_SLOTS:
        return [Channelbag("", action)]
    # Through `strip.channelbags`, reading keys in bulk is five times slower.
    return [
        Channelbag(slot.identifier, channelbag)
        for layer in action.layers
        for strip in layer.strips
        for slot in action.slots
        if (channelbag := strip.channelbag(slot)) is not None
    ]


def new_channelbag(action: Any, name: str) -> Channelbag:
    """The first channelbag of a new action."""
    if not HAS_SLOTS:
        return Channelbag("", action)
    slot = action.slots.new("OBJECT", name)
    strip = action.layers.new("Layer").strips.new(type="KEYFRAME")
    return Channelbag(slot.identifier, strip.channelbag(slot, ensure=True))


def played_slot(user: Any) -> str | None:
    """The slot that animation data, a strip or a constraint plays; None if it plays none."""
    if not HAS_SLOTS:
        return ""
    return None if user.action_slot is None else str(user.action_slot.identifier)


def slot_state(animation: Any) -> dict[str, Any]:
    """The settings that assigning an action changes, in the order in which to restore them."""
    names = ("action", "action_slot", "last_slot_identifier") if HAS_SLOTS else ("action",)
    return {name: getattr(animation, name) for name in names}


def tweak_storage_slot(animation: Any) -> str | None:
    if not HAS_SLOTS:
        return ""
    handle = animation.action_slot_handle_tweak_storage
    slots = animation.action_tweak_storage.slots
    return next((slot.identifier for slot in slots if slot.handle == handle), None)


def assign(user: Any, action: Action, slot: str) -> None:
    """Assign an action and its slot. Without the slot, nothing may play."""
    user.action = action
    if HAS_SLOTS:
        user.action_slot = user.action.slots[slot]


def open_slot_rows(action: Any) -> int | None:
    """The Action Editor's rows above an action's curves. None unless it has one open slot."""
    if not HAS_SLOTS:
        return 0
    return 1 if len(action.slots) == 1 and action.slots[0].show_expanded else None


def has_annotations(scene: Any) -> bool:
    return (
        getattr(scene, "annotation" if bpy.app.version >= (5, 0) else "grease_pencil") is not None
    )


def data_blocks() -> Iterator[ID]:
    """Every data-block in the file, of every type that this Blender has."""
    for kind in bpy.data.bl_rna.properties:
        # In Blender 5 `all_ids` lists them a second time.
        if kind.type == "COLLECTION" and kind.identifier != "all_ids":
            yield from getattr(bpy.data, kind.identifier)


def _selectable(bone: PoseBone) -> Any:
    return bone if _POSE_BONES_SELECT else bone.bone


def is_selected(bone: PoseBone) -> bool:
    state = _selectable(bone)
    if not state.select or state.hide:
        return False
    collections = bone.bone.collections
    return not collections or any(c.is_visible_effectively for c in collections)


def keeps_old_animation(file_version: tuple[int, ...]) -> bool:
    return file_version >= (2, 50) or bpy.app.version < (5, 0)


def hides_slots(file_version: tuple[int, ...]) -> bool:
    """Whether this Blender predates the file's action slots, and loads only the first of each."""
    return file_version >= (4, 4) and not HAS_SLOTS


def select_only(rig: Object, name: str) -> None:
    assert rig.pose is not None
    for bone in rig.pose.bones:
        _selectable(bone).select = bone.name == name
    armature: Any = rig.data
    armature.bones.active = armature.bones[name]
