"""The numbers that keys or drivers set, on any data-block, found by the struct that has them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress
from typing import Any

from bpy.types import ID

from ...tracks.model import Interpolation
from .. import compat
from .nla_stack import all_strips, playing_tracks, slot_key
from .properties import Property


@dataclass(eq=False)
class Channel:
    block: ID
    path: str
    index: int
    property: Property
    driver_curve: Any
    """The F-curve of its driver, or None if it is keyed."""
    keyed_curve: Any
    """Its one keyed F-curve. None if it is driven, or if the NLA has a say."""

    def follows_time(self) -> bool:
        """Whether it can change while all else stands still."""
        if self.driver_curve is None:
            return True
        driver = self.driver_curve.driver
        reads_time = "frame" in driver.expression or not driver.is_simple_expression
        paths = (source.data_path for variable in driver.variables for source in variable.targets)
        return (driver.type == "SCRIPTED" and reads_time) or any("frame" in path for path in paths)

    def is_stepped(self) -> bool:
        """Whether it holds still from each key to the next."""
        curve = self.keyed_curve
        if curve is None or len(curve.modifiers) or len(curve.sampled_points):
            return False
        interpolations = bytearray(len(curve.keyframe_points))
        curve.keyframe_points.foreach_get("interpolation", interpolations)
        return set(interpolations[:-1]) <= {Interpolation.CONSTANT}


class ChannelIndex:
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
    strips = _playing_strips(animation)
    keyed = {(c.data_path, c.array_index): c for c in _curves_of([animation, *strips])}
    driven = {(c.data_path, c.array_index): c for c in animation.drivers if not c.mute}
    properties = {path: Property.at(block, path) for path in {path for path, _ in keyed | driven}}
    for place in keyed | driven:
        if (found := properties[place[0]]) and hasattr(found.struct, "id_data"):
            # A driver overrides keys.
            keyed_curve = None if strips or place in driven else keyed[place]
            yield Channel(block, *place, found, driven.get(place), keyed_curve)


def curves_at(block: ID, path: str) -> list[Any]:
    """The keyed curves and the drivers that play on one property."""
    animation = getattr(block, "animation_data", None)
    if animation is None:
        return []
    curves = (*_curves_of([animation, *_playing_strips(animation)]), *animation.drivers)
    return [curve for curve in curves if curve.data_path == path and not curve.mute]


def _playing_strips(animation: Any) -> list[Any]:
    tracks = compress(animation.nla_tracks, playing_tracks(animation))
    return [strip for track in tracks for strip in all_strips(track.strips) if not strip.mute]


def _curves_of(action_users: list[Any]) -> Iterator[Any]:
    for action, slot in dict.fromkeys(filter(None, map(slot_key, action_users))):
        for channelbag in compat.channelbags(action):
            if channelbag.slot == slot:
                yield from (fcurve for fcurve in channelbag.fcurves if not fcurve.mute)
