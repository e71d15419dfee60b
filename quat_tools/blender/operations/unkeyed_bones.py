"""Find bones that a clip does not key, so that they keep the pose of the clip before it."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import filterfalse
from typing import NamedTuple

import numpy as np
from bpy.types import Object, ViewLayer

from ... import core
from ...core.arrays import Array, Channels
from ...tracks.checks import games
from ...tracks.checks.finding import Finding
from ...tracks.checks.ignored import is_ignored
from ...tracks.model import KeyBatch, RotationType, Track, TrackId, counted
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


def _furthest_turn(tracks: Iterable[Track], channels: Collection[int]) -> tuple[float, str]:
    """The largest angle from rest that these channels' keys make by themselves, and its action."""
    if not (keyed := [track for track in tracks if track.playing]):
        return 0, ""
    keys = KeyBatch.of(keyed, (_keys_alone(track, channels) for track in keyed)).valid_only()
    if not len(keys.times):
        return 0, ""
    angles = core.angle_between(keys.poses(np.arange(len(keys.times))), (1, 0, 0, 0))
    return float(angles.max()), keyed[keys.owner[angles.argmax()]].id.action


def _keys_alone(track: Track, channels: Collection[int]) -> tuple[Array, Channels]:
    """With all other channels at rest."""
    times, values, _ = track.keys
    chosen = [c in channels and c in track.playing for c in range(track.type.size)]
    return times, np.where(chosen, values.T, track.type.default).T


def _has_curves_for_another_mode(track: Track) -> bool:
    """They have a finding of their own, and keys at rest would make them look like leftovers."""
    slot = slot_of(track)
    paths = (
        path_to(track.bone, other.property_name)
        for other in RotationType
        if other is not track.type
    )
    others = (slot.read(path) for path in paths if path in slot.fcurves)
    return any(_furthest_turn([other], other.playing)[0] > _VISIBLE_TURN for other in others)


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
            self._furthest[path, channels] = _furthest_turn(
                filterfalse(is_ignored, tracks), channels
            )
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
