"""The keys of many tracks end to end, so that one NumPy call examines them all."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...core import Array
from .curve import SAME_FRAME
from .rotation_type import RotationType, to_quaternions
from .track import Track, change_around, has_stepped_keys

# Enough keys to hide the cost of a NumPy call, and few enough to stay in the processor's cache.
BATCH_KEYS = 32_000
_ZERO_LENGTH_SQUARED = 1e-12


class Rows(NamedTuple):
    times: Array
    values: Array
    counts: Array


class KeyBatch:
    """Poses of tracks of one rotation_type. Pair `i` runs from row `i` to the next, if `joined[i]`.

    Invalid keys are listed apart and have no row, so they never sway the keys around them.
    """

    def __init__(
        self,
        rotation_type: RotationType,
        tracks: Sequence[Track],
        rows: Rows,
        *,
        shared_frames: bool = False,
    ) -> None:
        self.type = rotation_type
        self.shared_frames = shared_frames
        """Every channel of every track plays, and has a key in every row."""
        self.tracks = tracks
        times, values = rows.times, rows.values
        owner = np.repeat(np.arange(len(tracks)), rows.counts)
        with np.errstate(invalid="ignore", over="ignore"):
            squares = np.einsum("ij,ij->j", values, values)
        valid = np.isfinite(squares)
        if rotation_type is RotationType.QUATERNION:
            valid &= squares > _ZERO_LENGTH_SQUARED
        self.invalid: list[tuple[Track, float, bool]] = []
        if not valid.all():
            self.invalid = [
                (tracks[int(owner[row])], float(times[row]), bool(np.isfinite(squares[row])))
                for row in np.flatnonzero(~valid).tolist()
            ]
            times, values, owner, squares = (a[..., valid] for a in (times, values, owner, squares))
        self.times: Array = times
        self.values: Array = values
        self.owner: Array = owner
        self.lengths: Array = np.sqrt(squares)
        self.joined: Array = owner[1:] == owner[:-1]

    @cached_property
    def cosines(self) -> Array:
        """Per pair, the dot product of the normalised values; 1 between tracks."""
        dots = np.einsum("ij,ij->j", self.values[:, :-1], self.values[:, 1:])
        dots /= self.lengths[:-1] * self.lengths[1:]
        dots[~self.joined] = 1
        return np.asarray(dots)

    @cached_property
    def steps(self) -> Array:
        """Per channel and pair, the change in value; 0 between tracks."""
        return np.where(self.joined, np.diff(self.values), 0)

    def gaps(self, pairs: Array) -> Array:
        return np.asarray(self.times[pairs + 1] - self.times[pairs])

    def within_a_frame(self, pairs: Array) -> Array:
        return np.asarray(self.gaps(pairs) <= 1 + SAME_FRAME)

    def by_track(self, rows: Array) -> Iterator[tuple[Track, slice]]:
        """Split sorted row or pair numbers into each track's share."""
        for owner, share in runs(self.owner[rows]):
            yield self.tracks[owner], share

    def stepped(self, pairs: Array) -> Array:
        result = np.zeros(len(pairs), bool)
        times = self.times[pairs]
        # Where a channel moves and is not stepped, Blender need not be asked about the others.
        moves = ((self.values[0, pairs] != self.values[0, pairs + 1]) & self.shared_frames).tolist()
        for track, share in self.by_track(pairs):
            if has_stepped_keys(track.curves[:1] if all(moves[share]) else track.curves):
                result[share] = track.stepped(times[share])
        return result

    def modes(self, rows: Array) -> Array:
        """Each row's rotation mode, or "" where an Euler order is unknown."""
        owners, index = np.unique(self.owner[rows], return_inverse=True)
        modes: Array = np.array([self.tracks[i].known_mode or "" for i in owners.tolist()], str)
        return modes.take(index)

    def poses(self, rows: Array) -> Array:
        if self.type is not RotationType.EULER:
            return to_quaternions(self.values[:, rows], self.type.name)
        modes, result = self.modes(rows), np.empty((len(rows), 4))
        for mode in set(modes.tolist()):
            chosen = modes == mode
            result[chosen] = to_quaternions(self.values[:, rows[chosen]], mode or "XYZ")
        return result

    def neighbours(self, pairs: Array) -> Iterator[tuple[Array, Array]]:
        """The pairs before, then the pairs after, each with whether it is in the same track."""
        for shift in (-1, 1):
            other = np.clip(pairs + shift, 0, len(self.joined) - 1)
            yield other, self.joined[other] & (other != pairs)


def runs(labels: Array) -> Iterator[tuple[int, slice]]:
    """Each run of equal labels, with its label."""
    if len(labels):
        starts = [0, *(np.flatnonzero(labels[1:] != labels[:-1]) + 1).tolist()]
        ends = [*starts[1:], len(labels)]
        yield from zip(labels[starts].tolist(), map(slice, starts, ends), strict=True)


def chunks(tracks: Iterable[Track], size: int = BATCH_KEYS) -> Iterator[list[Track]]:
    """Runs of tracks with about `size` keys in all."""
    chunk: list[Track] = []
    total = 0
    for track in tracks:
        chunk.append(track)
        for curve in track.curves:
            if curve is not None:
                total += len(curve.co)
                break
        if total >= size:
            yield chunk
            chunk, total = [], 0
    if chunk:
        yield chunk


def key_batches(
    tracks: Sequence[Track], types: Iterable[RotationType] = RotationType
) -> Iterator[KeyBatch]:
    for rotation_type in types:
        even: list[Track] = []
        uneven: list[Track] = []
        for track in tracks:
            if track.type is rotation_type:
                (even if _same_counts(track) else uneven).append(track)
        if even:
            rows, strays = _even_rows(even)
            if strays:
                uneven += [even[i] for i in strays]
                even = [track for i, track in enumerate(even) if i not in strays]
            if even:
                yield KeyBatch(
                    rotation_type, even, _even_rows(even)[0] if strays else rows, shared_frames=True
                )
        if uneven:
            times, values = zip(*map(_trusted_keys, uneven), strict=True)
            counts = np.array([len(part) for part in times])
            yield KeyBatch(rotation_type, uneven, Rows(np.hstack(times), np.hstack(values), counts))


def _same_counts(track: Track) -> bool:
    count = 0
    for curve in track.curves:
        if curve is None or curve.muted_or_empty or (count and len(curve.co) != count):
            return False
        count = len(curve.co)
    return True


def _even_rows(tracks: Sequence[Track]) -> tuple[Rows, set[int]]:
    """Rows made by index, and the tracks for which that turned out to pair different frames."""
    channels = [
        [curve.co for curve in curves if curve is not None]
        for curves in zip(*(track.curves for track in tracks), strict=True)
    ]
    counts = np.array([len(co) for co in channels[0]])
    ends = counts.cumsum()
    values = np.empty((len(channels), ends[-1]), np.float32)
    for channel, parts in enumerate(channels):
        co = np.concatenate(parts)
        values[channel] = co[:, 1]
        if channel == 0:
            times = co[:, 0].copy()
            stray = np.append(~(times[1:] > times[:-1]), False)
            stray[ends - 1] = False
        stray |= co[:, 0] != times
    strays = ends.searchsorted(np.flatnonzero(stray), "right")
    return Rows(times, values, counts), set(strays.tolist())


def _trusted_keys(track: Track) -> tuple[Array, Array]:
    """Leave out frames where an unkeyed channel is part-way through what may be a flip.

    Such a frame would split one flip into two steps that each look harmless.
    """
    times, values, keyed = track.keys
    if keyed.all():
        return times, values
    unkeyed_change = np.zeros(len(times))
    for channel, curve in track.playing.items():
        change = np.where(keyed[channel], 0, change_around(curve, times))
        unkeyed_change = np.hypot(unkeyed_change, change)
    trusted = unkeyed_change < (np.pi / 2 if track.type is RotationType.EULER else 1)
    if track.type is RotationType.QUATERNION:
        trusted |= np.isfinite(unkeyed_change) & (np.abs(np.hypot.reduce(values) - 1) < 0.05)
    # A bad key is reported even where the other channels are in doubt.
    trusted |= (keyed & ~np.isfinite(values)).any(axis=0)
    return times[trusted], values[:, trusted]
