"""Who plays an action slot, and at what scene time."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Action, NlaStrip, Object

from ..core import Array
from . import compat

FOREVER = 1e9


class SlotKey(NamedTuple):
    action: Action
    slot: str


@dataclass(eq=False)
class Clip:
    """An NLA strip, or the active action, with its place in scene time."""

    key: SlotKey | None
    """None for a transition, or a strip with no slot."""
    blend_type: str
    start: float
    end: float
    shown_from: float
    shown_until: float
    """Beyond `start` and `end` where it holds its first or last pose."""
    strip: NlaStrip | None = None
    influence: float = 1.0
    muted: bool = False
    mirror: float | None = None
    """Inside a reversed meta strip, the strip's own time is this minus the scene's."""

    @property
    def is_transition(self) -> bool:
        return self.strip is not None and self.strip.type == "TRANSITION"

    def _own_time(self, frames: Array) -> Array:
        frames = np.clip(frames, self.start, self.end)
        return frames if self.mirror is None else self.mirror - frames

    def _control(self, name: str, frames: Array) -> Array:
        assert self.strip is not None
        curve = self.strip.fcurves.find(name)
        if curve is None or not len(curve.keyframe_points):
            return np.full(len(frames), getattr(self.strip, name))
        return np.array([curve.evaluate(frame) for frame in frames.tolist()])

    def to_action(self, frames: Array) -> Array:
        strip = self.strip
        if strip is None:
            return frames
        frames, first = self._own_time(frames), strip.action_frame_start
        length = strip.action_frame_end - first or 1.0
        if strip.use_animated_time:
            times = self._control("strip_time", frames)
            return first + (times - first) % length if strip.use_animated_time_cyclic else times
        played = (frames - strip.frame_start) / (abs(strip.scale) or 1.0)
        at_end = (frames >= strip.frame_end - 1e-6) & (strip.repeat % 1 == 0)
        played = np.where(at_end, length, played % length)
        return np.asarray(first + (length - played if strip.use_reverse else played))

    def to_scene(self, times: Array) -> Array:
        """Where the action's frames first play."""
        strip = self.strip
        if strip is None:
            return times
        if strip.use_animated_time:
            frames = np.linspace(self.start, self.end, 1000)
            played, first = np.unique(self.to_action(frames), return_index=True)
            return np.asarray(np.interp(times, played, frames[first]))
        played = (
            strip.action_frame_end - times
            if strip.use_reverse
            else times - strip.action_frame_start
        )
        frames = strip.frame_start + played * abs(strip.scale)
        return np.asarray(frames if self.mirror is None else self.mirror - frames)

    def weights(self, frames: Array) -> Array:
        strip = self.strip
        if strip is None:
            return np.full(len(frames), self.influence)
        frames = self._own_time(frames)
        if strip.use_animated_influence:
            return np.clip(self._control("influence", frames), 0, 1)
        rising = (frames - strip.frame_start) / strip.blend_in if strip.blend_in else 1
        falling = (strip.frame_end - frames) / strip.blend_out if strip.blend_out else 1
        return np.broadcast_to(np.clip(np.minimum(rising, falling), 0, 1), frames.shape)

    def moments(self) -> list[float]:
        """The scene frames at which its part in a blend may change."""
        strip = self.strip
        if strip is None:
            return [self.start, self.end]
        lap = (strip.frame_end - strip.frame_start) / max(strip.repeat, 1)
        frames = [strip.frame_start + strip.blend_in, strip.frame_end - strip.blend_out]
        frames += [
            strip.frame_start + lap * count for count in range(1, min(int(strip.repeat), 32))
        ]
        frames += [key.co[0] for curve in strip.fcurves for key in curve.keyframe_points[:64]]
        mirrored = frames if self.mirror is None else [self.mirror - frame for frame in frames]
        return [self.start, self.end, *mirrored]


class Role(Enum):
    ACTIVE = auto()
    STRIP = auto()
    CONSTRAINT = auto()


class Use(NamedTuple):
    key: SlotKey
    owner: Object
    role: Role
    clip: Clip | None = None

    @property
    def plays(self) -> bool:
        """Whether the action's frames come up as the scene plays."""
        return self.role is Role.ACTIVE or (self.clip is not None and not self.clip.muted)

    def to_scene(self, times: Array) -> Array:
        return self.clip.to_scene(times) if self.clip else times

    def to_action(self, frames: Array) -> Array:
        return self.clip.to_action(frames) if self.clip else frames


def _key(user: Any) -> SlotKey | None:
    slot = None if user.action is None else compat.slot_of(user)
    return None if slot is None else SlotKey(user.action, slot)


def _clips(
    strips: Any, muted: bool, shown: tuple[float, float], mirror: float | None
) -> list[Clip]:
    """One NLA track, in order of scene time, with its meta strips opened."""
    clips: list[Clip] = []
    for index, strip in enumerate(strips):
        before = shown[0] if index == 0 and strip.extrapolation == "HOLD" else strip.frame_start
        after = strips[index + 1].frame_start if index + 1 < len(strips) else shown[1]
        after = strip.frame_end if strip.extrapolation == "NOTHING" else after
        frames = [strip.frame_start, strip.frame_end, before, after]
        if mirror is not None:
            frames = [mirror - frames[i] for i in (1, 0, 3, 2)]
        if strip.type == "META":
            own = (strip.frame_start, strip.frame_end)
            flipped = sum(own) if strip.use_reverse and mirror is None else mirror
            inner = _clips(strip.strips, muted or strip.mute, own, flipped)
            if inner:
                inner[0].shown_from, inner[-1].shown_until = frames[2:]
            clips += inner
        else:
            start, end, first, last = frames
            silent = muted or strip.mute
            clips.append(
                Clip(
                    _key(strip), strip.blend_type, start, end, first, last, strip, 1, silent, mirror
                )
            )
    return sorted(clips, key=lambda clip: clip.start)


def _resting_action(animation: Any) -> SlotKey | None:
    """The active action, as it is outside tweak mode."""
    if not animation.use_tweak_mode:
        return _key(animation)
    action = animation.action_tweak_storage
    slot = None if action is None else compat.tweak_storage_slot(animation)
    return None if slot is None else SlotKey(action, slot)


def layers(owner: Object) -> list[list[Clip]]:
    """The NLA stack from the bottom up, the active action on top. Empty without NLA tracks."""
    animation = owner.animation_data
    if animation is None or not len(animation.nla_tracks):
        return []
    solo = any(track.is_solo for track in animation.nla_tracks)
    stack = [
        _clips(
            track.strips,
            not animation.use_nla or (not track.is_solo if solo else track.mute),
            (-FOREVER, FOREVER),
            None,
        )
        for track in animation.nla_tracks
    ]
    if key := _resting_action(animation):
        start, end = key.action.frame_range.to_tuple()
        holds = animation.action_extrapolation
        first, last = -FOREVER if holds == "HOLD" else start, end if holds == "NOTHING" else FOREVER
        clip = Clip(key, animation.action_blend_type, start, end, first, last)
        clip.influence, clip.muted = animation.action_influence, solo or not animation.use_nla
        stack.append([clip])
    return stack


def active_use(owner: Object) -> Use | None:
    """The action that keying edits: in tweak mode, the tweaked strip's."""
    animation = owner.animation_data
    key = None if animation is None else _key(animation)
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
    for key, _, role, clip in uses(owner):
        setup.append((key.action.name, key.slot, role))
        if clip:
            frames = np.linspace(clip.start, clip.end, 4)
            setup += [
                clip.muted,
                clip.blend_type,
                clip.shown_from,
                clip.shown_until,
                *clip.moments(),
            ]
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
    for holder in (owner, *(owner.pose.bones if owner.pose else ())):
        for constraint in holder.constraints:
            if constraint.type == "ACTION" and (key := _key(constraint)):
                yield Use(key, owner, Role.CONSTRAINT)
