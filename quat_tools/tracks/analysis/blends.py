"""Which way NLA blends go, and how to transform a track's keys without disturbing them."""

from collections.abc import Mapping

import numpy as np

from ... import core
from ...core import Array
from ..editing.holds import possible_swaps, stepped_at
from ..model.curve import Modifier
from ..model.key_transform import KeyTransform, angle_channels, nearest_correction
from ..model.nla import Blend, Mixing, TrackId
from ..model.rotation_type import RotationType
from ..model.track import Track


def partner_of(track: Track, blend: Blend, edits: Mapping[TrackId, Track]) -> Track | None:
    if blend.partner is None:
        return None
    return edits.get(blend.partner) or track.context.find(blend.partner)


def _with_modifiers(track: Track, modifiers: tuple[Modifier, ...]) -> Track:
    """A strip's modifiers act on each channel as if they came after the curve's own."""
    if not modifiers:
        return track
    return track.map_curves(lambda curve: curve.with_modifiers(curve.modifiers + modifiers))


def blend_values(track: Track, partner: Track | None, blend: Blend) -> tuple[Array, Array]:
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
    valid = np.abs(own + other).max(axis=0) < 1e18
    return own[:, valid], other[:, valid]


def blend_travel(rotation_type: RotationType, own: Array, other: Array) -> Array:
    """How far a blend from one side to the other turns, at each sample."""
    if rotation_type is RotationType.QUATERNION:
        return core.angle_between(own.T, other.T, shortest=False)
    if rotation_type is RotationType.EULER:
        return np.asarray(np.linalg.norm(own - other, axis=0))
    # Where the axes oppose each other the blend passes through no axis at all, and jumps.
    jump = ((own[1:] * other[1:]).sum(axis=0) < 0) * np.abs(own[0] + other[0])
    return np.asarray(np.abs(own[0] - other[0]) + jump)


def wanted_correction(
    mode: str, mixing: Mixing, own: Array, other: Array
) -> tuple[Array, Array] | None:
    """The respelling of `own` that makes a blend go the short way; None if it already does.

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
    gain = blend_travel(rotation_type, own, other) - blend_travel(
        rotation_type, own * scale + offset, other
    )
    # Poses half a turn apart are as far one way as the other.
    return (scale, offset) if gain.mean() > np.radians(10) else None


def blend_gain(before: Track, after: Track) -> float | None:
    """How much shorter the blends of a transformed track are, in all. None if any is longer."""
    gain = 0.0
    for blend in before.context.blends(before):
        if blend.has_direction:
            partner = partner_of(before, blend, {})
            new_partner = after if blend.partner == before.id else partner
            old = blend_travel(before.type, *blend_values(before, partner, blend))
            new = blend_travel(before.type, *blend_values(after, new_partner, blend))
            if old.shape != new.shape or new.sum() > old.sum() + 1e-3:
                return None
            gain += float(old.sum() - new.sum())
    return gain


def _runs_in(track: Track, transform: KeyTransform, blend: Blend) -> Array:
    """The runs that a blend plays. What lies inside a break is the fault, and in no run."""
    low, high = blend.times.min(), blend.times.max()
    starts = np.append(-np.inf, transform.after)
    held = track.stepped(transform.before)
    ends = np.append(np.where(held, transform.after - 1e-4, transform.before), np.inf)
    times = track.keys.times
    if (low < times[0] or high > times[-1]) and any(c.modifiers for c in track.playing.values()):
        low, high = -np.inf, np.inf
    return np.flatnonzero((starts <= high) & (ends >= low))


def _is_sensitive(track: Track, transform: KeyTransform, blend: Blend) -> bool:
    if blend.mixing is not Mixing.LAYER:
        return True
    return bool(angle_channels(track.type).any() and (transform.scale != 1).any())


def sparing_blends(
    track: Track, transform: KeyTransform, *, sums_only: bool = False
) -> tuple[Track, KeyTransform] | None:
    """Adjust a transform so that every key that the NLA mixes keeps its numbers.

    That may mean respelling the keys before a break instead of those after it, or returning to
    the old transform inside a hold. None if neither will do.
    """
    blends = [
        blend
        for blend in track.context.blends(track)
        if _is_sensitive(track, transform, blend) and not (sums_only and blend.has_direction)
    ]
    settled: float | None = None
    for blend in sorted(blends, key=lambda blend: blend.times.min()):
        runs = _runs_in(track, transform, blend)
        if not len(runs):
            continue
        maps = np.vstack([transform.scale - 1, transform.offset])[:, runs]
        if not np.allclose(maps, maps[:, :1], atol=1e-6):
            return None
        if not np.allclose(maps, 0, atol=1e-6):
            if settled is None:
                transform = transform.undoing(runs[0])
            else:
                swaps = [
                    swap
                    for swap in possible_swaps(track)
                    if swap.time > settled and swap.precedes(blend.times.min())
                ]
                if not swaps:
                    return None
                track, transform = stepped_at(track, swaps[-1]), transform.with_break(*swaps[-1])
                run = _runs_in(track, transform, blend)[-1]
                transform = transform.undoing(run, swaps[-1].time)
        settled = max(float(blend.times.max()), -np.inf if settled is None else settled)
    return track, transform
