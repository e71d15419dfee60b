"""Put thinned knots into a track, in place of the keys that they stand for."""

import numpy as np

from ...core.arrays import Array, Indices
from ..editing.extrapolation import continued_like
from ..editing.keys import pin_curve_handles, restore_auto_handles, split_at, taking_keys
from ..model import Curve, Handle, Interpolation, KeyType, Track
from ..model.curve import FIELDS, HANDLE_TYPES, HANDLES, among
from .knots import Knots


def with_knots(track: Track, knots: Knots) -> Track:
    """The track keyed at `knots`, whose positions are frames. What they do not fit is unchanged."""
    keys = _KnotKeys(knots.take(knots.beside_a_fit))
    return continued_like(track.map_channels(keys.written_to), track)


class _KnotKeys:
    """The keys and handles of some knots, for all channels. Sides are left, then right."""

    def __init__(self, knots: Knots) -> None:
        self._knots, frames = knots, knots.position
        self._shaping = arrives, leaves = np.array([np.roll(knots.fitted, 1), knots.fitted])
        self._edges = frames[~(arrives & leaves)]

        # Handles lie at thirds. One that shapes no piece mirrors its partner.
        after = np.diff(frames, append=0) / 3
        before = np.roll(after, 1)
        reaches = np.array([-np.where(arrives, before, after), np.where(leaves, after, before)])
        both = np.array([knots.arriving, knots.leaving])
        slopes = np.where(self._shaping[:, None], both, both[::-1])
        # The rise has to suit the frames as Blender stores them, or the handles are out of line.
        stored = frames.astype(np.float32)
        handle_frames = (stored + reaches).astype(np.float32)
        self._co = np.empty((*knots.values.shape, 2), np.float32)
        self._co[..., 0], self._co[..., 1] = stored, knots.values
        self._handles = np.empty((2, *self._co.shape), np.float32)
        self._handles[..., 0] = handle_frames[:, None]
        self._handles[..., 1] = self._co[..., 1] + slopes * (handle_frames - stored)[:, None]

    def written_to(self, channel: int, original: Curve) -> Curve:
        frames, fitted, edges = self._knots.position, self._knots.fitted, self._edges
        is_curved = Interpolation.BEZIER in original.interpolations
        curve = pin_curve_handles(original) if is_curved else original
        # Where another channel's key ends a stretch, this one needs a key too.
        for frame in edges[~curve.has_key(edges)].tolist():
            curve = split_at(curve, frame)
        replaced = fitted[frames.searchsorted(curve.times, "right") - 1] | among(curve.times, edges)
        staying = np.flatnonzero(~replaced)

        order = np.concatenate([frames, curve.times[staying]]).argsort(kind="stable")
        source = np.concatenate([curve.key_before(frames), staying])[order]
        keys = np.flatnonzero(order < len(frames))
        fields = {name: curve[name].take(source, axis=0) for name in FIELDS}
        fields["type"][keys[~curve.has_key(frames)]] = KeyType.KEYFRAME
        fields["co"][keys] = self._co[channel]
        fields["interpolation"][keys[fitted]] = Interpolation.BEZIER
        self._set_handles(fields, keys, channel)
        result = curve.edited(**fields)
        if curve is original or not len(staying):
            return result
        others = np.flatnonzero(among(original.times, curve.times[staying]))
        return restore_auto_handles(result, taking_keys(original, others), frames[:0])

    def _set_handles(self, fields: dict[str, Array], keys: Indices, channel: int) -> None:
        """Set the handles of `keys`, except those that shape a Bézier segment which stays."""
        curved = fields["interpolation"] == Interpolation.BEZIER
        curved[-1] = False
        idle = ~curved[np.array([keys - 1, keys])]
        replaced = self._shaping | idle
        aligned = replaced.all(axis=0) & (self._knots.aligned | idle.any(axis=0))
        for side, (name, type_name) in enumerate(zip(HANDLES, HANDLE_TYPES, strict=True)):
            fields[name][keys[replaced[side]]] = self._handles[side, channel, replaced[side]]
            fields[type_name][keys] = np.where(aligned, Handle.ALIGNED, Handle.FREE)
