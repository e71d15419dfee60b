"""The path that Smooth gave a track in the first release, by which its handles are recognised.

It had no ease at the ends, and the keys that it added were breakdowns with Aligned handles.
"""

from functools import partial

import numpy as np

from ... import core
from ...core.arrays import Array, Indices, Mask, Quaternions
from ..analysis.arcs import Arcs
from ..analysis.segments import Segments
from ..editing.keys import is_added_by_smooth, without_keys
from ..model import RotationType, Track
from ..model.batch import runs
from .request import Path
from .segment_arcs import nearest_arcs, segment_arcs
from .spline import Spline


def first_smooth_path(segments: Segments, arcs: Arcs, tolerance: float) -> Path:
    """That release's spline. Keys that it added count as knots only once they lie off it."""
    knots = np.concatenate([_animators_keys(track) for track in segments.tracks])
    while not knots.all():
        path = _through(segments, arcs, knots)
        added = np.flatnonzero(~knots[segments.first])
        off = core.angle_between(path(added, np.zeros(1))[:, 0], arcs.start[added]) > tolerance
        if not off.any():
            return path
        knots |= np.isin(segments.keys.owner, segments.owner[added[off]])
    return Spline(segments, arcs).path


def _animators_keys(track: Track) -> Mask:
    """False for the keys that Smooth itself added, which on quaternions it never does."""
    times = track.keys.times
    own = np.ones(len(times), bool)
    if track.type is not RotationType.QUATERNION:
        curve = track.first_curve
        own[1:-1] = ~(curve.has_key(times) & is_added_by_smooth(curve, times))[1:-1]
    return own


def _through(segments: Segments, arcs: Arcs, knots: Mask) -> Path:
    """A spline through some rows only."""
    tracks = list(segments.tracks)
    for owner, share in runs(segments.keys.owner):
        if not knots[share].all():
            added = segments.keys.times[share][~knots[share]]
            tracks[owner] = tracks[owner].map_curves(partial(without_keys, times=added))
    sparse, starts = Segments(tracks), knots[segments.first]
    turns = np.add.reduceat(arcs.turn, np.flatnonzero(starts))
    # Between equal poses only the keys tell a spin's axis, which the bends would tilt.
    route = segment_arcs(sparse)
    turns = np.where((route.spins & ~route.multi_axis_spins)[:, None], route.arcs.turn, turns)
    spline = Spline(sparse, nearest_arcs(Arcs.between(*sparse.end_poses), turns))
    parent = starts.cumsum() - 1

    def path(index: Indices, u: Array) -> Quaternions:
        times, own = segments.times_at(index, u), parent[index]
        return spline.path(own, (times - sparse.start[own, None]) / sparse.span[own, None])

    return path
