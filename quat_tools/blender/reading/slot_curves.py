"""The rotation F-curves of one action slot, whoever plays them."""

from abc import ABC, abstractmethod
from collections.abc import Container
from functools import cached_property

from bpy.types import FCurve

from ...tracks.model import RotationType, SlotId, Track, TrackId
from ..compat import Channelbag
from ..fcurves.stored import plays
from .data_paths import ROTATION_TYPES, parse, path_to
from .ids import block_id
from .nla_stack import SlotKey


class SlotCurves(ABC):
    def __init__(self, key: SlotKey, channelbag: Channelbag) -> None:
        self.key, self.channelbag = key, channelbag
        self.id = SlotId(*block_id(key.action), key.slot)
        self._channel_counts: dict[str, int] = {}

    @abstractmethod
    def read(self, path: str, known_id: TrackId | None = None) -> Track: ...

    @cached_property
    def fcurves(self) -> dict[str, list[FCurve]]:
        """The rotation and rotation mode curves, by data path."""
        groups: dict[str, list[FCurve]] = {}
        for fcurve in self.channelbag.fcurves:
            path = fcurve.data_path
            if group := groups.get(path):
                group.append(fcurve)
            elif "rotation_" in path and parse(path):
                groups[path] = [fcurve]
        return groups

    def paths(self, bones: Container[str | None] | None = None) -> list[str]:
        """The paths of the tracks of these bones, where None is the object itself; or of all."""
        return [
            path
            for path in self.fcurves
            if (found := parse(path))
            and found.property_name in ROTATION_TYPES
            and (bones is None or found.bone in bones)
        ]

    @cached_property
    def own_range(self) -> tuple[float, float]:
        start, end = self.key.action.frame_range.to_tuple()
        return start, end

    def _playing_in_nla(self, path: str) -> int:
        """How many channels a strip of this slot animates. A strip also obeys a muted group."""
        if path not in self._channel_counts:
            self._channel_counts[path] = sum(
                plays(fcurve) and not (fcurve.group and fcurve.group.mute)
                for fcurve in self.fcurves.get(path, ())
            )
        return self._channel_counts[path]

    def animates_in_nla(self, path: str) -> bool:
        return path in self.fcurves and self._playing_in_nla(path) > 0

    def is_whole(self, path: str) -> bool:
        """Whether nothing below a strip of this slot shows through on any channel."""
        found = parse(path)
        assert found
        return self._playing_in_nla(path) == ROTATION_TYPES[found.property_name].size

    def has_curves(self, track: Track, rotation_type: RotationType) -> bool:
        return path_to(track.bone, rotation_type.property_name) in self.fcurves
