"""Smooth timing: a spline through the keys whose angular velocity never jumps."""

from functools import cached_property

import numpy as np

from ... import core
from ...core.arrays import Array, Indices, Mask, Quaternions, cross, length, unit
from ..analysis import cycles
from ..analysis.arcs import NO_AXIS, STILL, Arcs
from ..analysis.segments import Segments, bernstein, bezier
from ..analysis.velocity import blended_velocity, quaternion_slope
from ..flips.intent import JUMP, WIDEST_TURN
from ..model import RotationType, Track, to_quaternions
from ..model.batch import runs
from .slerp_handles import slerp_controls
from .timing import Easing, end_speeds


class Spline:
    """Slerp, bent just enough that both sides of every key have the same angular velocity.

    An end with no neighbour to blend with takes its speed from `easing`. With none, this is the
    first release's spline, which stays slerp there.
    """

    def __init__(self, segments: Segments, arcs: Arcs, easing: Easing | None = None) -> None:
        self._arcs, span = arcs, segments.span
        turn = np.where(segments.stepped[:, None], 0, arcs.turn)
        self.mean: Array = turn / span[:, None]
        """``(segments, 3)``: the angular velocity of plain slerp."""
        self.earlier, self.later = earlier, later = _joints(segments, arcs)
        """The two segments at each key through which the motion runs on."""
        self._span = span
        self._in_angles = easing is not None and segments.type is not RotationType.QUATERNION
        # The extra turn, over each segment's length, with which it leaves and arrives.
        self._bends = np.zeros((2, len(span), 3))
        self._leaving, self._arriving = self._bends

        self._free_ends = np.stack([~segments.stepped & (arcs.angle >= STILL)] * 2)
        self._free_ends[0, later] = self._free_ends[1, earlier] = False
        if easing:
            index, extra = self.extra_end_speeds(easing)
            self._bends[:, index] = extra[..., None] * turn[index]
        shared = blended_velocity(self.mean[earlier], span[earlier], self.mean[later], span[later])
        self.set_velocities(slice(None), shared)

    def extra_end_speeds(self, easing: Easing) -> tuple[Indices, Array]:
        """The segments that lack a neighbour, and ``(2, those)``: how much faster than their mean
        speed they leave and arrive there, as a share of it. A full ease is -1."""
        index = np.flatnonzero(self._free_ends.any(axis=0))
        return index, (end_speeds(easing, index) - 1) * self._free_ends[:, index]

    def set_velocities(self, joints: Indices | slice, velocities: Array) -> None:
        """Pass these joints at ``(joints, 3)`` angular velocities. Call it before all else."""
        for bend, side in ((self._leaving, self.later), (self._arriving, self.earlier)):
            index = side[joints]
            bend[index] = (velocities - self.mean[index]) * self._span[index, None]

    @property
    def is_uncorrected(self) -> Mask:
        """The segments that are plain slerp."""
        return np.asarray(length(self._leaving) + length(self._arriving) < NO_AXIS)

    @cached_property
    def controls(self) -> Array:
        """Quaternion cubics ``(4, 4, segments)``: the path, unless `is_corrected_by_rotation`."""
        controls = slerp_controls(self._arcs)
        controls[1] += quaternion_slope(self._arcs.start, self._leaving).T / 3
        controls[2] -= quaternion_slope(controls[3].T, self._arriving).T / 3
        return controls

    @cached_property
    def is_corrected_by_rotation(self) -> Mask:
        """The segments whose path is their arc times a rotation, rather than `controls`."""
        # One cubic cannot make a whole turn.
        result = self._arcs.angle > WIDEST_TURN
        if self._in_angles:
            # A turn about one axis is then a cubic in its angle, which needs no added keys.
            result |= length(cross(self._bends, unit(self.mean, 0))).sum(axis=0) < NO_AXIS
        return np.asarray(result)

    def path(self, index: Indices, u: Array) -> Quaternions:
        poses = to_quaternions(bezier(self.controls.take(index, axis=-1), u), "QUATERNION")
        if len(rows := np.flatnonzero(self.is_corrected_by_rotation[index])):
            own, u = index[rows], np.broadcast_to(u, (len(index), u.shape[-1]))[rows]
            early, late = bernstein(u)[1:3, ..., None] / 3
            bend = early * self._leaving[own, None] - late * self._arriving[own, None]
            turned = self._arcs.take(own).at(u)
            poses[rows] = core.multiply(turned, core.from_rotation_vector(bend))
        return poses


def _joints(segments: Segments, arcs: Arcs) -> tuple[Indices, Indices]:
    earlier = np.flatnonzero(segments.owner[:-1] == segments.owner[1:])
    # A cut between two shots is no motion to carry on from.
    jumps = segments.dense & (arcs.angle > JUMP)
    sparse = ~segments.dense
    earlier = earlier[~((jumps[:-1] & sparse[1:]) | (sparse[:-1] & jumps[1:]))[earlier]]
    later = earlier + 1
    for owner, share in runs(segments.owner):
        if _loops(segments.tracks[owner]):
            earlier, later = np.append(earlier, share.stop - 1), np.append(later, share.start)
    return earlier, later


def _loops(track: Track) -> bool:
    """Whether the track's last segment leads straight into its first."""
    cycle = cycles.track_cycle(track) if cycles.has_cycles(track) else None
    return bool(cycle and cycle.repeats and (cycle.offsets or cycles.closes(track, cycle)))
