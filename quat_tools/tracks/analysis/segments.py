"""The stretches between the keys of many tracks, and what Blender plays in them."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ...core import Array
from ..model.batch import KeyBatch, Rows, runs
from ..model.curve import BEZIER, CONSTANT, FREE, HANDLES, LINEAR, SAME_FRAME, Curve
from ..model.rotation_type import RotationType, to_quaternions, unit_keys
from ..model.track import Track


def bernstein(u: Array) -> Array:
    v = 1 - u
    return np.stack([v * v * v, 3 * v * v * u, 3 * v * u * u, u * u * u])


def bezier(controls: Array, u: Array) -> Array:
    """Cubics ``(4, channels, count)`` at fractions ``(samples,)`` or ``(count, samples)``."""
    if u.ndim == 1:
        return np.asarray((bernstein(u).T @ controls.swapaxes(0, 1)).swapaxes(1, 2))
    return np.asarray(np.einsum("jcp,jpm->cpm", controls, bernstein(u)))


def straight(start: Array, end: Array) -> Array:
    """The control points of a line."""
    third = (end - start) / 3
    return np.stack([start, start + third, end - third, end])


class Segments:
    """Segment `i` runs from row `first[i]` to the next. All tracks are in one rotation mode."""

    def __init__(self, tracks: Sequence[Track]) -> None:
        self.tracks = tracks
        self.mode = tracks[0].mode
        self.type: RotationType = tracks[0].type
        keys = [track.keys for track in tracks]
        self.times: Array = np.concatenate([k.times for k in keys])
        self.values: Array = np.concatenate([k.values for k in keys], axis=1)
        self.row_owner: Array = np.repeat(np.arange(len(keys)), [len(k.times) for k in keys])
        self.first: Array = np.flatnonzero(self.row_owner[1:] == self.row_owner[:-1])
        self.owner: Array = self.row_owner[self.first]
        self.start: Array = self.times[self.first]
        self.end: Array = self.times[self.first + 1]
        self.span: Array = self.end - self.start

    def __len__(self) -> int:
        return len(self.first)

    def ends(self, rows: Array) -> tuple[Array, Array]:
        """Channels-first row values, at the start and at the end of each segment."""
        return rows.take(self.first, axis=-1), rows.take(self.first + 1, axis=-1)

    def rows_of(self, chosen: Array) -> Array:
        """A mask of the rows at either end of the chosen segments."""
        rows, first = np.zeros(len(self.times), bool), self.first[chosen]
        rows[first] = rows[first + 1] = True
        return rows

    @cached_property
    def batch(self) -> KeyBatch:
        """The same keys for the checks. Segment `i` is its pair `first[i]`."""
        counts = np.bincount(self.row_owner, minlength=len(self.tracks))
        return KeyBatch(self.type, self.tracks, Rows(self.times, self.values, counts))

    @cached_property
    def end_poses(self) -> tuple[Array, Array]:
        values = unit_keys(self.values) if self.type is RotationType.QUATERNION else self.values
        start, end = self.ends(to_quaternions(values, self.mode).T)
        return start.T, end.T

    @cached_property
    def dense(self) -> Array:
        return np.asarray(self.span <= 1 + SAME_FRAME)

    @cached_property
    def stepped(self) -> Array:
        return np.concatenate([track.stepped(track.keys.times[:-1]) for track in self.tracks])

    @cached_property
    def linear(self) -> Array:
        result = np.ones(len(self), bool)
        for owner, share in runs(self.owner):
            for curve in self.tracks[owner].playing.values():
                if not result[share].any():
                    break
                bent = curve["interpolation"][:-1] != LINEAR
                if len(bent) != share.stop - share.start:
                    bent = np.append(bent, False)[curve.key_before(self.start[share])]
                result[share] &= ~bent
        return result

    @cached_property
    def _cubics(self) -> tuple[Array, Array]:
        """Control points, and the segments for which they are exactly what Blender plays.

        Linear and stepped segments are polynomials in time, and so is a Bézier segment with
        handles at thirds. Asking Blender for those would cost many times all the rest.
        """
        controls = straight(*self.ends(self.values))
        exact = np.zeros(len(self), bool)
        for owner, share in runs(self.owner):
            track = self.tracks[owner]
            if track.keys.keyed.all() and track.without_value_modifiers() is track:
                exact[share] = True
                third = self.span[share] / 3
                slack = 1e-5 * third + np.spacing(np.abs(self.end[share], dtype=np.float32))
                thirds = (self.start[share] + third, self.end[share] - third, slack)
                for channel, curve in track.playing.items():
                    exact[share] &= _bend(controls[:, channel, share], curve, *thirds)
        return controls, exact

    @property
    def non_polynomial(self) -> Array:
        """Segments that may have corners or ripples, such as Bounce."""
        return np.asarray(~self._cubics[1])

    def play(self, index: Array, u: Array) -> Array:
        """Values ``(channels, segments, samples)`` at fractions `u` of the sorted segments."""
        controls, exact = self._cubics
        everything = len(index) == len(self) and bool((np.diff(index) == 1).all())
        values = bezier(controls if everything else controls.take(index, axis=-1), u)
        asked = np.flatnonzero(~exact[index])
        if len(asked):
            times = (self.start[index, None] + self.span[index, None] * u)[asked]
            for owner, share in runs(self.owner[index[asked]]):
                played = self.tracks[owner].sample(times[share].ravel())
                values[:, asked[share]] = played.reshape(len(values), -1, times.shape[1])
        return values

    def poses(self, index: Array, u: Array) -> Array:
        return to_quaternions(self.play(index, u), self.mode)


def _bend(controls: Array, curve: Curve, early: Array, late: Array, slack: Array) -> Array:
    """Shape one channel's straight `controls`, and say where they are then exact."""
    interpolation = curve["interpolation"][:-1]
    if len(interpolation) != len(early):
        return np.zeros(len(early), bool)
    exact = interpolation <= LINEAR
    used = interpolation.tobytes()
    if CONSTANT in used:
        np.copyto(controls[1:], controls[0], where=interpolation == CONSTANT)
    if BEZIER in used:
        curved = interpolation == BEZIER
        # Free handles are never solved, so an edit that has only those needs no preview.
        solved = curve.solved() if curve.handle_types.strip(bytes([FREE])) else curve
        left, right = (solved[name] for name in HANDLES)
        np.copyto(controls[1], right[:-1, 1], where=curved)
        np.copyto(controls[2], left[1:, 1], where=curved)
        exact |= (
            curved
            & (np.abs(right[:-1, 0] - early) <= slack)
            & (np.abs(left[1:, 0] - late) <= slack)
        )
    return np.asarray(exact)
