"""Edits to one curve that keep its shape."""

import numpy as np

from ...core.arrays import Array, Indices, Mask
from ..model import Curve, Handle, Interpolation, KeyType, Track
from ..model.curve import (
    FIELDS,
    HANDLE_TYPES,
    HANDLES,
    POINTS,
    SELECTION,
    among,
    is_automatic,
    is_manual,
)
from ..model.rotation_type import SAME_VALUE

# Far more halvings than 32 bits can show.
_BISECTIONS = 40
# A handle that Blender solves again may move by one rounding step: as a share, and near zero.
_UNMOVED = 2e-7, SAME_VALUE
# Each handle that has to stay pinned may move those of its neighbours, for a few rounds at most.
_RESTORE_ROUNDS = 4


def is_added(curve: Curve, times: Array) -> Mask:
    """Whether the key at or before each time is a breakdown, the type of keys added to a turn."""
    return np.asarray(curve.at("type", times) == KeyType.BREAKDOWN)


def is_added_by_smooth(curve: Curve, times: Array, side: str = "handle_left_type") -> Mask:
    """Before rebuilds kept a record, Smooth added breakdowns with Aligned handles."""
    return np.asarray(is_added(curve, times) & (curve.at(side, times) == Handle.ALIGNED))


def handles_to_edit(curve: Curve, keys: list[int], handle_type: int) -> dict[str, Array]:
    """Copies of the handles and their types, for `Curve.edited`, with `keys` given a new type."""
    fields = {name: curve[name].copy() for name in (*HANDLES, *HANDLE_TYPES)}
    for name in HANDLE_TYPES:
        fields[name][keys] = handle_type
    return fields


def with_straight_handles(curve: Curve, first: int, second: int) -> Curve:
    """With Free handles at thirds of the line between two neighbouring keys."""
    fields = handles_to_edit(curve, [first, second], Handle.FREE)
    third = (curve.co[second] - curve.co[first]) / 3
    fields["handle_right"][first] = curve.co[first] + third
    fields["handle_left"][second] = curve.co[second] - third
    return curve.edited(**fields)


def _rearranged(curve: Curve, source: Indices, new: Indices, co: Array, kind: Array | int) -> Curve:
    """Take keys by index. Those marked `new` sit at `co`, and take only their source's easing."""
    fields = {name: curve[name].take(source, axis=0) for name in FIELDS}
    fresh: dict[str, Array | int] = {
        **dict.fromkeys(POINTS, co),
        **dict.fromkeys(HANDLE_TYPES, Handle.AUTO_CLAMPED),
        **dict.fromkeys(SELECTION, False),
        "type": kind,
    }
    for name, value in fresh.items():
        fields[name][new] = value
    return curve.edited(**fields)


def with_keys(curve: Curve, times: Array, values: Array, key_type: Array | int) -> Curve:
    """Add keys at sorted times that have none."""
    if not len(times):
        return curve
    before = curve.key_before(times)
    source = np.insert(np.arange(len(curve.co)), before + 1, np.maximum(before, 0))
    new = before + 1 + np.arange(len(times))
    return _rearranged(curve, source, new, np.column_stack([times, values]), key_type)


def in_time_order(curve: Curve) -> Curve:
    """A script can leave keys unsorted."""
    if (curve.times[1:] >= curve.times[:-1]).all():
        return curve
    return taking_keys(curve, curve.times.argsort(kind="stable"))


def taking_keys(curve: Curve, keys: Indices) -> Curve:
    return curve.edited(**{name: curve[name].take(keys, axis=0) for name in FIELDS})


def without_keys(curve: Curve, times: Array) -> Curve:
    return taking_keys(curve, np.flatnonzero(~among(curve.times, times)))


def modelled_on(curve: Curve, times: Array, values: Array) -> Curve:
    """A curve for another channel, with the interpolation, key types and cycles of `curve`."""
    source = np.maximum(curve.key_before(times), 0)
    timing = curve.with_modifiers(tuple(m for m in curve.modifiers if not m.changes_values))
    every_key, co = np.arange(len(times)), np.column_stack([times, values])
    result = _rearranged(timing, source, every_key, co, KeyType.KEYFRAME)
    kept = ("type", *SELECTION)
    return result.edited(**{name: curve[name][source] for name in kept})


def pin_handles(curve: Curve, keys: Indices) -> Curve:
    """Stop the handles of these keys from following their neighbours."""
    types = [curve[name].copy() for name in HANDLE_TYPES]
    if all(is_manual(side[keys]).all() for side in types):
        return curve
    smooth = is_automatic(types[0][keys]) & is_automatic(types[1][keys])
    for side in types:
        loose = np.where(smooth, Handle.ALIGNED, Handle.FREE)
        side[keys] = np.where(is_manual(side[keys]), side[keys], loose)
    solved = curve.solved()
    handles = {name: solved[name] for name in HANDLES}
    return curve.edited(**handles, **dict(zip(HANDLE_TYPES, types, strict=True)))


def pin_curve_handles(curve: Curve) -> Curve:
    return pin_handles(curve, np.arange(len(curve.co)))


def pin_all_handles(track: Track) -> Track:
    """The same motion, with no handle that would follow a change elsewhere."""
    return track.map_curves(pin_curve_handles)


def restore_auto_handles(curve: Curve, original: Curve, keep: Array) -> Curve:
    """Undo `pin_handles` wherever that moves no handle, except at the times in `keep`."""
    keys = curve.key_before(original.times)
    loose = ~np.isin(keys, curve.key_before(keep))
    loose &= ~(is_manual(original["handle_left_type"]) & is_manual(original["handle_right_type"]))
    for _ in range(_RESTORE_ROUNDS):
        if not loose.any():
            break
        types = {name: curve[name].copy() for name in HANDLE_TYPES}
        for name in HANDLE_TYPES:
            types[name][keys[loose]] = original[name][loose]
        candidate = curve.edited(**types)
        moved = np.zeros(len(curve.co), bool)
        for name in HANDLES:
            moved |= ~np.isclose(candidate.solved()[name], curve[name], *_UNMOVED).all(axis=1)
        if not (moved[keys] & loose).any():
            return candidate
        loose &= ~moved[keys]
    return curve


def restore_all_auto_handles(track: Track, original: Track, keep: Array | None = None) -> Track:
    """`restore_auto_handles` on each channel that `original` has too."""
    curves, times = original.playing, np.empty(0) if keep is None else keep
    return track.map_channels(
        lambda i, curve: restore_auto_handles(curve, curves[i], times) if i in curves else curve
    )


def split_at(curve: Curve, time: float) -> Curve:
    """Add a key on the curve, unless it has one. Between manual handles the shape is exact."""
    times = np.array([time])
    if curve.has_key(times)[0]:
        return curve
    key = int(curve.key_before(times)[0])
    values = curve.without_value_modifiers().evaluate(times)
    result = with_keys(curve, times, values, KeyType.KEYFRAME)
    if not (
        0 <= key < len(curve.co) - 1
        and curve["interpolation"][key] == Interpolation.BEZIER
        and is_manual(curve["handle_right_type"][key])
        and is_manual(curve["handle_left_type"][key + 1])
    ):
        return result

    first, second = _subdivided(curve, key, time)
    fields = handles_to_edit(result, [key + 1], Handle.ALIGNED)
    fields["handle_right"][key : key + 2] = first[0], second[1]
    fields["handle_left"][key + 1 : key + 3] = second[0], first[2]
    return result.edited(**fields)


def _subdivided(curve: Curve, key: int, time: float) -> tuple[Array, Array]:
    """De Casteljau's three and two inner points, at the place where a segment reaches `time`."""
    start, end = curve.co[key : key + 2].astype(np.float64)
    reach = np.array([curve["handle_right"][key] - start, curve["handle_left"][key + 1] - end])
    # Blender shortens a handle that reaches past the other key.
    reach /= np.maximum(np.abs(reach[:, :1]) / (end[0] - start[0]), 1)
    polygon = np.array([start, start + reach[0], end + reach[1], end])
    low, high = 0.0, 1.0
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        first = polygon[:-1] + middle * np.diff(polygon, axis=0)
        second = first[:-1] + middle * np.diff(first, axis=0)
        early = second[0, 0] + middle * (second[1, 0] - second[0, 0]) < time
        low, high = (middle, high) if early else (low, middle)
    return first, second
