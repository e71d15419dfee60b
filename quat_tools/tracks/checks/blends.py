"""NLA blends that go the long way round."""

from collections.abc import Iterator

import numpy as np

from ..analysis.blends import blend_travel, blend_values, partner_of, wanted_correction
from ..model.batch import KeyBatch
from ..model.nla import Blend, Mixing
from ..model.track import Track
from .finding import Finding, Kind, Severity, track_finding
from .ignored import is_ignored
from .signs import WIDEST_TURN


def makes_full_turn(track: Track) -> bool:
    """Whether the track ends in another transform than it starts in."""
    values = np.nan_to_num(track.keys.values, posinf=0, neginf=0)
    return wanted_correction(track.mode, Mixing.FADE, values[:, -1:], values[:, :1]) is not None


def long_way(track: Track, partner: Track | None, blend: Blend) -> tuple[float, float] | None:
    """How far a blend turns, and how far it need turn. None if it takes the short way."""
    if not blend.has_direction or not track.playing or is_ignored(track):
        return None
    own, other = blend_values(track, partner, blend)
    if not (wanted := wanted_correction(track.mode, blend.mixing, own, other)):
        return None
    short = blend_travel(track.type, own * wanted[0] + wanted[1], other)
    return float(blend_travel(track.type, own, other).mean()), float(short.mean())


def check(batch: KeyBatch) -> Iterator[Finding]:
    for track in batch.tracks:
        for blend in track.context.blends(track):
            partner = partner_of(track, blend, {})
            if not (angles := long_way(track, partner, blend)):
                continue
            # Both sides see the same blend. It is the fault of a full turn, or else of the top.
            full_turn = makes_full_turn(track)
            if partner and (full_turn, blend.on_top) < (makes_full_turn(partner), not blend.on_top):
                continue
            travel, short = angles
            message = "blends {degrees} instead of {expected} with {name}"
            finding = track_finding(
                track,
                Kind.BLEND_FLIP,
                Severity.ERROR if travel > WIDEST_TURN else Severity.WARNING,
                (blend.times.min().round(1), blend.times.max().round(1)),
                travel,
                f"makes a full turn, so it {message}" if full_turn else message,
                blend.partner.action if blend.partner else "the rest pose",
            )
            middle = sum(blend.scene_frames) / 2
            yield finding._replace(expected=float(np.degrees(short)), scene_frame=middle)
