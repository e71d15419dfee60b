"""Give some keys of a track other poses. Only the steps that clean up a take do that."""

import numpy as np

from ... import core
from ...core.arrays import Array, Channels, Indices, Mask, Quaternions, length
from ..model import Curve, Interpolation, KeyType, RefusalError, RotationType, Track
from ..model.curve import HANDLES
from ..model.key_transform import values_near
from ..model.rotation_type import SAME_VALUE, from_quaternions, key_lengths
from .keys import modelled_on, pin_handles, with_keys


def numbers_for(track: Track, poses: Quaternions, near: Channels) -> Channels:
    """Values ``(channels, poses)`` in the track's mode, with the sign, turns and length of `near`.

    What a pose leaves open, in gimbal lock or with no rotation, is as in `near` too.
    """
    if track.type is RotationType.EULER:
        return np.asarray(core.to_euler(poses, track.mode, near=near.T).T)
    values = from_quaternions(poses, track.mode)
    if track.type is RotationType.QUATERNION:
        return np.asarray(values_near(track.mode, values, near) * key_lengths(near))
    axis_lengths = key_lengths(near[1:])
    has_axis = axis_lengths > 0
    axis_lengths[~has_axis] = 1
    near = np.vstack([near[:1], near[1:] / axis_lengths])
    unturned = length(poses[..., 1:]) < SAME_VALUE**2
    values[1:] = np.where(unturned & has_axis, near[1:], values[1:])
    values = values_near(track.mode, values, near)
    values[1:] *= axis_lengths
    return values


def with_values(track: Track, rows: Indices, values: Channels) -> Track:
    """With other `values` at these sorted rows of `track.keys`. Handles move with their keys.

    A channel gets keys, or a curve, only where it has to change. The other rows keep their poses.
    """
    times, old, _ = track.keys
    curves = list(track.curves)
    for channel, curve in enumerate(curves):
        if not (changes := np.abs(values[channel] - old[channel, rows]) > SAME_VALUE).any():
            continue
        if curve is not None and curve.muted_or_empty:
            raise RefusalError("a channel is muted or has no keys, and would have to change")
        changed = times[rows[changes]]
        if curve is None:
            curve = modelled_on(track.first_curve, times, old[channel])
        elif len(curve.co) < len(times):
            curve = _keyed_around(curve, times, old[channel], changed)
        curves[channel] = _with_key_values(
            curve, curve.key_before(changed), values[channel, changes]
        )
    return track.with_curves(curves)


def with_pinned_handles(curve: Curve, keys: Indices) -> Curve:
    """Pin these keys' handles, so that a change on one side does not reach the other."""
    curved = curve["interpolation"] == Interpolation.BEZIER
    keys = keys[curved[keys] | curved[np.maximum(keys - 1, 0)]]
    return pin_handles(curve, keys) if len(keys) else curve


def _keyed_around(curve: Curve, times: Array, values: Array, changed: Array) -> Curve:
    """Key the in-betweens of each segment that a change touches, or they would move with it."""
    if any(modifier.changes_values for modifier in curve.modifiers):
        raise RefusalError("its channels are keyed on different frames, under a modifier")
    # Segment `i` ends at key `i`. The first and the last lie outside the keys.
    touched: Mask = np.zeros(len(curve.co) + 1, bool)
    before = curve.key_before(changed)
    touched[before + 1] = touched[before[curve.has_key(changed)]] = True
    segment, unkeyed = curve.key_before(times) + 1, ~curve.has_key(times)
    missing = unkeyed & touched[segment]
    if (unkeyed & ~missing).any():
        curve = with_pinned_handles(curve, np.flatnonzero(touched[1:] != touched[:-1]))
    return with_keys(curve, times[missing], values[missing], KeyType.KEYFRAME)


def _with_key_values(curve: Curve, keys: Indices, values: Array) -> Curve:
    co, shift = curve.co.copy(), np.zeros(len(curve.co), np.float32)
    co[keys, 1] = values
    shift[keys] = co[keys, 1] - curve.values[keys]
    handles = {name: curve[name].copy() for name in HANDLES}
    for each in handles.values():
        np.add(each[:, 1], shift, out=each[:, 1], where=shift != 0)
    return curve.edited(co=co, **handles)
