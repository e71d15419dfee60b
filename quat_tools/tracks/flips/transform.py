"""Apply a transform to a track without changing a pose. Every flip repair comes through here."""

from typing import Any

import numpy as np

from ...core.arrays import Array
from ..analysis import cycles
from ..analysis.blends import blend_gain
from ..analysis.guards import require_same_poses
from ..editing.keys import modelled_on, split_at
from ..editing.seams import with_even_seam, without_offset
from ..model.curve import HANDLES, SAME_FRAME, Curve, Handle, Interpolation, Modifier
from ..model.key_transform import KeyTransform
from ..model.rotation_type import RotationType, key_lengths
from ..model.track import RefusalError, Track
from .sparing import sparing_blends


def transform_keys(track: Track, transform: KeyTransform, *, shorten_blends: bool = False) -> Track:
    """Respell, leaving NLA blends as they play unless `shorten_blends` lets them get shorter.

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
    """Respell as given, whatever that does to NLA blends."""
    result = transform_curves(track, transform)
    return _keeping_cycles(track, result, transform) if track.has_modifiers else result


def transform_curves(track: Track, transform: KeyTransform) -> Track:
    """The mapped curves alone, for a track that nothing else depends on."""
    if track.shared_frames:
        scales, offsets = _maps(transform, transform.run_at(track.first_curve.times))
    else:
        track = _with_keys_at_breaks(track, transform)
        maps = [_maps(transform, run) for run in _runs_by_channel(track, transform)]
        scales, offsets = ([own[part][c] for c, own in enumerate(maps)] for part in (0, 1))
    curves = [
        curve and _respelled_curve(curve, transform, channel, scales[channel], offsets[channel])
        for channel, curve in enumerate(track.curves)
    ]
    return track.with_curves(curves)


def _maps(transform: KeyTransform, run: Array) -> tuple[Any, Any]:
    """For each channel, a scale and an offset for (frame, value) points that spare the frame."""
    maps = np.zeros((2, *transform.scale.shape, 2), np.float32)
    maps[0, ..., 0], maps[0, ..., 1], maps[1, ..., 1] = 1, transform.scale, transform.offset
    maps = maps.take(run, axis=2)
    return maps[0], maps[1]


def _respelled_curve(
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
    return result.with_modifiers(
        tuple(_respelled_modifier(m, transform, channel) for m in modifiers)
    )


def _require_symmetric_easing(curve: Curve, scale: Array) -> None:
    """Elastic swings the same way whatever the sign, once its amplitude exceeds the change."""
    amplitude = curve["amplitude"][:-1]
    lopsided = (amplitude != 0) & (amplitude >= np.abs(np.diff(curve.values)))
    negated = (scale[:-1] < 0) & (scale[1:] < 0)
    if (lopsided & negated & (curve["interpolation"][:-1] == Interpolation.ELASTIC)).any():
        raise RefusalError("its Elastic easing has an Amplitude, and would swing the other way")


def _respelled_modifier(modifier: Modifier, transform: KeyTransform, channel: int) -> Modifier:
    if not modifier.changes_values:
        return modifier
    settings = modifier.settings
    runs = slice(None)
    if settings["use_restricted_range"]:
        first = transform.after.searchsorted(settings["frame_start"], "right")
        runs = slice(first, transform.before.searchsorted(settings["frame_end"]) + 1)
    scales, shifted = (
        set(transform.scale[channel, runs].tolist()),
        transform.offset[channel, runs].any(),
    )
    if scales <= {1} and not shifted:
        return modifier
    if modifier.kind == "NOISE":
        if settings["blend_type"] == "MULTIPLY":
            if not shifted:
                return modifier
        elif len(scales) == 1:
            return modifier.changed(strength=settings["strength"] * scales.pop())
    name = modifier.kind.title()
    raise RefusalError(
        f"its {name} modifier acts on these very numbers, and would give other poses"
    )


def _with_keys_at_breaks(track: Track, transform: KeyTransform) -> Track:
    """Key a channel beside a break, where it would otherwise carry its old transform across."""
    without_value_modifiers = track.without_value_modifiers()
    edges = np.concatenate([transform.before, transform.after])
    values = without_value_modifiers.sample(edges)
    breaks = np.tile(np.arange(len(transform.after)), 2)
    differs = np.abs(transform.apply(values, breaks) - transform.apply(values, breaks + 1)) > 1e-6
    # A quaternion that is off unit length there was never posed: it is part of the damage.
    posed = (np.abs(key_lengths(values) - 1) < 2e-4) | (track.type is not RotationType.QUATERNION)

    curves, playing = list(track.curves), track.playing
    for channel, curve in enumerate(track.curves):
        if curve is None or curve.muted_or_empty:
            curves[channel] = _unkeyed_channel(track, transform, channel)
            continue
        first, last = (
            curve.key_before(transform.before),
            curve.key_before(transform.after - 2 * SAME_FRAME) + 1,
        )
        spanned = (first >= 0) & (last < len(curve.co))
        own_runs = transform.run_at(curve.times)
        crosses = spanned & (own_runs.take(last, mode="clip") - own_runs[first] == 1)
        needed = differs[channel] & (posed | ~crosses[breaks])
        for time in np.unique(edges[needed]).tolist():
            playing[channel] = split_at(playing[channel], time)
        curves[channel] = playing[channel]
    return track.with_curves(curves)


def _unkeyed_channel(track: Track, transform: KeyTransform, channel: int) -> Curve | None:
    """A new curve for a channel that has none, if its value has to change."""
    curve, name = track.curves[channel], "WXYZ"[channel - track.type.size]
    scale, offset = transform.scale[channel], transform.offset[channel]
    if (scale == 1).all() and not offset.any():
        return curve
    if curve is not None and curve.generated:
        raise RefusalError(f"its {name} channel comes from a modifier, which cannot be respelled")
    if not track.context.rest_is_certain(track):
        raise RefusalError(f"its {name} channel has no keys, and differs from use to use")
    rest = track.context.rest(track)[channel]
    if np.abs(rest * scale + offset - rest).max() < 1e-6:
        return curve
    if curve is not None:
        raise RefusalError(f"its {name} channel is muted or empty, so it cannot follow the others")
    ends = track.keys.times[[0, -1]] if cycles.has_cycles(track) else track.keys.times[:0]
    times = np.unique(np.concatenate([transform.before, transform.after, ends]))
    times = times if len(times) else track.keys.times[:1]
    return modelled_on(track.first_curve, times, np.full(len(times), rest))


def _runs_by_channel(track: Track, transform: KeyTransform) -> list[Array]:
    """Each key's run. A key inside a break joins the side that puts it nearer the path."""
    times, values, keyed = track.keys
    runs = transform.run_at(times)
    before = np.append(transform.before, np.inf)
    for row in np.flatnonzero(times > before[runs] + SAME_FRAME):
        sides = runs[row] + np.arange(2)
        edges = np.array([transform.before[sides[0]], transform.after[sides[0]]])
        ends = transform.apply(values[:, times.searchsorted(edges - SAME_FRAME)], sides)
        expected = np.array([np.interp(times[row], edges, channel) for channel in ends])
        misses = np.abs(transform.apply(values[:, [row, row]], sides) - expected[:, None])
        runs[row] = sides[misses[keyed[:, row]].sum(axis=0).argmin()]

    def of(curve: Curve | None) -> Array:
        if curve is None or curve.muted_or_empty:
            return transform.run_at(times[:0] if curve is None else curve.times)
        return np.asarray(runs.take(times.searchsorted(curve.times - SAME_FRAME), mode="clip"))

    return [of(curve) for curve in track.curves]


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
