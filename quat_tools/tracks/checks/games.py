"""Faults that show once a clip is cut into whole frames, with a game engine's slerp between them.

The check gives a finding for each frame, and `game_rows.py` makes rows of them.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...core.arrays import Array, Channels, Indices, Mask
from ..analysis import between_frames
from ..analysis.between_frames import COARSE, FINE, sample_frames
from ..analysis.drift_bounds import frames_that_may_drift
from ..flips.intent import SLACK
from ..model import Interpolation, KeyBatch, Track, to_quaternions
from ..model.batch import runs
from ..model.curve import SAME_FRAME
from .finding import Check, Finding, Kind, Remedy, Severity, Verdict
from .ignored import is_ignored

STROBE = Kind("strobe", "strobe")
EXPORT_DRIFT = Kind("export_drift", "export drift")
# A bone that is not keyed has no track to check: see `blender/operations/unkeyed_bones.py`.
UNKEYED_BONE = Kind("unkeyed_bone", "unkeyed bone", is_shaded=False)
KINDS = (STROBE, EXPORT_DRIFT, UNKEYED_BONE)

_KEY_TIP = "Key the rest rotation on the first frame, so that no other clip's pose stays behind"
KEY_AT_REST = Remedy("KEY_AT_REST", "Key at Rest", _KEY_TIP)

_STROBES = Verdict(
    STROBE, Severity.WARNING, "turns up to {degrees} a frame; over 180° looks reversed or slow"
)
_DRIFTS = "between frames, a game is {degrees} off "
_OFF_ITS_KEYS = Verdict(EXPORT_DRIFT, Severity.WARNING, _DRIFTS + "its keys{0}")
OFF_ITS_POSE = Verdict(EXPORT_DRIFT, Severity.WARNING, _DRIFTS + "its played pose{0}")
_STAYS = "has no {0}, so {1} can leave it {degrees} off"
UNKEYED = Verdict(UNKEYED_BONE, Severity.WARNING, _STAYS, (KEY_AT_REST,))
TAKEN_FOR_A_LAYER = Verdict(UNKEYED_BONE, Severity.NOTE, "has no keys, like {0}: fine for a layer")

VISIBLE_DRIFT = math.radians(5)
# Enough to hide the cost of a NumPy call, and few enough to keep their samples small.
_FRAMES_AT_ONCE = 4000
# Blender's own limit on a scene's frame.
_LAST_FRAME = 1_048_574


def exported_frames(own_range: tuple[float, float]) -> tuple[int, int]:
    """The first and last frame that the glTF exporter samples. It cuts fractions off."""
    first, last = (int(max(-_LAST_FRAME, min(_LAST_FRAME, frame))) for frame in own_range)
    return first, last


def exports_stepped(track: Track) -> bool:
    """Where every key is stepped, the exporter tells the engine not to interpolate."""
    stepped = bytes([Interpolation.CONSTANT])
    curves = track.playing.values()
    return bool(curves) and not any(curve.interpolations.strip(stepped) for curve in curves)


class _Frames(NamedTuple):
    """Whole frames of some tracks in one rotation mode, end to end."""

    tracks: Sequence[Track]
    owner: Indices
    """Each frame's place in `tracks`."""
    frames: Array

    def take(self, chosen: Mask | Indices) -> "_Frames":
        return _Frames(self.tracks, self.owner[chosen], self.frames[chosen])

    def by_track(self) -> Iterator[tuple[Track, Array]]:
        return ((self.tracks[owner], self.frames[share]) for owner, share in runs(self.owner))

    def play(self, fractions: Array) -> Channels:
        """``(channels, frames, fractions)``"""
        values = [sample_frames(track.sample, own, fractions) for track, own in self.by_track()]
        return np.concatenate(values, axis=1)

    def findings(self, verdict: Verdict, angles: Array, shows: Mask) -> Iterator[Finding]:
        columns = (column[shows].tolist() for column in (self.owner, self.frames, angles))
        for owner, frame, angle in zip(*columns, strict=True):
            yield verdict.on(self.tracks[owner], (frame, frame + 1), angle)


def _has_key_inside(track: Track, frames: Array) -> Mask:
    times = track.keys.times
    return np.asarray(
        times.searchsorted(frames + 1 - SAME_FRAME) > times.searchsorted(frames + SAME_FRAME)
    )


def _find_on(suspects: _Frames, mode: str) -> Iterator[Finding]:
    values = suspects.play(COARSE)
    turn = between_frames.net_turn(values, mode)
    strobes = turn > np.pi + SLACK
    yield from suspects.findings(_STROBES, turn, strobes)

    drift = between_frames.drift(to_quaternions(values, mode), COARSE)
    closer = between_frames.needs_a_closer_look(drift, VISIBLE_DRIFT)
    # Keys between frames can make a spike that is too short for the first look.
    closer |= np.concatenate([_has_key_inside(*each) for each in suspects.by_track()])
    closer &= ~strobes & ~np.array(list(map(exports_stepped, suspects.tracks)))[suspects.owner]
    if closer.any():
        suspects = suspects.take(closer)
        drift = between_frames.drift(to_quaternions(suspects.play(FINE), mode), FINE)
        yield from suspects.findings(_OFF_ITS_KEYS, drift, drift > VISIBLE_DRIFT)


def _find(batch: KeyBatch) -> Iterator[Finding]:
    invalid = {track for track, *_ in batch.invalid}
    invalid.update(t for t in batch.tracks if not all(c.finite for c in t.playing.values()))
    tracks = [track for track in batch.tracks if track.playing and track not in invalid]
    if not tracks:
        return
    ranges = np.array([exported_frames(t.context.own_range) for t in tracks])
    by_mode: dict[str, dict[Track, Array]] = defaultdict(dict)
    for track, frames in frames_that_may_drift(tracks, VISIBLE_DRIFT, ranges):
        if not is_ignored(track):
            by_mode[track.mode][track] = frames
    for mode, own in by_mode.items():
        owner = np.repeat(np.arange(len(own)), list(map(len, own.values())))
        suspects = _Frames(list(own), owner, np.concatenate(list(own.values())))
        for part in np.array_split(np.arange(len(owner)), len(owner) // _FRAMES_AT_ONCE + 1):
            yield from _find_on(suspects.take(part), mode)


CHECK = Check(_find, (STROBE, EXPORT_DRIFT))
