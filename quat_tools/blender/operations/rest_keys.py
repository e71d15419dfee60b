"""Key at Rest: give a clip keys for the bones that would keep another clip's pose."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np
from bpy.types import FCurve, Object

from ... import core
from ...core.arrays import Array
from ...tracks.model import SAME_POSE, Track, TrackId, counted, frame_text, in_degrees
from ...tracks.model.frames import whole_frames
from ...tracks.repairs.job import Progress
from ...tracks.repairs.report import Report
from ..fcurves.stored import stored
from ..playing.sampler import sample
from ..reading import AnimationCache, RotationOwner, Slot, slot_of
from ..reading.ids import gone
from ..reading.scope import slots_in
from ..writing.transaction import Transaction
from ..writing.trial import trial
from .repairing import Chooser
from .turning_on import named, posing_kept_around, skips, write_edit
from .unkeyed_bones import first_keyed_frame, is_partial, leaks_in, missing_channels

# Of each strip, the whole frames that are played are thinned out beyond this many.
_MOST_FRAMES = 200


def unkeyed_in(scope: str, cache: AnimationCache) -> Iterator[Track]:
    in_scope = slots_in(cache, scope)
    for slot, leaks in leaks_in(cache, in_scope):
        if not is_partial(slot, leaks):
            bones = in_scope[slot]
            yield from (leak.track for leak in leaks if bones is None or leak.track.bone in bones)


def unkeyed_named(name: TrackId, cache: AnimationCache) -> list[Track]:
    """Empty if it has been keyed since the scan."""
    if (slot := cache.find_slot(name)) is None:
        raise gone(name.action)
    leaks = (leak for _, own in leaks_in(cache, [slot]) for leak in own)
    return [leak.track for leak in leaks if leak.track.id == name]


def key_at_rest(choose: Chooser, _progress: Progress) -> Report:
    """The new curves start out muted, so that they can be tried before they are turned on."""
    with AnimationCache() as cache:
        chosen = list(choose(cache))
        left = {track: reason for track in chosen if (reason := _refusal_reason(track))}
        tracks = [track for track in chosen if track not in left]
        with posing_kept_around(cache, tracks), ExitStack() as undo:
            left |= _strips_hidden(cache, tracks)
            tracks = [track for track in tracks if track not in left]
            curves = _add_muted_curves(tracks, undo)
            warnings = write_edit(cache, tracks, partial(_turn_on, curves))
            undo.pop_all()
        return Report(_summary(tracks), bool(tracks), len(chosen), skips(left), warnings=warnings)


def _summary(tracks: list[Track]) -> str:
    if not tracks:
        return "Nothing was keyed"
    actions = {track.id.action for track in tracks}
    where = counted(len(actions), "action") if len(actions) > 1 else tracks[0].id.action
    return f"Keyed {named(tracks)} at rest in {where}"


def _group_name(track: Track) -> str:
    groups = (stored(curve).fcurve.group for curve in track.curves if curve)
    return next((group.name for group in groups if group), track.target)


def _refusal_reason(track: Track) -> str:
    if reason := track.context.read_only_reason(track):
        return reason
    if any(track.curves[channel] for channel in missing_channels(track)):
        return "its rotation curves are muted or empty: unmute or delete them"
    group = slot_of(track).channelbag.holder.groups.get(_group_name(track))
    if group and (group.lock or group.mute):
        return f"its channel group is {'locked' if group.lock else 'muted'} in the Graph Editor"
    return ""


def _add_muted_curves(tracks: Collection[Track], undo: ExitStack) -> list[FCurve]:
    """One key each, on a frame that has keys already, so that the clip keeps its length."""
    curves = []
    frames = {slot: first_keyed_frame(slot) for slot in set(map(slot_of, tracks))}
    for track in tracks:
        channelbag, group = slot_of(track).channelbag, _group_name(track)
        if group not in (groups := channelbag.holder.groups):
            undo.callback(_remove_group, groups, group)
        beside = [stored(curve).points[0] for curve in track.playing.values()]
        frame = beside[0].co[0] if beside else frames[slot_of(track)]
        for channel in missing_channels(track):
            fcurve = channelbag.new_fcurve(track.path, channel, group)
            undo.callback(channelbag.fcurves.remove, fcurve)
            fcurve.mute = True
            key = fcurve.keyframe_points.insert(frame, track.type.default[channel])
            if beside:
                # A stepped track exports as stepped only if all of its keys are.
                key.interpolation = beside[0].interpolation
            curves.append(fcurve)
    return curves


def _remove_group(groups: Any, name: str) -> None:
    """Some versions of Blender have already removed it with its last curve."""
    if group := groups.get(name):
        groups.remove(group)


def _turn_on(curves: list[FCurve], changes: Transaction) -> None:
    for fcurve in curves:
        changes.assign(fcurve, "mute", False)


def _strips_hidden(cache: AnimationCache, tracks: list[Track]) -> dict[Track, str]:
    """The tracks whose keys would cover what another strip plays, each with the reason.

    Each clip is tried alone, since one clip's new keys could cover what another's do.
    """
    stacked: dict[tuple[Object, Slot], list[Track]] = defaultdict(list)
    for track in tracks:
        slot = slot_of(track)
        for owner in slot.stacked_owners:
            others = set(cache.stacked_slots(owner).values()) - {slot}
            if any(other.animates_in_nla(track.path) for other in others):
                stacked[owner, slot].append(track)
    return {
        track: reason
        for (owner, slot), own in stacked.items()
        for track, reason in _changes_in_stack(owner, _frames_of(cache, owner, slot), own)
    }


def _frames_of(cache: AnimationCache, owner: Object, slot: Slot) -> Array:
    """Scene frames that cover each strip, for as long as one of this slot shows."""
    stack = cache.stacked_slots(owner)
    frames = np.unique(
        np.concatenate(
            [
                np.append(whole_frames(clip.start, clip.end, _MOST_FRAMES), clip.moments())
                for clip in stack
            ]
        )
    )
    own = [clip for clip, played in stack.items() if played is slot]
    shown = [(frames >= clip.shown_from) & (frames <= clip.shown_until) for clip in own]
    return np.asarray(frames[np.any(shown, axis=0)])


def _changes_in_stack(
    owner: Object, frames: Array, tracks: list[Track]
) -> Iterator[tuple[Track, str]]:
    with ExitStack() as undo, trial() as changes:
        changes.leave_tweak_mode(owner)
        before = sample([owner], frames)
        _turn_on(_add_muted_curves(tracks, undo), changes)
        after = sample([owner], frames)
    for track in tracks:
        if (bone := RotationOwner(owner, track.bone)) in before.subjects:
            column = before.subjects.index(bone)
            change = core.angle_between(
                *(core.from_matrix(each.local[:, column]) for each in (before, after))
            )
            if change.max() > SAME_POSE:
                angle, frame = in_degrees(np.degrees(change.max())), frames[change.argmax()]
                where = f"{angle} at frame {frame_text(frame)}"
                yield track, f"keys would cover an NLA strip below it, and turn it by {where}"
