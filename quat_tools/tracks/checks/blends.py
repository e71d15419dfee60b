"""NLA blends that go the long way round."""

import math
from collections.abc import Iterator

import numpy as np

from ..analysis.blends import blend_travel, blend_values, partner_of, wanted_correction
from ..flips.intent import WIDEST_TURN
from ..model import Blend, KeyBatch, Mixing, Track
from .finding import Check, Finding, Kind, Remedy, Severity, Verdict
from .ignored import is_ignored

BLEND_FLIP = Kind("blend_flip", "blend flip", is_flip=True)
FIX_BLEND = Remedy("BLEND", "Fix", "Make this bone's NLA blends turn the short way")
_BLENDS = "blends {degrees} instead of {expected} with {0}"
_VERDICTS = {
    (full_turn, severity): Verdict(BLEND_FLIP, severity, message, (FIX_BLEND,))
    for full_turn, message in ((False, _BLENDS), (True, f"makes a full turn, so it {_BLENDS}"))
    for severity in Severity
}


def makes_full_turn(track: Track) -> bool:
    """Whether the track ends on the other sign, or whole turns from where it starts."""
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


def _find(batch: KeyBatch) -> Iterator[Finding]:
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
            severity = Severity.ERROR if travel > WIDEST_TURN else Severity.WARNING
            frames = blend.times.min().round(1), blend.times.max().round(1)
            name = blend.partner.action if blend.partner else "the rest pose"
            finding = _VERDICTS[full_turn, severity].on(track, frames, travel, name)
            middle = sum(blend.scene_frames) / 2
            yield finding._replace(expected=math.degrees(short), scene_frame=middle)


CHECK = Check(_find, (BLEND_FLIP,))
