"""Curves for a rotation mode that their bone or object is not in."""

from collections.abc import Iterator

import numpy as np

from ... import core
from ..findings import Finding, Kind, Severity, track_finding
from ..forms import SAME_POSE, Form, to_quaternions
from ..table import Table
from ..track import Track

_SAMPLES_WITHOUT_KEYS = 7


def is_ignored(track: Track) -> bool:
    modes = track.host.modes(track)
    for mode in modes:
        if Form.of(mode) is track.form:
            return False
    plays = track.playing or any(curve and curve.generated for curve in track.curves)
    return bool(modes and plays) and not track.host.adapts_to_any_mode


def check(table: Table) -> Iterator[Finding]:
    for track in filter(is_ignored, table.tracks):
        form = Form.of(track.host.modes(track)[0])
        times, values, _ = track.keys
        if not len(times):
            times = np.linspace(*track.host.played_range, _SAMPLES_WITHOUT_KEYS)
            values = track.sample(times)
        poses = to_quaternions(np.nan_to_num(values, posinf=0, neginf=0), track.mode)
        lost = float(core.angle_between(poses, (1, 0, 0, 0)).max())
        if lost < SAME_POSE or track.host.has_curves(track, form):
            severity = Severity.NOTE
        else:
            severity = Severity.ERROR if track.host.in_use else Severity.WARNING
        message = f"its {track.form.label} curves do nothing in {form.label} mode"
        yield track_finding(
            track, Kind.IGNORED_CURVES, severity, (times[0], times[-1]), lost, message
        )
