"""Which of an action's ignored findings belong to which track, whatever was renamed since."""

from collections.abc import Mapping

from ...tracks.checks.ignoring import posed_keys
from ..fcurves.record import ActionRecord, RecordError
from ..fcurves.record_bytes import IgnoredEntry, Place
from .slot_curves import SlotCurves


def track_places(slots: Mapping[str, SlotCurves]) -> list[Place]:
    return [Place(name, path) for name, slot in slots.items() for path in slot.paths()]


def ignored_entries(stored: ActionRecord, slots: Mapping[str, SlotCurves]) -> list[IgnoredEntry]:
    """Under the names that their tracks have now. A record that cannot be read ignores nothing."""
    try:
        entries = stored.ignored()
    except RecordError:
        return []
    return [entry if _stays(entry, slots) else _followed(entry, slots) for entry in entries]


def _stays(entry: IgnoredEntry, slots: Mapping[str, SlotCurves]) -> bool:
    slot, path = entry.place
    has_track = bool(path and len(entry.ignored.keys))
    return not has_track or (slot in slots and path in slots[slot].fcurves)


def _followed(entry: IgnoredEntry, slots: Mapping[str, SlotCurves]) -> IgnoredEntry:
    """Two bones may have the same keys. Renaming keeps the order of the curves, which decides."""
    places = enumerate(track_places(slots))
    for number, place in sorted(places, key=lambda each: abs(each[0] - entry.track_number)):
        keys = posed_keys(slots[place.slot].read(place.path))
        if len(entry.ignored.still_valid(keys).spans):
            return entry._replace(place=place, track_number=number)
    return entry
