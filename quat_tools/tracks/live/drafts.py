"""The curves into which a rebuild puts its pieces, and what it records once they are in."""

import numpy as np

from ...core.arrays import Array, Mask
from ..editing.keys import modelled_on, pin_all_handles, with_straight_handles, without_keys
from ..model import Curve, Handle, KeyType, Track
from ..model.curve import FIELDS, HANDLE_TYPES, HANDLES, SAME_FRAME, among
from ..model.record import (
    RECORDED_FIELDS,
    Record,
    SegmentStyles,
    key_set,
    recorded_field,
    source_key_set,
)
from .matching import same_values
from .reconcile import reconcile


def chosen_beside(frames: Array, chosen: Mask, times: Array) -> Mask:
    """``(2, times)``: whether the segments just before and just after each time are `chosen`.

    The segments lie between the sorted `frames`. Outside those, nothing is chosen.
    """
    padded = np.concatenate([[False], chosen, [False]])
    return np.asarray(padded[frames.searchsorted([times - SAME_FRAME, times + SAME_FRAME])])


def with_kept_segments(source: Track, keyed: Track, starts: Array) -> Track:
    """`source`, playing as `keyed` in the segments that begin at `starts`, with pinned handles."""
    pinned = pin_all_handles(source)
    if keyed is source or not len(starts):
        return pinned
    frames, kept_curves = source.keys.times, pin_all_handles(keyed).playing
    kept = among(frames[:-1], starts)

    def merged(channel: int, curve: Curve) -> Curve:
        other = kept_curves[channel]
        beside = chosen_beside(frames, kept, other.times)
        inserted = np.flatnonzero(beside.any(axis=0) & ~among(other.times, curve.times))
        places = curve.key_before(other.times[inserted]) + 1
        fields = {n: np.insert(curve[n], places, other[n][inserted], axis=0) for n in FIELDS}
        times = fields["co"][:, 0]
        beside, partner = chosen_beside(frames, kept, times), other.key_before(times)
        fields["interpolation"][beside[1]] = other["interpolation"][partner[beside[1]]]
        for side, name, type_name in zip(beside, HANDLES, HANDLE_TYPES, strict=True):
            fields[name][side] = other[name][partner[side]]
            fields[type_name][side] = other[type_name][partner[side]]
            # The two handles of a key on the edge come from two curves, and are not in line.
            fields[type_name][beside[0] != beside[1]] = Handle.FREE
        return curve.edited(**fields)

    return pinned.map_channels(merged)


def without_added_keys_at(track: Track, frame: float) -> Track:
    """With a straight line in place of the keys that a rebuild added between two poses."""
    record = track.context.record(track)
    poses = reconcile(track, record).source.keys.times if record else track.keys.times
    if len(poses) < 2:
        return track
    last = int(np.clip(poses.searchsorted(frame + SAME_FRAME, "right"), 1, len(poses) - 1))
    ends, times = poses[last - 1 : last + 1], track.keys.times
    added = times[(times > ends[0] + SAME_FRAME) & (times < ends[1] - SAME_FRAME)]

    def straightened(curve: Curve) -> Curve:
        curve = without_keys(curve, added)
        return with_straight_handles(curve, *curve.key_before(ends).tolist())

    return track.map_curves(straightened) if len(added) else track


def with_channels_of(rebuilt: Track, source: Track) -> Track:
    """`source`, with a curve at rest for each channel that the rebuild had to add."""
    times, values, _ = source.keys
    pairs = enumerate(zip(source.curves, rebuilt.curves, strict=True))
    return source.with_curves(
        [
            own or (new and modelled_on(source.first_curve, times, values[i]))
            for i, (own, new) in pairs
        ]
    )


def with_key_types(rebuilt: Track, source: Track, added_type: int = KeyType.GENERATED) -> Track:
    """Keys have their type in `source`, and those that it lacks get `added_type`."""

    def typed(channel: int, curve: Curve) -> Curve:
        own, types = source.playing[channel], source.playing[channel]["type"]
        if len(own.co) != len(curve.co):
            added = ~among(curve.times, own.times)
            types = np.where(added, np.uint8(added_type), own.at("type", curve.times))
        return curve if types.tobytes() == curve["type"].tobytes() else curve.edited(type=types)

    return rebuilt.map_channels(typed)


def with_unchanged_curves_of(stored: Track, rebuilt: Track) -> Track:
    """`rebuilt`, or `stored` itself as far as only rounding and the selection tell them apart."""

    def is_same(old: Curve, new: Curve) -> bool:
        return old.co.shape == new.co.shape and all(
            _same_field(recorded_field(old, name), recorded_field(new, name))
            for name in RECORDED_FIELDS
        )

    pairs = zip(stored.curves, rebuilt.curves, strict=True)
    return stored.with_curves(
        [old if old and new and is_same(old, new) else new for old, new in pairs]
    )


def _same_field(old: Array, new: Array) -> bool:
    if old.ndim == 1:
        return old.tobytes() == new.tobytes()
    # Blender keeps each handle a thousandth of a frame from its key.
    same_times = np.abs(old[:, 0] - new[:, 0]) <= 2 * SAME_FRAME
    return bool(same_times.all() and same_values(old[:, 1], new[:, 1]).all())


def record_of(source: Track, rebuilt: Track, styles: SegmentStyles, *, live: bool) -> Record:
    own = list(map(source_key_set, source.curves))
    return Record(live, styles, own, list(map(key_set, rebuilt.curves)))
