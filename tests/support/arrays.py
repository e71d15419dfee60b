"""Tracks made of plain arrays, so that checks and the fitter can be called with no Blender."""

import numpy as np

from quat_tools.tracks.model import Curve, Handle, Interpolation, RotationType, Track, TrackId
from quat_tools.tracks.model.curve import FIELDS, HANDLE_TYPES, POINTS


class ArrayCurve(Curve):
    """Linear keys. What needs Blender's handles or modifiers is tested on Blender itself."""

    modifiers, extrapolates = (), False

    def __init__(self, fields):
        self._fields, self.co, self.muted_or_empty = fields, fields["co"], False

    @staticmethod
    def through(times, values):
        fields = {name: np.zeros(len(times), kind) for name, kind in FIELDS.items()}
        fields |= dict.fromkeys(POINTS, np.column_stack([times, values]).astype(np.float32))
        fields["interpolation"][:] = Interpolation.LINEAR
        for name in HANDLE_TYPES:
            fields[name][:] = Handle.AUTO_CLAMPED
        return ArrayCurve(fields)

    def __getitem__(self, field):
        return self._fields[field]

    @property
    def finite(self):
        return bool(np.isfinite(self.co).all())

    def evaluate(self, times):
        assert (self["interpolation"] == Interpolation.LINEAR).all()
        return np.interp(times, self.times, self.values)

    def solved(self):
        return self

    def preview(self, edit):
        return ArrayCurve({name: edit[name] for name in FIELDS})


class PlainContext:
    """One object, with no NLA and nothing locked."""

    in_use, adapts_to_any_mode, played_range = True, False, (1, 250)
    skeleton, frames_per_second, loop_range = {}, 24.0, None

    def __init__(self, mode):
        self._mode = mode

    def target(self, _track):
        return "Thing"

    def modes(self, _track):
        return (self._mode,)

    def rest(self, track):
        return np.array(track.type.default)

    def rest_is_certain(self, _track):
        return True

    def world_axes(self, _track):
        return np.eye(3)

    def blends(self, _track):
        return ()

    def read_only_reason(self, _track):
        return ""

    def ignored(self, _path):
        return ()

    def record(self, _track):
        return None

    @property
    def has_thinned_takes(self):
        return False

    def spent_tolerance(self, _track):
        return None

    def record_fault(self, _track):
        return ""

    def turns_a_camera(self, _track):
        return False

    def has_curves(self, _track, _rotation_type):
        return False


def array_track(keys, mode="QUATERNION", action="Action", object_mode=None):
    """From {frame: values}, with Euler angles in degrees. A value of None is not keyed."""
    rotation_type, curves = RotationType.of(mode), []
    for channel in zip(*keys.values(), strict=True):
        own = {frame: v for frame, v in zip(keys, channel, strict=True) if v is not None}
        scale = np.pi / 180 if rotation_type is RotationType.EULER else 1
        values = np.array(list(own.values())) * scale
        curves.append(ArrayCurve.through(list(own), values) if own else None)
    name = TrackId(action, "", "OBThing", rotation_type.property_name)
    return Track(PlainContext(object_mode or mode), name, None, rotation_type, curves)
