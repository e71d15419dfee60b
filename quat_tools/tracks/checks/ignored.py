"""Curves for a rotation mode that their bone or object is not in."""

from collections.abc import Iterator

import numpy as np

from ... import core
from ..model.batch import KeyBatch
from ..model.rotation_type import SAME_POSE, RotationType, to_quaternions
from ..model.track import Track
from .finding import Finding, Kind, Severity, track_finding

_SAMPLES_WITHOUT_KEYS = 7


def is_ignored(track: Track) -> bool:
    modes = track.context.modes(track)
    for mode in modes:
        if RotationType.of(mode) is track.type:
            return False
    plays = track.playing or any(curve and curve.generated for curve in track.curves)
    return bool(modes and plays) and not track.context.adapts_to_any_mode


def check(batch: KeyBatch) -> Iterator[Finding]:
    for track in filter(is_ignored, batch.tracks):
        rotation_type = RotationType.of(track.context.modes(track)[0])
        times, values, _ = track.keys
        if not len(times):
            times = np.linspace(*track.context.played_range, _SAMPLES_WITHOUT_KEYS)
            values = track.sample(times)
        poses = to_quaternions(np.nan_to_num(values, posinf=0, neginf=0), track.mode)
        lost = float(core.angle_between(poses, (1, 0, 0, 0)).max())
        if lost < SAME_POSE or track.context.has_curves(track, rotation_type):
            severity = Severity.NOTE
        else:
            severity = Severity.ERROR if track.context.in_use else Severity.WARNING
        message = f"its {track.type.label} curves do nothing in {rotation_type.label} mode"
        yield track_finding(
            track, Kind.IGNORED_CURVES, severity, (times[0], times[-1]), lost, message
        )
