"""Ignore findings and pose flips, stop ignoring them, and tell which are ignored."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ... import core
from ...core.arrays import Array
from ...tracks.checks import POSE_FLIP
from ...tracks.checks.finding import Finding, by_track
from ...tracks.checks.ignoring import ignored_among, posed_keys
from ...tracks.model import RefusalError, SlotId, TrackId
from ...tracks.model.ignored import Ignored, Signature
from ..fcurves.record import RecordError
from ..fcurves.record_bytes import IgnoredEntry, Place
from ..pose_flips.flip import PoseFlip
from ..reading import AnimationCache, Slot
from ..reading.ids import gone
from ..reading.ignored import track_places

# A pose flip belongs to an action, and to none of its tracks.
_NO_PATH = ""


class SortedFindings(NamedTuple):
    listed: list[Finding]
    ignored: list[Finding]


def sort_out(cache: AnimationCache, findings: Sequence[Finding]) -> SortedFindings:
    """Both lists keep the order."""
    ignored: set[Finding] = set()
    for name, own in by_track(findings).items():
        if (slot := cache.find_slot(name)) and (stored := slot.ignored(name.path)):
            ignored |= ignored_among(own, cache.read(name), stored)
    if not ignored:
        return SortedFindings(list(findings), [])
    return SortedFindings(
        [f for f in findings if f not in ignored], [f for f in findings if f in ignored]
    )


def set_ignored(name: TrackId, signature: Signature, spans: Array, *, ignore: bool) -> None:
    """`spans` holds the first frame, last frame and degrees of some findings of one track."""
    with AnimationCache() as cache:
        slot, place = _writable_slot(cache, name), Place(name.slot, name.path)
        keys, entries = posed_keys(cache.read(name)), []
        for entry in slot.records.ignored:
            kept = entry.ignored.still_valid(keys) if entry.place == place else entry.ignored
            is_chosen = (entry.place, kept.signature) == (place, signature)
            entries.append(entry._replace(ignored=kept.without(spans) if is_chosen else kept))
        if ignore:
            places = track_places(cache.slots(slot.key.action))
            number = places.index(place) if place in places else 0
            entries.append(IgnoredEntry(place, number, Ignored.of(signature, spans, keys)))
        _write(slot, entries)


def ignored_flips(flips: Iterable[PoseFlip]) -> list[bool]:
    with AnimationCache() as cache:
        return [_is_ignored(cache, flip) for flip in flips]


def set_flip_ignored(flip: PoseFlip, *, ignore: bool) -> None:
    assert flip.assignment is not None
    with AnimationCache() as cache:
        slot = _writable_slot(cache, flip.assignment.slot)
        entries = [entry for entry in slot.records.ignored if not _is_about(entry, flip)]
        if ignore:
            entries.append(IgnoredEntry(Place(slot.id.slot, _NO_PATH), 0, _as_ignored(flip)))
        _write(slot, entries)


def _as_ignored(flip: PoseFlip) -> Ignored:
    """Any key of the rig may bring it about, so the played poses around it stand for the keys."""
    poses = core.from_matrix(flip.figure.axes.swapaxes(1, 2))
    return Ignored(
        Signature(POSE_FLIP.name, flip.severity.name.lower(), on_whole_frames=True),
        np.array([(flip.start, flip.end, flip.degrees)]),
        np.column_stack([(flip.start, flip.end), poses]),
    )


def _is_about(entry: IgnoredEntry, flip: PoseFlip) -> bool:
    own, stored = _as_ignored(flip), entry.ignored
    return stored.signature == own.signature and bool(
        stored.still_valid(own.keys).covers(own.spans)[0]
    )


def _is_ignored(cache: AnimationCache, flip: PoseFlip) -> bool:
    slot = cache.find_slot(flip.assignment.slot) if flip.assignment else None
    return slot is not None and any(_is_about(entry, flip) for entry in slot.records.ignored)


def _writable_slot(cache: AnimationCache, name: TrackId | SlotId) -> Slot:
    if (slot := cache.find_slot(name)) is None:
        raise gone(name.action)
    if slot.key.action.library or slot.key.action.override_library:
        raise RefusalError(f"{name.action} is linked: do this in its own file, or make it local")
    return slot


def _write(slot: Slot, entries: list[IgnoredEntry]) -> None:
    try:
        slot.records.stored.write_ignored([entry for entry in entries if len(entry.ignored.spans)])
    except RecordError as error:
        raise RefusalError(f"The record on {slot.id.action} {error}") from None
