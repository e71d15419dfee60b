"""The entries of a record as the plain values of a custom property, and back."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from ...core.arrays import Array
from ...tracks.analysis.guards import FINEST_TOLERANCE
from ...tracks.model import Handle
from ...tracks.model.curve import FIELDS, HANDLE_TYPES, POINTS, in_order
from ...tracks.model.ignored import Ignored, Signature
from ...tracks.model.record import (
    NOT_REBUILT,
    RECORDED_FIELDS,
    TIMING_LABELS,
    KeySet,
    Record,
    SegmentStyles,
    Style,
)


class Place(NamedTuple):
    """Where a track is within its action."""

    slot: str
    path: str


class IgnoredEntry(NamedTuple):
    place: Place
    track_number: int
    """Its place in the order of the action's tracks."""
    ignored: Ignored


def stored_place(entry: Any) -> Place:
    slot, path = entry["slot"], entry["path"]
    if not (isinstance(slot, str) and isinstance(path, str)):
        raise TypeError
    return Place(slot, path)


def encoded_ignored(entry: IgnoredEntry) -> dict[str, Any]:
    signature, spans, keys = entry.ignored
    arrays = {"spans": spans.astype("<f4").tobytes(), "keys": keys.astype("<f4").tobytes()}
    return (
        entry.place._asdict() | signature._asdict() | arrays | {"track_number": entry.track_number}
    )


def decoded_ignored(entry: Any) -> IgnoredEntry:
    signature = Signature(
        str(entry["kind"]), str(entry["severity"]), bool(entry["on_whole_frames"])
    )
    spans, keys = (
        np.frombuffer(entry[name], "<f4").astype(np.float64).reshape(-1, width)
        for name, width in (("spans", 3), ("keys", 5))
    )
    if not (np.isfinite(spans).all() and np.isfinite(keys).all()):
        raise ValueError
    return IgnoredEntry(
        stored_place(entry), int(entry["track_number"]), Ignored(signature, spans, keys)
    )


def checksum_of(points: Iterable[Array]) -> int:
    """From each channel's frames and values. Blender's integers have 31 bits and a sign."""
    return zlib.crc32(b"".join(each.tobytes() for each in points)) >> 1


def encoded(record: Record) -> dict[str, Any]:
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
        columns[name] = packed(column)
    return columns


def packed(column: Array) -> bytes:
    """Blender copies the property with every edit of the action, so one item may stand for all."""
    first, whole = column[:1].tobytes(), column.tobytes()
    return first if whole == first * len(column) else whole


def _stored_type(field: str) -> np.dtype[Any]:
    return np.dtype(FIELDS[field]).newbyteorder("<")


def decoded(entry: Any, channels: int) -> Record:
    """Raises one of Python's own errors if the entry is malformed."""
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
