"""Which pieces a rebuild gives each segment of some tracks.

Stepped segments stay stepped. Quaternion slerp, a turn on one axis and a path that is one cubic
have exact answers. Whatever remains, and does not follow its path already, goes to the fitter.
"""

import numpy as np

from ... import core
from ...core.arrays import Channels, Indices, Mask
from ..analysis.arcs import STILL
from ..analysis.guards import FINEST_TOLERANCE
from ..analysis.segments import Segments, bezier, straight
from ..fitting.fitter import fit
from ..fitting.key_values import with_free_axes_aligned, with_locked_angles_aligned
from ..fitting.level import level_moves
from ..fitting.paths import rebuild_path
from ..fitting.pieces import Pieces
from ..fitting.request import FitRequest
from ..fitting.segment_arcs import segment_arcs
from ..fitting.slerp_handles import slerp_controls
from ..fitting.timing import already_follows
from ..flips import long_steps
from ..flips.intent import JUMP, WIDEST_TURN
from ..model import Interpolation, RotationType, to_quaternions
from ..model.batch import runs
from ..model.rotation_type import key_lengths, unit_keys
from .job import Options

# Linear keys stay within half of 0.001° of slerp up to this angle.
_LINEAR_ENOUGH = np.radians(7.4)
# Keys whose lengths differ by a larger share would bend the timing of exact slerp handles.
_EQUAL_LENGTH = 2e-5
# Exact handles hold up to the widest turn that is kept, and a little rounding.
_WIDEST_EXACT = WIDEST_TURN + 0.01
_UNCHANGED = 1e-7  # radians, on one channel
_PROBES = (np.arange(32) + 1 / 2) / 32


class Plan:
    """The path of one rebuild style, and the pieces that play it.

    `segments` have no flips or value modifiers. `changeable` rows may get other numbers.
    """

    def __init__(self, segments: Segments, options: Options, changeable: Mask) -> None:
        self.segments, self.options = segments, options
        self.route = segment_arcs(segments, keep_turns=not options.wide_turns)
        self.smooth = options.timing == "SMOOTH"
        self.path, self._is_slerp, self._cubics = rebuild_path(
            segments, self.route, options.timing, options.keep_level
        )

        covered, no_arc = self._covered(), self.route.multi_axis_spins & ~segments.stepped
        if options.keep_level:
            no_arc &= ~level_moves(segments, self.route, options.tolerance)
        self.todo, self.multi_axis_spins = covered & ~no_arc, np.flatnonzero(covered & no_arc)
        self.failed = self.multi_axis_spins[:0]
        self.values = self._key_values(changeable)
        self.pieces = self._pieces()

    @property
    def _non_polynomial(self) -> Mask:
        """The segments whose path may have corners. Only Keep Easing takes those over."""
        if self.options.timing == "KEEP_EASING":
            return self.segments.non_polynomial
        return np.zeros(len(self.segments), bool)

    def _covered(self) -> Mask:
        """The segments that were asked for, without the cuts between shots."""
        segments, covered = self.segments, np.ones(len(self.segments), bool)
        if self.options.is_partial:
            for owner, share in runs(segments.owner):
                ends = segments.start[share], segments.end[share]
                covered[share] = self.options.covers(segments.tracks[owner], *ends)
        if segments.dense.any() and not segments.dense.all():
            steps = next(long_steps(segments.keys))
            covered &= segments.stepped | ~np.isin(segments.first, steps.pairs[steps.cut])
        return covered

    def _key_values(self, changeable: Mask) -> Channels:
        segments = self.segments
        changeable = changeable & ~segments.rows_of(~self.todo)
        if segments.type is RotationType.QUATERNION:
            return np.where(changeable, unit_keys(segments.keys.values), segments.keys.values)
        is_euler = segments.type is RotationType.EULER
        aligned = with_locked_angles_aligned if is_euler else with_free_axes_aligned
        return np.where(changeable, aligned(segments, self.path), segments.keys.values)

    def _pieces(self) -> Pieces:
        segments, todo = self.segments, self.todo.copy()
        first, last = segments.ends(self.values)

        def take(mask: Mask) -> Indices:
            index = np.flatnonzero(todo & mask)
            todo[index] = False
            return index

        parts = [Pieces.stepped(segments, take(segments.stepped), self.values)]
        still = self.route.arcs.angle < STILL
        cubics = self._cubics
        has_cubic = np.zeros_like(still) if cubics is None else ~np.isnan(cubics[0, 0])
        if segments.type is RotationType.QUATERNION:
            even = np.abs(key_lengths(last) / key_lengths(first) - 1) < _EQUAL_LENGTH
            slerp = self._is_slerp & (self.route.arcs.angle < _WIDEST_EXACT)
            index = take(still | even & (has_cubic | slerp))
            parts.append(self._exact_quaternions(index, has_cubic[index], first, last))
        else:
            changing = np.abs(last - first) > _UNCHANGED
            one_axis = changing.sum(axis=0) <= 1
            if segments.type is RotationType.AXIS_ANGLE:
                one_axis = ~changing[1:].any(axis=0)
            index = take(one_axis & (still | self._is_slerp))
            lines = straight(first[:, index], last[:, index])
            parts.append(Pieces.whole(segments, index, lines, Interpolation.LINEAR))
            if cubics is not None:
                index = take(has_cubic)
                controls = cubics.take(index, axis=-1)
                controls[0], controls[3] = first[:, index], last[:, index]
                kind = Interpolation.BEZIER if self.smooth else Interpolation.LINEAR
                parts.append(Pieces.whole(segments, index, controls, kind))
        if todo.any():
            parts.append(self._fitted(np.flatnonzero(todo)))
        return Pieces.merged(parts)

    def _exact_quaternions(
        self, index: Indices, has_cubic: Mask, first: Channels, last: Channels
    ) -> Pieces:
        segments, arcs = self.segments, self.route.arcs
        first, last = first.take(index, axis=-1), last.take(index, axis=-1)
        if self._cubics is None:
            controls = slerp_controls(arcs if len(index) == len(segments) else arcs.take(index))
        else:
            controls = self._cubics.take(index, axis=-1)
            controls[..., ~has_cubic] = slerp_controls(arcs.take(index[~has_cubic]))
        controls[1] *= key_lengths(first)
        controls[2] *= key_lengths(last)
        controls[0], controls[3] = first, last

        angle = self.route.arcs.angle[index]
        limit = STILL if self.smooth else _LINEAR_ENOUGH
        linear = angle < limit
        # Hand-made keys stay Bézier among Bézier neighbours, ready for Back to Auto Handles.
        wide = (self.route.arcs.angle >= limit) & ~segments.stepped
        needs_curves = np.bincount(segments.owner, wide, len(segments.tracks)) > 0
        if linear.any():
            plain = segments.dense[index] | segments.linear[index]
            linear &= plain | ~needs_curves[segments.owner[index]]
            controls[..., linear] = straight(first[:, linear], last[:, linear])
        kinds = np.where(linear, Interpolation.LINEAR, Interpolation.BEZIER)
        pieces = Pieces.whole(segments, index, controls, kinds)
        # The error grows with the angle, so the widest piece of each kind has the largest.
        for kind in (linear, ~linear):
            if kind.any():
                widest = np.array([np.where(kind, angle, -1).argmax()])
                played = to_quaternions(bezier(controls[..., widest], _PROBES), "QUATERNION")
                wanted = self.path(index[widest], _PROBES)
                pieces.error[widest] = core.angle_between(played, wanted).max()
        return pieces

    def _fitted(self, index: Indices) -> Pieces:
        segments, options = self.segments, self.options
        tolerance = options.tolerance
        plain_quaternions = segments.type is RotationType.QUATERNION and not options.keep_level
        if plain_quaternions and options.timing == "CONSTANT_SPEED":
            # To match the exact handles of the other segments, whatever was asked.
            tolerance = FINEST_TOLERANCE
        moved = (self.values != segments.keys.values).any(axis=0)
        steady = index[~segments.touching(moved)[index]]
        fine = np.zeros(len(segments), bool)
        fine[already_follows(segments, self.path, steady, tolerance)] = True
        index = index[~fine[index]]

        jumps = segments.dense & (self.route.arcs.angle > JUMP)
        request = FitRequest.along(segments, self.path, tolerance, self._non_polynomial)._replace(
            values=self.values,
            # Keys inside a pop or a cut would hide it from the check.
            may_split=plain_quaternions | ~jumps,
            prefer_linear=segments.dense & (not self.smooth),
            match_speed=self.smooth,
        )
        pieces, self.failed = fit(request, index)
        return pieces
