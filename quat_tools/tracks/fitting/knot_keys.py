"""Put thinned knots into a track, in place of the keys that they stand for."""

import numpy as np

from ...core.arrays import Array, Indices
from ..editing.extrapolation import continued_like
from ..editing.keys import pin_handles, restore_auto_handles, split_at, taking_keys
from ..model import Curve, Handle, Interpolation, KeyType, Track
from ..model.curve import FIELDS, HANDLE_TYPES, HANDLES, among
from .knots import Knots


def with_knots(track: Track, knots: Knots) -> Track:
    """The positions of `knots` are the track's frames. What they do not fit plays as before."""
    knots = knots.take(knots.fitted | np.roll(knots.fitted, 1))
    result = track.map_channels(lambda channel, curve: _written(curve, knots, channel))
    return continued_like(result, track)


def _written(original: Curve, knots: Knots, channel: int) -> Curve:
    frames = knots.position
    edges = frames[~(knots.fitted & np.roll(knots.fitted, 1))]
    curve = pin_handles(original, np.arange(len(original.co)))
    # Where another channel's key ends a stretch, this one needs a key too.
    for frame in edges[~curve.has_key(edges)].tolist():
        curve = split_at(curve, frame)
    before = frames.searchsorted(curve.times, "right") - 1
    staying = np.flatnonzero(~(knots.fitted[before] | among(curve.times, edges)))

    source = np.append(curve.key_before(frames), staying)
    order = np.append(frames, curve.times[staying]).argsort(kind="stable")
    keys = np.flatnonzero(order < len(frames))
    fields = {name: curve[name].take(source[order], axis=0) for name in FIELDS}
    fields["type"][keys[~curve.has_key(frames)]] = KeyType.KEYFRAME
    fields["co"][keys] = np.column_stack([frames, knots.values[channel]])
    fields["interpolation"][keys[knots.fitted]] = Interpolation.BEZIER
    _set_handles(fields, keys, knots, channel)
    result = curve.edited(**fields)
    if not len(staying):
        return result
    others = np.flatnonzero(among(original.times, curve.times[staying]))
    return restore_auto_handles(result, taking_keys(original, others), frames[:0])


def _set_handles(fields: dict[str, Array], keys: Indices, knots: Knots, channel: int) -> None:
    """At thirds. One that shapes no motion lines up with its partner, so the key is aligned."""
    arrives, leaves = np.roll(knots.fitted, 1), knots.fitted
    curved = fields["interpolation"] == Interpolation.BEZIER
    curved[-1] = False
    idle = ~arrives & ~np.roll(curved, 1)[keys], ~leaves & ~curved[keys]
    ours = arrives | idle[0], leaves | idle[1]
    after = np.diff(knots.position, append=0) / 3
    before = np.roll(after, 1)
    reaches = -np.where(arrives, before, after), np.where(leaves, after, before)
    arriving, leaving = knots.arriving[channel], knots.leaving[channel]
    slopes = np.where(arrives, arriving, leaving), np.where(leaves, leaving, arriving)
    aligned = ours[0] & ours[1] & (knots.aligned | idle[0] | idle[1])

    frames, values = fields["co"][keys].astype(float).T
    for side, (name, type_name) in enumerate(zip(HANDLES, HANDLE_TYPES, strict=True)):
        # The rise has to suit the frame as Blender stores it, or the handles are out of line.
        handle_frames = (frames + reaches[side]).astype(np.float32)
        points = np.column_stack([handle_frames, values + slopes[side] * (handle_frames - frames)])
        fields[name][keys[ours[side]]] = points[ours[side]]
        fields[type_name][keys] = np.where(aligned, Handle.ALIGNED, Handle.FREE)
