"""Euler tracks that gimbal lock bends away from the direct path.

Playing a curve is slow, so the keys first rule out most pairs. The rest are played, and a track's
worst pair is reported if it both comes near lock and strays visibly from its arc.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ...core.arrays import Array, Indices, Mask
from ...core.euler import order_axes
from ..analysis.arcs import Arcs
from ..analysis.orders import NEAR_LOCK, best_order, lock_distance, order_table
from ..flips import long_steps
from ..flips.intent import SLACK
from ..model import KeyBatch, RotationType, Track, to_quaternions
from .finding import Check, Finding, Kind, Remedy, Severity, Verdict

GIMBAL_LOCK = Kind("gimbal_lock", "gimbal lock")
_TOOLTIP = "Convert to quaternions, which cannot lock, keeping the motion as it is now"
USE_QUATERNIONS = Remedy("QUATERNION", "Use Quaternions", _TOOLTIP)
_warning = partial(Verdict, GIMBAL_LOCK, Severity.WARNING, remedies=(USE_QUATERNIONS,))
_IN_THIS_ORDER = _warning("gimbal lock bends the path by {degrees}; {0} order avoids it")
_IN_ANY_ORDER = _warning("gimbal lock bends the path by {degrees}; quaternions avoid it")
_VISIBLE_STRAY = np.radians(5)
_FRACTIONS = np.linspace(0, 1, 17)[1:-1]


def _pairs_that_may_stray(batch: KeyBatch) -> Indices:
    size = np.abs(batch.steps)
    # A turn on one axis is a perfect arc, so it takes a second angle that changes visibly.
    pairs = np.flatnonzero(np.sort(size, axis=0)[1] > _VISIBLE_STRAY)
    # Long steps have findings of their own.
    pairs = pairs[size[:, pairs].max(axis=0, initial=0) <= np.pi + SLACK]
    pairs = pairs[~batch.within_a_frame(pairs)]
    return np.setdiff1d(pairs, next(long_steps(batch)).pairs) if len(pairs) else pairs


def _may_reach_lock(batch: KeyBatch, pairs: Indices, order: str) -> Mask:
    """Handles may carry the curve past its keys, so this looks a little further than they reach."""
    middle = batch.ends(pairs)[order_axes(order)[1]]
    nearest = lock_distance(middle).min(axis=0) - np.abs(middle[1] - middle[0]) / 2
    return np.asarray(nearest < 2 * NEAR_LOCK)


def _strays_near_lock(batch: KeyBatch, track: Track, pairs: Indices) -> Array:
    """The largest angle between each pair's motion and its arc; 0 if it stays clear of lock."""
    times = batch.times[pairs, None] + batch.gaps(pairs)[:, None] * _FRACTIONS
    played = track.sample(times.ravel()).reshape(3, *times.shape)
    arcs = Arcs.between(batch.poses(pairs), batch.poses(pairs + 1))
    strays = arcs.distance(to_quaternions(played, track.mode)).max(axis=1)
    axis = order_axes(track.mode)[1]
    middle = np.hstack([played[axis], batch.ends(pairs)[axis].T])
    return np.where(lock_distance(middle).min(axis=1) < NEAR_LOCK, strays, 0)


def _find(batch: KeyBatch) -> Iterator[Finding]:
    suspects = _pairs_that_may_stray(batch)
    for track, share in batch.by_track(suspects):
        if not (order := track.known_mode):
            continue
        pairs = suspects[share][_may_reach_lock(batch, suspects[share], order)]
        pairs = pairs[~track.stepped(batch.times[pairs])]
        if len(pairs) and (strays := _strays_near_lock(batch, track, pairs)).max() > _VISIBLE_STRAY:
            best = best_order(order_table(batch.poses(batch.rows[track])))
            helps = best.order != order and best.lock_distance > NEAR_LOCK
            verdict = _IN_THIS_ORDER if helps else _IN_ANY_ORDER
            worst = pairs[strays.argmax()]
            yield verdict.on(track, batch.times[worst : worst + 2], strays.max(), best.order)


CHECK = Check(_find, (GIMBAL_LOCK,), [RotationType.EULER])
