"""Which entry of an action's record belongs to which track, whatever was renamed since."""

from collections.abc import Callable, Mapping
from functools import cached_property

import numpy as np
from bpy.types import Action

from ...core.arrays import Array
from ...tracks.model import Track
from ...tracks.model.record import Record, recorded_field
from ..fcurves.record import ActionRecord, RecordError, track_checksum
from ..fcurves.record_bytes import IgnoredEntry, Place
from .data_paths import parse
from .ignored import ignored_entries
from .slot_curves import SlotCurves

# A track that was both renamed and edited is known by having this share of an entry's handles.
_MANY, _SAMPLED_HANDLES = 1 / 3, 24


def place_of(track: Track) -> Place:
    return Place(track.id.slot, track.path)


class TrackRecords:
    """Reading changes nothing in the file."""

    def __init__(self, action: Action, slots: Mapping[str, SlotCurves]) -> None:
        self.stored, self._slots = ActionRecord(action), slots
        self._read: dict[Place, Record | str] = {}
        self._has_searched = False
        if not all(map(self._exists, self.stored.places)):
            self._find_renamed()

    def _exists(self, place: Place) -> bool:
        return place.slot in self._slots and place.path in self._slots[place.slot].fcurves

    def get(self, track: Track) -> Record | str | None:
        """The track's record, why it cannot be read, or None if it has none."""
        places = self.stored.places
        if not places or (place := place_of(track)) not in places:
            return self.stored.fault or None
        if place not in self._read and not self._has_searched and self._has_other_name(track):
            self._find_renamed()
            return self.get(track)
        if place not in self._read:
            try:
                self._read[place] = self.stored.read(place, track.type.size)
            except RecordError as error:
                self._read[place] = str(error)
        return self._read[place]

    @cached_property
    def ignored(self) -> list[IgnoredEntry]:
        return ignored_entries(self.stored, self._slots)

    def _has_other_name(self, track: Track) -> bool:
        """Whether it may belong to another entry, as after Flip Names."""
        own, place = track_checksum(track), place_of(track)
        if own == self.stored.checksum(place):
            return False
        handles = self.stored.handle_values(place)
        if handles.any():
            return not _shares_handles(handles, track)
        return own in self.stored.checksums().values()

    def _find_renamed(self) -> None:
        self._has_searched = True
        entries = {place: self.stored.checksum(place) for place in self.stored.places}
        slots = self._slots.items()
        read = {Place(name, path): slot.read(path) for name, slot in slots for path in slot.paths()}
        tracks = {place: track_checksum(track) for place, track in read.items()}
        moves: dict[Place, Place] = {}
        # From the surest sign to the weakest.
        signs: tuple[Callable[[Place, Place], bool], ...] = (
            lambda old, new: old == new and entries[old] == tracks[new],
            lambda old, new: entries[old] == tracks[new],
            lambda old, new: old == new,
            lambda old, new: _shares_handles(self.stored.handle_values(old), read[new]),
        )
        for belongs in signs:
            for old in list(entries):
                alike = (new for new in tracks if belongs(old, new) and _same_property(old, new))
                if (new := next(alike, None)) is not None:
                    moves[old] = new
                    del entries[old], tracks[new]
        self.stored.move(moves)
        self._read.clear()

    @property
    def orphans(self) -> list[Place]:
        """Entries whose curves were deleted."""
        return [place for place in self.stored.places if not self._exists(place)]


def _same_property(first: Place, second: Place) -> bool:
    return (
        len({found and found.property_name for found in map(parse, (first.path, second.path))}) == 1
    )


def _shares_handles(recorded: Array, track: Track) -> bool:
    """Not its values: the bone on the other side of the body may have those as well."""
    values = np.setdiff1d(recorded[:: len(recorded) // _SAMPLED_HANDLES + 1], (-1, 0, 1))
    keyed = [recorded_field(curve, "handle_right")[:, 1] for curve in track.curves if curve]
    return bool(keyed and np.isin(values, np.concatenate(keyed)).sum() > _MANY * len(values))
