"""The animator's keys of one curve, as if the edits had been made before the rebuild."""

import numpy as np

from ...core.arrays import Array, Mask
from ..model import Curve, Handle, Interpolation, KeyType
from ..model.curve import FIELDS, HANDLE_TYPES, HANDLES, at_or_before, is_manual
from ..model.record import KeySet
from .curve_edits import CurveEdits, handle_offsets, handle_types

# Two factors that differ by less than this come from the same scaling.
_SAME_FACTOR = 1e-2
_NO_LENGTH = 1e-6


def source_curve(
    edits: CurveEdits, keyed: Curve, poses: Mask, as_keyed: Mask, hand_made: Mask
) -> Curve:
    """The curve of the keys marked as `poses`, with the settings that the record has for them.

    `keyed` is the curve as it is now, in the source's numbers. Keys marked `as_keyed` take their
    values from it, and so do the handles in `hand_made`, which is ``(2, keys)``.
    """
    source, known = edits.source, edits.has_model & ~edits.was_added
    # For a key that the source lacks, the one before it.
    place = at_or_before(source["co"][:, 0], np.where(known, edits.old_times, edits.times))
    recorded = {name: column.take(place, axis=0) for name, column in source.items()}

    co = keyed.co.copy()
    co[:, 1] = np.where(known & ~as_keyed, recorded["co"][:, 1], keyed.values)

    # Beside Free handles Blender gives a new key Aligned ones, which it would not have had.
    inherited = (edits.types == Handle.ALIGNED).all(axis=0) & ~is_manual(recorded[HANDLE_TYPES[1]])
    types = np.where(edits.was_added | inherited, np.uint8(Handle.AUTO_CLAMPED), edits.types)
    types = np.where(hand_made, edits.types, np.where(known, handle_types(recorded), types))
    offsets = handle_offsets(keyed)
    if (carried := known & ~hand_made & is_manual(types)).any():
        offsets[carried] = (handle_offsets(recorded) * _stretch(edits))[carried]

    fields = {name: keyed[name] for name in FIELDS} | {
        "co": co,
        "interpolation": _interpolation(edits, recorded["interpolation"], hand_made),
        "type": np.where(edits.by_rebuild, np.uint8(KeyType.KEYFRAME), keyed["type"]),
        **dict(zip(HANDLES, (co + offsets).astype(np.float32), strict=True)),
        **dict(zip(HANDLE_TYPES, types, strict=True)),
    }
    if not poses.all():
        fields = {name: column.compress(poses, axis=0) for name, column in fields.items()}
    curve = keyed.edited(**fields)
    settings = ("co", "interpolation", *HANDLE_TYPES)
    if hand_made.any() or any(curve[n].tobytes() != source[n].tobytes() for n in settings):
        return curve
    # Nothing about it has changed, so the handles that the record has for it still hold.
    curve = curve.edited(**{name: source[name] for name in HANDLES})
    return curve.with_handles_placed() if _has_all_handles(source) else curve


def _has_all_handles(keys: KeySet) -> bool:
    """Whether the record has every handle. It puts both at frame 0 where Blender places them."""
    return bool((keys[HANDLES[0]][:, 0] != keys[HANDLES[1]][:, 0]).all())


def _interpolation(edits: CurveEdits, recorded: Array, hand_made: Mask) -> Array:
    now, rebuilt = edits.curve["interpolation"], edits.rebuilt
    # Blender gives a new key the interpolation of the key before, which may be a rebuild's.
    inherited = now == rebuilt["interpolation"][at_or_before(rebuilt["co"][:, 0], edits.times)]
    is_chosen = np.where(edits.has_model, edits.reinterpolated, ~inherited)
    # A handle that was shaped by hand must go on showing.
    shaped = (hand_made[1] | np.roll(hand_made[0], -1)) & (now == Interpolation.BEZIER)
    return np.where(is_chosen | shaped, now, recorded)


def _stretch(edits: CurveEdits) -> Array:
    """``(2, keys, 2)``: how much each handle has been scaled, in time and in value."""
    old = edits.old_offsets
    measurable = (np.abs(old) > _NO_LENGTH) & (edits.dragged & ~edits.left_behind())[..., None]
    factor = np.divide(edits.offsets, old, out=np.ones_like(old), where=measurable)
    in_time, in_value = factor[..., 0], factor[..., 1]
    # Scaling acts on both handles, and a key inserted nearby shortens one. Pasting does neither.
    explained = np.minimum(np.abs(in_value - in_value[::-1]), np.abs(in_value - in_time))
    in_value[explained > _SAME_FACTOR] = 1
    in_time[in_time <= 0] = 1
    return factor
