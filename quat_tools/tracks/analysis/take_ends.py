"""The two ends of a take: a T-pose before it, or the seam of a loop."""

from collections.abc import Sequence

import numpy as np

from ... import core
from ...core.arrays import Array, Indices, Mask
from ..model import SAME_POSE, Track
from ..model.batch import runs
from . import cycles
from .smoothing import REACH
from .takes import Take

# A bone leaves a T-pose by this angle, and this many times as fast as it goes on. So many bones do.
_LEAVES_BY, _LEAVES_FASTER, _LEAVING_BONES = np.radians(20), 4, 2
_FIRST_KEYS = 5
# A cycle whose ends are within this many times its noise is meant to close.
_CLOSES_WITHIN = 3.5


def opens_with_t_pose(track: Track) -> bool:
    """Whether the rig jumps after its first frame. A bone that barely moves then cannot tell."""
    leaving = 0
    for bone in track.context.skeleton:
        other = track.context.sibling(bone)
        if other and other.playing and len(other.first_curve.co) >= _FIRST_KEYS:
            with np.errstate(invalid="ignore"):
                poses = other.poses(other.first_curve.times[:_FIRST_KEYS].astype(float))
                first, *later = core.angle_between(poses[:-1], poses[1:]).tolist()
            leaving += first > max(_LEAVES_BY, _LEAVES_FASTER * min(later), 2 * max(later))
            if leaving >= _LEAVING_BONES:
                return True
    return False


def with_laps(take: Take, tracks: Sequence[Track], levels: Array) -> tuple[Take, Indices, Indices]:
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
