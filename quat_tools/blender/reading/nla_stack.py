"""An object's NLA strips and active action, laid out in scene time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Action, FCurve, NlaStrip, Object

from ...core.arrays import Array
from ...tracks.model import Modifier
from .. import compat
from ..fcurves.stored import read_modifiers

FOREVER = 1e9
INFLUENCE_PATH = "animation_data.action_influence"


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
    modifiers: tuple[Modifier, ...] = ()
    """Those that change values: the strip's own, then those of the meta strips around it."""
    influence_curve: FCurve | None = None
    """The keys of the active action's influence."""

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
            # Blender does not add the first frame back.
            return np.fmod(times - first, length) if strip.use_animated_time_cyclic else times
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
            played, earliest = np.unique(self.to_action(frames), return_index=True)
            return np.asarray(np.interp(times, played, frames[earliest]))
        first, last = strip.action_frame_start, strip.action_frame_end
        played = last - times if strip.use_reverse else times - first
        frames = strip.frame_start + played * abs(strip.scale)
        return np.asarray(frames if self.mirror is None else self.mirror - frames)

    def weights(self, frames: Array) -> Array:
        strip = self.strip
        if strip is None:
            curve = self.influence_curve
            values = [curve.evaluate(f) if curve else self.influence for f in frames.tolist()]
            return np.clip(values, 0, 1)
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
            keys = self.influence_curve.keyframe_points[:64] if self.influence_curve else ()
            return [self.start, self.end, *(key.co[0] for key in keys)]
        lap = (strip.frame_end - strip.frame_start) / max(strip.repeat, 1)
        frames = [strip.frame_start + strip.blend_in, strip.frame_end - strip.blend_out]
        laps = range(1, min(int(strip.repeat), 32))
        frames += [strip.frame_start + lap * count for count in laps]
        frames += [key.co[0] for curve in strip.fcurves for key in curve.keyframe_points[:64]]
        mirrored = frames if self.mirror is None else [self.mirror - frame for frame in frames]
        return [self.start, self.end, *mirrored]


def all_strips(strips: Any) -> Iterator[Any]:
    """With the contents of meta strips."""
    for strip in strips:
        yield strip
        yield from all_strips(strip.strips)


def slot_key(user: Any) -> SlotKey | None:
    slot = None if user.action is None else compat.played_slot(user)
    return None if slot is None else SlotKey(user.action, slot)


def _clips(
    strips: Any,
    muted: bool,
    shown: tuple[float, float],
    mirror: float | None = None,
    outer_modifiers: tuple[Modifier, ...] = (),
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
        modifiers = (*(m for m in read_modifiers(strip) if m.changes_values), *outer_modifiers)
        if strip.type == "META":
            own = (strip.frame_start, strip.frame_end)
            flipped = sum(own) if strip.use_reverse and mirror is None else mirror
            inner = _clips(strip.strips, muted or strip.mute, own, flipped, modifiers)
            if inner:
                inner[0].shown_from, inner[-1].shown_until = frames[2:]
            clips += inner
        else:
            start, end, first, last = frames
            clip = Clip(slot_key(strip), strip.blend_type, start, end, first, last, strip)
            clip.muted, clip.mirror, clip.modifiers = muted or strip.mute, mirror, modifiers
            clips.append(clip)
    return sorted(clips, key=lambda clip: clip.start)


def _resting_action(animation: Any) -> SlotKey | None:
    """The active action, as it is outside tweak mode."""
    if not animation.use_tweak_mode:
        return slot_key(animation)
    action = animation.action_tweak_storage
    slot = None if action is None else compat.tweak_storage_slot(animation)
    return None if slot is None else SlotKey(action, slot)


def playing_tracks(animation: Any) -> list[bool]:
    tracks = animation.nla_tracks
    solo = any(track.is_solo for track in tracks)
    return [animation.use_nla and (track.is_solo if solo else not track.mute) for track in tracks]


def _has_playing_strips(animation: Any) -> bool:
    pairs = zip(animation.nla_tracks, playing_tracks(animation), strict=True)
    return any(playing and len(track.strips) for track, playing in pairs)


def layers(owner: Object) -> list[list[Clip]]:
    """The NLA stack from the bottom up, the active action on top. Empty without NLA tracks."""
    animation = owner.animation_data
    if animation is None or not len(animation.nla_tracks):
        return []
    tracks = zip(animation.nla_tracks, playing_tracks(animation), strict=True)
    stack = [_clips(track.strips, not playing, (-FOREVER, FOREVER)) for track, playing in tracks]
    if key := _resting_action(animation):
        stack.append([_active_clip(animation, key)])
    return stack


def _active_clip(animation: Any, key: SlotKey) -> Clip:
    # In the stack, a manual frame range is ignored.
    start, end = key.action.curve_frame_range.to_tuple()
    clip = Clip(key, "REPLACE", start, end, -FOREVER, FOREVER)
    clip.muted = not animation.use_nla or any(track.is_solo for track in animation.nla_tracks)
    fcurves = next((b.fcurves for b in compat.channelbags(key.action) if b.slot == key.slot), None)
    # With only muted or stashed tracks, the action plays as if there were no NLA.
    if fcurves is None or not _has_playing_strips(animation):
        return clip
    clip.blend_type, clip.influence = animation.action_blend_type, animation.action_influence
    if (curve := fcurves.find(INFLUENCE_PATH)) and not curve.mute:
        clip.influence_curve = curve
    if (holds := animation.action_extrapolation) != "HOLD":
        first, last = _modifier_span(fcurves)
        clip.shown_from = min(start, first)
        clip.shown_until = max(end, last) if holds == "NOTHING" else FOREVER
    return clip


def _modifier_span(fcurves: Any) -> tuple[float, float]:
    """How far the last modifier of each curve extends an action beyond its keys."""
    first, last = FOREVER, -FOREVER
    for fcurve in fcurves:
        for modifier in fcurve.modifiers[-1:]:
            before, after = -FOREVER, FOREVER
            if modifier.type == "CYCLES":
                before = first if modifier.mode_before == "NONE" else before
                after = last if modifier.mode_after == "NONE" else after
            elif modifier.type == "LIMITS":
                before = modifier.min_x if modifier.use_min_x else first
                after = modifier.max_x if modifier.use_max_x else last
            first, last = min(first, before), max(last, after)
    return first, last
