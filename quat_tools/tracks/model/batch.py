"""The keys of many tracks end to end, so that one NumPy call examines them all."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ... import core
from ...core.arrays import Array, Channels, Indices, Mask, Quaternions
from .curve import SAME_FRAME
from .rotation_type import RotationType, is_number, is_valid, key_lengths, to_quaternions
from .track import Track, has_stepped_keys, line_up_keys
from .uneven_keys import UnevenKeys

# Enough keys to hide the cost of a NumPy call, and few enough to stay in the processor's cache.
BATCH_KEYS = 32_000
# Fitting holds a dozen samples for each key, so its chunks are smaller.
FIT_BATCH_KEYS = 8000
# Channels that change by this much between their own keys may be part-way through a flip.
_FLIPPING_ANGLE, _FLIPPING_QUATERNION = np.pi / 2, 1
# A flipping quaternion shrinks, so one that is this near to unit length is still trusted.
_NEARLY_UNIT = 0.05


@dataclass(eq=False)
class KeyBatch:
    """One row for each keyed pose of some tracks of one rotation type.

    Pair `i` runs from row `i` to the next, and is a part of a track if `joined[i]`.
    """

    tracks: Sequence[Track]
    times: Array
    values: Channels
    owner: Indices
    """Each row's place in `tracks`."""
    shared_frames: bool = False
    """Every channel of every track plays, and has a key in every row."""
    invalid: Sequence[tuple[Track, float, bool]] = ()
    """What `valid_only` took out: the track, the frame, and whether the key is all zeros."""

    def __post_init__(self) -> None:
        self.type = self.tracks[0].type
        self.joined: Mask = self.owner[1:] == self.owner[:-1]

    @staticmethod
    def of(tracks: Sequence[Track], keys: Iterable[tuple[Array, Channels]]) -> "KeyBatch":
        """From the times and values of each track's rows."""
        times, values = zip(*keys, strict=True)
        owner = np.repeat(np.arange(len(tracks)), list(map(len, times)))
        return KeyBatch(tracks, np.concatenate(times), np.concatenate(values, axis=1), owner)

    def valid_only(self) -> "KeyBatch":
        """Without invalid keys, so that they never sway the judgement of the keys around them."""
        valid = is_valid(self.lengths, self.type)
        if valid.all():
            return self
        is_zero = is_number(self.lengths)
        invalid = [
            (self.tracks[self.owner[row]], float(self.times[row]), bool(is_zero[row]))
            for row in np.flatnonzero(~valid)
        ]
        rows = self.times[valid], self.values[:, valid], self.owner[valid]
        return KeyBatch(self.tracks, *rows, self.shared_frames, invalid)

    @cached_property
    def lengths(self) -> Array:
        return key_lengths(self.values)

    @cached_property
    def cosines(self) -> Array:
        """Per pair, the dot product of the normalised values; 1 between tracks."""
        dots = np.einsum("ij,ij->j", self.values[:, :-1], self.values[:, 1:])
        dots /= self.lengths[:-1] * self.lengths[1:]
        dots[~self.joined] = 1
        return np.asarray(dots)

    @cached_property
    def steps(self) -> Channels:
        """Per channel and pair, the change in value; 0 between tracks."""
        return np.where(self.joined, np.diff(self.values), 0)

    def frames(self, pairs: Indices) -> tuple[Array, Array]:
        return self.times[pairs].astype(float), self.times[pairs + 1].astype(float)

    def gaps(self, pairs: Indices) -> Array:
        return np.asarray(self.times[pairs + 1] - self.times[pairs])

    def within_a_frame(self, pairs: Indices) -> Mask:
        return np.asarray(self.gaps(pairs) <= 1 + SAME_FRAME)

    def ends(self, pairs: Indices) -> Channels:
        """``(channels, 2, pairs)``: the earlier and the later key."""
        return self.values[:, np.stack([pairs, pairs + 1])]

    def short_angles(self, pairs: Indices) -> Array:
        """How far each pair has to turn, the short way."""
        return core.angle_between(self.poses(pairs), self.poses(pairs + 1))

    @cached_property
    def rows(self) -> dict[Track, Indices]:
        return {self.tracks[i]: np.arange(rows.start, rows.stop) for i, rows in runs(self.owner)}

    @cached_property
    def bounds(self) -> Indices:
        """``(tracks + 1,)``: the first row of each track, and then the number of rows."""
        return np.asarray(self.owner.searchsorted(np.arange(len(self.tracks) + 1)))

    def by_track(self, rows: Indices) -> Iterator[tuple[Track, slice]]:
        """Split sorted row or pair numbers into each track's share."""
        for owner, share in runs(self.owner[rows]):
            yield self.tracks[owner], share

    def stepped(self, pairs: Indices) -> Mask:
        result = np.zeros(len(pairs), bool)
        times = self.times[pairs]
        # Where a channel moves and is not stepped, Blender need not be asked about the others.
        moves = ((self.values[0, pairs] != self.values[0, pairs + 1]) & self.shared_frames).tolist()
        for track, share in self.by_track(pairs):
            if has_stepped_keys(track.curves[:1] if all(moves[share]) else track.curves):
                result[share] = track.stepped(times[share])
        return result

    def modes(self, rows: Indices) -> Array:
        """Each row's rotation mode, or "" where an Euler order is unknown."""
        owners, index = np.unique(self.owner[rows], return_inverse=True)
        modes: Array = np.array([self.tracks[i].known_mode or "" for i in owners.tolist()], str)
        return modes.take(index)

    def poses(self, rows: Indices) -> Quaternions:
        if self.type is not RotationType.EULER:
            return to_quaternions(self.values[:, rows], self.type.name)
        result: Array = np.empty((len(rows), 4))
        for mode in set((modes := self.modes(rows)).tolist()):
            chosen = modes == mode
            result[chosen] = to_quaternions(self.values[:, rows[chosen]], mode or "XYZ")
        return result

    def neighbours(self, pairs: Indices) -> Iterator[tuple[Indices, Mask]]:
        """The pairs before, then the pairs after, each with whether it is in the same track."""
        for shift in (-1, 1):
            other = np.clip(pairs + shift, 0, len(self.joined) - 1)
            yield other, self.joined[other] & (other != pairs)


def runs(labels: Indices) -> Iterator[tuple[int, slice]]:
    """Each run of equal labels, with its label."""
    if len(labels):
        starts = [0, *(np.flatnonzero(labels[1:] != labels[:-1]) + 1).tolist()]
        ends = [*starts[1:], len(labels)]
        yield from zip(labels[starts].tolist(), map(slice, starts, ends), strict=True)


def ranges(starts: Array, counts: Indices) -> Array:
    """`counts` numbers from each of `starts` on, end to end."""
    firsts = counts.cumsum() - counts
    return np.asarray(np.repeat(starts - firsts, counts) + np.arange(counts.sum()))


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
    """The keys that checks can go by. Most tracks share their frames, and are laid out faster."""
    for rotation_type in types:
        even: list[Track] = []
        uneven: list[Track] = []
        for track in tracks:
            if track.type is rotation_type:
                (even if track.shared_frames else uneven).append(track)
        if even and (disordered := _out_of_order(batch := _stacked(even))):
            uneven += [even[i] for i in disordered]
            even = [track for i, track in enumerate(even) if i not in disordered]
            batch = _stacked(even) if even else batch
        if even:
            yield batch.valid_only()
        if uneven:
            yield _trusted_keys(uneven).valid_only()


def _stacked(tracks: Sequence[Track]) -> KeyBatch:
    """For tracks with `shared_frames`, whose curves need only be put end to end."""
    curves = [curve.co for track in tracks for curve in track.curves if curve is not None]
    size = tracks[0].type.size
    owner = np.repeat(np.arange(len(tracks)), list(map(len, curves[::size])))
    values: Array = np.empty((size, len(owner)), np.float32)
    for channel in range(size):
        co = np.concatenate(curves[channel::size])
        values[channel] = co[:, 1]
    return KeyBatch(tracks, co[:, 0].copy(), values, owner, shared_frames=True)


def _out_of_order(batch: KeyBatch) -> list[int]:
    """The places of the tracks whose frames are doubled, unsorted or not numbers."""
    wrong = np.isnan(batch.times)
    wrong[1:] |= batch.joined & (batch.times[1:] <= batch.times[:-1])
    return sorted(set(batch.owner[wrong].tolist()))


def _trusted_keys(tracks: Sequence[Track]) -> KeyBatch:
    """Leave out frames where an unkeyed channel is part-way through what may be a flip.

    Such a frame would split one flip into two steps that each look harmless.
    """
    line_up_keys(tracks)
    batch = KeyBatch.of(tracks, (track.keys[:2] for track in tracks))
    keyed = np.concatenate([track.keys.keyed for track in tracks], axis=1)
    if keyed.all():
        return batch
    curves = UnevenKeys([track.playing for track in tracks])
    cells = curves.cells(batch.owner)
    unkeyed = ~keyed[cells[1:]]
    curve, channel, row = (each[unkeyed] for each in cells)
    changes = np.zeros(keyed.shape)
    changes[channel, row] = curves.changes(curve, batch.times[row])
    unkeyed_change = np.hypot.reduce(changes)
    limit = _FLIPPING_ANGLE if batch.type is RotationType.EULER else _FLIPPING_QUATERNION
    trusted = unkeyed_change < limit
    if batch.type is RotationType.QUATERNION:
        trusted |= np.isfinite(unkeyed_change) & (np.abs(batch.lengths - 1) < _NEARLY_UNIT)
    # A bad key is reported even where the other channels are in doubt.
    trusted |= (keyed & ~np.isfinite(batch.values)).any(axis=0)
    return KeyBatch(tracks, batch.times[trusted], batch.values[:, trusted], batch.owner[trusted])
