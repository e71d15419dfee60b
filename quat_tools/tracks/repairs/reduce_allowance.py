"""How much each segment may change when keys are reduced.

A second reduction sees only the first one's result, so their errors would add up, and no rule about
the curves' shape can tell how much has been used. The action's record therefore keeps the tolerance
that was spent on each key, and a later run may use only what its own tolerance has left over.
"""

from collections.abc import Sequence

import numpy as np

from ... import core
from ...core.arrays import Array, Mask
from ..analysis.guards import FINEST_TOLERANCE
from ..analysis.segments import Segments
from ..flips.intent import JUMP
from ..model import Track
from ..model.batch import runs
from ..model.curve import at_or_before
from ..model.track import has_stepped_keys
from ..pops.thinned import LONGEST_SEGMENT
from .job import Options
from .reduce_pops import baked_spin_ranges

# A dense step over this angle, and this many times a step beside it, may be a pop.
_SMALLEST_POP, _STANDS_OUT = np.radians(15), 2
# Blender stores and plays in 32 bits. This many rounding steps, and this share, are set aside.
_ROUNDING_STEPS, _USABLE = 8, 0.998


def allowances(segments: Segments, spent_before: Sequence[Array], options: Options) -> Array:
    """For each segment the error allowed on a frame, or 0 if it has to stay as it is.

    `spent_before` has, for each track, the tolerance that was spent on each of its keyed frames.
    """
    left = np.zeros(len(segments))
    for owner, share in runs(segments.owner):
        track, start, end = segments.tracks[owner], segments.start[share], segments.end[share]
        spent = spent_before[owner]
        usable = options.covers(track, start, end) & ~_is_stepped(track)
        left[share] = usable * (options.tolerance - np.minimum(spent[:-1], spent[1:]))
    angles = core.angle_between(*segments.end_poses)
    stays = _may_pop(segments, angles) | _in_baked_spin(segments)
    stays |= segments.span > LONGEST_SEGMENT
    stays |= left < FINEST_TOLERANCE / 2
    largest = np.maximum(*segments.ends(np.abs(segments.keys.values).max(axis=0)))
    rounding = _ROUNDING_STEPS * np.spacing(largest.astype(np.float32))
    rounding = rounding + angles / segments.span * np.spacing(np.abs(segments.end, dtype="f"))
    allowed = np.maximum(np.minimum(left, JUMP) * _USABLE - rounding, 0)
    return np.asarray(np.where(stays, 0, allowed))


def spent_at(original: Track, times: Array) -> Array:
    """The tolerance that earlier reductions spent at these times. An edit resets it to 0."""
    spent = original.context.spent_tolerance(original)
    return (
        np.zeros(len(times)) if spent is None else spent[at_or_before(original.keys.times, times)]
    )


def _is_stepped(track: Track) -> Mask:
    """For each segment, whether all its channels are stepped, or one that then jumps."""
    times, values, _ = track.keys
    if not has_stepped_keys(track.curves):
        return np.zeros(len(times) - 1, bool)
    stepped = track.stepped_channels(times[:-1])
    jumps = (stepped & (np.diff(values) != 0)).any(axis=0)
    return np.asarray(jumps | stepped[list(track.playing)].all(axis=0))


def _may_pop(segments: Segments, angles: Array) -> Mask:
    """The steps that may be pops. They keep both keys, so that Fix Pops still finds them."""
    speeds = angles / np.maximum(segments.span, 1)
    joined = segments.owner[1:] == segments.owner[:-1]
    before = np.append(np.inf, np.where(joined, speeds[:-1], np.inf))
    after = np.append(np.where(joined, speeds[1:], np.inf), np.inf)
    stands_out = (speeds > _SMALLEST_POP) & (speeds > _STANDS_OUT * np.minimum(before, after))
    return np.asarray((segments.span < 2) & (stands_out | (speeds > JUMP)))


def _in_baked_spin(segments: Segments) -> Mask:
    inside = np.zeros(len(segments), bool)
    shares = {segments.tracks[owner]: share for owner, share in runs(segments.owner)}
    for track, first, last in baked_spin_ranges(segments.tracks):
        share = shares[track]
        inside[share] |= (segments.start[share] >= first) & (segments.end[share] <= last)
    return inside
