"""Smooth timing: a spline through the keys whose angular velocity never jumps."""

from functools import partial

import numpy as np

from ... import core
from ...core.arrays import Array, Indices, Mask, Quaternions, length
from ..analysis import cycles
from ..analysis.arcs import NO_AXIS, Arcs
from ..analysis.segments import Segments, bernstein, bezier
from ..analysis.velocity import blended_velocity, quaternion_slope
from ..editing.keys import is_added_by_smooth, without_keys
from ..flips.intent import JUMP, WIDEST_TURN
from ..model import RotationType, Track, to_quaternions
from ..model.batch import runs
from .request import Path
from .segment_arcs import nearest_arcs, segment_arcs
from .slerp_handles import slerp_controls


class Spline:
    """Slerp, bent just enough that both sides of every key have the same angular velocity."""

    def __init__(self, segments: Segments, arcs: Arcs) -> None:
        self._arcs = arcs
        span = segments.span
        mean = np.where(segments.stepped[:, None], 0, arcs.turn / span[:, None])
        earlier = np.flatnonzero(segments.owner[:-1] == segments.owner[1:])
        # A cut between two shots is no motion to carry on from.
        jumps = segments.dense & (arcs.angle > JUMP)
        sparse = ~segments.dense
        earlier = earlier[~((jumps[:-1] & sparse[1:]) | (sparse[:-1] & jumps[1:]))[earlier]]
        later = earlier + 1
        for owner, share in runs(segments.owner):
            if _runs_on(segments.tracks[owner]):
                earlier, later = np.append(earlier, share.stop - 1), np.append(later, share.start)
        shared = blended_velocity(mean[earlier], span[earlier], mean[later], span[later])
        # The extra turn, over each segment's length, with which it leaves and arrives.
        self._leaving, self._arriving = np.zeros((2, len(span), 3))
        self._leaving[later] = (shared - mean[later]) * span[later, None]
        self._arriving[earlier] = (shared - mean[earlier]) * span[earlier, None]
        self.unbent = length(self._leaving) + length(self._arriving) < NO_AXIS
        self.controls = slerp_controls(arcs)
        self.controls[1] += quaternion_slope(arcs.start, self._leaving).T / 3
        self.controls[2] -= quaternion_slope(self.controls[3].T, self._arriving).T / 3

    def path(self, index: Indices, u: Array) -> Quaternions:
        poses = to_quaternions(bezier(self.controls.take(index, axis=-1), u), "QUATERNION")
        # One cubic cannot go round and round, so a spin is bent pose by pose.
        if len(spins := np.flatnonzero(self._arcs.angle[index] > WIDEST_TURN)):
            own, u = index[spins], np.broadcast_to(u, (len(index), u.shape[-1]))[spins]
            early, late = bernstein(u)[1:3, ..., None] / 3
            bend = early * self._leaving[own, None] - late * self._arriving[own, None]
            turned = self._arcs.take(own).at(u)
            poses[spins] = core.multiply(turned, core.from_rotation_vector(bend))
        return poses


def _runs_on(track: Track) -> bool:
    """Whether the track's last segment leads straight into its first."""
    cycle = cycles.track_cycle(track) if cycles.has_cycles(track) else None
    return bool(cycle and cycle.repeats and (cycle.offsets or cycles.closes(track, cycle)))


def _animators_keys(track: Track) -> Mask:
    """False for the keys that Smooth itself added, which on quaternions it never does."""
    times = track.keys.times
    own = np.ones(len(times), bool)
    if track.type is not RotationType.QUATERNION:
        curve = track.first_curve
        own[1:-1] = ~(curve.has_key(times) & is_added_by_smooth(curve, times))[1:-1]
    return own


def smooth(segments: Segments, arcs: Arcs, tolerance: float) -> tuple[Path, Mask, Array]:
    """The path, the segments on which it is plain slerp, and its cubics for quaternion tracks.

    Keys added by an earlier run are no knots while they still lie on the spline. A spline
    through them too would differ a little, and so add more keys at every run.
    """
    knots = np.concatenate([_animators_keys(track) for track in segments.tracks])
    while not knots.all():
        path, spline, parent = _through(segments, arcs, knots)
        added = np.flatnonzero(~knots[segments.first])
        off = core.angle_between(path(added, np.zeros(1))[:, 0], arcs.start[added]) > tolerance
        if not off.any():
            return path, spline.unbent[parent], spline.controls
        knots |= np.isin(segments.keys.owner, segments.owner[added[off]])
    spline = Spline(segments, arcs)
    return spline.path, spline.unbent, spline.controls


def _through(segments: Segments, arcs: Arcs, knots: Mask) -> tuple[Path, Spline, Indices]:
    """A spline through some rows only, and which of its segments each of `segments` lies in."""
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

    return path, spline, parent
