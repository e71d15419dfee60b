"""F-curves as the arrays that the tracks layer works on."""

import math
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, FCurve, NlaStrip

from ...core.arrays import Array
from ...tracks.model import Curve, EditedCurve, Handle, Interpolation, Modifier
from ...tracks.model.curve import FIELDS, HANDLE_TYPES, HANDLES, POINTS, SELECTION, is_manual
from .. import compat

_INTERFACE_SETTINGS = ("active", "name", "show_expanded")
_ENVELOPE_POINTS = "control_points"


def _read(points: Any, field: str, count: int) -> Array:
    values: Array = np.empty((count, 2) if field in POINTS else count, FIELDS[field])
    # `foreach_get` wants a flat array, and fills a strided one wrongly.
    points.foreach_get(field, values.ravel())
    return values


def plays(fcurve: FCurve) -> bool:
    if fcurve.mute:
        return False
    has_points = len(fcurve.keyframe_points) or len(fcurve.sampled_points)
    return bool(has_points) or any(m.changes_values for m in read_modifiers(fcurve))


class StoredCurve(Curve):
    __slots__ = (
        "_fields", "_finite", "_handle_types", "_modifiers", "_previews", "baked", "fcurve",
        "points",
    )  # fmt: skip

    def __init__(self, fcurve: FCurve, previews: "PreviewAction") -> None:
        self.fcurve = fcurve
        self._previews = previews
        self._modifiers: tuple[Modifier, ...] | None = None
        self._finite: bool | None = None
        self._handle_types = b""
        self.points: Any = fcurve.keyframe_points
        count = len(self.points)
        self.baked = not count and len(fcurve.sampled_points) > 0
        source = fcurve.sampled_points if self.baked else self.points
        # Every curve of every scan comes through here, so it spares the call of `_read`.
        self.co = co = np.empty((count or len(source), 2), np.float32)
        source.foreach_get("co", co.ravel())
        self.muted_or_empty = fcurve.mute or not (count or self.baked)
        self._fields: dict[str, Array] = {"co": co}
        if self.baked:
            # Samples play like linear keys, so they can be checked, though not edited.
            self._fields = {name: np.zeros(len(co), kind) for name, kind in FIELDS.items()}
            self._fields |= dict.fromkeys(POINTS, co)
            self._fields["interpolation"][:] = Interpolation.LINEAR

    def __getitem__(self, field: str) -> Array:
        values = self._fields.get(field)
        if values is None:
            values = self._fields[field] = _read(self.points, field, len(self.co))
        return values

    @property
    def modifiers(self) -> tuple[Modifier, ...]:
        if self._modifiers is None:
            self._modifiers = read_modifiers(self.fcurve)
        return self._modifiers

    @property
    def generated(self) -> bool:
        return self.muted_or_empty and plays(self.fcurve)

    @property
    def finite(self) -> bool:
        if self._finite is None:
            self._finite = math.isfinite(np.vdot(self.co, self.co))
        return self._finite

    @property
    def handle_types(self) -> bytes:
        if not self._handle_types:
            self._handle_types = self._bytes(HANDLE_TYPES[0]) + self._bytes(HANDLE_TYPES[1])
        return self._handle_types

    @property
    def interpolations(self) -> bytes:
        return self._bytes("interpolation")

    def _bytes(self, field: str) -> bytes:
        if field in self._fields:
            return self._fields[field].tobytes()
        # For a few keys, making an array would cost more than the reading does.
        values = bytearray(len(self.co))
        self.points.foreach_get(field, values)
        return bytes(values)

    @property
    def extrapolates(self) -> bool:
        return self.fcurve.extrapolation != "CONSTANT"

    def evaluate(self, times: Array) -> Array:
        return np.fromiter(map(self.fcurve.evaluate, times.tolist()), np.float64, len(times))

    def solved(self) -> Curve:
        return self

    def preview(self, edit: EditedCurve) -> Curve:
        return self._previews.hold(edit)


@cache
def _setting_names(class_name: str) -> tuple[list[str], list[str]]:
    """All that a type of modifier has, and those of them that are arrays."""
    properties = getattr(bpy.types, class_name).bl_rna.properties
    own = [p for p in properties if not p.is_readonly and p.identifier not in _INTERFACE_SETTINGS]
    return [p.identifier for p in own], [p.identifier for p in own if getattr(p, "is_array", False)]


def _modifier(modifier: Any) -> Modifier:
    names, arrays = _setting_names(type(modifier).__name__)
    settings = {name: getattr(modifier, name) for name in names}
    for name in arrays:
        settings[name] = tuple(settings[name])
    if modifier.type == "ENVELOPE":
        settings[_ENVELOPE_POINTS] = tuple((p.frame, p.min, p.max) for p in modifier.control_points)
    return Modifier(modifier.type, settings)


def read_modifiers(holder: FCurve | NlaStrip) -> tuple[Modifier, ...]:
    stack = holder.modifiers
    return tuple(map(_modifier, stack)) if len(stack) else ()


def _add_envelope_points(target: Any, points: Sequence[tuple[float, float, float]]) -> None:
    """In bulk: setting a point's own property makes Blender read past it, which can crash."""
    for frame in range(len(points)):
        target.add(frame)
    for name, values in zip(("frame", "min", "max"), zip(*points, strict=True), strict=True):
        target.foreach_set(name, values)


def _add_modifier(fcurve: FCurve, modifier: Modifier) -> None:
    stack: Any = fcurve.modifiers
    target, settings = stack.new(modifier.kind), dict(modifier.settings)
    if points := settings.pop(_ENVELOPE_POINTS, ()):
        _add_envelope_points(target.control_points, points)
    # Twice, because the ends of a frame range clamp each other.
    for name, value in [*settings.items()] * 2:
        setattr(target, name, value)


def stored(curve: Curve) -> StoredCurve:
    """The F-curve that a curve was read from, or modelled on."""
    origin = curve.origin if type(curve) is EditedCurve else curve
    assert isinstance(origin, StoredCurve)
    return origin


def write_keys(points: Any, curve: Curve, fields: Iterable[str]) -> None:
    if missing := len(curve.co) - len(points):
        if missing < 0:
            points.clear()
        points.add(len(curve.co) - len(points))
    for field in fields:
        points.foreach_set(field, curve[field].ravel())


def write_modifiers(fcurve: FCurve, old: Iterable[Modifier], new: Iterable[Modifier]) -> None:
    for target, before, after in zip(fcurve.modifiers, old, new, strict=True):
        for name, value in after.settings.items():
            if before.settings[name] != value:
                setattr(target, name, value)


def fill(fcurve: FCurve, curve: Curve, fields: Iterable[str] = FIELDS) -> None:
    """Make an empty F-curve play like `curve`."""
    model = stored(curve).fcurve
    fcurve.extrapolation, fcurve.auto_smoothing = model.extrapolation, model.auto_smoothing
    for modifier in curve.modifiers:
        _add_modifier(fcurve, modifier)
    write_keys(fcurve.keyframe_points, curve, fields)
    if not curve.has_placed_handles:
        solve_handles(fcurve.keyframe_points, curve)


def has_solved_handles(curve: Curve) -> bool:
    """Whether any is of a type that Blender places itself."""
    types = curve.handle_types
    return Handle.AUTO_CLAMPED in types or Handle.AUTO in types or Handle.VECTOR in types


def solve_handles(points: Any, curve: Curve) -> None:
    """Let Blender place the automatic handles, and only those.

    `FCurve.update` would also merge keys that are close together. One non-finite key would
    spread through the solver to every handle of the curve.
    """
    if not (has_solved_handles(curve) and curve.finite):
        return
    if Handle.ALIGNED not in curve.handle_types:
        points.handles_recalc()
        return
    # Solving also realigns aligned handles, by a side that depends on the selection.
    count = len(curve.co)
    manual = is_manual(curve[HANDLE_TYPES[0]]) & is_manual(curve[HANDLE_TYPES[1]])
    before = [_read(points, name, count) for name in HANDLES]
    points.handles_recalc()
    for name, old in zip(HANDLES, before, strict=True):
        points.foreach_set(name, np.where(manual[:, None], old, _read(points, name, count)).ravel())


class PreviewAction:
    """A temporary action, in which Blender plays edits that have not been written."""

    def __init__(self) -> None:
        self._action: Action | None = None
        self._count = 0

    def hold(self, edit: EditedCurve) -> StoredCurve:
        if self._action is None:
            self._action = bpy.data.actions.new(".Quat Tools Preview")
            self._channelbag = compat.new_channelbag(self._action, "Preview")
        self._count += 1
        fcurve = self._channelbag.new_fcurve("preview", self._count)
        fill(fcurve, edit, [name for name in FIELDS if name not in (*SELECTION, "type")])
        return StoredCurve(fcurve, self)

    def close(self) -> None:
        if self._action is not None:
            bpy.data.actions.remove(self._action)
            self._action = None
