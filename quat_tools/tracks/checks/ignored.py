"""Curves for a rotation mode that their bone or object is not in."""

from collections.abc import Iterator

import numpy as np

from ... import core
from ..model import SAME_POSE, KeyBatch, RotationType, Track, to_quaternions
from .finding import Check, Finding, Kind, Remedy, Severity, Verdict

IGNORED_CURVES = Kind("ignored_curves", "wrong mode", is_shaded=False)
_SWITCH_TIP = "Change the rotation mode so that these curves play"
_CONVERT_TIP = "Convert these curves to the current rotation mode"
SWITCH_MODE = Remedy("SWITCH_MODE", "Switch Mode", _SWITCH_TIP)
CONVERT_CURVES = Remedy("CONVERT_CURVES", "Convert Curves", _CONVERT_TIP)
_MESSAGE = "its {0} curves do nothing in {1} mode"
_REMEDIES = (SWITCH_MODE, CONVERT_CURVES)
# A note's curves are leftovers, which nobody misses.
_VERDICTS = [
    Verdict(IGNORED_CURVES, severity, _MESSAGE, _REMEDIES, in_bulk=severity is not Severity.NOTE)
    for severity in Severity
]
_SAMPLES_WITHOUT_KEYS = 7


def is_ignored(track: Track) -> bool:
    for mode in (modes := track.context.modes(track)):
        if RotationType.of(mode) is track.type:
            return False
    plays = track.playing or any(curve and curve.generated for curve in track.curves)
    return bool(modes and plays) and not track.context.adapts_to_any_mode


def _find(batch: KeyBatch) -> Iterator[Finding]:
    for track in filter(is_ignored, batch.tracks):
        played = RotationType.of(track.context.modes(track)[0])
        times, values, _ = track.keys
        if not len(times):
            times = np.linspace(*track.context.played_range, _SAMPLES_WITHOUT_KEYS)
            values = track.sample(times)
        poses = to_quaternions(np.nan_to_num(values, posinf=0, neginf=0), track.mode)
        lost = float(core.angle_between(poses, (1, 0, 0, 0)).max())
        if lost < SAME_POSE or track.context.has_curves(track, played):
            severity = Severity.NOTE
        else:
            severity = Severity.ERROR if track.context.in_use else Severity.WARNING
        yield _VERDICTS[severity].on(track, times[[0, -1]], lost, track.type.label, played.label)


CHECK = Check(_find, (IGNORED_CURVES,))
