"""Which way NLA blends go, and how to respell a track without disturbing them."""

from collections.abc import Mapping

import numpy as np

from .. import core
from ..core import Array
from .curve import Modifier
from .forms import Form
from .holds import possible_swaps, stepped_at
from .spelling import Spelling, angle_channels, nearest_correction
from .track import Track
from .uses import Blend, Mixing, TrackId


def partner_of(track: Track, blend: Blend, edits: Mapping[TrackId, Track]) -> Track | None:
    if blend.partner is None:
        return None
    return edits.get(blend.partner) or track.host.find(blend.partner)


def _with_modifiers(track: Track, modifiers: tuple[Modifier, ...]) -> Track:
    """A strip's modifiers act on each channel as if they came after the curve's own."""
    if not modifiers:
        return track
    return track.map_curves(lambda curve: curve.with_modifiers(curve.modifiers + modifiers))


def blend_values(track: Track, partner: Track | None, blend: Blend) -> tuple[Array, Array]:
    """What each side brings to a blend, at the frames where both are valid."""
    own = _with_modifiers(track, blend.modifiers).sample(blend.times)
    if partner is None:
        other = np.broadcast_to(np.array(track.form.default)[:, None], own.shape)
    else:
        other = _with_modifiers(partner, blend.partner_modifiers).sample(blend.partner_times)
        # Where the upper side has no curve, the lower one shows through.
        top, upper, lower = (track, own, other) if blend.on_top else (partner, other, own)
        for channel, curve in enumerate(top.curves):
            if curve is None or (curve.silent and not curve.generated):
                upper[channel] = lower[channel]
    valid = np.abs(own + other).max(axis=0) < 1e18
    return own[:, valid], other[:, valid]


def blend_travel(form: Form, own: Array, other: Array) -> Array:
    """How far a blend from one side to the other turns, at each sample."""
    if form is Form.QUATERNION:
        return core.angle_between(own.T, other.T, shortest=False)
    if form is Form.EULER:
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
    form = Form.of(mode)
    gain = blend_travel(form, own, other) - blend_travel(form, own * scale + offset, other)
    # Poses half a turn apart are as far one way as the other.
    return (scale, offset) if gain.mean() > np.radians(10) else None


def blend_gain(before: Track, after: Track) -> float | None:
    """How much shorter the blends of a respelled track are, in all. None if any is longer."""
    gain = 0.0
    for blend in before.host.blends(before):
        if blend.has_direction:
            partner = partner_of(before, blend, {})
            new_partner = after if blend.partner == before.id else partner
            old = blend_travel(before.form, *blend_values(before, partner, blend))
            new = blend_travel(before.form, *blend_values(after, new_partner, blend))
            if old.shape != new.shape or new.sum() > old.sum() + 1e-3:
                return None
            gain += float(old.sum() - new.sum())
    return gain


def _runs_in(track: Track, spelling: Spelling, blend: Blend) -> Array:
    """The runs that a blend plays. What lies inside a break is the fault, and in no run."""
    low, high = blend.times.min(), blend.times.max()
    starts = np.append(-np.inf, spelling.after)
    held = track.stepped(spelling.before)
    ends = np.append(np.where(held, spelling.after - 1e-4, spelling.before), np.inf)
    times = track.keys.times
    if (low < times[0] or high > times[-1]) and any(c.modifiers for c in track.playing.values()):
        low, high = -np.inf, np.inf
    return np.flatnonzero((starts <= high) & (ends >= low))


def _is_sensitive(track: Track, spelling: Spelling, blend: Blend) -> bool:
    if blend.mixing is not Mixing.LAYER:
        return True
    return bool(angle_channels(track.form).any() and (spelling.scale != 1).any())


def sparing_blends(
    track: Track, spelling: Spelling, *, sums_only: bool = False
) -> tuple[Track, Spelling] | None:
    """Adjust a spelling so that every key that the NLA mixes keeps its numbers.

    That may mean respelling the keys before a break instead of those after it, or returning to
    the old spelling inside a hold. None if neither will do.
    """
    blends = [
        blend
        for blend in track.host.blends(track)
        if _is_sensitive(track, spelling, blend) and not (sums_only and blend.has_direction)
    ]
    settled: float | None = None
    for blend in sorted(blends, key=lambda blend: blend.times.min()):
        runs = _runs_in(track, spelling, blend)
        if not len(runs):
            continue
        maps = np.vstack([spelling.scale - 1, spelling.offset])[:, runs]
        if not np.allclose(maps, maps[:, :1], atol=1e-6):
            return None
        if not np.allclose(maps, 0, atol=1e-6):
            if settled is None:
                spelling = spelling.undoing(runs[0])
            else:
                swaps = [
                    swap
                    for swap in possible_swaps(track)
                    if swap.time > settled and swap.precedes(blend.times.min())
                ]
                if not swaps:
                    return None
                track, spelling = stepped_at(track, swaps[-1]), spelling.with_break(*swaps[-1])
                run = _runs_in(track, spelling, blend)[-1]
                spelling = spelling.undoing(run, swaps[-1].time)
        settled = max(float(blend.times.max()), -np.inf if settled is None else settled)
    return track, spelling
