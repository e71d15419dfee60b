"""Turn pieces into the keys and handles of a track."""

from typing import NamedTuple

import numpy as np

from ...core.arrays import Array
from ..editing.keys import modelled_on, pin_handles, restore_auto_handles, split_at, with_keys
from ..model.curve import HANDLE_TYPES, HANDLES, Curve, Handle, Interpolation, KeyType, is_manual
from ..model.key_transform import KeyTransform, nearest_correction
from ..model.track import Track
from .pieces import Pieces


def thawed_like(track: Track, original: Track, pieces: Pieces) -> Track:
    """Give keys away from the pieces their handle types back, where that moves nothing."""
    touched = np.union1d(pieces.start, pieces.end)
    return track.with_curves(
        [
            restore_auto_handles(curve, old, touched)
            if curve is not None and old is not None
            else curve
            for curve, old in zip(track.curves, original.curves, strict=True)
        ]
    )


class _Layout(NamedTuple):
    """The keys that a track's pieces need. Slices stand in for indexes where they can."""

    times: Array
    starts: Array | slice
    ends: Array | slice
    added: Array


def with_pieces(
    track: Track, pieces: Pieces, *, smooth: bool = False
) -> tuple[Track, KeyTransform | None]:
    """The track with these pieces, and the respelling that joins them up, if one is needed.

    Segments that have no piece keep their shape only if the track is `pin_all_handles`. With
    `smooth`, added keys get aligned handles.
    """
    pieces, transform = _in_keys_spelling(track, pieces)
    count, key_times = len(pieces.start), track.keys.times
    if (pieces.start[1:] == pieces.end[:-1]).all():
        times = np.append(pieces.start, pieces.end[-1])
        starts: Array | slice = slice(0, count)
        ends: Array | slice = slice(1, count + 1)
    else:
        times = np.union1d(pieces.start, pieces.end)
        starts, ends = times.searchsorted(pieces.start), times.searchsorted(pieces.end)
    added = np.zeros(len(times), bool)
    added[ends] = np.append(pieces.segment[:-1] == pieces.segment[1:], False)
    layout = _Layout(times, starts, ends, added)
    covers_all = isinstance(starts, slice) and len(times) - added.sum() == len(key_times)
    keys = _Keys(layout, pieces, covers_all=covers_all, smooth=smooth)

    curves = list(track.curves)
    for channel, curve in enumerate(curves):
        if curve is None:
            rest = track.context.rest(track)[channel]
            if np.abs(pieces.controls[:, channel] - rest).max() < 1e-6:
                continue
            model = track.first_curve
            curve = modelled_on(model, key_times, np.full(len(key_times), rest))
            curve = pin_handles(curve, np.arange(len(key_times)))
        curves[channel] = keys.written_to(curve, channel)
    return (track if curves == list(track.curves) else track.with_curves(curves)), transform


def _in_keys_spelling(track: Track, pieces: Pieces) -> tuple[Pieces, KeyTransform | None]:
    """Where a piece reaches its key in another transform, make that a flip for `transform_keys`."""
    times, values, _ = track.keys
    reached = pieces.controls[3]
    # A key takes its value from the piece that leaves it, or else keeps its own.
    keys = np.roll(pieces.controls[0], -1, axis=-1)
    alone = np.flatnonzero(np.append(pieces.start[1:] != pieces.end[:-1], True))
    keys[:, alone] = values[:, times.searchsorted(pieces.end[alone])]
    suspect = np.flatnonzero((np.abs(keys - reached) > 1e-3).any(axis=0))
    if not len(suspect):
        return pieces, None
    scale, offset = nearest_correction(track.mode, keys[:, suspect], reached[:, suspect])
    flips = (scale != 1).any(axis=0) | offset.any(axis=0)
    if not flips.any():
        return pieces, None
    last, scale, offset = suspect[flips], scale[:, flips], offset[:, flips]
    controls = pieces.controls.copy()
    controls[2:, :, last] = (controls[2:, :, last] - offset) / scale
    transform = KeyTransform.chained(pieces.start[last], pieces.end[last], scale, offset)
    return pieces._replace(controls=controls), transform


class _Keys:
    """Points for every channel at once, to be merged into each channel's curve."""

    def __init__(self, layout: _Layout, pieces: Pieces, *, covers_all: bool, smooth: bool) -> None:
        self.layout, self.covers_all = layout, covers_all
        times, starts, ends, added = layout
        third = (pieces.end - pieces.start) / 3
        shape = (pieces.controls.shape[1], len(times), 2)
        self.co, self.left, self.right = (np.zeros(shape, np.float32) for _ in range(3))
        self.co[..., 0] = times
        self.co[:, ends, 1], self.co[:, starts, 1] = pieces.controls[3], pieces.controls[0]
        self.right[:, starts, 0], self.right[:, starts, 1] = (
            pieces.start + third,
            pieces.controls[1],
        )
        self.left[:, ends, 0], self.left[:, ends, 1] = pieces.end - third, pieces.controls[2]
        self.left[:, 0] = 2 * self.co[:, 0] - self.right[:, 0]
        self.right[:, -1] = 2 * self.co[:, -1] - self.left[:, -1]
        self.interpolation = pieces.interpolation
        self.curved = np.zeros(len(times), bool)
        self.curved[starts] = pieces.interpolation == Interpolation.BEZIER
        self.curved[ends] |= pieces.interpolation == Interpolation.BEZIER
        self.all_curved = bool(self.curved.all())
        self.handle_type = np.where(added & smooth, Handle.ALIGNED, Handle.FREE).astype(np.uint8)

    def written_to(self, original: Curve, channel: int) -> Curve:
        curve = self._with_all_keys(original, channel)
        _, starts, ends, _ = self.layout
        keys: Array | slice = slice(None)
        if not self.covers_all:
            keys = curve.key_before(self.layout.times)
            starts, ends = keys[starts], keys[ends]

        fields = {name: curve[name].copy() for name in ("co", "interpolation", *HANDLE_TYPES)}
        fields["co"][keys, 1] = self.co[channel, :, 1]
        fields["interpolation"][starts] = self.interpolation
        for name in HANDLE_TYPES:
            if self.all_curved:
                fields[name][keys] = self.handle_type
            else:
                placed = self.curved | is_manual(curve[name][keys])
                fields[name][keys] = np.where(placed, self.handle_type, curve[name][keys])
        if self.covers_all:
            handles = self.left[channel], self.right[channel]
        else:
            handles = curve["handle_left"].copy(), curve["handle_right"].copy()
            handles[0][ends] = self.left[channel, self.layout.ends]
            handles[1][starts] = self.right[channel, self.layout.starts]

        changes = {n: new for n, new in fields.items() if new.tobytes() != curve[n].tobytes()}
        for name, type_name, new in zip(HANDLES, HANDLE_TYPES, handles, strict=True):
            if changes and self.all_curved:
                changes[name] = new
                continue
            manual = is_manual(fields[type_name])
            if manual.any() and (changes or not np.array_equal(new[manual], curve[name][manual])):
                changes[name] = new
        return curve.edited(**changes) if changes else curve

    def _with_all_keys(self, curve: Curve, channel: int) -> Curve:
        times, _, _, added = self.layout
        if self.covers_all and curve.times.tobytes() == self.co[0, :, 0].tobytes():
            return curve
        if not self.covers_all:
            # A key on the edge of the pieces cuts a stretch of this channel that has to stay.
            inner = np.intersect1d(times[self.layout.starts], times[self.layout.ends])
            for time in np.setdiff1d(times[~curve.has_key(times)], inner).tolist():
                curve = split_at(curve, time)
        missing = ~curve.has_key(times)
        key_types = np.where(added[missing], KeyType.BREAKDOWN, KeyType.KEYFRAME)
        return with_keys(curve, times[missing], self.co[channel, missing, 1], key_types)
