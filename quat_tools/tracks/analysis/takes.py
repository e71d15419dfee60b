"""The densely keyed tracks of a batch as sampled motion, parted at its cuts and holds."""

from typing import NamedTuple

import numpy as np

from ... import core
from ...core.arrays import Array, Channels, Indices, Mask, length
from ..model import KeyBatch, KeyType
from .arcs import STILL
from .velocity import turn_between
from .windows import SlidingWindows, medians_by_track

# With fewer keys than this, noise cannot be told from quick motion.
FEWEST_KEYS = 24
# A take has this share of its keys at most so many frames apart.
_MOST, _SAMPLE_FRAMES = 2 / 3, 1.5
# An importer may have stretched it. Then they are this close in seconds, and even to this share.
_SAMPLE_SECONDS, _EVEN = 1 / 20, 0.05
# A gap of up to this many samples is a few dropped frames. A longer one is motion keyed by hand.
_DROPPED = 5.5
# A jump differs from the steps around it by this angle, and by this many times what they do.
_SMALLEST_JUMP, _JUMP_RATIO = np.radians(10), 5
_JUMP_REACH, _JUMP_STRIDE = 12, 4
# In keys. A longer stretch between two jumps is smoothed by itself.
_LONGEST_SPIKE = 3


class Take(NamedTuple):
    """One row for each sample, of many tracks end to end."""

    rows: Indices
    """Where each is in the batch."""
    owner: Indices
    times: Array
    """In units of the track's usual gap between keys."""
    poses: Channels
    """``(4, rows)``: unit quaternions, each with the sign that is nearer to the one before."""
    linked: Mask
    """Whether the motion runs on into the next row. False at the end of a track."""
    pinned: Mask
    """Whether the pose has to stay as it is."""

    def taking(self, chosen: Indices) -> "Take":
        """These rows, each linked to whichever comes next if it was linked before."""
        return Take(
            self.rows[chosen],
            self.owner[chosen],
            self.times[chosen],
            _aligned(self.poses.take(chosen, axis=1)),
            self.linked[chosen],
            self.pinned[chosen],
        )

    def parted(self, after: Mask) -> "Take":
        """With these links undone, and the poses at both of their ends pinned."""
        pinned = self.pinned | after | np.roll(after, 1)
        return self._replace(linked=self.linked & ~after, pinned=pinned)

    @property
    def still(self) -> Mask:
        """Whether the next row has the same pose."""
        chords = length(np.diff(self.poses).T)
        return np.asarray(np.append(2 * chords < STILL, False) & self.linked)


def dense_tracks(batch: KeyBatch) -> Mask:
    """For each track, whether it has enough keys, most of them as close as samples are."""
    bounds = batch.bounds
    counts = np.diff(bounds)
    dense = counts >= FEWEST_KEYS
    if not dense.any():
        return np.asarray(dense)

    def share(pairs: Mask) -> Array:
        found = np.diff(np.flatnonzero(pairs & batch.joined).searchsorted(bounds))
        return np.asarray(found / np.maximum(counts - 1, 1))

    gaps = np.diff(batch.times)
    sampled = share(gaps <= _SAMPLE_FRAMES) > _MOST
    stretched = gaps <= _SAMPLE_SECONDS * batch.tracks[0].context.frames_per_second
    if (dense & ~sampled).any() and stretched.any():
        usual = medians_by_track(gaps, batch.owner[:-1], len(counts))[batch.owner[:-1]]
        sampled |= share(stretched & (np.abs(gaps - usual) < _EVEN * usual)) > _MOST
    return np.asarray(dense & sampled)


def take_of(batch: KeyBatch, tracks: Mask) -> Take:
    """The chosen tracks, of which there is at least one. Spikes are left out."""
    rows = np.flatnonzero(tracks[batch.owner] & ~_generated(batch, tracks))
    owner, frames = batch.owner[rows], batch.times[rows].astype(float)
    joined = np.append(owner[1:] == owner[:-1], False)
    gaps = np.append(np.diff(frames), 0)
    usual = medians_by_track(gaps[joined], owner[joined], len(tracks))[owner]
    usual[usual == 0] = 1
    poses = _aligned(np.ascontiguousarray(batch.poses(rows).T))
    take = Take(rows, owner, frames / usual, poses, joined, np.zeros(len(rows), bool))

    keyed_by_hand = joined & (gaps > _DROPPED * usual)
    keyed_by_hand[joined] |= batch.stepped(rows[joined])
    # Two equal keys are a frame that the capture repeated. Three are a hold.
    still = take.still
    held = still & (np.roll(still, 1) | np.roll(still, -1))
    return _without_jumps(take.parted(keyed_by_hand | held))


def _generated(batch: KeyBatch, tracks: Mask) -> Mask:
    """The rows of keys that a rebuild added, which are no poses."""
    result = np.zeros(len(batch.times), bool)
    for index in np.flatnonzero(tracks).tolist():
        track = batch.tracks[index]
        if track.context.record(track) and len(rows := batch.rows[track]):
            result[rows] = track.first_curve.at("type", batch.times[rows]) == KeyType.GENERATED
    return result


def _aligned(poses: Channels) -> Channels:
    opposite = np.einsum("cn,cn->n", poses[:, 1:], poses[:, :-1]) < 0
    return np.asarray(
        poses * np.where(np.logical_xor.accumulate(np.append(False, opposite)), -1, 1)
    )


def _without_jumps(take: Take) -> Take:
    """Unlink the two sides of a cut. Leave out a spike, so that the motion runs on behind it."""
    pairs = np.flatnonzero(take.linked)
    if not len(pairs):
        return take
    poses, gaps = take.poses.T, np.diff(take.times)[pairs]
    steps = turn_between(poses[:-1], poses[1:])
    velocity = steps.T.take(pairs, axis=1) / gaps
    windows = SlidingWindows(take.owner[pairs])
    nearby = windows.around(np.arange(len(pairs)), np.arange(-2, 3))
    expected = _median_of_five(*(velocity.take(each, axis=1) for each in nearby))
    surprise = length((velocity - expected).T) * gaps
    usual = windows.medians(surprise, _JUMP_REACH, _JUMP_STRIDE)
    # A median of few steps can be low by chance, so the whole track's is its floor.
    owner = take.owner[pairs]
    usual = np.maximum(usual, medians_by_track(surprise, owner, owner[-1] + 1)[owner])
    limit = np.maximum(_JUMP_RATIO * usual, _SMALLEST_JUMP)
    jumps = np.flatnonzero(surprise > limit)

    linked, kept = take.linked.copy(), np.ones(len(take.rows), bool)
    linked[pairs[jumps]] = False
    for span in range(1, _LONGEST_SPIKE + 1):
        # Out at one pair and back `span` later, with nothing but the expected motion left over.
        out = jumps[np.isin(jumps + span, jumps)]
        out = out[pairs[out + span] == pairs[out] + span]
        before, after = pairs[out], pairs[out] + span + 1
        across = core.multiply(core.conjugate(poses[before]), poses[after])
        motion = expected[:, out] * (take.times[after] - take.times[before])
        returns = core.angle_between(across, core.from_rotation_vector(motion.T)) < limit[out]
        before = before[returns & kept[before] & kept[after] & ~linked[before]]
        before = before[np.diff(before, prepend=-np.inf) > span]
        linked[before] = True
        kept[before[:, None] + np.arange(1, span + 1)] = False
    return take._replace(linked=linked).taking(np.flatnonzero(kept))


def _median_of_five(a: Array, b: Array, c: Array, d: Array, e: Array) -> Array:
    """Many times faster than sorting."""
    low = np.maximum(np.minimum(a, b), np.minimum(c, d))
    high = np.minimum(np.maximum(a, b), np.maximum(c, d))
    return np.asarray(np.clip(e, np.minimum(low, high), np.maximum(low, high)))
