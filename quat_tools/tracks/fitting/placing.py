"""Put pieces into a track, and leave the rest of its motion as it was."""

from functools import partial

import numpy as np

from ... import core
from ...core.arrays import Array
from ..analysis.segments import OFF_CENTRE
from ..editing.extrapolation import continued_like, extrapolates
from ..editing.keys import modelled_on, pin_all_handles, pin_curve_handles, restore_all_auto_handles
from ..flips.transform import transform_keys
from ..model import SAME_POSE, Curve, KeyTransform, RefusalError, Track
from ..model.curve import FIELDS, HANDLES
from ..model.key_transform import nearest_correction
from ..model.rotation_type import SAME_VALUE
from .piece_keys import PieceKeys
from .pieces import Pieces

# A piece whose values end further than this from its key's may have reached it in other numbers.
_OTHER_NUMBERS = 1e-3


def placed(track: Track, pieces: Pieces, model: Track) -> Track:
    """The track with the pieces in, and the motion of all other segments as it was.

    Keys away from the pieces get the handle types of `model`. If the pieces change nothing,
    the result is `track` itself.
    """
    result, transform = with_pieces(track, pieces)
    if result is track:
        return track
    segment_count = 1 + np.count_nonzero(np.diff(pieces.segment))
    if is_partial := segment_count < len(track.keys.times) - 1:
        # Again, now that there is a change from which the other segments have to be shielded.
        result, transform = with_pieces(pin_all_handles(track), pieces)
    if transform:
        result = transform_keys(result, transform)
    if is_partial:
        if not track.keys.keyed.all():
            _require_rest_unchanged(track, result, pieces)
        result = restore_all_auto_handles(result, model, np.union1d(pieces.start, pieces.end))
    if not extrapolates(model):
        return result
    result = continued_like(result, model)
    return track if _same_but_for_rounding(track, result) else result


def _same_but_for_rounding(first: Track, second: Track) -> bool:
    def fields(curve: Curve) -> list[Array]:
        # An edit's automatic handles mean nothing until Blender has placed them.
        return [(curve.solved() if name in HANDLES else curve)[name] for name in FIELDS]

    same = partial(np.allclose, rtol=SAME_VALUE, atol=SAME_VALUE)
    return first.playing.keys() == second.playing.keys() and all(
        old.co.shape == new.co.shape and all(map(same, fields(old), fields(new)))
        for old, new in zip(first.playing.values(), second.playing.values(), strict=True)
    )


def _require_rest_unchanged(before: Track, after: Track, pieces: Pieces) -> None:
    """Refuse if other segments moved, as when a key at the pieces' edge splits a Bounce or Back."""
    times = before.keys.times
    left = ~np.isin(times[:-1], pieces.start)
    probes = (times[:-1][left, None] + np.diff(times)[left, None] * OFF_CENTRE).ravel()
    if core.angle_between(before.poses(probes), after.poses(probes)).max() > SAME_POSE:
        raise RefusalError(
            "with channels keyed on different frames, one part cannot change alone: "
            "rebuild the whole track"
        )


def with_pieces(track: Track, pieces: Pieces) -> tuple[Track, KeyTransform | None]:
    """The track with these pieces, and the transform that joins them up, if one is needed.

    Segments that have no piece keep their shape only after `pin_all_handles`.
    """
    pieces, transform = _ending_on_keys(track, pieces)
    times, curves = track.keys.times, list(track.curves)
    keys = PieceKeys(pieces, len(times))
    for channel, curve in enumerate(curves):
        if curve is None:
            rest = track.context.rest(track)[channel]
            if np.abs(pieces.controls[:, channel] - rest).max() < SAME_VALUE:
                continue
            curve = modelled_on(track.first_curve, times, np.full(len(times), rest))
            curve = pin_curve_handles(curve)
        curves[channel] = keys.written_to(curve, channel)
    return track.with_curves(curves), transform


def _ending_on_keys(track: Track, pieces: Pieces) -> tuple[Pieces, KeyTransform | None]:
    """Where a piece reaches its key in other numbers, make that a flip for `transform_keys`."""
    times, values, _ = track.keys
    reached = pieces.controls[3]
    # A key takes its value from the piece that leaves it, or else keeps its own.
    key_values = np.roll(pieces.controls[0], -1, axis=-1)
    alone = np.flatnonzero(np.append(pieces.start[1:] != pieces.end[:-1], True))
    key_values[:, alone] = values[:, times.searchsorted(pieces.end[alone])]
    suspect = np.flatnonzero((np.abs(key_values - reached) > _OTHER_NUMBERS).any(axis=0))
    if not len(suspect):
        return pieces, None
    scale, offset = nearest_correction(track.mode, key_values[:, suspect], reached[:, suspect])
    flips = (scale != 1).any(axis=0) | offset.any(axis=0)
    if not flips.any():
        return pieces, None
    last, scale, offset = suspect[flips], scale[:, flips], offset[:, flips]
    controls = pieces.controls.copy()
    controls[2:, :, last] = (controls[2:, :, last] - offset) / scale
    transform = KeyTransform.chained(pieces.start[last], pieces.end[last], scale, offset)
    return pieces._replace(controls=controls), transform
