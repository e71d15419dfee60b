"""Apply a transform to a track without changing a pose. Every flip repair comes through here."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ...core.arrays import Array, Indices
from ..analysis import cycles
from ..analysis.blends import blend_gain
from ..analysis.guards import require_same_poses
from ..editing.seams import with_even_seam, without_offset
from ..model import (
    Curve,
    Handle,
    Interpolation,
    KeyBatch,
    KeyTransform,
    Modifier,
    RefusalError,
    Track,
)
from ..model.batch import runs
from ..model.curve import HANDLES
from .sparing import sparing_blends
from .uneven import runs_by_channel, with_keys_at_breaks


def transform_keys(track: Track, transform: KeyTransform, *, shorten_blends: bool = False) -> Track:
    """Transform, leaving NLA blends as they play unless `shorten_blends` lets them get shorter.

    This only plans. Where no transform suits the blends, playback will say what would move.
    """
    if not track.context.blends(track):
        return transform_with_cycles(track, transform)
    if spared := sparing_blends(track, transform):
        return transform_with_cycles(*spared)
    gains: dict[Track, float] = {}
    for run in (0, -1) if shorten_blends else ():
        if freed := sparing_blends(track, transform.undoing(run), sums_only=True):
            result = transform_with_cycles(*freed)
            if (gain := blend_gain(track, result)) is not None:
                gains[result] = gain
    return max(gains, key=gains.__getitem__) if gains else transform_with_cycles(track, transform)


def transform_with_cycles(track: Track, transform: KeyTransform) -> Track:
    """Transform as given, whatever that does to NLA blends."""
    result = transform_curves(track, transform)
    return _keeping_cycles(track, result, transform) if track.has_modifiers else result


def transform_curves(track: Track, transform: KeyTransform) -> Track:
    """The mapped curves alone, for a track that nothing else depends on."""
    if track.shared_frames:
        maps = [_maps(transform, transform.run_at(track.first_curve.times))] * track.type.size
    else:
        track = with_keys_at_breaks(track, transform)
        maps = [_maps(transform, run) for run in runs_by_channel(track, transform)]
    curves = [
        curve and _transformed_curve(curve, transform, channel, scale[channel], offset[channel])
        for channel, (curve, (scale, offset)) in enumerate(zip(track.curves, maps, strict=True))
    ]
    return track.with_curves(curves)


def _maps(transform: KeyTransform, run: Indices) -> tuple[Array, Array]:
    """For each channel, a scale and an offset for (frame, value) points that spare the frame."""
    maps = np.zeros((2, *transform.scale.shape, 2), np.float32)
    maps[0, ..., 0], maps[0, ..., 1], maps[1, ..., 1] = 1, transform.scale, transform.offset
    maps = maps.take(run, axis=2)
    return maps[0], maps[1]


def sign_changes(batch: KeyBatch, pairs: Indices) -> dict[Track, Callable[[Track], Track]]:
    """For each track of the pairs, an edit that changes the sign of its keys after each of them.

    It is `transform_curves` with the arithmetic done once for all, and so only for a batch of
    quaternions that has a row for every key, and tracks that nothing else depends on.
    """
    if not len(pairs):
        return {}
    changes = np.zeros(len(batch.times), bool)
    changes[pairs + 1] = True
    negated = np.logical_xor.accumulate(changes)
    bounds = batch.bounds
    scale = np.ones((len(negated), 2), np.float32)
    scale[negated != negated[bounds[:-1]].repeat(np.diff(bounds)), 1] = -1
    points = np.empty((4, *scale.shape), np.float32)
    # Adding zero turns -0 into 0.
    points[..., 0], points[..., 1] = batch.times, batch.values * scale[:, 1] + 0
    edits: dict[Track, Callable[[Track], Track]] = {}
    for owner, _ in runs(batch.owner[pairs]):
        rows = slice(bounds[owner], bounds[owner + 1])
        edits[batch.tracks[owner]] = partial(_with_signs, points=points[:, rows], scale=scale[rows])
    return edits


def _with_signs(track: Track, points: Array, scale: Array) -> Track:
    pairs = zip(track.curves, points, strict=True)
    return track.with_curves([curve and _mapped(curve, co, scale, 0) for curve, co in pairs])


def _transformed_curve(
    curve: Curve, transform: KeyTransform, channel: int, scale: Array, offset: Array
) -> Curve:
    result = _mapped(curve, curve.co * scale + offset, scale, offset)
    if not (modifiers := curve.modifiers):
        return result
    stack = tuple(_transformed_modifier(each, transform, channel) for each in modifiers)
    return result.with_modifiers(stack)


def _mapped(curve: Curve, co: Array, scale: Array, offset: Array | float) -> Curve:
    """With the keys at `co`, where the scale and the offset have taken them."""
    changes, types = {"co": co}, curve.handle_types
    # Blender places automatic handles itself, except on a lone key or beside a non-finite one.
    if Handle.FREE in types or Handle.ALIGNED in types or len(scale) < 2 or not curve.finite:
        changes |= {name: curve[name] * scale + offset for name in HANDLES}
    elif co.tobytes() == curve.co.tobytes() and not curve.modifiers:
        return curve
    if Interpolation.ELASTIC in curve.interpolations:
        _require_symmetric_easing(curve, scale[:, 1])
    return curve.edited(**changes)


def _require_symmetric_easing(curve: Curve, scale: Array) -> None:
    """Elastic swings the same way whatever the sign, once its amplitude exceeds the change."""
    amplitude = curve["amplitude"][:-1]
    lopsided = (amplitude != 0) & (amplitude >= np.abs(np.diff(curve.values)))
    negated = (scale[:-1] < 0) & (scale[1:] < 0)
    if (lopsided & negated & (curve["interpolation"][:-1] == Interpolation.ELASTIC)).any():
        raise RefusalError("its Elastic easing has an Amplitude, and would swing the other way")


def _transformed_modifier(modifier: Modifier, transform: KeyTransform, channel: int) -> Modifier:
    if not modifier.changes_values:
        return modifier
    settings = modifier.settings
    reached = slice(None)
    if settings["use_restricted_range"]:
        first = transform.after.searchsorted(settings["frame_start"], "right")
        reached = slice(first, transform.before.searchsorted(settings["frame_end"]) + 1)
    scales = set(transform.scale[channel, reached].tolist())
    shifted = transform.offset[channel, reached].any()
    if scales <= {1} and not shifted:
        return modifier
    if modifier.kind == "NOISE":
        if settings["blend_type"] == "MULTIPLY":
            if not shifted:
                return modifier
        elif len(scales) == 1:
            return modifier.changed(strength=settings["strength"] * scales.pop())
    reason = "acts on these very numbers, and would give other poses"
    raise RefusalError(f"its {modifier.kind.title()} modifier {reason}")


def _keeping_cycles(before: Track, after: Track, transform: KeyTransform) -> Track:
    if not cycles.has_cycles(before):
        return after
    cycle = cycles.track_cycle(before)
    if cycle and before.keys.are_numbers:
        first, last = transform.run_at(np.array([cycle.start, cycle.end]))
        if cycle.offsets and (transform.scale[:, first] != transform.scale[:, last]).any():
            if not cycles.closes(before, cycle):
                raise RefusalError("its Repeat with Offset cycles would play other poses")
            after = without_offset(after)
        if cycles.ends_opposite(after, cycle) and not cycles.ends_opposite(before, cycle):
            after = with_even_seam(after, cycle)
        if cycles.track_cycle(after) and cycles.closes(before, cycle):
            return after
    require_same_poses(before, after, cycles.later_times(before))
    return after
