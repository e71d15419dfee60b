"""Take the user to a finding."""

import math

import bpy
import numpy as np
from bpy.types import Object, ViewLayer

from ...tracks.checks.finding import Finding
from ...tracks.model import RefusalError
from ...tracks.model.curve import SAME_FRAME, SELECTION
from .. import compat
from ..pose_flips.flip import PoseFlip, assignment_of
from ..reading import AnimationCache, Slot, users
from ..reading.data_paths import bone_in
from ..reading.ids import block_id, find_blocks, find_owner, gone
from ..reading.scope import scene_of
from ..reading.subjects import subject


def _owner_to_show(slot: Slot, bone: str | None, view_layer: ViewLayer) -> Object:
    owners = [o for o in slot.owners if view_layer.objects.get(o.name) == o]
    if not owners:
        raise RefusalError(f"No object in this view layer uses or fits {slot.id.action}")
    playing = {use.owner for use in slot.uses if use.plays}
    active = view_layer.objects.active
    owner = max(owners, key=lambda o: (o in playing, o == active, o.select_get()))
    if subject(owner, bone) is None:
        raise RefusalError(f"{owner.name} has no bone named {bone}")
    return owner


def select(view_layer: ViewLayer, owner: Object, bone: str | None, *, alone: bool) -> None:
    """Make an object or bone the active one, in the mode in which it can be posed."""
    if view_layer.objects.get(owner.name) != owner:
        raise RefusalError(f"{owner.name} is not in this view layer")
    if not owner.visible_get(view_layer=view_layer):
        raise RefusalError(f"{owner.name} is hidden: show it first")
    active = view_layer.objects.active
    if active is not None and active.mode != "OBJECT" and (active != owner or bone is None):
        bpy.ops.object.mode_set(mode="OBJECT")
    if alone:
        for other in list(view_layer.objects.selected):
            other.select_set(False)
    owner.select_set(True)
    view_layer.objects.active = owner
    if bone is not None:
        compat.select_only(owner, bone)
        if owner.mode != "POSE" and not owner.library:
            bpy.ops.object.mode_set(mode="POSE")


def _select_keys(slot: Slot, path: str, frames: tuple[float, float]) -> None:
    for fcurve in slot.channelbag.fcurves:
        points, own = fcurve.keyframe_points, fcurve.data_path == path
        chosen = np.zeros(len(points), bool)
        if own:
            co = np.empty(2 * len(points), np.float32)
            points.foreach_get("co", co)
            chosen = (co[::2] >= frames[0] - SAME_FRAME) & (co[::2] <= frames[1] + SAME_FRAME)
        fcurve.select = own
        for field in SELECTION:
            points.foreach_set(field, chosen)


def _assign(slot: Slot, owner: Object) -> None:
    animation = owner.animation_data or owner.animation_data_create()
    if animation.use_tweak_mode:
        raise RefusalError("Leave tweak mode in the NLA editor first")
    if owner.library or animation.is_property_readonly("action"):
        raise RefusalError(f"{owner.name} is linked, so its action cannot be changed here")
    current = animation.action
    # An action with no user is dropped on saving. This one is about to lose its last.
    for action in (current, slot.key.action):
        if action and not action.library and action.users <= (action == current):
            action.use_fake_user = True
    compat.assign(animation, *slot.key)


def go_to(view_layer: ViewLayer, finding: Finding, *, assign: bool, alone: bool) -> bool:
    """Select the bone and its keys, and move the playhead. False if the action is not playing."""
    name, frames, scene_frame = finding.track, (finding.start, finding.end), finding.scene_frame
    with AnimationCache() as cache:
        # The slot and not the track, since a finding may be that the bone has no keys.
        if (slot := cache.find_slot(name)) is None:
            raise gone(name.action)
        bone = bone_in(name.path)
        owner = _owner_to_show(slot, bone, view_layer)
        select(view_layer, owner, bone, alone=alone)
        use = next((use for use in slot.uses if use.plays and use.owner == owner), None)
        if use is None and assign:
            _assign(slot, owner)
        _select_keys(slot, name.path, frames)
        if use is None and not assign:
            return False
        scene = scene_of(view_layer)
        stretch = users.time_stretch(scene)
        if scene_frame is None:
            ends = (use.to_scene(np.array(frames)) if use else np.array(frames)) * stretch
            # The middle is where a flip is furthest off, but a whole frame is where people key.
            scene.frame_set(int(max(np.floor(ends.mean()), np.ceil(ends.min() - SAME_FRAME))))
        else:
            scene.frame_set(int(scene_frame * stretch))
        return True


def is_playing(flip: PoseFlip) -> bool:
    """Whether the scene plays what the flip was found in. This runs in every redraw."""
    if flip.assignment is None:
        return True
    name, library = flip.assignment.owner
    owner = bpy.data.objects.get(name)
    if library:
        owner = next((o for o in bpy.data.objects if block_id(o) == (name, library)), None)
    return owner is not None and assignment_of(owner) == flip.assignment


def go_to_flip(view_layer: ViewLayer, flip: PoseFlip, *, assign: bool) -> bool:
    """Select what flips, and move the playhead. False if its action is not playing."""
    scene = scene_of(view_layer)
    if flip.play.action is None and block_id(scene) != flip.play.scene:
        raise RefusalError(f"It flips in the scene {flip.play.scene.name}: switch to that first")
    owner, bone = find_owner(flip.target)
    # A hidden rig or camera still shows in the render, and its flip is drawn all the same.
    if view_layer.objects.get(owner.name) == owner and owner.visible_get(view_layer=view_layer):
        select(view_layer, owner, bone, alone=False)
    if flip.assignment and not is_playing(flip):
        if not assign:
            return False
        with AnimationCache() as cache:
            if (slot := cache.find_slot(flip.assignment.slot)) is None:
                raise gone(flip.action)
            _assign(slot, *find_blocks(bpy.data.objects, [flip.assignment.owner]))
    scene.frame_set(math.floor(flip.start * users.time_stretch(scene)))
    return True
