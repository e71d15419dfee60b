"""Which pieces a rebuild gives each segment of a batch of tracks."""

import numpy as np

from ... import core
from ...core.arrays import Array, length, unit
from ...core.euler import order_axes
from ..analysis.guards import FINEST_TOLERANCE
from ..analysis.orders import arc_lock_distance, lock_distance
from ..analysis.segments import Segments, bezier, straight
from ..fitting import paths
from ..fitting.fitter import FitRequest, Path, fit
from ..fitting.pieces import Pieces
from ..fitting.representations import Representation
from ..fitting.spline import smooth
from ..flips import long_steps
from ..flips.intent import WIDEST_TURN
from ..model.batch import runs
from ..model.curve import Interpolation
from ..model.rotation_type import RotationType, to_quaternions, unit_keys
from .job import Options

# Linear keys stay within half of 0.001° of slerp up to this angle.
_LINEAR_ENOUGH = np.radians(7.4)
# Nearer to gimbal lock, keys between frames would only chase angles that swing wildly.
_IN_LOCK = np.radians(5)
_UNIT_LENGTH = 1e-6
_PROBES = (np.arange(32) + 0.5) / 32


class Plan:
    """`segments` have no flips or value modifiers. `free` marks rows whose numbers may change."""

    def __init__(self, segments: Segments, options: Options, free: Array) -> None:
        self.segments, self.options = segments, options
        self.route = paths.segment_arcs(segments, keep_turns=not options.wide_turns)
        self.smooth = options.timing == "SMOOTH"
        self.path = paths.constant_speed(self.route.arcs)
        self._is_slerp = np.ones(len(segments), bool)
        if self.smooth:
            self.path, self._is_slerp, self._cubics = smooth(
                segments, self.route.arcs, options.tolerance
            )
        elif options.timing == "KEEP_EASING":
            self.path, self._is_slerp = paths.keep_easing(segments, self.route), segments.linear

        covered = np.ones(len(segments), bool)
        if options.is_partial:
            for owner, share in runs(segments.owner):
                ends = segments.start[share], segments.end[share]
                covered[share] = options.covers(segments.tracks[owner], *ends)
        if segments.dense.any() and not segments.dense.all():
            steps = next(long_steps(segments.keys))
            covered &= segments.stepped | ~np.isin(segments.first, steps.pairs[steps.cut])
        self.multi_axis_spins = np.flatnonzero(
            covered & self.route.multi_axis_spins & ~segments.stepped
        )
        self.failed = self.multi_axis_spins[:0]
        self.todo = covered & ~(self.route.multi_axis_spins & ~segments.stepped)
        self.values = self._key_values(free)
        self.pieces = self._pieces()

    @property
    def unusual(self) -> Array:
        """A mask of the segments that may be judged differently once their track is rebuilt."""
        segments = self.segments
        result = ~self.todo | self.route.spins | (self.route.arcs.angle > np.pi)
        result[self.failed] = True
        split = np.bincount(self.pieces.segment, minlength=len(segments)) > 1
        if split.any():
            # An added key takes its length from the keys beside it, and is normalised next time.
            off_unit = np.abs(length(self.values.T) - 1) > _UNIT_LENGTH
            uneven = segments.touching(off_unit) & (segments.type is RotationType.QUATERNION)
            result |= split & (
                uneven | (segments.non_polynomial & (self.options.timing == "KEEP_EASING"))
            )
        return np.asarray(result)

    def _key_values(self, free: Array) -> Array:
        segments = self.segments
        free = free & ~segments.rows_of(~self.todo)
        if segments.type is RotationType.QUATERNION:
            return np.where(free, unit_keys(segments.keys.values), segments.keys.values)
        if segments.type is RotationType.AXIS_ANGLE:
            return np.where(free, _with_useful_axes(segments, self.path), segments.keys.values)
        return np.where(free, _with_useful_locks(segments, self.path), segments.keys.values)

    def _pieces(self) -> Pieces:
        segments, todo = self.segments, self.todo.copy()
        first, last = segments.ends(self.values)
        parts = []

        def take(mask: Array) -> Array:
            index = np.flatnonzero(todo & mask)
            todo[index] = False
            return index

        parts.append(Pieces.stepped(segments, take(segments.stepped), self.values))

        still = self.route.arcs.angle < paths.STILL
        if segments.type is RotationType.QUATERNION:
            even = np.abs(length(last.T) / length(first.T) - 1) < 2e-5
            exact = still | self._is_slerp & even & (self.route.arcs.angle < WIDEST_TURN + 0.01)
            if self.smooth:
                exact = np.ones_like(exact)
            parts.append(self._exact_quaternions(take(exact), first, last))
        else:
            changing = np.abs(last - first) > 1e-7
            one_axis = changing.sum(axis=0) <= 1
            if segments.type is RotationType.AXIS_ANGLE:
                one_axis = ~changing[1:].any(axis=0)
            index = take(one_axis & (still | self._is_slerp))
            parts.append(
                Pieces.whole(
                    segments, index, straight(first[:, index], last[:, index]), Interpolation.LINEAR
                )
            )
        if todo.any():
            parts.append(self._fitted(np.flatnonzero(todo)))
        return Pieces.merged(parts)

    def _exact_quaternions(self, index: Array, first: Array, last: Array) -> Pieces:
        segments = self.segments
        first, last = first.take(index, axis=-1), last.take(index, axis=-1)
        if self.smooth:
            controls = self._cubics.take(index, axis=-1)
        else:
            arcs = self.route.arcs
            controls = paths.slerp_controls(
                arcs if len(index) == len(segments) else arcs.take(index)
            )
        controls[1] *= length(first.T)
        controls[2] *= length(last.T)
        controls[0], controls[3] = first, last

        angle = self.route.arcs.angle[index]
        limit = paths.STILL if self.smooth else _LINEAR_ENOUGH
        linear = angle < limit
        # Hand-made keys stay Bézier among Bézier neighbours, ready for Back to Auto Handles.
        wide = (self.route.arcs.angle >= limit) & ~segments.stepped
        needs_curves = np.bincount(segments.owner, wide, len(segments.tracks)) > 0
        if linear.any():
            plain = segments.dense[index] | segments.linear[index]
            linear &= plain | ~needs_curves[segments.owner[index]]
            controls[..., linear] = straight(first[:, linear], last[:, linear])
        pieces = Pieces.whole(
            segments, index, controls, np.where(linear, Interpolation.LINEAR, Interpolation.BEZIER)
        )
        # The error grows with the angle, so the widest piece of each kind has the largest.
        for kind in (linear, ~linear):
            if kind.any():
                widest = np.array([np.where(kind, angle, -1).argmax()])
                played = to_quaternions(bezier(controls[..., widest], _PROBES), "QUATERNION")
                pieces.error[widest] = core.angle_between(
                    played, self.path(index[widest], _PROBES)
                ).max()
        return pieces

    def _fitted(self, index: Array) -> Pieces:
        segments, options = self.segments, self.options
        quaternions, tolerance = segments.type is RotationType.QUATERNION, options.tolerance
        if quaternions and options.timing == "CONSTANT_SPEED":
            tolerance = FINEST_TOLERANCE
        moved = (self.values != segments.keys.values).any(axis=0)
        steady = index[~segments.touching(moved)[index]]
        fine = np.zeros(len(segments), bool)
        fine[paths.already_follows(segments, self.path, steady, tolerance)] = True
        index = index[~fine[index]]

        everywhere = np.ones(len(segments), bool)
        clear_of_lock = everywhere
        if segments.type is RotationType.EULER:
            clear_of_lock = arc_lock_distance(self.route.arcs, segments.mode) > _IN_LOCK
        goal = FitRequest(
            segments,
            self.path,
            segments.mode,
            self.values,
            tolerance,
            non_polynomial=segments.non_polynomial
            if options.timing == "KEEP_EASING"
            else ~everywhere,
            may_split=everywhere if quaternions else ~segments.dense,
            may_leave_frames=clear_of_lock,
            prefer_linear=segments.dense & (not self.smooth),
            match_speed=self.smooth,
        )
        pieces, self.failed = fit(goal, index)
        return pieces


def _with_useful_axes(segments: Segments, path: Path) -> Array:
    """A key with no rotation can have any axis, so it may as well have that of its turns."""
    values = segments.keys.values
    unturned = np.abs(core.wrap_angle(values[0])) < paths.STILL
    nearby = values[1:].copy()
    for own, other in ((segments.first + 1, segments.first), (segments.first, segments.first + 1)):
        nearby[:, own[~unturned[other]]] = values[1:, other[~unturned[other]]]
    axes = key_values(segments, path, segments.mode)[1:]
    axes *= np.where((axes * nearby).sum(axis=0) < 0, -1, 1)
    # An axis that a spin or a hold leans on is no longer free.
    leaned_on = segments.rows_of(np.logical_and(*segments.ends(unturned)))
    differs = length((axes - unit(values[1:].T, 0).T).T) > 1e-4
    axes = np.where(unturned & differs & ~leaned_on, axes.astype(np.float32), values[1:])
    return np.vstack([values[:1], axes])


def _with_useful_locks(segments: Segments, path: Path) -> Array:
    """In gimbal lock a turn can sit on either outer axis, so it may as well suit the arc."""
    values = segments.keys.values
    locked = lock_distance(values[order_axes(segments.mode)[1]]) < paths.STILL
    locked &= ~segments.rows_of(np.logical_and(*segments.ends(locked)))
    if not locked.any():
        return values
    useful = core.nearest_euler(
        key_values(segments, path, segments.mode).T, values.T, segments.mode
    ).T
    differs = np.abs(useful - values).max(axis=0) > _IN_LOCK
    return np.where(locked & differs, useful.astype(np.float32), values)


def key_values(segments: Segments, path: Path, mode: str) -> Array:
    """The keys of `segments` in `mode`, chosen to suit `path` where a pose leaves them open."""
    poses = to_quaternions(segments.keys.values, segments.mode)
    before, after = poses.copy(), poses.copy()
    if len(segments) and mode != "QUATERNION":
        nearby = path(np.arange(len(segments)), np.array([0.03, 0.97]))
        after[segments.first], before[segments.first + 1] = nearby[:, 0], nearby[:, 1]
    return Representation.of(mode).key_values(poses, before, after)
