"""The keys and handles that some pieces need, and how they are merged into a curve."""

import numpy as np

from ...core.arrays import Array, Indices
from ..editing.keys import split_at, with_keys
from ..model import Curve, Handle, Interpolation, KeyType
from ..model.curve import HANDLE_TYPES, HANDLES, is_manual
from .pieces import Pieces


class PieceKeys:
    """The keys and handles of some pieces, for all the channels of a track."""

    def __init__(self, pieces: Pieces, key_count: int) -> None:
        count, joined = len(pieces.start), bool((pieces.start[1:] == pieces.end[:-1]).all())
        # Which of `times` each piece starts and ends at. Slices are much faster where they will do.
        self._starts: Indices | slice = slice(0, count)
        self._ends: Indices | slice = slice(1, count + 1)
        times = np.append(pieces.start, pieces.end[-1])
        if not joined:
            times = np.union1d(pieces.start, pieces.end)
            self._starts, self._ends = times.searchsorted([pieces.start, pieces.end])
        self._times, self._interpolation = times, pieces.interpolation

        self._added, self._curved = np.zeros((2, len(times)), bool)
        self._added[self._ends] = np.append(pieces.segment[:-1] == pieces.segment[1:], False)
        for side in (self._starts, self._ends):
            self._curved[side] |= pieces.interpolation == Interpolation.BEZIER
        self._all_curved = bool(self._curved.all())
        self._covers_track = joined and len(times) - self._added.sum() == key_count
        self._co, self._left, self._right = self._points(pieces)

    def _points(self, pieces: Pieces) -> tuple[Array, Array, Array]:
        """The keys, their left and their right handles, each ``(channels, times, 2)``."""
        starts, ends, third = self._starts, self._ends, (pieces.end - pieces.start) / 3
        shape = len(pieces.controls[0]), len(self._times), 2
        co, left, right = (np.zeros(shape, np.float32) for _ in range(3))
        co[..., 0] = self._times
        co[:, ends, 1], co[:, starts, 1] = pieces.controls[3], pieces.controls[0]
        right[:, starts, 0], right[:, starts, 1] = pieces.start + third, pieces.controls[1]
        left[:, ends, 0], left[:, ends, 1] = pieces.end - third, pieces.controls[2]
        # The two outermost handles shape no piece, and mirror their partners.
        left[:, 0], right[:, -1] = 2 * co[:, 0] - right[:, 0], 2 * co[:, -1] - left[:, -1]
        return co, left, right

    def written_to(self, original: Curve, channel: int) -> Curve:
        """The curve with the pieces in it; the very same curve if it has them already."""
        curve = self._with_missing_keys(original, channel)
        keys: Indices | slice = slice(None)
        starts, ends = self._starts, self._ends
        if not self._covers_track:
            keys = curve.key_before(self._times)
            starts, ends = keys[starts], keys[ends]

        fields = {name: curve[name].copy() for name in ("co", "interpolation", *HANDLE_TYPES)}
        fields["co"][keys, 1] = self._co[channel, :, 1]
        fields["interpolation"][starts] = self._interpolation
        for name in HANDLE_TYPES:
            fields[name][keys] = self._handle_types(curve[name], keys)
        changes = {n: new for n, new in fields.items() if new.tobytes() != curve[n].tobytes()}

        handles = self._handles(curve, channel, starts, ends)
        if changes and self._all_curved:
            return curve.edited(**changes, handle_left=handles[0], handle_right=handles[1])
        for name, type_name, new in zip(HANDLES, HANDLE_TYPES, handles, strict=True):
            # Blender places automatic handles itself, so only manual ones are worth writing.
            manual = is_manual(fields[type_name])
            if manual.any() and (changes or not np.array_equal(new[manual], curve[name][manual])):
                changes[name] = new
        return curve.edited(**changes) if changes else curve

    def _with_missing_keys(self, curve: Curve, channel: int) -> Curve:
        times = self._times
        if self._covers_track and curve.times.tobytes() == self._co[0, :, 0].tobytes():
            return curve
        if not self._covers_track:
            # A key on the edge of the pieces cuts a stretch of this channel that has to stay.
            inner = np.intersect1d(times[self._starts], times[self._ends])
            for time in np.setdiff1d(times[~curve.has_key(times)], inner).tolist():
                curve = split_at(curve, time)
        missing = ~curve.has_key(times)
        key_types = np.where(self._added[missing], KeyType.BREAKDOWN, KeyType.KEYFRAME)
        return with_keys(curve, times[missing], self._co[channel, missing, 1], key_types)

    def _handle_types(self, old: Array, keys: Indices | slice) -> Array:
        """The new types: Free, except for an automatic handle that touches no Bézier piece."""
        if self._all_curved:
            return np.array(Handle.FREE)
        return np.where(self._curved | is_manual(old[keys]), Handle.FREE, old[keys])

    def _handles(
        self, curve: Curve, channel: int, starts: Indices | slice, ends: Indices | slice
    ) -> tuple[Array, Array]:
        """All of the curve's left and right handles, given its keys at which the pieces lie."""
        if self._covers_track:
            return self._left[channel], self._right[channel]
        left, right = (curve[name].copy() for name in HANDLES)
        left[ends] = self._left[channel, self._ends]
        right[starts] = self._right[channel, self._starts]
        return left, right
