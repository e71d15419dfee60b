"""Give some keys of a track other poses. Only the steps that clean up a take do that."""

import numpy as np

from ...core.arrays import Channels, Indices, Quaternions
from ..model import Curve, KeyType, RotationType, Track
from ..model.curve import POINTS
from ..model.key_transform import values_near
from ..model.rotation_type import SAME_VALUE, from_quaternions, key_lengths
from .keys import modelled_on, with_keys


def numbers_for(track: Track, poses: Quaternions, near: Channels) -> Channels:
    """Values ``(channels, poses)`` in the track's mode, with the sign, turns and length of `near`."""
    values = values_near(track.mode, from_quaternions(poses, track.mode), near)
    return values * key_lengths(near) if track.type is RotationType.QUATERNION else values


def with_values(track: Track, rows: Indices, values: Channels) -> Track:
    """With other `values` at these sorted rows of `track.keys`. Handles move with their keys.

    A channel gets a key, or a curve, only where it has to change and has none.
    """
    times, old, _ = track.keys
    curves = list(track.curves)
    for channel, curve in enumerate(curves):
        if not (changes := np.abs(values[channel] - old[channel, rows]) > SAME_VALUE).any():
            continue
        curve = curve or modelled_on(track.first_curve, times, old[channel])
        missing = times[~curve.has_key(times)] if len(curve.co) < len(times) else times[:0]
        # Every in-between is keyed, or a changed key would move the poses beside it.
        curve = with_keys(
            curve, missing, old[channel, times.searchsorted(missing)], KeyType.KEYFRAME
        )
        curves[channel] = _with_key_values(curve, rows[changes], values[channel, changes])
    return track.with_curves(curves)


def _with_key_values(curve: Curve, keys: Indices, values: Channels) -> Curve:
    points = {name: curve[name].copy() for name in POINTS}
    shift = (values - curve.values[keys]).astype(np.float32)
    for each in points.values():
        each[keys, 1] += shift
    return curve.edited(**points)
