"""NLA blends that go the long way round."""

import math
from collections.abc import Iterable, Iterator, Mapping

from ..analysis.blends import Pairing, full_turns, long_ways, paired
from ..flips.intent import WIDEST_TURN
from ..model import KeyBatch, Track, TrackId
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


def directed_blends(tracks: Iterable[Track], known: Mapping[TrackId, Track]) -> list[Pairing]:
    """The blends of these tracks that can go the long way, each with its `partner_of`."""
    return [
        paired(track, blend, known)
        for track in tracks
        if (blends := track.context.blends(track)) and track.playing and not is_ignored(track)
        for blend in blends
        if blend.has_direction
    ]


def _find(batch: KeyBatch) -> Iterator[Finding]:
    pairings = directed_blends(batch.tracks, {track.id: track for track in batch.tracks})
    turning = full_turns({side for pairing in pairings for side in pairing[:2] if side})
    # Both sides see the same blend. It is the fault of a full turn, or else of the top.
    at_fault = [
        Pairing(track, partner, blend)
        for track, partner, blend in pairings
        if not partner or (track in turning, blend.on_top) > (partner in turning, not blend.on_top)
    ]
    for (track, _, blend), way in zip(at_fault, long_ways(at_fault), strict=True):
        if way:
            severity = Severity.ERROR if way.travel > WIDEST_TURN else Severity.WARNING
            times = blend.times.tolist()
            yield Finding(
                _VERDICTS[track in turning, severity],
                track.id,
                track.target,
                round(10 * min(times)) / 10,
                round(10 * max(times)) / 10,
                math.degrees(way.travel),
                expected=math.degrees(way.short_travel),
                names=(blend.partner.action if blend.partner else "the rest pose",),
                scene_frame=sum(blend.scene_frames) / 2,
            )


CHECK = Check(_find, (BLEND_FLIP,))
