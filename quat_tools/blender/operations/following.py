"""Find the live tracks that were edited, and rebuild those alone."""

from collections.abc import Collection, Iterable, Iterator
from functools import partial
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, FCurve

from ...core.arrays import Array
from ...tracks.model import KeyType, Track, TrackId
from ...tracks.model.curve import among
from ...tracks.model.record import RECORDED_FIELDS, key_set
from ...tracks.repairs.rebuild import follow_edits
from ..fcurves.key_memory import key_memory
from ..fcurves.record import ActionRecord, has_record
from ..fcurves.record_bytes import Place
from ..reading import AnimationCache, Role, slot_of
from .repairing import repair_unasked


def recorded_actions() -> list[Action]:
    """The actions with rebuilt tracks that can be edited in this file."""
    return [a for a in bpy.data.actions if has_record(a) and not (a.library or a.override_library)]


class Follower:
    """Updates the live tracks of one open file. It holds no reference to Blender's data."""

    def __init__(self) -> None:
        self._seen: dict[int, dict[Place, list[object]]] = {}
        """By each action's `session_uid`, a copy of the keys of its live tracks."""
        self._stale_on_arrival: set[int] = set()
        """The states in which tracks were opened or appended, if those were already out of date.

        They wait for a click or an edit, even when an undo leads back to them.
        """
        self._note_arrivals(recorded_actions())

    def _note_arrivals(self, actions: list[Action]) -> None:
        with AnimationCache() as cache:
            tracks = [track for action in actions for track in self._changed(cache, action)]
            self._stale_on_arrival.update(map(_state, filter(_differs_from_record, tracks)))

    def accept(self, names: Iterable[TrackId]) -> None:
        """These tracks were just written together with their records, and need no second look."""
        with AnimationCache() as cache:
            self._remember(cache, names)

    def _remember(self, cache: AnimationCache, names: Iterable[TrackId]) -> None:
        for name in names:
            if (slot := cache.find_slot(name)) and (fcurves := slot.fcurves.get(name.path)):
                seen = self._seen.setdefault(slot.key.action.session_uid, {})
                seen[Place(name.slot, name.path)] = _copy(_keys(fcurves))

    def catch_up(self, session_uids: Collection[int], *, is_unevaluated: bool) -> None:
        """Rebuild the edited tracks of these actions. Blender may have yet to evaluate them."""
        actions = recorded_actions()
        # An undo may bring back what has gone, which is then still known.
        present = {action.session_uid for action in actions}
        self._seen = {uid: seen if uid in present else {} for uid, seen in self._seen.items()}
        if new := [action for action in actions if action.session_uid not in self._seen]:
            known = [action for action in actions if action not in new]
            self._note_arrivals([action for action in new if not _is_copy(action, known)])
        actions = [action for action in actions if action.session_uid in session_uids]
        with AnimationCache() as cache:
            changed = [track for action in actions for track in self._changed(cache, action)]
            rekeyed = {t.id: frame for t in changed if len(frame := _rekeyed_frame(t))}
            if edited := [t for t in changed if t.id in rekeyed or self._was_edited(t)]:
                operation = partial(follow_edits, rekeyed=rekeyed)
                repair_unasked(cache, edited, operation, is_unevaluated=is_unevaluated)
                self._remember(cache, (track.id for track in edited))
            for action in actions:
                cache.records(action).stored.save_places()

    def _was_edited(self, track: Track) -> bool:
        """False if only the selection changed, or if the track was opened like this."""
        if not _differs_from_record(track):
            return False
        return not (self._stale_on_arrival and _state(track) in self._stale_on_arrival)

    def _changed(self, cache: AnimationCache, action: Action) -> Iterator[Track]:
        """The live tracks whose keys differ in any way from when they were last seen."""
        slots, stored = cache.slots(action), cache.records(action).stored
        earlier = self._seen.get(action.session_uid, {})
        seen = self._seen[action.session_uid] = {}
        for place in list(stored.places):
            slot = slots.get(place.slot)
            if slot and (fcurves := slot.fcurves.get(place.path)):
                keys = _keys(fcurves)
                if place in earlier and earlier[place] == keys:
                    seen[place] = earlier[place]
                    continue
                seen[place], track = _copy(keys), slot.read(place.path)
                if (record := slot.record(track)) and record.live:
                    yield track


def _is_copy(action: Action, others: list[Action]) -> bool:
    """Whether it has another action's record. A script may edit a copy before it is seen."""

    def checksums(action: Action) -> list[object]:
        return list(ActionRecord(action).checksums().values())

    return checksums(action) in map(checksums, others)


def _keys(fcurves: list[FCurve]) -> list[object]:
    return [*map(key_memory, fcurves), bytes([fcurve.mute for fcurve in fcurves])]


def _copy(keys: list[Any]) -> list[object]:
    # Of Python's types, only `bytearray` compares itself with foreign memory in one call.
    return list(map(bytearray, keys))


def _differs_from_record(track: Track) -> bool:
    record = track.context.record(track)
    return record is not None and not record.has_keys_of(track.curves, RECORDED_FIELDS)


def _state(track: Track) -> int:
    record = track.context.record(track)
    assert record is not None
    key_sets = (*record.rebuilt, *map(key_set, track.curves))
    return hash(tuple(column.tobytes() for keys in key_sets for column in keys.values()))


def _rekeyed_frame(track: Track) -> Array:
    """The frame of an added key that was keyed again with the same pose; empty if none was.

    Keying the same pose only selects the key, so it is the one selected key, at the playhead.
    """
    selected = [
        curve.times[(curve["type"] == KeyType.GENERATED) & curve["select_control_point"]]
        for curve in track.playing.values()
    ]
    scene = bpy.context.scene
    if scene is None or {len(frames) for frames in selected} != {1} or _differs_from_record(track):
        return np.empty(0)
    now = np.array([scene.frame_current_final])
    playheads = [use.to_action(now) for use in slot_of(track).uses if use.role is Role.ACTIVE]
    frame = selected[0].astype(float)
    return np.asarray(frame[among(frame, np.sort(np.ravel(playheads)))])
