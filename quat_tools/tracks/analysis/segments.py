"""The stretches between the keys of many tracks, and what Blender plays in them."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ...core.arrays import Array, Channels, Indices, Mask, Quaternions
from ..model import Curve, Handle, Interpolation, KeyBatch, RotationType, Track, to_quaternions
from ..model.batch import runs
from ..model.curve import HANDLES
from ..model.rotation_type import unit_keys

# A handle this near to a third of its segment, as a share of that third, is at it.
_AT_A_THIRD = 1e-5
# Fractions for a quick look at a segment. In the middle, symmetric errors cancel.
OFF_CENTRE = np.array([0.3, 0.7])


def bernstein(u: Array) -> Array:
    v = 1 - u
    return np.stack([v * v * v, 3 * v * v * u, 3 * v * u * u, u * u * u])


def bezier(controls: Array, u: Array) -> Channels:
    """Cubics ``(4, channels, count)`` at fractions ``(samples,)`` or ``(count, samples)``."""
    if u.ndim == 1:
        return np.asarray((bernstein(u).T @ controls.swapaxes(0, 1)).swapaxes(1, 2))
    return np.asarray(np.einsum("jcp,jpm->cpm", controls, bernstein(u)))


def straight(start: Channels, end: Channels) -> Array:
    """The control points of a line."""
    third = (end - start) / 3
    return np.stack([start, start + third, end - third, end])


class Segments:
    """The pairs of `keys` that lie within a track, for tracks in one rotation mode.

    Segment `i` is the pair `first[i]`. Here every keyed frame has a row, valid or not.
    """

    def __init__(self, tracks: Sequence[Track]) -> None:
        self.keys = keys = KeyBatch.of(tracks, (track.keys[:2] for track in tracks))
        self.tracks, self.type, self.mode = tracks, keys.type, tracks[0].mode
        self.first: Indices = np.flatnonzero(keys.joined)
        self.owner: Indices = keys.owner[self.first]
        self.start, self.end = self.ends(keys.times)
        self.span: Array = self.end - self.start

    def __len__(self) -> int:
        return len(self.first)

    def ends(self, rows: Array) -> tuple[Array, Array]:
        """From anything that has the rows on its last axis, that at the start and end of each."""
        return rows.take(self.first, axis=-1), rows.take(self.first + 1, axis=-1)

    def rows_of(self, chosen: Mask) -> Mask:
        """A mask of the rows at either end of the chosen segments."""
        rows, first = np.zeros(len(self.keys.times), bool), self.first[chosen]
        rows[first] = rows[first + 1] = True
        return rows

    def touching(self, rows: Mask) -> Mask:
        """The segments that have one of these rows at either end."""
        return np.asarray(np.logical_or(*self.ends(rows)))

    def times_at(self, index: Indices, u: Array) -> Array:
        """``(segments, samples)``: the frames at fractions `u` of some segments."""
        return np.asarray(self.start[index, None] + self.span[index, None] * u)

    @cached_property
    def end_poses(self) -> tuple[Quaternions, Quaternions]:
        values = self.keys.values
        values = unit_keys(values) if self.type is RotationType.QUATERNION else values
        start, end = self.ends(to_quaternions(values, self.mode).T)
        return start.T, end.T

    @cached_property
    def dense(self) -> Mask:
        """Keys at most a frame apart."""
        return self.keys.within_a_frame(self.first)

    @cached_property
    def stepped(self) -> Mask:
        return self.keys.stepped(self.first)

    @cached_property
    def linear(self) -> Mask:
        result = np.ones(len(self), bool)
        for owner, share in runs(self.owner):
            for curve in self.tracks[owner].playing.values():
                if not result[share].any():
                    break
                bent = curve["interpolation"][:-1] != Interpolation.LINEAR
                if len(bent) != share.stop - share.start:
                    bent = np.append(bent, False)[curve.key_before(self.start[share])]
                result[share] &= ~bent
        return result

    @cached_property
    def _cubics(self) -> tuple[Array, Mask]:
        """Control points, and the segments for which they are exactly what Blender plays.

        Linear and stepped segments are polynomials in time, and so is a Bézier segment with
        handles at thirds. Asking Blender for those would cost many times all the rest.
        """
        controls = straight(*self.ends(self.keys.values))
        exact = np.zeros(len(self), bool)
        for owner, share in runs(self.owner):
            track = self.tracks[owner]
            if track.keys.keyed.all() and track.without_value_modifiers() is track:
                exact[share] = True
                third = self.span[share] / 3
                slack = _AT_A_THIRD * third + np.spacing(np.abs(self.end[share], dtype=np.float32))
                thirds = (self.start[share] + third, self.end[share] - third, slack)
                for channel, curve in track.playing.items():
                    exact[share] &= _bend(controls[:, channel, share], curve, *thirds)
        return controls, exact

    @property
    def non_polynomial(self) -> Mask:
        """Segments that may have corners or ripples, such as Bounce."""
        return np.asarray(~self._cubics[1])

    def play(self, index: Indices, u: Array) -> Channels:
        """Values ``(channels, segments, samples)`` at fractions `u` of the sorted segments."""
        controls, exact = self._cubics
        everything = len(index) == len(self) and bool((np.diff(index) == 1).all())
        values = bezier(controls if everything else controls.take(index, axis=-1), u)
        asked = np.flatnonzero(~exact[index])
        if len(asked):
            times = self.times_at(index, u)[asked]
            for owner, share in runs(self.owner[index[asked]]):
                played = self.tracks[owner].sample(times[share].ravel())
                values[:, asked[share]] = played.reshape(len(values), -1, times.shape[1])
        return values

    def poses(self, index: Indices, u: Array) -> Quaternions:
        return to_quaternions(self.play(index, u), self.mode)


def _bend(controls: Array, curve: Curve, early: Array, late: Array, slack: Array) -> Mask:
    """Shape one channel's straight `controls`, and say where they are then exact."""
    interpolation = curve["interpolation"][:-1]
    if len(interpolation) != len(early):
        return np.zeros(len(early), bool)
    exact = interpolation <= Interpolation.LINEAR
    used = interpolation.tobytes()
    if Interpolation.CONSTANT in used:
        np.copyto(controls[1:], controls[0], where=interpolation == Interpolation.CONSTANT)
    if Interpolation.BEZIER in used:
        curved = interpolation == Interpolation.BEZIER
        # Free handles are never solved, so an edit that has only those needs no preview.
        solved = curve.solved() if curve.handle_types.strip(bytes([Handle.FREE])) else curve
        left, right = (solved[name] for name in HANDLES)
        np.copyto(controls[1], right[:-1, 1], where=curved)
        np.copyto(controls[2], left[1:, 1], where=curved)
        off = np.maximum(np.abs(right[:-1, 0] - early), np.abs(left[1:, 0] - late))
        exact |= curved & (off <= slack)
    return np.asarray(exact)
