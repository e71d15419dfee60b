"""The custom property in which an action remembers rebuilds, reductions and ignored findings.

This is the only module that reads or writes it. `docs/stored-data.md` gives the format.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from typing import Any

import numpy as np
from bpy.types import Action

from ...core.arrays import Array
from ...tracks.model import Track
from ...tracks.model.record import Record
from .record_bytes import (
    IgnoredEntry,
    Place,
    checksum_of,
    decoded,
    decoded_ignored,
    encoded,
    encoded_ignored,
    packed,
    stored_place,
)

PROPERTY, VERSION = "quat_tools", 1
_ENTRIES, _REDUCED, _THINNED = "rebuilt_tracks", "reduced_tracks", "thinned_takes"
_IGNORED = "ignored_findings"
_DAMAGED = f'is damaged: delete the action\'s custom property "{PROPERTY}", and rebuild'
_LATER = "is from a later Quat Tools: update the add-on"
# What a property of another shape raises as it is read.
_MALFORMED = (AttributeError, IndexError, KeyError, TypeError, ValueError)


class RecordError(Exception):
    """The text completes "the record of its rebuilds"."""


def has_record(action: Action) -> bool:
    return action.get(PROPERTY) is not None


def track_checksum(track: Track) -> int:
    return checksum_of(curve.co for curve in track.curves if curve)


class ActionRecord:
    """One action's entries, by the names under which their tracks were last seen."""

    def __init__(self, action: Action) -> None:
        self._action: Any = action
        self.fault, self._has_moved = "", False
        self._names: dict[Place, str] = {}
        if not has_record(action):
            return
        try:
            version = self._action[PROPERTY]["version"]
            if version == VERSION:
                self._names = {stored_place(entry): name for name, entry in self._entries.items()}
            else:
                self.fault = _LATER if version > VERSION else _DAMAGED
        except _MALFORMED:
            self.fault = _DAMAGED

    @property
    def _entries(self) -> Any:
        return self._action[PROPERTY][_ENTRIES]

    @property
    def places(self) -> Mapping[Place, object]:
        return self._names

    def read(self, place: Place, channels: int) -> Record:
        try:
            return decoded(self._entries[self._names[place]], channels)
        except _MALFORMED:
            raise RecordError(_DAMAGED) from None

    def checksums(self) -> dict[str, object]:
        entries = self._entries.items() if self._names else ()
        return {name: entry.get("checksum") for name, entry in entries}

    def checksum(self, place: Place) -> object:
        """The `checksum_of` its keys as they were rebuilt, by which a renamed track is known."""
        return self._entries[self._names[place]].get("checksum")

    def handle_values(self, place: Place) -> Array:
        """Those of the right handles that the rebuild placed, on all channels."""
        try:
            column = self._entries[self._names[place]]["rebuilt"]["handle_right"]
            return np.frombuffer(column, "<f4")[1::2]
        except _MALFORMED:
            return np.empty(0)

    def move(self, moves: Mapping[Place, Place]) -> None:
        """Follow renamed tracks. The action itself learns of it from `save_places`."""
        staying = {place: name for place, name in self._names.items() if place not in moves}
        self._names = staying | {new: self._names[old] for old, new in moves.items()}
        self._has_moved = True

    def save_places(self) -> None:
        """Also drops each entry whose place has gone to a renamed track."""
        if not self._has_moved:
            return
        entries, self._has_moved = self._entries, False
        for name in set(entries.keys()) - set(self._names.values()):
            del entries[name]
        for place, name in self._names.items():
            if stored_place(entries[name]) != place:
                entries[name].update(place._asdict())

    def write(self, records: Mapping[Place, Record | None], on_failure: Callable[..., Any]) -> None:
        """None removes an entry. `on_failure` is given calls that take the change back."""
        assert not self.fault
        self.save_places()
        entries = {p: record and p._asdict() | encoded(record) for p, record in records.items()}
        earlier = {p: self._entries[self._names[p]].to_dict() for p in records if p in self._names}
        if changes := {p: entry for p, entry in entries.items() if entry != earlier.get(p)}:
            on_failure(self._store, {place: earlier.get(place) for place in changes})
            self._store(changes)

    def _store(self, changes: Mapping[Place, Mapping[str, Any] | None]) -> None:
        with self._writing():
            entries, unused = self._entries, _unused_names(set(self._names.values()))
            for place, entry in changes.items():
                name = self._names.pop(place, None) or next(unused)
                entries.pop(name, None)
                if entry is not None:
                    entries[name], self._names[place] = entry, name

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """The property is there only while it has something to hold."""
        if not has_record(self._action):
            self._action[PROPERTY] = {"version": VERSION, _ENTRIES: {}}
        yield
        if not (self._names or self._reductions() or _IGNORED in self._action[PROPERTY]):
            del self._action[PROPERTY]

    def ignored(self) -> list[IgnoredEntry]:
        if self.fault:
            raise RecordError(self.fault)
        try:
            entries = self._action.get(PROPERTY, {}).get(_IGNORED, {})
            return list(map(decoded_ignored, entries.values()))
        except _MALFORMED:
            raise RecordError(_DAMAGED) from None

    def write_ignored(self, entries: Iterable[IgnoredEntry]) -> None:
        """Replaces all of them. Raises `RecordError` rather than replace what it cannot read."""
        self.ignored()
        group = {str(number): encoded_ignored(entry) for number, entry in enumerate(entries)}
        with self._writing():
            self._action[PROPERTY].pop(_IGNORED, None)
            if group:
                self._action[PROPERTY][_IGNORED] = group

    def _reductions(self) -> Any:
        found = has_record(self._action) and not self.fault and self._action[PROPERTY].get(_REDUCED)
        return found if hasattr(found, "to_dict") else {}

    @property
    def has_thinned_takes(self) -> bool:
        return bool(self._reductions() and self._action[PROPERTY].get(_THINNED))

    def spent_tolerance(self, track: Track) -> Array | None:
        """It is stored under the checksum of the keys, and so lapses with an edit."""
        if not (reductions := self._reductions()):
            return None
        try:
            spent = np.frombuffer(reductions.get(str(track_checksum(track))), "<f4")
            return np.broadcast_to(np.nan_to_num(spent), track.keys.times.shape)
        except _MALFORMED:
            return None

    def write_spent(
        self,
        spent: Mapping[Track, Array],
        others: Iterable[Track],
        were_takes: bool,
        on_failure: Callable[..., Any],
    ) -> None:
        """What is stored for neither these tracks nor the action's `others` is dropped."""
        if self.fault:
            return
        earlier = dict(self._reductions())
        names = map(str, map(track_checksum, others if earlier else ()))
        kept = {name: earlier[name] for name in names if name in earlier}
        new = {str(track_checksum(t)): packed(each.astype("<f4")) for t, each in spent.items()}
        on_failure(self._store_reductions, earlier, self.has_thinned_takes)
        self._store_reductions(kept | new, were_takes or self.has_thinned_takes)

    def _store_reductions(self, reductions: Mapping[str, bytes], thinned_takes: bool) -> None:
        with self._writing():
            self._action[PROPERTY].update({_REDUCED: reductions, _THINNED: thinned_takes})


def _unused_names(used: set[str]) -> Iterator[str]:
    """Numbers, because a data path may be longer than the name of a property can be."""
    return (name for name in map(str, count()) if name not in used)
