"""The stretches between the keys of many tracks, and what Blender plays in them."""

from collections.abc import Sequence
from functools import cached_property
from itertools import compress

import numpy as np

from ...core.arrays import Array, Channels, Indices, Mask, Quaternions
from ..model import Interpolation, KeyBatch, RotationType, Track, to_quaternions
from ..model.batch import runs
from ..model.rotation_type import unit_keys
from .curve_spans import CurveSpans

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
        rows = np.bincount(self.keys.owner, minlength=len(self.tracks)).tolist()
        plain = [n > 1 and _is_plain(track) for track, n in zip(self.tracks, rows, strict=True)]
        exact = np.array(plain)[self.owner]
        third = self.span / 3
        slack = _AT_A_THIRD * third + np.spacing(np.abs(self.end, dtype=np.float32))
        thirds = np.stack([self.start + third, self.end - third, slack])
        for channel in range(self.type.size):
            curves, has_curve = [], np.zeros(len(self.tracks), bool)
            for owner, track in compress(enumerate(self.tracks), plain):
                if (curve := track.curves[channel]) is not None and not curve.muted_or_empty:
                    if len(curve.co) == rows[owner]:
                        curves.append(curve)
                        has_curve[owner] = True
                    else:
                        exact[self.owner == owner] = False
            if curves:
                own = slice(None) if has_curve.all() else has_curve[self.owner]
                bent = controls[:, channel, own]
                exact[own] &= _bend(bent, CurveSpans(curves), *thirds[:, own])
                controls[:, channel, own] = bent
        return controls, exact

    @property
    def non_polynomial(self) -> Mask:
        """Segments that may have corners or ripples, such as Bounce."""
        return np.asarray(~self._cubics[1])

    @cached_property
    def held(self) -> Mask:
        """Segments in which certainly no channel moves, not even by a step at the end."""
        controls, exact = self._cubics
        _, end = self.ends(self.keys.values)
        return np.asarray(exact & (controls == end).all(axis=(0, 1)))

    def play(self, index: Indices, u: Array) -> Channels:
        """Values ``(channels, segments, samples)`` at fractions `u` of the sorted segments."""
        controls, exact = self._cubics
        everything = len(index) == len(self) and bool((np.diff(index) == 1).all())
        values = bezier(controls if everything else controls.take(index, axis=-1), u)
        asked = np.flatnonzero(~exact[index])
        if len(asked):
            values[:, asked] = self._evaluate(index[asked], self.times_at(index, u)[asked])
        return values

    def _evaluate(self, index: Indices, times: Array) -> Channels:
        """Ask Blender for the values at ``(segments, samples)`` frames of the sorted segments."""
        values: Array = np.empty((self.type.size, *times.shape))
        for owner, share in runs(self.owner[index]):
            played = self.tracks[owner].sample(times[share].ravel())
            values[:, share] = played.reshape(len(values), -1, times.shape[1])
        return values

    def poses(self, index: Indices, u: Array) -> Quaternions:
        return to_quaternions(self.play(index, u), self.mode)


def _is_plain(track: Track) -> bool:
    """Whether its channels are keyed together, and no modifier changes them."""
    if track.has_modifiers and track.without_value_modifiers() is not track:
        return False
    return bool(track.keys.keyed.all())


def _bend(controls: Array, spans: CurveSpans, early: Array, late: Array, slack: Array) -> Mask:
    """Shape one channel's straight `controls`, and say where they are then exact."""
    interpolation = spans.interpolation
    exact = interpolation <= Interpolation.LINEAR
    used = interpolation.tobytes()
    if Interpolation.CONSTANT in used:
        np.copyto(controls[1:], controls[0], where=interpolation == Interpolation.CONSTANT)
    if Interpolation.BEZIER in used:
        curved = interpolation == Interpolation.BEZIER
        leaving, arriving = spans.handles
        np.copyto(controls[1], leaving[:, 1], where=curved)
        np.copyto(controls[2], arriving[:, 1], where=curved)
        off: Array = np.maximum(abs(leaving[:, 0] - early), abs(arriving[:, 0] - late))
        exact |= curved & (off <= slack)
    return np.asarray(exact)
