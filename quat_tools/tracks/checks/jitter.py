"""Captured motion that shakes from key to key."""

from collections.abc import Iterator

import numpy as np

from ...core.arrays import Mask
from ..analysis.noise import estimate_noise
from ..analysis.takes import dense_tracks, take_of
from ..model import KeyBatch, RotationType
from .finding import Check, Finding, Kind, Remedy, Severity, Verdict

JITTER = Kind("jitter", "jitter", is_shaded=False)
DENOISE = Remedy("DENOISE", "Denoise", "Smooth out the noise, and keep cuts, holds and loops")
_JITTERS = Verdict(JITTER, Severity.WARNING, "jitters by about {degrees}", (DENOISE,))
# Clean optical capture has less.
_VISIBLE = np.radians(0.5)
# With that much noise, half of the keys have a sixth difference of over 27 times its angle. The
# first look, at the bare numbers, asks for a little less.
_ROUGH, _ROUGH_SHARE = 24 * _VISIBLE, 0.4


def _look_rough(batch: KeyBatch) -> Mask:
    """For each track, False if it cannot jitter. This spares a clean take the whole estimate."""
    # A quaternion's numbers change by half of the angle.
    limit = _ROUGH / 2 if batch.type is RotationType.QUATERNION else _ROUGH
    with np.errstate(over="ignore", invalid="ignore"):
        differences = np.diff(batch.values, 6)
        rough = np.einsum("cn,cn->n", differences, differences) > limit**2
    bounds = batch.bounds
    counts = np.diff(np.flatnonzero(rough).searchsorted(bounds))
    # Holds are no part of the estimate.
    moves = (batch.values[:, 1:] != batch.values[:, :-1]).any(axis=0)
    return np.asarray(counts > _ROUGH_SHARE * np.diff(np.flatnonzero(moves).searchsorted(bounds)))


def _find(batch: KeyBatch) -> Iterator[Finding]:
    suspects = dense_tracks(batch)
    if not suspects.any() or not (suspects := suspects & _look_rough(batch)).any():
        return
    levels = estimate_noise(take_of(batch, suspects), len(batch.tracks)).level
    for index in np.flatnonzero(levels > _VISIBLE).tolist():
        track = batch.tracks[index]
        yield _JITTERS.on(track, batch.times[batch.rows[track][[0, -1]]], levels[index])


CHECK = Check(_find, (JITTER,))
