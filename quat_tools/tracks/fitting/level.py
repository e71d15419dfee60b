"""Keep Level: a path that moves as a camera does on a tripod, and how far another path rolls.

A pose's XYZ Euler angles are its tilt, its roll within ±90° and its pan, in the parent's space.
Arrays of those three have them on their last axis.
"""

import numpy as np

from ... import core
from ...core.arrays import TINY, Array, Indices, Mask, Quaternions, inner, join, length, split
from ..analysis.arcs import NO_AXIS, STILL, Arcs
from ..analysis.orders import NEAR_LOCK
from ..analysis.segments import Segments, bezier, straight
from ..analysis.velocity import blended_velocity
from ..flips.intent import is_tumble
from ..model import TURN
from .request import Path
from .segment_arcs import SegmentArcs
from .spline import Spline
from .timing import played_easing

_TILT, _ROLL, _PAN = range(3)
# Rolled further, tilt and pan turn about nearly the same axis, and there is no horizon to keep.
_STEEPEST_ROLL = np.pi / 2 - NEAR_LOCK
# Radians. A keyed step this near to the tripod's differs by rounding, and not by a half turn.
_SAME_STEP = 1e-3
# Each squares the error for a pose that lies on the path.
_NEWTON_STEPS = 3
_ROLL_SAMPLES = np.linspace(0, 1, 49)[1:-1]


class Tripod:
    """Tilt, roll and pan as a cubic for each segment: straight lines, until `smooth` bends them."""

    def __init__(self, segments: Segments, route: SegmentArcs) -> None:
        self._segments, self._along_arc = segments, played_easing(segments, route)
        self._start, end = (core.to_euler(poses) for poses in segments.end_poses)
        arc_ends = route.arcs.at(np.ones(1))[:, 0]
        self.applies = _has_horizon(self._start[:, _ROLL], end[:, _ROLL])
        """The segments that can be kept level."""
        self._step = _steps_like(route.arcs, arc_ends, self._start, end)
        self._plays_other_way = inner(arc_ends, segments.end_poses[1]) < 0
        # The extra step, over each segment's length, with which it leaves and arrives.
        self._bends = np.zeros((2, len(segments), 3))

    @property
    def on_one_axis(self) -> Mask:
        """The segments in which only one angle changes, so that the path lies on the arc."""
        return np.asarray((np.abs(self._step) > STILL).sum(axis=1) <= 1)

    @property
    def is_uncorrected(self) -> Mask:
        return np.asarray(length(self._bends).sum(axis=0) < NO_AXIS)

    def poses(self, index: Indices, u: Array) -> Quaternions:
        cubics = self._start[index].T + self._offsets(index)
        return core.from_euler(np.moveaxis(bezier(cubics, u), 0, -1))

    def eased_poses(self, index: Indices, u: Array) -> Quaternions:
        return core.from_euler(self._angles_at(index, self._played_fractions(index, u)))

    def keyed_cubics(self) -> Array:
        """``(4, 3, segments)`` in the numbers of XYZ keys. NaN where those go another way."""
        first, last = self._segments.ends(self._segments.keys.values)
        offsets = self._offsets(np.arange(len(self._segments)))
        # In the second Euler solution, the roll counts backwards.
        offsets[:, _ROLL] *= np.sign(np.cos(first[_ROLL]))
        cubics = first + offsets
        return np.where(np.abs(cubics[3] - last).max(axis=0) < _SAME_STEP, cubics, np.nan)

    def smooth(self, spline: Spline) -> None:
        """Make the speed continuous, as `spline` does for arcs, and match it where they meet."""
        index, extra = spline.extra_end_speeds(self._played_fractions)
        self._bends[:, index] = extra[..., None] * self._step[index]

        joints = np.flatnonzero(self.applies[spline.earlier] | self.applies[spline.later])
        earlier, later, span = spline.earlier[joints], spline.later[joints], self._segments.span
        mean = np.where(self._segments.stepped[:, None], 0, self._step / span[:, None])
        key = np.where(
            self.applies[later, None], self._start[later], (self._start + self._step)[earlier]
        )
        arriving, leaving = (
            np.where(self.applies[side, None], mean[side], _rates(key, spline.mean[side]))
            for side in (earlier, later)
        )
        shared = _blended_rates(arriving, span[earlier], leaving, span[later])
        for bend, side in zip(self._bends, (later, earlier), strict=True):
            bend[side] = (shared - mean[side]) * span[side, None]
        spline.set_velocities(joints, _angular_velocity(key, shared))

    def _offsets(self, index: Indices) -> Array:
        """Control points ``(4, 3, segments)``, less the angles at the start."""
        step = self._step[index].T
        controls = straight(np.zeros_like(step), step)
        controls[1] += self._bends[0, index].T / 3
        controls[2] -= self._bends[1, index].T / 3
        return controls

    def _angles_at(self, index: Indices, fractions: Array) -> Array:
        return np.asarray(self._start[index, None] + self._step[index, None] * fractions[..., None])

    def _played_fractions(self, index: Indices, u: Array) -> Array:
        """How far along its line each segment plays now, as ``(segments, samples)``.

        The fraction of the arc is only a first guess: it would retime a move that is level already.
        """
        segments, fractions = self._segments, self._along_arc(index, u)
        measured = ~(segments.linear | self._plays_other_way)[index, None]
        played = segments.poses(index, u)
        for _ in range(_NEWTON_STEPS):
            angles = self._angles_at(index, fractions)
            tangent = _angular_velocity(angles, self._step[index, None])
            miss = core.multiply(core.conjugate(core.from_euler(angles)), played)
            ahead, squared = inner(core.to_rotation_vector(miss), tangent), inner(tangent, tangent)
            fractions = fractions + ahead / (squared + TINY) * (measured & (squared > STILL**2))
        return fractions


def horizon_roll(segments: Segments, path: Path, index: Indices) -> tuple[Array, Array]:
    """How far `path` rolls outside the range between each segment's keys, and at which frame most.

    The angle is 0 for a stepped segment, and for one with a key rolled to near ±90°.
    """
    if not len(index):
        return np.zeros(0), np.zeros(0)
    first, last = (roll_of(poses[index]) for poses in segments.end_poses)
    rolls = roll_of(path(index, _ROLL_SAMPLES))
    low, high = np.minimum(first, last)[:, None], np.maximum(first, last)[:, None]
    outside = np.abs(rolls - np.clip(rolls, low, high))
    frames = segments.start[index] + segments.span[index] * _ROLL_SAMPLES[outside.argmax(axis=1)]
    return outside.max(axis=1) * (_has_horizon(first, last) & ~segments.stepped[index]), frames


def level_moves(segments: Segments, route: SegmentArcs, tolerance: float) -> Mask:
    """The multi-axis spins that only look like one: level keys either side of an order's lock."""
    index = np.flatnonzero(route.multi_axis_spins & ~route.spins)
    result = np.zeros(len(segments), bool)
    if len(index):
        rolls = np.abs([roll_of(poses[index]) for poses in segments.end_poses]).max(axis=0)
        result[index] = (rolls <= tolerance) & ~is_tumble(segments.keys, segments.first[index])
    return result


def roll_of(poses: Quaternions) -> Array:
    w, x, y, z = split(poses, 4)
    return np.asarray(np.arcsin(np.clip(2 * (w * y - x * z), -1, 1)))


def _has_horizon(first_roll: Array, last_roll: Array) -> Mask:
    return np.asarray(np.maximum(np.abs(first_roll), np.abs(last_roll)) < _STEEPEST_ROLL)


def _steps_like(arcs: Arcs, arc_ends: Quaternions, start: Array, end: Array) -> Array:
    """The steps from `start` to `end`, with the whole turns of tilt and pan that the arcs make."""
    # Tilt turns about the pose's own X and pan about the parent's Z. Roll leans them together.
    roll = np.clip((start + end)[:, _ROLL] / 2, -_STEEPEST_ROLL, _STEEPEST_ROLL)
    turn, lean = arcs.turn, np.sin(roll)
    about_x, about_z = turn[:, _TILT], core.rotate_vector(arcs.start, turn)[:, _PAN]
    tilt, pan = np.array([about_x + lean * about_z, about_z + lean * about_x]) / (1 - lean**2)
    wanted = join(tilt, (end - start)[:, _ROLL], pan)
    miss = core.wrap_angle(end - start - wanted)
    step = wanted + miss

    # Each whole turn negates the quaternion. If its sign is not the arc's, the step goes round the
    # other way, and the angle that was less certain takes one more turn.
    signs = inner(core.from_euler(start), arcs.start) * inner(
        core.from_euler(start + step), arc_ends
    )
    rows = np.flatnonzero(signs < 0)
    angle = np.where(np.abs(miss[rows, _TILT]) > np.abs(miss[rows, _PAN]), _TILT, _PAN)
    step[rows, angle] -= np.copysign(TURN, miss[rows, angle])
    return step


def _blended_rates(arriving: Array, span_before: Array, leaving: Array, span_after: Array) -> Array:
    """Like `blended_velocity`, but the roll never overshoots a key, so level keys stay level."""
    rates = blended_velocity(arriving, span_before, leaving, span_after)
    before, after = arriving[:, _ROLL], leaving[:, _ROLL]
    roll = blended_velocity(before[:, None], span_before, after[:, None], span_after)[:, 0]
    rates[:, _ROLL] = np.where(before * after > 0, roll, 0)
    return rates


def _angular_velocity(angles: Array, rates: Array) -> Array:
    """About the pose's own axes, from how fast its three angles change."""
    (tilt, roll, _), (tilting, rolling, panning) = split(angles, 3), split(rates, 3)
    upright = panning * np.cos(roll)
    return join(
        tilting - panning * np.sin(roll),
        rolling * np.cos(tilt) + upright * np.sin(tilt),
        upright * np.cos(tilt) - rolling * np.sin(tilt),
    )


def _rates(angles: Array, velocity: Array) -> Array:
    """The inverse of `_angular_velocity`."""
    (tilt, roll, _), (x, y, z) = split(angles, 3), split(velocity, 3)
    panning = (y * np.sin(tilt) + z * np.cos(tilt)) / np.cos(roll)
    return join(x + panning * np.sin(roll), y * np.cos(tilt) - z * np.sin(tilt), panning)
