"""One animation curve, as arrays that are read only when something asks for them."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from ...core.arrays import Array, Indices, Mask


# Blender's own numbers for these settings. They are no enums, which NumPy compares slowly.
class Interpolation:
    CONSTANT, LINEAR, BEZIER, ELASTIC = 0, 1, 2, 7


class Handle:
    FREE, AUTO, VECTOR, ALIGNED, AUTO_CLAMPED = 0, 1, 2, 3, 4


class KeyType:
    KEYFRAME, BREAKDOWN, GENERATED = 0, 2, 5


HANDLES = ("handle_left", "handle_right")
HANDLE_TYPES = ("handle_left_type", "handle_right_type")
SELECTION = ("select_control_point", "select_left_handle", "select_right_handle")
POINTS = ("co", *HANDLES)
# Blender copies fastest with exactly these types.
FIELDS: Mapping[str, type] = {
    **dict.fromkeys((*POINTS, "back", "amplitude", "period"), np.float32),
    **dict.fromkeys((*HANDLE_TYPES, "interpolation", "easing", "type"), np.uint8),
    **dict.fromkeys(SELECTION, np.bool_),
}

# In frames. Channels keyed closer together than this are keyed on the same frame.
SAME_FRAME = 1e-3
# Blender merges keys within 0.01 frame on the next edit, so added keys stay further apart.
KEY_GAP = 0.02


class Modifier(NamedTuple):
    kind: str
    settings: Mapping[str, Any]

    @property
    def active(self) -> bool:
        return not self.settings["mute"]

    @property
    def changes_values(self) -> bool:
        """False for modifiers that only choose which frame plays."""
        return self.active and self.kind not in ("CYCLES", "STEPPED")

    def changed(self, **settings: Any) -> "Modifier":
        return Modifier(self.kind, {**self.settings, **settings})


class Curve(ABC):
    """Keys as `co`, rows of (frame, value); any other of `FIELDS` as ``curve[name]``."""

    __slots__ = ("co", "muted_or_empty")
    co: Array
    muted_or_empty: bool
    """Muted, or without keys."""

    @property
    def generated(self) -> bool:
        """Whether it has no keys, yet plays what its modifiers make, as with a Generator."""
        return False

    @property
    def has_placed_handles(self) -> bool:
        """Whether its automatic handles hold as they are. Old files have some that Blender would
        now place elsewhere, and does at their next edit."""
        return True

    @abstractmethod
    def __getitem__(self, field: str) -> Array: ...

    @property
    @abstractmethod
    def modifiers(self) -> tuple[Modifier, ...]: ...

    @property
    @abstractmethod
    def extrapolates(self) -> bool:
        """Whether it keeps moving beyond its first and last key."""

    @abstractmethod
    def evaluate(self, times: Array) -> Array:
        """What Blender plays."""

    @abstractmethod
    def solved(self) -> "Curve":
        """This curve with its automatic handles where Blender puts them."""

    @abstractmethod
    def preview(self, edit: "EditedCurve") -> "Curve":
        """Have Blender hold an edit of this curve, without touching the original."""

    def edited(self, **changes: Array) -> "EditedCurve":
        return EditedCurve(self, changes, self.modifiers)

    def with_modifiers(self, modifiers: tuple[Modifier, ...]) -> "Curve":
        if modifiers == self.modifiers:
            return self
        edit = self.edited()
        return EditedCurve(edit.origin, edit.changes, modifiers)

    def without_value_modifiers(self) -> "Curve":
        """Without Noise and the like, so that it passes through its keys."""
        kept = [m for m in self.modifiers if m.kind == "CYCLES" or not m.active]
        return self if len(kept) == len(self.modifiers) else self.with_modifiers(tuple(kept))

    @property
    def times(self) -> Array:
        return self.co[:, 0]

    @property
    def values(self) -> Array:
        return self.co[:, 1]

    @property
    @abstractmethod
    def finite(self) -> bool:
        """Whether every frame and value is a number, without which Blender solves no handles."""

    @property
    def handle_types(self) -> bytes:
        """Bytes, because ``in`` searches them many times faster than it does a small array."""
        return self["handle_left_type"].tobytes() + self["handle_right_type"].tobytes()

    @property
    def interpolations(self) -> bytes:
        return self["interpolation"].tobytes()

    def key_before(self, times: Array) -> Indices:
        """The index of the key at or before each time, or -1."""
        return np.asarray(self.times.searchsorted(times + SAME_FRAME, "right") - 1)

    def at(self, field: str, times: Array) -> Array:
        """A field of the key at or before each time."""
        return np.asarray(self[field][self.key_before(times)])

    def has_key(self, times: Array) -> Mask:
        return np.asarray(np.abs(self.times[self.key_before(times)] - times) <= SAME_FRAME)


class EditedCurve(Curve):
    """A stored curve with some fields replaced. If the number of keys differs, all are."""

    __slots__ = ("_modifiers", "_placed", "_preview", "changes", "origin")

    def __init__(
        self, origin: Curve, changes: Mapping[str, Array], modifiers: tuple[Modifier, ...]
    ) -> None:
        self.origin = origin
        self.changes = changes
        self.co = changes.get("co", origin.co)
        self.muted_or_empty = origin.muted_or_empty
        self._modifiers = modifiers
        self._placed = False
        self._preview: Curve | None = None

    def with_handles_placed(self) -> "EditedCurve":
        result = self.edited()
        result._placed = True
        return result

    @property
    def has_placed_handles(self) -> bool:
        return self._placed

    def __getitem__(self, field: str) -> Array:
        return self.changes[field] if field in self.changes else self.origin[field]

    @property
    def modifiers(self) -> tuple[Modifier, ...]:
        return self._modifiers

    @property
    def finite(self) -> bool:
        return self.origin.finite

    @property
    def handle_types(self) -> bytes:
        unchanged = self.changes.keys().isdisjoint(HANDLE_TYPES)
        return self.origin.handle_types if unchanged else super().handle_types

    @property
    def extrapolates(self) -> bool:
        return self.origin.extrapolates

    def edited(self, **changes: Array) -> "EditedCurve":
        return EditedCurve(self.origin, {**self.changes, **changes}, self._modifiers)

    def preview(self, edit: "EditedCurve") -> Curve:
        return self.origin.preview(edit)

    def solved(self) -> Curve:
        return self if self._placed else self._previewed()

    def _previewed(self) -> Curve:
        if self._preview is None:
            self._preview = self.preview(self)
        return self._preview

    def evaluate(self, times: Array) -> Array:
        return self._previewed().evaluate(times)


def share_frames(curves: Iterable[Curve | None]) -> bool:
    """Whether the curves all play, and are keyed on the very same frames."""
    first = b""
    for curve in curves:
        frames = b"" if curve is None or curve.muted_or_empty else curve.co[:, 0].tobytes()
        if not frames or frames != (first := first or frames):
            return False
    return bool(first)


def in_order(times: Array, gap: float = 0) -> bool:
    return bool(np.isfinite(times.sum()) and (times[1:] - times[:-1] > gap).all())


def at_or_before(frames: Array, times: Array) -> Indices:
    """For each time, the last of the sorted frames that is not later; the first if all are."""
    return np.asarray(np.maximum(frames.searchsorted(times + SAME_FRAME, "right") - 1, 0))


def among(times: Array, frames: Array) -> Mask:
    """Whether each time is on one of the sorted frames."""
    return np.asarray(
        frames.searchsorted(times + SAME_FRAME, "right") > frames.searchsorted(times - SAME_FRAME)
    )


def is_manual(handle_types: Array) -> Mask:
    return np.asarray((handle_types == Handle.FREE) | (handle_types == Handle.ALIGNED))


def is_automatic(handle_types: Array) -> Mask:
    return np.asarray((handle_types == Handle.AUTO) | (handle_types == Handle.AUTO_CLAMPED))
