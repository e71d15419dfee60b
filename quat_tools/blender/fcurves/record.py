"""The custom property in which an action remembers its rebuilt tracks.

This is the only module that reads or writes it. `docs/stored-data.md` gives the format.
"""

import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, count, pairwise
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Action

from ...core.arrays import Array
from ...tracks.analysis.guards import FINEST_TOLERANCE
from ...tracks.model import Handle
from ...tracks.model.curve import FIELDS, HANDLE_TYPES, POINTS, in_order
from ...tracks.model.record import (
    NOT_REBUILT,
    RECORDED_FIELDS,
    TIMING_LABELS,
    KeySet,
    Record,
    SegmentStyles,
    Style,
)

PROPERTY, VERSION = "quat_tools", 1
_ENTRIES = "rebuilt_tracks"
_DAMAGED = f'is damaged: delete the action\'s custom property "{PROPERTY}", and rebuild'
_LATER = "is from a later Quat Tools: update the add-on"
# What a property of another shape raises as it is read.
_MALFORMED = (AttributeError, IndexError, KeyError, TypeError, ValueError)


class Place(NamedTuple):
    """Where a track is within its action."""

    slot: str
    path: str


class RecordError(Exception):
    """The text completes "the record of its rebuilds"."""


def has_record(action: Action) -> bool:
    return action.get(PROPERTY) is not None


def checksum_of(points: Iterable[Array]) -> int:
    """From each channel's frames and values. Blender's integers have 31 bits and a sign."""
    return zlib.crc32(b"".join(each.tobytes() for each in points)) >> 1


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
                self._names = {_place_of(entry): name for name, entry in self._entries.items()}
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
            return _decoded(self._entries[self._names[place]], channels)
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
            if _place_of(entries[name]) != place:
                entries[name].update(place._asdict())

    def write(self, records: Mapping[Place, Record | None], on_failure: Callable[..., Any]) -> None:
        """None removes an entry. `on_failure` is given calls that take the change back."""
        assert not self.fault
        self.save_places()
        encoded = {p: record and p._asdict() | _encoded(record) for p, record in records.items()}
        earlier = {p: self._entries[self._names[p]].to_dict() for p in records if p in self._names}
        if changes := {p: entry for p, entry in encoded.items() if entry != earlier.get(p)}:
            on_failure(self._store, {place: earlier.get(place) for place in changes})
            self._store(changes)

    def _store(self, changes: Mapping[Place, Mapping[str, Any] | None]) -> None:
        if not has_record(self._action):
            self._action[PROPERTY] = {"version": VERSION, _ENTRIES: {}}
        entries, unused = self._entries, _unused_names(set(self._names.values()))
        for place, entry in changes.items():
            name = self._names.pop(place, None) or next(unused)
            entries.pop(name, None)
            if entry is not None:
                entries[name], self._names[place] = entry, name
        if not self._names:
            del self._action[PROPERTY]


def _unused_names(used: set[str]) -> Iterator[str]:
    """Numbers, because a data path may be longer than the name of a property can be."""
    return (name for name in map(str, count()) if name not in used)


def _place_of(entry: Any) -> Place:
    slot, path = entry["slot"], entry["path"]
    if not (isinstance(slot, str) and isinstance(path, str)):
        raise TypeError
    return Place(slot, path)


def _encoded(record: Record) -> dict[str, Any]:
    rebuilt, source = _encoded_keys(record.rebuilt), _encoded_keys(record.source)
    starts, numbers, styles = record.styles
    return {
        "live": record.live,
        "checksum": checksum_of(keys["co"] for keys in record.rebuilt),
        "stale": record.stale,
        "styles": [style._asdict() for style in styles],
        "segment_starts": starts.astype("<f4").tobytes(),
        "segment_styles": numbers.astype("<i4").tobytes(),
        "rebuilt": rebuilt,
        "source": {name: column for name, column in source.items() if column != rebuilt[name]},
    }


def _encoded_keys(channels: Sequence[KeySet]) -> dict[str, Any]:
    columns: dict[str, Any] = {"counts": [len(keys["co"]) for keys in channels]}
    for name in RECORDED_FIELDS:
        column = np.concatenate([keys[name] for keys in channels], dtype=_stored_type(name))
        first, whole = column[:1].tobytes(), column.tobytes()
        # Blender copies the property with every edit of the action, so it is kept small.
        columns[name] = first if name != "co" and whole == first * len(column) else whole
    return columns


def _stored_type(field: str) -> np.dtype[Any]:
    return np.dtype(FIELDS[field]).newbyteorder("<")


def _decoded(entry: Any, channels: int) -> Record:
    fields = entry.to_dict()
    styles = tuple(
        Style(s["timing"], float(s["tolerance"]), bool(s["keep_level"]), bool(s["wide_turns"]))
        for s in fields["styles"]
    )
    starts = np.frombuffer(fields["segment_starts"], "<f4").astype(float)
    numbers = np.frombuffer(fields["segment_styles"], "<i4").astype(int)
    if not (
        all(s.timing in TIMING_LABELS and s.tolerance > FINEST_TOLERANCE / 2 for s in styles)
        and len(starts) == len(numbers)
        and in_order(starts)
        and NOT_REBUILT <= numbers.min() <= numbers.max() < len(styles)
    ):
        raise ValueError
    source = _decoded_keys(fields["rebuilt"] | fields["source"], channels)
    rebuilt = _decoded_keys(fields["rebuilt"], channels)
    if checksum_of(keys["co"] for keys in rebuilt) != fields["checksum"]:
        raise ValueError
    live, stale = bool(fields["live"]), bool(fields["stale"])
    return Record(live, SegmentStyles(starts, numbers, styles), source, rebuilt, stale)


def _decoded_keys(columns: Mapping[str, Any], channels: int) -> list[KeySet]:
    edges = [0, *accumulate(columns["counts"])]
    whole: dict[str, Array] = {}
    for name in RECORDED_FIELDS:
        column: Array = np.frombuffer(columns[name], _stored_type(name))
        if name in POINTS:
            column = column.reshape(-1, 2)
        is_sound = np.isfinite(column.sum()) if name in POINTS else True
        if not is_sound or (name in HANDLE_TYPES and column.max() > Handle.AUTO_CLAMPED):
            raise ValueError
        whole[name] = column.repeat(edges[-1], axis=0) if len(column) == 1 else column
    if len(edges) != channels + 1 or {len(column) for column in whole.values()} != {edges[-1]}:
        raise ValueError
    return [{name: whole[name][start:end] for name in whole} for start, end in pairwise(edges)]
