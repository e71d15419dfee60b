"""Apply a transform to a track without changing a pose. Every flip repair comes through here."""

import numpy as np

from ...core.arrays import Array, Indices
from ..analysis import cycles
from ..analysis.blends import blend_gain
from ..analysis.guards import require_same_poses
from ..editing.seams import with_even_seam, without_offset
from ..model import Curve, Handle, Interpolation, KeyTransform, Modifier, RefusalError, Track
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


def _transformed_curve(
    curve: Curve, transform: KeyTransform, channel: int, scale: Array, offset: Array
) -> Curve:
    changes = {"co": curve.co * scale + offset}
    types, modifiers = curve.handle_types, curve.modifiers
    # Blender places automatic handles itself, except on a lone key or beside a non-finite one.
    if Handle.FREE in types or Handle.ALIGNED in types or len(scale) < 2 or not curve.finite:
        changes |= {name: curve[name] * scale + offset for name in HANDLES}
    elif not modifiers and changes["co"].tobytes() == curve.co.tobytes():
        return curve
    if Interpolation.ELASTIC in curve.interpolations:
        _require_symmetric_easing(curve, scale[:, 1])
    result = curve.edited(**changes)
    if not modifiers:
        return result
    stack = tuple(_transformed_modifier(each, transform, channel) for each in modifiers)
    return result.with_modifiers(stack)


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
    runs = slice(None)
    if settings["use_restricted_range"]:
        first = transform.after.searchsorted(settings["frame_start"], "right")
        runs = slice(first, transform.before.searchsorted(settings["frame_end"]) + 1)
    scales = set(transform.scale[channel, runs].tolist())
    shifted = transform.offset[channel, runs].any()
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
