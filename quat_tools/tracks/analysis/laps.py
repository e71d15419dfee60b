"""Takes that loop, continued past their ends."""

from collections.abc import Sequence

import numpy as np

from ... import core
from ...core.arrays import Array, Indices, Mask
from ..model import SAME_POSE, Track
from ..model.batch import runs
from . import cycles
from .smoothing import REACH
from .takes import Take

# A cycle whose ends are within this many times its noise is meant to close.
_CLOSES_WITHIN = 3.5


def with_loop_padding(
    take: Take, tracks: Sequence[Track], levels: Array
) -> tuple[Take, Indices, Indices]:
    """Continue each loop round both of its ends, so that its seam is a place like any other.

    Gives the longer take, the old row of each new one, and the new row that has each old one's
    result. The ends of a cycle that is not closed are pinned, which keeps its offset.
    """
    sources, times, results, start = [], [], [], 0
    pinned, closed_ends = take.pinned.copy(), []
    for owner, rows in runs(take.owner):
        first, last = rows.start, rows.stop - 1
        own = np.arange(first, rows.stop)
        if _is_loop(take, [first, last], tracks[owner], levels[owner]):
            laps, place = np.divmod(np.arange(-REACH, len(own) + REACH), last - first)
            sources.append(first + place)
            times.append(take.times[first + place] + laps * (take.times[last] - take.times[first]))
            results.append(start + REACH + (own - first) % (last - first))
            pinned[first] |= pinned[last]
            closed_ends.append(start + len(place) - 1)
        else:
            sources.append(own)
            times.append(take.times[own])
            results.append(start + own - first)
            pinned[[first, last]] |= cycles.has_cycles(tracks[owner])
        start += len(sources[-1])
    source = np.concatenate(sources)
    longer = take._replace(pinned=pinned).taking(source)._replace(times=np.concatenate(times))
    longer.linked[closed_ends] = False
    return longer, source, np.concatenate(results)


def _is_loop(take: Take, ends: list[int], track: Track, level: float) -> bool:
    gap = core.angle_between(*take.poses.T[ends])
    if gap < SAME_POSE:
        return True
    cycle = cycles.track_cycle(track) if track.has_modifiers else None
    repeats = cycle is not None and cycle.repeats and not cycle.offsets
    is_free: Mask = ~take.pinned[ends]
    return bool(repeats and is_free.all() and gap < _CLOSES_WITHIN * level)
