"""The numbers that keys or drivers set, on any data-block, found by the struct that has them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from bpy.types import ID

from .. import compat
from .nla_stack import all_strips, slot_key
from .properties import Property


@dataclass(eq=False)
class Channel:
    block: ID
    path: str
    index: int
    property: Property
    driver_curve: Any = None
    """The F-curve of its driver, or None if it is keyed."""


class Channels:
    """Each data-block is read once, when it is first asked about."""

    def __init__(self) -> None:
        self._by_block: dict[ID, dict[Any, list[Channel]]] = {}

    def on(self, struct: Any) -> list[Channel]:
        """Of one object, bone or constraint, without those of what it holds."""
        return self._by_struct(struct.id_data).get(struct, [])

    def in_block(self, block: ID) -> list[Channel]:
        return [channel for own in self._by_struct(block).values() for channel in own]

    def _by_struct(self, block: ID) -> dict[Any, list[Channel]]:
        if block not in self._by_block:
            by_struct = self._by_block[block] = {}
            for channel in _channels(block):
                by_struct.setdefault(channel.property.struct, []).append(channel)
        return self._by_block[block]


def _channels(block: ID) -> Iterator[Channel]:
    animation = getattr(block, "animation_data", None)
    if animation is None:
        return
    curves: dict[tuple[str, int], Any] = {
        (fcurve.data_path, fcurve.array_index): None for fcurve in _keyed_curves(animation)
    }
    # A driver overrides keys.
    curves |= {(c.data_path, c.array_index): c for c in animation.drivers if not c.mute}
    properties = {path: Property.at(block, path) for path in {path for path, _ in curves}}
    for (path, index), driver_curve in curves.items():
        if (found := properties[path]) and hasattr(found.struct, "id_data"):
            yield Channel(block, path, index, found, driver_curve)


def _keyed_curves(animation: Any) -> Iterator[Any]:
    tracks = [track for track in animation.nla_tracks if animation.use_nla and not track.mute]
    strips = [strip for track in tracks for strip in all_strips(track.strips) if not strip.mute]
    for action, slot in dict.fromkeys(filter(None, map(slot_key, (animation, *strips)))):
        for channelbag in compat.channelbags(action):
            if channelbag.slot == slot:
                yield from (fcurve for fcurve in channelbag.fcurves if not fcurve.mute)
