"""Normalize Keys: make quaternion keys unit length where their length bends the motion."""

from functools import partial

import numpy as np

from ..analysis.cycles import curve_cycle
from ..checks.lengths import NON_UNIT, distorted_pairs
from ..editing.extrapolation import continued_like
from ..flips.transform import transform_with_cycles
from ..model import KeyTransform, Mixing, RefusalError, RotationType, Track
from ..model.rotation_type import SAME_VALUE
from .job import Job


def length_matters(track: Track) -> str:
    """What depends on how long the keys are, as far as can be told without playing."""
    if any(blend.mixing is not Mixing.LAYER for blend in track.context.blends(track)):
        return "an NLA blend"
    for curve in track.playing.values():
        if any(modifier.changes_values for modifier in curve.modifiers):
            return "a modifier"
        cycle = curve_cycle(curve)
        if cycle and cycle.offsets and curve.values[0] != curve.values[-1]:
            return "Repeat with Offset"
    return ""


def normalize_keys(job: Job) -> None:
    for batch in job.key_batches([RotationType.QUATERNION]):
        pairs = distorted_pairs(batch)[0]
        for track, share in batch.by_track(pairs):
            own = pairs[share]
            own = own[job.options.covers(track, *batch.frames(own))]
            if not len(own):
                continue
            rows = batch.rows[track]
            times, lengths = batch.times[rows].astype(float), batch.lengths[rows].astype(float)
            scale = np.tile(np.where(np.abs(lengths - 1) > SAME_VALUE, 1 / lengths, 1), (4, 1))
            transform = KeyTransform(times[:-1], times[1:], scale, 0 * scale)
            fixes = [NON_UNIT.noun] * len(pairs[share])
            job.attempt(track, partial(_normalized, transform=transform), fixes)


def _normalized(track: Track, transform: KeyTransform) -> Track:
    if dependent := length_matters(track):
        raise RefusalError(f"{dependent} depends on the keys' length, so poses would change")
    return continued_like(transform_with_cycles(track, transform), track)
