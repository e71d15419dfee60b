"""Which way NLA blends go, and which numbers would send them the short way."""

from collections.abc import Mapping

import numpy as np

from ... import core
from ...core.arrays import Array, Channels
from ..model import Blend, Mixing, Modifier, RotationType, Track, TrackId
from ..model.key_transform import nearest_correction
from ..model.rotation_type import is_number, key_lengths

# Poses half a turn apart are as far one way as the other, so a small gain means nothing.
_WORTH_SHORTENING = np.radians(10)
_AS_LONG = 1e-3  # radians, over all the samples of a blend


def partner_of(track: Track, blend: Blend, edits: Mapping[TrackId, Track]) -> Track | None:
    if blend.partner is None:
        return None
    return edits.get(blend.partner) or track.context.partner(blend.partner)


def _with_modifiers(track: Track, modifiers: tuple[Modifier, ...]) -> Track:
    """A strip's modifiers act on each channel as if they came after the curve's own."""
    if not modifiers:
        return track
    return track.map_curves(lambda curve: curve.with_modifiers(curve.modifiers + modifiers))


def blend_values(track: Track, partner: Track | None, blend: Blend) -> tuple[Channels, Channels]:
    """What each side brings to a blend, at the frames where both are valid."""
    own = _with_modifiers(track, blend.modifiers).sample(blend.times)
    if partner is None:
        other = np.broadcast_to(np.array(track.type.default)[:, None], own.shape)
    else:
        other = _with_modifiers(partner, blend.partner_modifiers).sample(blend.partner_times)
        # Where the upper side has no curve, the lower one shows through.
        top, upper, lower = (track, own, other) if blend.on_top else (partner, other, own)
        for channel, curve in enumerate(top.curves):
            if curve is None or (curve.muted_or_empty and not curve.generated):
                upper[channel] = lower[channel]
    valid = is_number(key_lengths(own + other))
    return own[:, valid], other[:, valid]


def blend_travel(rotation_type: RotationType, own: Channels, other: Channels) -> Array:
    """How far a blend from one side to the other turns, at each sample."""
    if rotation_type is RotationType.QUATERNION:
        return core.angle_between(own.T, other.T, shortest=False)
    if rotation_type is RotationType.EULER:
        return np.asarray(np.linalg.norm(own - other, axis=0))
    # Where the axes oppose each other the blend passes through no axis at all, and jumps.
    jump = ((own[1:] * other[1:]).sum(axis=0) < 0) * np.abs(own[0] + other[0])
    return np.asarray(np.abs(own[0] - other[0]) + jump)


def wanted_correction(
    mode: str, mixing: Mixing, own: Channels, other: Channels
) -> tuple[Array, Array] | None:
    """The scale and offset for `own` that make a blend go the short way; None if it does.

    At a steady partial influence a track may be turning away from its partner on purpose, so
    there it counts only if every sample agrees.
    """
    if not own.size:
        return None
    if mode == "QUATERNION":
        own, other = core.normalize(own.T).T, core.normalize(other.T).T
    scale, offset = nearest_correction(mode, own, other)
    options, votes = np.unique(np.vstack([scale, offset.round(9)]), axis=1, return_counts=True)
    if mixing is Mixing.PARTIAL and len(votes) > 1:
        return None
    scale, offset = np.split(options[:, [votes.argmax()]], 2)
    rotation_type = RotationType.of(mode)
    now, then = (blend_travel(rotation_type, each, other) for each in (own, own * scale + offset))
    return (scale, offset) if (now - then).mean() > _WORTH_SHORTENING else None


def blend_gain(before: Track, after: Track) -> float | None:
    """How much shorter the blends of a transformed track are, in all. None if any is longer."""
    gain: float = 0
    for blend in before.context.blends(before):
        if blend.has_direction:
            partner = partner_of(before, blend, {})
            new_partner = after if blend.partner == before.id else partner
            old = blend_travel(before.type, *blend_values(before, partner, blend))
            new = blend_travel(before.type, *blend_values(after, new_partner, blend))
            if old.shape != new.shape or new.sum() > old.sum() + _AS_LONG:
                return None
            gain += float(old.sum() - new.sum())
    return gain
