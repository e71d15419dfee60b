"""Who plays an action slot, and at what scene time."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import AnimData, Object, Scene

from ...core.arrays import Array
from .. import compat
from .nla_stack import INFLUENCE_PATH, Clip, SlotKey, all_strips, layers, slot_key


class Role(Enum):
    ACTIVE = auto()
    STRIP = auto()
    CONSTRAINT = auto()


class Use(NamedTuple):
    key: SlotKey
    owner: Object
    role: Role
    clip: Clip | None = None
    constraint: Any = None

    @property
    def plays(self) -> bool:
        """Whether the action's frames come up as the scene plays."""
        return self.role is Role.ACTIVE or (self.clip is not None and not self.clip.muted)

    def to_scene(self, times: Array) -> Array:
        return self.clip.to_scene(times) if self.clip else times

    def to_action(self, frames: Array) -> Array:
        return self.clip.to_action(frames) if self.clip else frames

    def played_range(self) -> tuple[float, float]:
        """The first and last frame of the action that can come up."""
        if self.constraint:
            ends = self.constraint.frame_start, self.constraint.frame_end
            return min(ends), max(ends)
        if self.clip and (strip := self.clip.strip):
            if not strip.use_animated_time:
                return strip.action_frame_start, strip.action_frame_end
            times = self.to_action(np.linspace(self.clip.start, self.clip.end, 1000))
            return float(times.min()), float(times.max())
        # `users_scene` would list every object of every scene, for each owner.
        scenes = [scene for scene in bpy.data.scenes if self.owner.name in scene.objects]
        frames = np.array([scene_range(scene) for scene in scenes or bpy.data.scenes])
        if stack := layers(self.owner):
            (active,) = stack[-1]
            frames = np.clip(frames, active.shown_from, active.shown_until)
        return float(frames.min()), float(frames.max())


def time_stretch(scene: Scene) -> float:
    """Scene frames for each frame of the animation."""
    return scene.render.frame_map_new / scene.render.frame_map_old


def scene_range(scene: Scene) -> tuple[float, float]:
    """The frames of the animation that a render or a preview of the scene shows."""
    frames = [scene.frame_start, scene.frame_end]
    if scene.use_preview_range:
        frames += [scene.frame_preview_start, scene.frame_preview_end]
    return min(frames) / time_stretch(scene), max(frames) / time_stretch(scene)


def constraints(owner: Object) -> Iterator[Any]:
    """Those of the object and of its bones."""
    for holder in (owner, *(owner.pose.bones if owner.pose else ())):
        yield from holder.constraints


def animation_of(owner: Object) -> AnimData:
    """For an object that is known to be animated."""
    assert owner.animation_data is not None
    return owner.animation_data


def only_replaces(owner: Object) -> bool:
    """Whether each strip and the active action simply hide what is below them."""
    animation = animation_of(owner)
    return (
        animation.action_blend_type == "REPLACE"
        and animation.action_influence == 1
        and not any(fcurve.data_path.startswith("animation_data") for fcurve in animation.drivers)
        and not any(
            channelbag.fcurves.find(INFLUENCE_PATH)
            for use in uses(owner)
            for channelbag in compat.channelbags(use.key.action)
        )
        and all(
            strip.type != "TRANSITION"
            and strip.blend_type == "REPLACE"
            and not (strip.blend_in or strip.blend_out or strip.use_animated_influence)
            and not len(strip.modifiers)
            for track in animation.nla_tracks
            for strip in all_strips(track.strips)
        )
    )


def active_use(owner: Object) -> Use | None:
    """The action that keying edits: in tweak mode, the tweaked strip's."""
    animation = owner.animation_data
    key = None if animation is None else slot_key(animation)
    if animation is None or key is None:
        return None
    clip = None
    if animation.use_tweak_mode:
        tweaked = [c for layer in layers(owner) for c in layer if c.strip and c.key == key]
        clip = max(tweaked, key=lambda clip: bool(clip.strip and clip.strip.active), default=None)
    return Use(key, owner, Role.ACTIVE, clip)


def top_strip(owner: Object) -> Use | None:
    """The highest NLA strip that plays at the current frame."""
    frame = bpy.context.scene.frame_current_final if bpy.context.scene else 0
    for layer in reversed(layers(owner)):
        for clip in layer:
            if clip.key and not clip.muted and clip.shown_from <= frame <= clip.shown_until:
                return Use(clip.key, owner, Role.STRIP, clip)
    return None


def setup_of(owner: Object) -> list[object]:
    """Plain values that differ whenever the object's modes, actions or strips do."""
    setup: list[object] = [owner.name, owner.rotation_mode]
    setup += [(bone.name, bone.rotation_mode) for bone in (owner.pose.bones if owner.pose else ())]
    for key, _, role, clip, _ in uses(owner):
        setup.append((key.action.name, key.slot, role))
        if clip:
            frames = np.linspace(clip.start, clip.end, 4)
            setup += [clip.muted, clip.modifiers, clip.blend_type]
            setup += [clip.shown_from, clip.shown_until, *clip.moments()]
            setup += [*clip.weights(frames).tolist(), *clip.to_action(frames).tolist()]
    return setup


def uses(owner: Object) -> Iterator[Use]:
    active = active_use(owner)
    if active:
        yield active
    for layer in layers(owner):
        for clip in layer:
            if clip.key and (clip.strip or not active or clip.key != active.key):
                yield Use(clip.key, owner, Role.STRIP, clip)
    for constraint in constraints(owner):
        if constraint.type == "ACTION" and (key := slot_key(constraint)):
            yield Use(key, owner, Role.CONSTRAINT, constraint=constraint)
