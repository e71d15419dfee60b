"""Euler tracks that gimbal lock bends away from the direct path.

A track's worst pair is reported if it both comes near lock and strays visibly from its arc.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ...core.arrays import Array, Indices, Mask
from ...core.euler import order_axes
from ..analysis.orders import NEAR_LOCK, best_order, lock_distance, order_table
from ..model import KeyBatch, RotationType, Track
from ..model.batch import key_batches
from .finding import Check, Finding, Kind, Remedy, Severity, Verdict
from .straying import (
    STRAIGHTEN,
    largest_strays,
    pairs_that_may_stray,
    pairs_to_judge,
    path_between,
)

GIMBAL_LOCK = Kind("gimbal_lock", "gimbal lock")
_TOOLTIP = "Convert to quaternions, which cannot lock, and straighten the turns that lock has bent"
USE_QUATERNIONS = Remedy("QUATERNION", "Use Quaternions", _TOOLTIP)
_warning = partial(Verdict, GIMBAL_LOCK, Severity.WARNING, remedies=(STRAIGHTEN, USE_QUATERNIONS))
_IN_THIS_ORDER = _warning("gimbal lock bends the path by {degrees}; {0} order avoids it")
_IN_ANY_ORDER = _warning("gimbal lock bends the path by {degrees}; quaternions avoid it")
VISIBLE_STRAY = np.radians(5)


def _may_reach_lock(batch: KeyBatch, pairs: Indices, order: str) -> Mask:
    """Handles may carry the curve past its keys, so this looks a little further than they reach."""
    middle = batch.ends(pairs)[order_axes(order)[1]]
    nearest = lock_distance(middle).min(axis=0) - np.abs(middle[1] - middle[0]) / 2
    return np.asarray(nearest < 2 * NEAR_LOCK)


def _strays_near_lock(batch: KeyBatch, track: Track, pairs: Indices) -> Array:
    """The largest angle between each pair's motion and its arc; 0 if it stays clear of lock."""
    path, axis = path_between(batch, track, pairs), order_axes(track.mode)[1]
    middle = np.hstack([path[axis], batch.ends(pairs)[axis].T])
    near = lock_distance(middle).min(axis=1) < NEAR_LOCK
    return np.where(near, largest_strays(batch, pairs, path, track.mode), 0)


def _bent_pairs(batch: KeyBatch) -> Iterator[tuple[Track, Indices, Array]]:
    """Each track that lock bends visibly, with those pairs and how far each strays."""
    suspects = pairs_that_may_stray(batch, VISIBLE_STRAY)
    suspects = pairs_to_judge(batch, suspects)
    for track, share in batch.by_track(suspects):
        if not (order := track.known_mode):
            continue
        if len(pairs := suspects[share][_may_reach_lock(batch, suspects[share], order)]):
            strays = _strays_near_lock(batch, track, pairs)
            if (visible := strays > VISIBLE_STRAY).any():
                yield track, pairs[visible], strays[visible]


def straying_pairs(track: Track) -> Array:
    """The start frames, in order, of all the pairs of keys that gimbal lock bends visibly."""
    for batch in key_batches([track], [RotationType.EULER]):
        for _, pairs, _ in _bent_pairs(batch):
            return batch.frames(pairs)[0]
    return np.empty(0)


def _find(batch: KeyBatch) -> Iterator[Finding]:
    for track, pairs, strays in _bent_pairs(batch):
        best = best_order(order_table(batch.poses(batch.rows[track])))
        helps = best.order != track.mode and best.lock_distance > NEAR_LOCK
        verdict = _IN_THIS_ORDER if helps else _IN_ANY_ORDER
        worst = pairs[strays.argmax()]
        yield verdict.on(track, batch.times[worst : worst + 2], strays.max(), best.order)


CHECK = Check(_find, (GIMBAL_LOCK,), [RotationType.EULER])
