"""What the gimbal and wobble checks share: Euler keys whose path may leave the arc between them.

Playing a curve is slow, so the keys first rule out most pairs.
"""

import numpy as np

from ...core.arrays import Array, Channels, Indices, Mask
from ..analysis.arcs import Arcs
from ..flips import long_steps
from ..flips.intent import JUMP, SLACK
from ..model import KeyBatch, Track, to_quaternions
from .finding import Remedy

_TOOLTIP = "Turn about one steady axis from key to key, in quaternions if nothing else can"
STRAIGHTEN = Remedy("STRAIGHTEN", "Straighten", _TOOLTIP)
_FRACTIONS = np.linspace(0, 1, 17)[1:-1]


def pairs_that_may_stray(batch: KeyBatch, visible: float) -> Indices:
    """The pairs whose path could leave its arc by the `visible` angle, on frames that show."""
    size = np.abs(batch.steps)
    # A turn on one axis is a perfect arc, so it takes a second angle that changes visibly.
    pairs = np.flatnonzero((size > visible).sum(axis=0) > 1)
    pairs = pairs[size[:, pairs].max(axis=0, initial=0) <= np.pi + SLACK]
    return np.asarray(pairs[~batch.within_a_frame(pairs)])


def pairs_to_judge(batch: KeyBatch, pairs: Indices) -> Indices:
    """Long steps have findings of their own, and a stepped pair has no path to judge."""
    if not len(pairs):
        return pairs
    pairs = np.setdiff1d(pairs, next(long_steps(batch)).pairs)
    return pairs[~batch.stepped(pairs) & ~_curved_by_rebuild(batch, pairs)]


def _curved_by_rebuild(batch: KeyBatch, pairs: Indices) -> Mask:
    """Smooth Path and Keep Level leave the arc on purpose. Where they fail, steps are wide."""
    result = np.zeros(len(pairs), bool)
    for track, share in batch.by_track(pairs):
        if record := track.context.record(track):
            styles = record.styles.in_use.items()
            curving = [n for n, style in styles if style.keep_level or style.timing == "SMOOTH"]
            result[share] = np.isin(record.styles.at(batch.times[pairs[share]]), curving)
    return np.asarray(result & (np.sort(np.abs(batch.steps[:, pairs]), axis=0)[1] < JUMP))


def path_between(batch: KeyBatch, track: Track, pairs: Indices) -> Channels:
    """``(3, pairs, samples)``: the angles that play between each pair's keys."""
    if any(m.changes_values for curve in track.playing.values() for m in curve.modifiers):
        # Noise leaves the arc on purpose. Under it, channels that ease alike follow a line.
        return np.asarray(batch.values[:, pairs, None] + batch.steps[:, pairs, None] * _FRACTIONS)
    times = batch.times[pairs, None] + batch.gaps(pairs)[:, None] * _FRACTIONS
    return track.sample(times.ravel()).reshape(3, *times.shape)


def largest_strays(batch: KeyBatch, pairs: Indices, path: Channels, order: str) -> Array:
    """For each pair, the largest angle between its `path` and its arc."""
    arcs = Arcs.between(batch.poses(pairs), batch.poses(pairs + 1))
    return np.asarray(arcs.distance(to_quaternions(path, order)).max(axis=1))
