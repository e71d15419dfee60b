"""What a rebuilt track remembers, so that it can be rebuilt again after an edit."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from ...core.arrays import Array, Indices, Mask
from .curve import FIELDS, HANDLE_TYPES, HANDLES, POINTS, Curve, at_or_before, is_manual

TIMING_LABELS = {
    "CONSTANT_SPEED": "Constant Speed",
    "KEEP_EASING": "Keep Easing",
    "SMOOTH": "Smooth Path",
}
RECORDED_FIELDS = ("co", *HANDLES, *HANDLE_TYPES, "interpolation", "type")
NOT_REBUILT = -1

KeySet: TypeAlias = Mapping[str, Array]
"""One curve's `RECORDED_FIELDS`. Handles that Blender places itself are zero."""


class Style(NamedTuple):
    """The options with which a segment was rebuilt."""

    timing: str
    tolerance: float
    keep_level: bool
    wide_turns: bool


class SegmentStyles(NamedTuple):
    """The style of each segment between a track's poses."""

    starts: Array
    """Each segment's first frame. There is at least one."""
    numbers: Indices
    """For each segment its place in `styles`, or `NOT_REBUILT` if the animator shapes it."""
    styles: tuple[Style, ...]

    @staticmethod
    def none() -> "SegmentStyles":
        return SegmentStyles(np.zeros(1), np.array([NOT_REBUILT]), ())

    def at(self, times: Array) -> Indices:
        """The numbers of the segments that these times start or lie in; outside, of the nearest."""
        return self.numbers.take(at_or_before(self.starts, times))

    def are_rebuilt(self, times: Array) -> Mask:
        return np.asarray(self.at(times) != NOT_REBUILT)

    def restyled(self, starts: Array, chosen: Mask, style: Style) -> "SegmentStyles":
        """For the segments that begin at `starts`, of which the chosen ones get a new style."""
        # A turn that was sent the short way stays so. The last entry serves `NOT_REBUILT`.
        shortened = np.array([*(each.wide_turns for each in self.styles), False])
        styles = (*self.styles, style, style._replace(wide_turns=True))
        numbers = self.at(starts)
        numbers = np.where(chosen, len(self.styles) + shortened[numbers], numbers)
        used = tuple(dict.fromkeys(styles[n] for n in np.unique(numbers).tolist() if n >= 0))
        places = [used.index(each) if each in used else NOT_REBUILT for each in styles]
        return SegmentStyles(starts, np.array([*places, NOT_REBUILT])[numbers], used)

    @property
    def in_use(self) -> dict[int, Style]:
        return {n: style for n, style in enumerate(self.styles) if n in self.numbers}


class Record(NamedTuple):
    """`source` and `rebuilt` have a `KeySet` for each channel, which is empty without a curve."""

    live: bool
    styles: SegmentStyles
    source: Sequence[KeySet]
    """The animator's keys, as they would be without the rebuild."""
    rebuilt: Sequence[KeySet]
    """The keys as the rebuild left them. Those on frames that `source` lacks were added."""
    stale: bool = False
    """Whether `rebuilt` was already out of date when it was recorded, as a conversion leaves it."""

    def has_keys_of(self, curves: Sequence[Curve | None], fields: Sequence[str] = ("co",)) -> bool:
        """Whether these fields are still as the rebuild left them, bit for bit."""
        return not self.stale and all(
            keys[name].tobytes() == (recorded_field(curve, name).tobytes() if curve else b"")
            for name in fields
            for keys, curve in zip(self.rebuilt, curves, strict=True)
        )


def recorded_field(curve: Curve, name: str) -> Array:
    if name not in HANDLES:
        return curve[name]
    manual = is_manual(curve[f"{name}_type"])
    return curve[name] if manual.all() else np.where(manual[:, None], curve[name], np.float32(0))


def key_set(curve: Curve | None) -> KeySet:
    if curve is None:
        return {n: np.empty((0, 2) if n in POINTS else 0, FIELDS[n]) for n in RECORDED_FIELDS}
    return {name: recorded_field(curve, name) for name in RECORDED_FIELDS}


def source_key_set(curve: Curve | None) -> KeySet:
    """With the automatic handles too, as long as they are those that the animator's file had."""
    if curve is None or not curve.has_placed_handles:
        return key_set(curve)
    return {name: curve[name] for name in RECORDED_FIELDS}
