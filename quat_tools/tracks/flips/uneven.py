"""Prepare a transform for a track whose channels are not keyed on the same frames.

A transform changes each key's numbers. A channel with no key beside a break would interpolate from
old numbers to new ones right through poses that have to stay, so it gets keys there first.
"""

import numpy as np

from ...core.arrays import Indices, Mask
from ..analysis import cycles
from ..editing.keys import modelled_on, split_at
from ..model import Curve, KeyTransform, RefusalError, RotationType, Track
from ..model.curve import SAME_FRAME
from ..model.rotation_type import SAME_VALUE, key_lengths

# A posed quaternion is this near to unit length.
_POSED = 2e-4


def with_keys_at_breaks(track: Track, transform: KeyTransform) -> Track:
    # Each break has two edges, the poses before and after it.
    edges = np.concatenate([transform.before, transform.after])
    breaks = np.tile(np.arange(len(transform.after)), 2)
    values = track.without_value_modifiers().sample(edges)
    changes = np.abs(transform.apply(values, breaks) - transform.apply(values, breaks + 1))
    # A quaternion that is off unit length there was never posed: it is part of the damage.
    damaged = ~(np.abs(key_lengths(values) - 1) < _POSED) & (track.type is RotationType.QUATERNION)

    curves = list(track.curves)
    for channel, curve in enumerate(track.curves):
        if curve is None or curve.muted_or_empty:
            curves[channel] = _unkeyed_channel(track, transform, channel)
            continue
        mends_itself = damaged & _spans_one_break(curve, transform)[breaks]
        for time in np.unique(edges[(changes[channel] > SAME_VALUE) & ~mends_itself]).tolist():
            curves[channel] = curve = split_at(curve, time)
    return track.with_curves(curves)


def _spans_one_break(curve: Curve, transform: KeyTransform) -> Mask:
    """Per break, whether the curve has keys on either side of it with no other break between."""
    first = curve.key_before(transform.before)
    last = curve.key_before(transform.after - 2 * SAME_FRAME) + 1
    run = transform.run_at(curve.times)
    has_both = (first >= 0) & (last < len(curve.co))
    return np.asarray(has_both & (run.take(last, mode="clip") - run[first] == 1))


def _unkeyed_channel(track: Track, transform: KeyTransform, channel: int) -> Curve | None:
    """A new curve for a channel that has none, if its value has to change."""
    curve, name = track.curves[channel], "WXYZ"[channel - track.type.size]
    scale, offset = transform.scale[channel], transform.offset[channel]
    if (scale == 1).all() and not offset.any():
        return curve
    if curve is not None and curve.generated:
        raise RefusalError(f"its {name} channel comes from a modifier, which cannot be changed")
    if not track.context.rest_is_certain(track):
        raise RefusalError(f"its {name} channel has no keys, and differs from use to use")
    rest = track.context.rest(track)[channel]
    if np.abs(rest * scale + offset - rest).max() < SAME_VALUE:
        return curve
    if curve is not None:
        raise RefusalError(f"its {name} channel is muted or empty, so it cannot follow the others")
    ends = track.keys.times[[0, -1]] if cycles.has_cycles(track) else track.keys.times[:0]
    times = np.unique(np.concatenate([transform.before, transform.after, ends]))
    times = times if len(times) else track.keys.times[:1]
    return modelled_on(track.first_curve, times, np.full(len(times), rest))


def runs_by_channel(track: Track, transform: KeyTransform) -> list[Indices]:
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

    def of(curve: Curve | None) -> Indices:
        if curve is None or curve.muted_or_empty:
            return transform.run_at(times[:0] if curve is None else curve.times)
        return np.asarray(runs.take(times.searchsorted(curve.times - SAME_FRAME), mode="clip"))

    return [of(curve) for curve in track.curves]
