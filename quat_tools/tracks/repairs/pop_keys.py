"""Write mended poses into a track's keys, so that they join the keys around them with no flip."""

import numpy as np

from ...core.arrays import Array, Channels, Indices, Mask, Quaternions
from ..analysis.orders import unwrapped
from ..editing.keys import without_keys
from ..editing.poses import with_values
from ..flips import long_steps
from ..flips.transform import transform_keys
from ..model import Curve, Handle, KeyTransform, RotationType, Track
from ..model.batch import key_batches
from ..model.curve import HANDLE_TYPES, HANDLES, SAME_FRAME, among, at_or_before, is_manual
from ..model.key_transform import nearest_correction
from ..model.rotation_type import from_quaternions, key_lengths
from ..pops.jumps import SMALLEST_JUMP
from ..pops.thinned import keyed_where_changed


def with_poses(track: Track, times: Array, poses: Quaternions, changed: Mask) -> Track:
    """`times` are those of the track's poses, and `changed` marks the ones to write."""
    track = keyed_where_changed(track, times, changed)
    keyed = among(times, track.keys.times)
    times, poses, changed = times[keyed], poses[keyed], changed[keyed]
    touched = changed[:-1] | changed[1:]
    # Keys that were added between the poses would keep the shape of the pop.
    added = track.keys.times[~among(track.keys.times, times)]
    if len(added := added[touched.take(at_or_before(times, added), mode="clip")]):
        track = track.map_curves(lambda curve: without_keys(curve, added))
    rows = track.keys.times.searchsorted(times - SAME_FRAME)
    old = track.keys.values[:, rows]
    values, flips, breaks = old.copy(), _plain_flips(track, times), []
    edges = np.flatnonzero(np.diff(changed, prepend=False, append=False))
    for start, stop in edges.reshape(-1, 2).tolist():
        values[:, start:stop] = _numbers(track.mode, old, poses, start, stop)
        if start == 0 or stop == len(times):
            continue
        own_flips = flips[slice(*flips.searchsorted([start - 1, stop]))]
        if len(own_flips) and _corrections(track.mode, values, np.array([stop - 1]))[2][0]:
            # The flip stays where it was, for its own repair, and later keys stay bit for bit.
            later = slice(own_flips[-1] + 1, stop)
            values[:, later] = _leading_up_to(old[:, stop], values[:, later], track.mode)
        else:
            breaks.append(stop)
    if track.type is RotationType.QUATERNION:
        values[:, changed] *= key_lengths(old[:, changed]) / key_lengths(values[:, changed])
    result = with_values(track, rows[changed], values[:, changed])
    result = _joined_up(result, times, values, np.array(breaks, np.intp))
    return result.map_curves(lambda curve: _with_straight_handles(curve, times, touched))


def _numbers(mode: str, old: Channels, poses: Quaternions, start: int, stop: int) -> Channels:
    """Values for a run of poses, continuous with the key before, or else with the key after."""
    plain = from_quaternions(poses[start:stop], mode)
    if start == 0 and stop < len(poses):
        return _leading_up_to(old[:, stop], plain, mode)
    return _following(old[:, max(start - 1, 0)], plain, mode)


def _following(key: Array, values: Channels, mode: str) -> Channels:
    return unwrapped(np.column_stack([key, values]), mode)[:, 1:]


def _leading_up_to(key: Array, values: Channels, mode: str) -> Channels:
    return _following(key, values[:, ::-1], mode)[:, ::-1]


def _corrections(mode: str, values: Channels, pairs: Indices) -> tuple[Array, Array, Mask]:
    """The scale and offset that bring each pair's later key near its earlier, and if they act."""
    scale, offset = nearest_correction(mode, values[:, pairs + 1], values[:, pairs])
    return scale, offset, np.asarray(((scale != 1) | (offset != 0)).any(axis=0))


def _plain_flips(track: Track, times: Array) -> Indices:
    """The sorted pairs of poses that have a flip between them, and no jump."""
    starts = [
        steps.batch.times[steps.pairs[steps.flip & (steps.short < SMALLEST_JUMP)]]
        for batch in key_batches([track])
        for steps in long_steps(batch)
    ]
    return np.unique(at_or_before(times, np.concatenate(starts)))


def _joined_up(track: Track, times: Array, values: Channels, breaks: Indices) -> Track:
    """Give the keys after each break the sign and whole turns that the new poses end on.

    A pop out by half a turn and on by another leaves the later keys a whole turn off.
    """
    scale, offset, needed = _corrections(track.mode, values, breaks - 1)
    if not needed.any():
        return track
    before, after = times[breaks[needed] - 1], times[breaks[needed]]
    transform = KeyTransform.chained(before, after, scale[:, needed], offset[:, needed])
    return transform_keys(track, transform)


def _with_straight_handles(curve: Curve, times: Array, touched: Mask) -> Curve:
    """Straighten the manual handles of `touched` pairs, which would overshoot the new poses."""
    if Handle.FREE not in curve.handle_types and Handle.ALIGNED not in curve.handle_types:
        return curve
    keys = np.flatnonzero(touched.take(at_or_before(times, curve.times[:-1]), mode="clip"))
    third = (curve.co[keys + 1] - curve.co[keys]) / 3
    fields = {name: curve[name].copy() for name in (*HANDLES, *HANDLE_TYPES)}
    for name, own, reach in (("handle_right", keys, third), ("handle_left", keys + 1, -third)):
        manual = is_manual(curve[f"{name}_type"][own])
        fields[name][own[manual]] = (curve.co[own] + reach)[manual]
        for side in HANDLE_TYPES:
            aligned = own[manual & (curve[side][own] == Handle.ALIGNED)]
            fields[side][aligned] = Handle.FREE
    return curve.edited(**fields)
