"""Long turns that an edit has only widened, which no update of a rebuild may reverse."""

import numpy as np

from ...core.arrays import Array, Channels, Mask, components_last, length
from ..analysis.velocity import turn_between
from ..flips import long_steps
from ..model import RotationType, Track
from ..model.batch import key_batches
from ..model.curve import SAME_FRAME
from ..model.key_transform import values_near
from .reconcile import Reconciled


def kept_turns(reconciled: Reconciled) -> Array:
    """The first frames of rebuilt segments whose keys look like a flip, but turn as they did.

    Deleting the key between two turns of 120° leaves one. A pose that is keyed with the other
    sign does not: there the short way is nearer to the earlier motion.
    """
    source, found = reconciled.source, [np.empty(0)]
    for batch in key_batches([source]):
        for steps in long_steps(batch):
            starts, ends = steps.batch.frames(steps.pairs[steps.flip])
            if len(starts):
                rebuilt = reconciled.styles.are_rebuilt(starts)
                found.append(starts[rebuilt & _turn_as_before(reconciled, starts, ends)])
    return np.unique(np.concatenate(found))


def _turn_as_before(reconciled: Reconciled, starts: Array, ends: Array) -> Mask:
    source = reconciled.source
    times, values, _ = source.keys
    first, last = (times.searchsorted(frames - SAME_FRAME) for frames in (starts, ends))
    start, end = values[:, first], values[:, last]
    earlier = _turn(source, *(reconciled.earlier_values[:, rows] for rows in (first, last)))
    long_way = _turn(source, start, end)
    short_way = _turn(source, start, values_near(source.mode, end, start))
    return np.asarray(length(long_way - earlier) < length(short_way - earlier))


def _turn(track: Track, first: Channels, last: Channels) -> Array:
    """``(pairs, 3 or 4)``: the rotation vector between quaternions, or else each value's step."""
    if track.type is not RotationType.QUATERNION:
        return np.asarray((last - first).T)
    return turn_between(components_last(first), components_last(last), shortest=False)
