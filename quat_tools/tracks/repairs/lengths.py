"""Normalize Keys: make quaternion keys unit length where their length bends the motion."""

from functools import partial

import numpy as np

from ..checks.keys import distorted_pairs
from ..cycles import curve_cycle
from ..extrapolation import continued_like
from ..forms import Form
from ..respell import respell_exactly
from ..spelling import Spelling
from ..track import RefusalError, Track
from ..uses import Mixing
from .job import Job


def length_matters(track: Track) -> str:
    """What depends on how long the keys are, as far as can be told without playing."""
    if any(blend.mixing is not Mixing.LAYER for blend in track.host.blends(track)):
        return "an NLA blend"
    for curve in track.playing.values():
        if any(modifier.changes_values for modifier in curve.modifiers):
            return "a modifier"
        cycle = curve_cycle(curve)
        if cycle and cycle.offsets and curve.values[0] != curve.values[-1]:
            return "Repeat with Offset"
    return ""


def normalize_keys(job: Job) -> None:
    for table in job.tables([Form.QUATERNION]):
        pairs = distorted_pairs(table)[0]
        for track, share in table.by_track(pairs):
            own = pairs[share]
            own = own[job.options.covers(track, table.times[own], table.times[own + 1])]
            if not len(own):
                continue
            rows = np.flatnonzero(table.owner == table.owner[own[0]])
            times, lengths = table.times[rows].astype(float), table.lengths[rows].astype(float)
            scale = np.tile(np.where(np.abs(lengths - 1) > 1e-6, 1 / lengths, 1), (4, 1))
            spelling = Spelling(times[:-1], times[1:], scale, 0 * scale)
            fixes = ["uneven key length"] * len(pairs[share])
            job.attempt(track, partial(_normalized, spelling=spelling), fixes)


def _normalized(track: Track, spelling: Spelling) -> Track:
    if dependent := length_matters(track):
        raise RefusalError(f"{dependent} depends on the keys' length, so poses would change")
    return continued_like(respell_exactly(track, spelling), track)
