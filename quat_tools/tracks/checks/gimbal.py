"""Euler tracks that gimbal lock bends away from the direct path."""

from collections.abc import Iterator

import numpy as np

from ...core.euler import order_axes
from ..analysis.arcs import Arcs
from ..analysis.orders import NEAR_LOCK, best_order, lock_distance, order_table
from ..flips.intent import SLACK
from ..model.batch import KeyBatch
from ..model.rotation_type import to_quaternions
from . import euler
from .finding import Finding, Kind, Severity, track_finding

_VISIBLE_STRAY = np.radians(5)
_FRACTIONS = np.linspace(0, 1, 17)[1:-1]


def check(batch: KeyBatch) -> Iterator[Finding]:
    size = np.abs(batch.steps)
    # A turn on one axis is a perfect arc, and small steps cannot stray far.
    pairs = np.flatnonzero(np.sort(size, axis=0)[1] > _VISIBLE_STRAY)
    pairs = pairs[size[:, pairs].max(axis=0, initial=0) <= np.pi + SLACK]
    if not len(pairs):
        return
    pairs = np.setdiff1d(pairs, next(euler.long_steps(batch)).steps.pairs)
    for track, share in batch.by_track(pairs):
        if not (order := track.known_mode):
            continue
        own = pairs[share]
        ends = batch.values[order_axes(order)[1], np.stack([own, own + 1])]
        # Handles may carry the curve past its keys, so look a little further than they reach.
        reach = lock_distance(ends).min(axis=0) - np.abs(ends[1] - ends[0]) / 2
        own = own[(reach < 2 * NEAR_LOCK) & ~batch.within_a_frame(own)]
        own = own[~track.stepped(batch.times[own])]
        if not len(own):
            continue
        times = batch.times[own, None] + batch.gaps(own)[:, None] * _FRACTIONS
        values = track.sample(times.ravel()).reshape(3, *times.shape)
        middle = np.column_stack(
            [
                batch.values[order_axes(order)[1], own],
                values[order_axes(order)[1]],
                batch.values[order_axes(order)[1], own + 1],
            ]
        )
        arcs = Arcs.between(batch.poses(own), batch.poses(own + 1))
        stray = arcs.distance(to_quaternions(values, order)).max(axis=1)
        stray[~(lock_distance(middle).min(axis=1) < NEAR_LOCK)] = 0
        if not stray.max() > _VISIBLE_STRAY:
            continue
        rows = np.flatnonzero(batch.owner == batch.owner[own[0]])
        best = best_order(order_table(batch.poses(rows)))
        cure = best.order if best.order != order and best.lock_distance > NEAR_LOCK else ""
        message = "gimbal lock bends the path by {degrees}; "
        message += "{name} order avoids it" if cure else "quaternions avoid it"
        worst = own[stray.argmax()]
        frames = (batch.times[worst], batch.times[worst + 1])
        yield track_finding(
            track, Kind.GIMBAL_LOCK, Severity.WARNING, frames, stray.max(), message, cure
        )
