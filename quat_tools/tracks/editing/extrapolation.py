"""The motion before a track's first key and after its last, under Linear extrapolation.

Blender continues along the end key's outer handle, or towards the next key if the end key is
Linear. Reshaping the end segment therefore changes that motion, unless the handle is set again.
"""

import numpy as np

from ... import core
from ...core.arrays import Array, Channels
from ..analysis import cycles
from ..model import Curve, Handle, Interpolation, RotationType, Track, to_quaternions
from ..model.curve import HANDLES
from ..model.key_transform import nearest_correction, values_near
from ..model.rotation_type import from_quaternions, key_lengths
from .keys import handles_to_edit, pin_handles, with_straight_handles

_OUTWARD = np.array([-1.0, 1.0])
# Frames over which a slope is measured: enough that rounding to 32 bits does not show.
_BASELINE = 64
_SAME_SLOPE = 1e-7  # a frame
_TIME_STEP = 1e-4  # frames, over which a slope is carried into another mode
# Near gimbal lock, angles change this many times faster than the pose, and say nothing.
_LOCKED_RATE = 10
# How far beyond the played range a change is measured, in frames.
_LOOK_AHEAD = 10
_PROBES = np.arange(1, 13) / 12


def _extends(curve: Curve) -> bool:
    return curve.extrapolates and cycles.curve_cycle(curve) is None


def extrapolates(track: Track) -> bool:
    return any(map(_extends, track.playing.values()))


def _curve_slopes(curve: Curve, ends: Array) -> Array:
    values = curve.without_value_modifiers().evaluate(np.append(ends, ends + _OUTWARD * _BASELINE))
    return np.asarray((values[2:] - values[:2]) / _BASELINE * _OUTWARD)


def _ends(track: Track) -> tuple[Channels, Channels]:
    """Values and slopes ``(channels, 2)``, before the first key and after the last."""
    times, values, _ = track.keys
    slopes: Array = np.zeros((track.type.size, 2))
    for channel, curve in track.playing.items():
        if _extends(curve):
            slopes[channel] = _curve_slopes(curve, times[[0, -1]])
    return values[:, [0, -1]], slopes


def continued_like(track: Track, model: Track) -> Track:
    """The track, with the slopes at which `model` extrapolates from its first and last key.

    In another rotation mode, straight lines keep that motion only close to the keys.
    """
    if not extrapolates(model):
        return track
    values, (old_values, old_slopes) = track.keys.values[:, [0, -1]], _ends(model)
    if track.mode == model.mode:
        scale = nearest_correction(track.mode, old_values, values)[0]
        if track.type is RotationType.QUATERNION:
            scale = scale * key_lengths(values) / key_lengths(old_values)
        slopes = old_slopes * scale
    else:
        poses = [to_quaternions(old_values + old_slopes * t, model.mode) for t in (0, _TIME_STEP)]
        converted = (from_quaternions(each, track.mode) for each in poses)
        now, soon = (values_near(track.mode, each, values) for each in converted)
        clear_of_lock = np.abs(soon - now).max(axis=0) <= _LOCKED_RATE * core.angle_between(*poses)
        slopes = (soon - now) / _TIME_STEP * clear_of_lock
    return track.map_channels(lambda i, c: _with_slopes(c, slopes[i]) if _extends(c) else c)


def _with_slopes(curve: Curve, slopes: Array) -> Curve:
    now = _curve_slopes(curve, curve.times[[0, -1]].astype(float))
    wrong = np.abs(now - slopes) > _SAME_SLOPE
    if wrong[0] and curve["interpolation"][0] != Interpolation.CONSTANT:
        curve = _with_outer_handle(_first_segment_curved(curve), 0, slopes[0])
    if wrong[1]:
        curve = _with_outer_handle(curve, -1, slopes[1])
    return curve


def _first_segment_curved(curve: Curve) -> Curve:
    """A Linear first segment as the same line in Bézier form, so that its handle counts."""
    if curve["interpolation"][0] != Interpolation.LINEAR or len(curve.co) < 2:
        return curve
    return with_straight_handles(pin_handles(curve, np.arange(2)), 0, 1)


def _with_outer_handle(curve: Curve, key: int, slope: float) -> Curve:
    """With this slope on the left handle of the first key (0), or the right of the last (-1)."""
    curve = pin_handles(curve, np.array([key]))
    fields = handles_to_edit(curve, [key], Handle.FREE)
    fields["interpolation"] = curve["interpolation"].copy()
    spans = np.diff(curve.times)
    reach = _OUTWARD[key] * max(spans[key] / 3 if len(spans) else 0, 1)
    frame, value = curve.co[key].tolist()
    # The rise has to suit the frame as Blender stores it, or the slope drifts with each rebuild.
    handle_frame = float(np.float32(frame + reach))
    fields[HANDLES[key]][key] = handle_frame, value + slope * (handle_frame - frame)
    if fields["interpolation"][key] in (Interpolation.CONSTANT, Interpolation.LINEAR):
        fields["interpolation"][key] = Interpolation.BEZIER
    return curve.edited(**fields)


def change_outside(before: Track, after: Track, ends: Array) -> Array:
    """The largest angle between two tracks from the first key back, and from the last key on, as
    far as the two frames in `ends`."""
    keys = before.keys.times[[0, -1]]
    reach = np.maximum((ends - keys) * _OUTWARD, 0) * _OUTWARD
    times = (keys[:, None] + reach[:, None] * _PROBES).ravel()
    with np.errstate(invalid="ignore"):
        angles = core.angle_between(before.poses(times), after.poses(times))
    return np.asarray(np.nan_to_num(angles).reshape(2, -1).max(axis=1))


def change_beyond_keys(before: Track, after: Track) -> float:
    """The largest `change_outside`, over the played range and a little more."""
    keys, played = before.keys.times[[0, -1]], np.array(before.context.played_range)
    ends = (np.maximum(keys * _OUTWARD, played * _OUTWARD) + _LOOK_AHEAD) * _OUTWARD
    return float(change_outside(before, after, ends).max())
