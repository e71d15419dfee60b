"""Find bones that a clip does not key, so that they keep the pose of the clip before it."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from bpy.types import Object, ViewLayer

from ... import core
from ...tracks.checks import games
from ...tracks.checks.finding import Finding
from ...tracks.checks.ignored import is_ignored
from ...tracks.model import RotationType, Track, TrackId, counted, to_quaternions
from ..reading import AnimationCache, Role, Slot, Use, parse, path_to, slot_of
from ..reading.data_paths import ROTATION_TYPES, bone_in
from ..reading.scope import slots_in
from ..reading.users import animation_of

_VISIBLE_TURN = math.radians(1)
# A clip that leaves out this many bones for each one that it keys, such as a blink, is a layer.
_LAYER_RATIO = 3


class Leak(NamedTuple):
    track: Track
    """In the clip that lacks the keys. It may have no curves at all."""
    angle: float
    source: str
    """The action that turns it furthest from rest."""


def clip_findings(
    cache: AnimationCache, scope: str, view_layer: ViewLayer | None = None
) -> list[Finding]:
    """The findings that belong to no existing track, and come from comparing a rig's clips."""
    in_scope, findings = slots_in(cache, scope, view_layer), []
    for slot, leaks in leaks_in(cache, in_scope):
        bones, frames = in_scope[slot], [first_keyed_frame(slot)] * 2
        listed = [leak for leak in leaks if bones is None or leak.track.bone in bones]
        if listed and is_partial(slot, leaks):
            track, angle, _ = max(listed, key=lambda leak: leak.angle)
            others = counted(len(leaks) - 1, "more bone")
            findings.append(games.TAKEN_FOR_A_LAYER.on(track, frames, angle, others))
        else:
            findings += (
                games.UNKEYED.on(track, frames, angle, _what_is_missing(track), source)
                for track, angle, source in listed
            )
    return findings


def leaks_in(cache: AnimationCache, slots: Iterable[Slot]) -> Iterator[tuple[Slot, list[Leak]]]:
    """Those of the slots that are clips and leave bones out."""
    clips_of: dict[Object, list[Slot]] = defaultdict(list)
    for clip in filter(_is_clip, cache.all_slots()):
        for owner in clip.owners:
            clips_of[owner].append(clip)
    rigs: dict[tuple[Object, ...], _RigClips] = {}
    for slot in filter(_is_clip, slots):
        if (owners := tuple(slot.owners)) not in rigs:
            rigs[owners] = _RigClips({clip: None for owner in owners for clip in clips_of[owner]})
        if (leaks := list(rigs[owners].leaks(slot))) and _keyed_bones(slot):
            yield slot, leaks


def is_partial(slot: Slot, leaks: list[Leak]) -> bool:
    """Whether it keys so little of the rig that it must be meant to play over other clips."""
    return len(leaks) > _LAYER_RATIO * len(_keyed_bones(slot))


def first_keyed_frame(slot: Slot) -> float:
    return float(slot.key.action.curve_frame_range[0])


def missing_channels(track: Track) -> tuple[int, ...]:
    """Muted curves count only if all are. Otherwise they have a finding of their own."""
    channels = [i for i, curve in enumerate(track.curves) if curve is None]
    plays = track.playing or any(curve and curve.generated for curve in track.curves)
    return tuple(channels if plays else range(track.type.size))


def _what_is_missing(track: Track) -> str:
    channels = missing_channels(track)
    if len(channels) == track.type.size:
        return "keys"
    return ", ".join("WXYZ"[channel - track.type.size] for channel in channels) + " keys"


def _is_clip(slot: Slot) -> bool:
    """Not so a pose asset, an additive layer or an Action constraint's action."""
    is_pose_asset = slot.key.action.asset_data and np.ptp(slot.own_range) <= 1
    return not is_pose_asset and all(map(_replaces, slot.uses))


def _replaces(use: Use) -> bool:
    if use.role is Role.CONSTRAINT:
        return False
    blend_type = use.clip.blend_type if use.clip else animation_of(use.owner).action_blend_type
    return blend_type == "REPLACE"


def _keyed_bones(slot: Slot) -> set[str | None]:
    return {bone_in(fcurve.data_path) for fcurve in slot.channelbag.fcurves} - {None}


def _furthest_turn(track: Track, channels: Iterable[int]) -> float:
    """The largest angle from rest that the keys of these channels make by themselves."""
    keys, chosen = track.keys, list(set(channels) & track.playing.keys())
    if not (chosen and keys.are_numbers):
        return 0
    values = np.repeat(np.array(track.type.default)[:, None], len(keys.times), axis=1)
    values[chosen] = keys.values[chosen]
    return float(core.angle_between(to_quaternions(values, track.mode), (1, 0, 0, 0)).max())


def _has_curves_for_another_mode(track: Track) -> bool:
    """They have a finding of their own, and keys at rest would make them look like leftovers."""
    slot = slot_of(track)
    paths = (
        path_to(track.bone, other.property_name)
        for other in RotationType
        if other is not track.type
    )
    others = (slot.read(path) for path in paths if path in slot.fcurves)
    return any(_furthest_turn(other, other.playing) > _VISIBLE_TURN for other in others)


class _RigClips:
    """The clips that play on the same rig. Keys are read only for bones that some clip lacks."""

    def __init__(self, clips: Iterable[Slot]) -> None:
        self._keying: dict[str, list[Slot]] = defaultdict(list)
        for clip in clips:
            for path in clip.paths():
                self._keying[path].append(clip)
        self._furthest: dict[tuple[str, tuple[int, ...]], tuple[float, str]] = {}

    def leaks(self, slot: Slot) -> Iterator[Leak]:
        for path, clips in self._keying.items():
            if clips == [slot] or slot.is_whole(path) or not (track := _bone_track(slot, path)):
                continue
            angle, source = self._furthest_turn(path, missing_channels(track))
            if angle > _VISIBLE_TURN and not _has_curves_for_another_mode(track):
                yield Leak(track, angle, source)

    def _furthest_turn(self, path: str, channels: tuple[int, ...]) -> tuple[float, str]:
        if (path, channels) not in self._furthest:
            tracks = (clip.read(path) for clip in self._keying[path])
            turns = (
                (_furthest_turn(t, channels), t.id.action) for t in tracks if not is_ignored(t)
            )
            self._furthest[path, channels] = max(turns, default=(0, ""))
        return self._furthest[path, channels]


def _bone_track(slot: Slot, path: str) -> Track | None:
    """With or without curves. None unless keys at this path would turn a bone."""
    found = parse(path)
    if not found or found.bone is None:
        return None
    rotation_type = ROTATION_TYPES[found.property_name]
    track = Track(
        slot, TrackId(*slot.id, path), found.bone, rotation_type, [None] * rotation_type.size
    )
    is_in_use = rotation_type in map(RotationType.of, slot.modes(track))
    if not is_in_use or any((owner, found) in slot.cache.driven for owner in slot.owners):
        return None
    return slot.read(path) if path in slot.fcurves else track
