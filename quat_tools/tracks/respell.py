"""Apply a spelling to a track without changing a pose. Every flip repair comes through here."""

from typing import Any

import numpy as np

from .. import core
from ..core import Array
from . import cycles
from .blending import blend_gain, sparing_blends
from .curve import ALIGNED, ELASTIC, FREE, HANDLES, SAME_FRAME, Curve, Modifier
from .editing import modelled_on, split_at
from .forms import SAME_POSE, Form
from .spelling import Spelling
from .track import RefusalError, Track


def respell(track: Track, spelling: Spelling, *, shorten_blends: bool = False) -> Track:
    """Respell, leaving NLA blends as they play unless `shorten_blends` lets them get shorter.

    This only plans. Where no spelling suits the blends, playback will say what would move.
    """
    if not track.host.blends(track):
        return respell_exactly(track, spelling)
    if spared := sparing_blends(track, spelling):
        return respell_exactly(*spared)
    gains: dict[Track, float] = {}
    for run in (0, -1) if shorten_blends else ():
        if freed := sparing_blends(track, spelling.undoing(run), sums_only=True):
            result = respell_exactly(*freed)
            if (gain := blend_gain(track, result)) is not None:
                gains[result] = gain
    return max(gains, key=gains.__getitem__) if gains else respell_exactly(track, spelling)


def respell_exactly(track: Track, spelling: Spelling) -> Track:
    """Respell as given, whatever that does to NLA blends."""
    result = respelled(track, spelling)
    return _keeping_cycles(track, result, spelling) if track.has_modifiers else result


def respelled(track: Track, spelling: Spelling) -> Track:
    """The mapped curves alone, for a track that nothing else depends on."""
    if shared := track.shared_frames:
        scales, offsets = _maps(spelling, spelling.run_at(shared.times))
    else:
        track = _with_keys_at_breaks(track, spelling)
        maps = [_maps(spelling, run) for run in _runs_by_channel(track, spelling)]
        scales, offsets = ([own[part][c] for c, own in enumerate(maps)] for part in (0, 1))
    curves = [
        curve and _respelled_curve(curve, spelling, channel, scales[channel], offsets[channel])
        for channel, curve in enumerate(track.curves)
    ]
    return track.with_curves(curves)


def _maps(spelling: Spelling, run: Array) -> tuple[Any, Any]:
    """For each channel, a scale and an offset for (frame, value) points that spare the frame."""
    maps = np.zeros((2, *spelling.scale.shape, 2), np.float32)
    maps[0, ..., 0], maps[0, ..., 1], maps[1, ..., 1] = 1, spelling.scale, spelling.offset
    maps = maps.take(run, axis=2)
    return maps[0], maps[1]


def _respelled_curve(
    curve: Curve, spelling: Spelling, channel: int, scale: Array, offset: Array
) -> Curve:
    changes = {"co": curve.co * scale + offset}
    types, modifiers = curve.handle_types, curve.modifiers
    # Blender places automatic handles itself, except on a lone key or beside a non-finite one.
    if FREE in types or ALIGNED in types or len(scale) < 2 or not curve.finite:
        changes |= {name: curve[name] * scale + offset for name in HANDLES}
    elif not modifiers and changes["co"].tobytes() == curve.co.tobytes():
        return curve
    if ELASTIC in curve.interpolations:
        _require_symmetric_easing(curve, scale[:, 1])
    result = curve.edited(**changes)
    if not modifiers:
        return result
    return result.with_modifiers(
        tuple(_respelled_modifier(m, spelling, channel) for m in modifiers)
    )


def _require_symmetric_easing(curve: Curve, scale: Array) -> None:
    """Elastic swings the same way whatever the sign, once its amplitude exceeds the change."""
    amplitude = curve["amplitude"][:-1]
    lopsided = (amplitude != 0) & (amplitude >= np.abs(np.diff(curve.values)))
    negated = (scale[:-1] < 0) & (scale[1:] < 0)
    if (lopsided & negated & (curve["interpolation"][:-1] == ELASTIC)).any():
        raise RefusalError("its Elastic easing has an Amplitude, and would swing the other way")


def _respelled_modifier(modifier: Modifier, spelling: Spelling, channel: int) -> Modifier:
    if not modifier.changes_values:
        return modifier
    settings = modifier.settings
    runs = slice(None)
    if settings["use_restricted_range"]:
        first = spelling.after.searchsorted(settings["frame_start"], "right")
        runs = slice(first, spelling.before.searchsorted(settings["frame_end"]) + 1)
    scales, shifted = (
        set(spelling.scale[channel, runs].tolist()),
        spelling.offset[channel, runs].any(),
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


def _with_keys_at_breaks(track: Track, spelling: Spelling) -> Track:
    """Key a channel beside a break, where it would otherwise carry its old spelling across."""
    bare = track.bare()
    edges = np.concatenate([spelling.before, spelling.after])
    values = bare.sample(edges)
    breaks = np.tile(np.arange(len(spelling.after)), 2)
    differs = np.abs(spelling.apply(values, breaks) - spelling.apply(values, breaks + 1)) > 1e-6
    # A quaternion that is off unit length there was never posed: it is part of the damage.
    posed = (np.abs(np.hypot.reduce(values) - 1) < 2e-4) | (track.form is not Form.QUATERNION)

    curves, playing = list(track.curves), track.playing
    for channel, curve in enumerate(track.curves):
        if curve is None or curve.silent:
            curves[channel] = _unkeyed_channel(track, spelling, channel)
            continue
        first, last = (
            curve.key_before(spelling.before),
            curve.key_before(spelling.after - 2 * SAME_FRAME) + 1,
        )
        spanned = (first >= 0) & (last < len(curve.co))
        own_runs = spelling.run_at(curve.times)
        crosses = spanned & (own_runs.take(last, mode="clip") - own_runs[first] == 1)
        needed = differs[channel] & (posed | ~crosses[breaks])
        for time in np.unique(edges[needed]).tolist():
            playing[channel] = split_at(playing[channel], time)
        curves[channel] = playing[channel]
    return track.with_curves(curves)


def _unkeyed_channel(track: Track, spelling: Spelling, channel: int) -> Curve | None:
    """A new curve for a channel that has none, if its value has to change."""
    curve, name = track.curves[channel], "WXYZ"[channel - track.form.size]
    scale, offset = spelling.scale[channel], spelling.offset[channel]
    if (scale == 1).all() and not offset.any():
        return curve
    if curve is not None and curve.generated:
        raise RefusalError(f"its {name} channel comes from a modifier, which cannot be respelled")
    if not track.host.rest_is_certain(track):
        raise RefusalError(f"its {name} channel has no keys, and differs from use to use")
    rest = track.host.rest(track)[channel]
    if np.abs(rest * scale + offset - rest).max() < 1e-6:
        return curve
    if curve is not None:
        raise RefusalError(f"its {name} channel is muted or empty, so it cannot follow the others")
    ends = track.keys.times[[0, -1]] if cycles.has_cycles(track) else track.keys.times[:0]
    times = np.unique(np.concatenate([spelling.before, spelling.after, ends]))
    times = times if len(times) else track.keys.times[:1]
    return modelled_on(next(iter(track.playing.values())), times, np.full(len(times), rest))


def _runs_by_channel(track: Track, spelling: Spelling) -> list[Array]:
    """Each key's run. A key inside a break joins the side that puts it nearer the path."""
    times, values, keyed = track.keys
    runs = spelling.run_at(times)
    before = np.append(spelling.before, np.inf)
    for row in np.flatnonzero(times > before[runs] + SAME_FRAME):
        sides = runs[row] + np.arange(2)
        edges = np.array([spelling.before[sides[0]], spelling.after[sides[0]]])
        ends = spelling.apply(values[:, times.searchsorted(edges - SAME_FRAME)], sides)
        expected = np.array([np.interp(times[row], edges, channel) for channel in ends])
        misses = np.abs(spelling.apply(values[:, [row, row]], sides) - expected[:, None])
        runs[row] = sides[misses[keyed[:, row]].sum(axis=0).argmin()]

    def of(curve: Curve | None) -> Array:
        if curve is None or curve.silent:
            return spelling.run_at(times[:0] if curve is None else curve.times)
        return np.asarray(runs.take(times.searchsorted(curve.times - SAME_FRAME), mode="clip"))

    return [of(curve) for curve in track.curves]


def _keeping_cycles(before: Track, after: Track, spelling: Spelling) -> Track:
    if not cycles.has_cycles(before):
        return after
    cycle = cycles.track_cycle(before)
    if cycle and np.isfinite(before.keys.values).all():
        first, last = spelling.run_at(np.array([cycle.start, cycle.end]))
        if cycle.offsets and (spelling.scale[:, first] != spelling.scale[:, last]).any():
            if not cycles.closes(before, cycle):
                raise RefusalError("its Repeat with Offset cycles would play other poses")
            after = cycles.without_offset(after)
        if cycles.ends_opposite(after, cycle) and not cycles.ends_opposite(before, cycle):
            after = cycles.with_even_seam(after, cycle)
        if cycles.track_cycle(after) and cycles.closes(before, cycle):
            return after
    require_same_poses(before, after, cycles.later_times(before), SAME_POSE)
    return after


def require_same_poses(before: Track, after: Track, times: Array, tolerance: float) -> None:
    """For frames outside the keys, where no repair is safe by construction."""
    with np.errstate(invalid="ignore"):
        changed = core.angle_between(before.poses(times), after.poses(times)) > tolerance
    if changed.any():
        raise RefusalError(
            "its channels repeat differently, so it would play other poses outside its keys"
        )
