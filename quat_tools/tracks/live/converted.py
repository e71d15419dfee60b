"""The record with which a rebuilt track goes on in another rotation mode."""

import numpy as np

from ...core.arrays import Array, Mask
from ..analysis.segments import Segments
from ..editing.keys import taking_keys
from ..fitting.segment_arcs import segment_arcs
from ..flips.intent import SLACK
from ..flips.transform import transform_curves
from ..model import Curve, Handle, KeyTransform, KeyType, RefusalError, Track
from ..model.curve import HANDLE_TYPES, HANDLES, SAME_FRAME, among, is_manual
from ..model.key_transform import nearest_correction
from ..model.record import NOT_REBUILT, Record
from .curve_edits import handle_offsets
from .drafts import chosen_beside, record_of, with_key_types
from .reconcile import Reconciled, reconcile


def with_record(original: Track, converted: Track) -> tuple[Track, Record | None]:
    """The converted track, in which the keys between its poses are a rebuild's, and its record."""
    record = original.context.record(original)
    if record is None:
        return converted, None
    try:
        own = reconcile(original, record)
    except RefusalError:
        return converted, None
    frames, times = own.source.keys.times, converted.keys.times
    if len(frames) < 2:
        return converted, None
    replaceable = _are_short_arcs(own)
    beside = chosen_beside(frames, replaceable, times)
    is_pose = among(times, frames)
    kept = np.flatnonzero(is_pose | ~beside[1])
    model = max(own.source.playing.values(), key=lambda curve: np.ptp(curve.values))

    def source_curve(curve: Curve) -> Curve:
        curve = _shaped_like(taking_keys(curve, kept), model, beside[:, kept])
        return curve.edited(
            type=np.where(is_pose[kept], curve["type"], np.uint8(KeyType.BREAKDOWN))
        )

    source, starts = converted.map_curves(source_curve), times[kept][:-1]
    source = _in_nearest_numbers(source, frames, replaceable)
    inside = (starts >= frames[0] - SAME_FRAME) & (starts < frames[-1] - SAME_FRAME)
    numbers = np.where(inside, own.styles.at(starts), NOT_REBUILT)
    styles = own.styles._replace(starts=starts, numbers=numbers)
    result = with_key_types(converted, source)
    return result, record_of(source, result, styles, live=record.live)._replace(stale=own.moved)


def _are_short_arcs(own: Reconciled) -> Mask:
    """The rebuilt segments that their two poses alone describe, in any mode. A spin needs keys."""
    segments = Segments([own.source.without_value_modifiers()])
    result = np.zeros(len(segments), bool)
    for number, style in own.styles.in_use.items():
        route = segment_arcs(segments, keep_turns=not style.wide_turns)
        is_short = (route.arcs.angle < np.pi - SLACK) & ~route.multi_axis_spins
        result |= is_short & (own.styles.at(segments.start) == number)
    return result


def _in_nearest_numbers(source: Track, frames: Array, chosen: Mask) -> Track:
    """Give the later pose of each `chosen` segment the numbers nearest to the earlier.

    Without the keys between them, poses that an arc joins past gimbal lock look like a flip.
    """
    times, values, _ = source.keys
    starts, ends = frames[:-1][chosen], frames[1:][chosen]
    first, last = (values[:, times.searchsorted(each - SAME_FRAME)] for each in (starts, ends))
    transform = KeyTransform.chained(starts, ends, *nearest_correction(source.mode, last, first))
    return transform_curves(source, transform)


def _shaped_like(curve: Curve, model: Curve, sides: Mask) -> Curve:
    """With the model's interpolation and kinds of handle on some `sides`, ``(2, keys)``.

    A hand-made handle keeps its length in time, and takes the slope that the motion has now.
    """
    key = np.maximum(model.key_before(curve.times), 0)
    fields = {
        "interpolation": np.where(sides[1], model["interpolation"][key], curve["interpolation"])
    }
    if not curve.extrapolates:
        # The outermost handles shape nothing, and go with their partners.
        sides = sides.copy()
        sides[0, 0], sides[1, -1] = sides[1, 0], sides[0, -1]
    columns = zip(
        sides, HANDLES, HANDLE_TYPES, handle_offsets(curve), handle_offsets(model), strict=True
    )
    for side, name, type_name, offset, wanted in columns:
        is_shaped = side & is_manual(model[type_name][key]) & (offset[:, 0] != 0)
        stretch = np.divide(wanted[key, 0], offset[:, 0], out=np.ones(len(key)), where=is_shaped)
        fields[name] = (curve.co + offset * stretch[:, None]).astype(np.float32)
        types = np.where(is_shaped, np.uint8(Handle.FREE), model[type_name][key])
        fields[type_name] = np.where(side, types, curve[type_name])
    return curve.edited(**fields)
