"""The poses that pops are looked for in: whatever their numbers, and without added keys."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...core.arrays import Array, Indices, Mask, Quaternions, inner, length
from ..analysis.velocity import turn_between
from ..editing.keys import is_added
from ..flips.intent import SLACK, WIDEST_TURN
from ..model import KeyBatch, KeyType, RotationType, Track, to_quaternions
from ..model.batch import runs
from ..model.curve import SAME_FRAME
from .thinned import is_thinned_take, unkeyed_frames

# Keys are close if they are under two frames apart, or at high frame rates a frame of film.
_CLOSE_FRAMES, _CLOSE_SECONDS = 2 - SAME_FRAME, 1 / 24
# A track that never turns this far between close keys has neither a pop nor a baked spin.
SLOWEST_STEP = np.radians(6)
# A track with fewer close pairs than this is keyed by hand.
_SHORTEST_TAKE = 10
# A take may have dropped frames, but this share of its pairs is close.
_MOSTLY = 2 / 3
# A kept turn is about one axis: its travel exceeds its net turn by less than this.
_ON_THE_ARC = np.radians(2)


@dataclass(eq=False)
class Motion:
    """The unit poses of some tracks, end to end. Rows and pairs are as in a `KeyBatch`."""

    tracks: Sequence[Track]
    times: Array
    poses: Quaternions
    owner: Indices
    kept_turns: Mask
    """Per pair: added keys send it the long way round, so someone has looked at it."""

    def __post_init__(self) -> None:
        self.frames_per_second = self.tracks[0].context.frames_per_second
        self.joined: Mask = self.owner[1:] == self.owner[:-1]
        self.gaps: Array = np.where(self.joined, np.diff(self.times), 1)
        self.close: Mask = self.joined & _are_close(self.gaps, self.frames_per_second)

    @cached_property
    def angles(self) -> Array:
        """Per pair, how far it turns the short way; 0 between tracks."""
        cosines = np.minimum(np.abs(inner(self.poses[:-1], self.poses[1:])), 1)
        return np.asarray(2 * np.arccos(cosines) * self.joined)

    @cached_property
    def is_take(self) -> Mask:
        """Per track: whether it has enough close keys to be captured or baked."""
        counts = np.bincount(self.owner[:-1][self.close], minlength=len(self.tracks))
        return np.asarray(counts >= _SHORTEST_TAKE)

    def steps(self, pairs: Indices) -> Array:
        """``(..., 3)``: each pair's turn the short way, as a rotation vector in its own axes."""
        return turn_between(self.poses[pairs], self.poses[pairs + 1])

    def around(self, pairs: Indices, offsets: Indices) -> tuple[Indices, Mask]:
        """``(pairs, offsets)``: the pairs nearby, and whether each is in the same track."""
        wanted = pairs[:, None] + offsets
        others = np.clip(wanted, 0, len(self.joined) - 1)
        same_track = self.owner[others] == self.owner[pairs, None]
        return others, (others == wanted) & self.joined[others] & same_track

    def stepped(self, pairs: Indices) -> Mask:
        result = np.zeros(len(pairs), bool)
        for owner, share in runs(self.owner[pairs]):
            result[share] = self.tracks[owner].stepped(self.times[pairs[share]])
        return result


def _are_close(gaps: Array, frames_per_second: float) -> Mask:
    return gaps < max(_CLOSE_FRAMES, frames_per_second * _CLOSE_SECONDS + SAME_FRAME)


def suspect_motion(batch: KeyBatch) -> Motion | None:
    """Of the tracks whose keys do not already rule out a pop or a spin, if there are any."""
    gaps = np.diff(batch.times)
    close = batch.joined & _are_close(gaps, batch.tracks[0].context.frames_per_second)
    if not close.any():
        return None
    if batch.type is RotationType.QUATERNION:
        brisk = np.abs(batch.cosines) < np.cos(SLOWEST_STEP / 2)
    else:
        # A change of axis turns the pose up to twice as far.
        reach = 1 if batch.type is RotationType.EULER else 2
        brisk = reach * np.abs(batch.steps).sum(axis=0) > SLOWEST_STEP
    # Added keys can cut a jump into steps of any size.
    suspects = np.zeros(len(batch.tracks), bool)
    suspects[batch.owner[:-1][close & (brisk | (gaps < 1 - SAME_FRAME))]] = True
    return motion_of(batch, suspects) if suspects.any() else None


def motion_of(batch: KeyBatch, chosen: Mask) -> Motion:
    """`chosen` has an entry for each track."""
    rows = np.flatnonzero(chosen[batch.owner])
    times, owner = batch.times[rows].astype(float), batch.owner[rows]
    values, added = batch.values.take(rows, axis=1), np.zeros(len(rows), bool)
    shares = [(batch.tracks[place], share) for place, share in runs(owner)]
    modes = {track.mode for track, _ in shares}
    poses = to_quaternions(values, modes.pop() if modes else batch.tracks[0].mode)
    for track, share in shares:
        if modes and track.mode in modes:
            poses[share] = to_quaternions(values[:, share], track.mode)
        added[share] = _are_added(track, times[share])
    every_key = Motion(batch.tracks, times, poses, owner, np.zeros(len(rows), bool)[1:])
    return _with_thinned_frames(_without(every_key, added) if added.any() else every_key)


def is_sampled(track: Track) -> bool:
    """Whether it is keyed throughout as a captured or baked take is."""
    close = _are_close(np.diff(track.keys.times), track.context.frames_per_second)
    return bool(close.sum() >= max(_SHORTEST_TAKE, _MOSTLY * len(close)))


def _with_thinned_frames(motion: Motion) -> Motion:
    """With the played pose on each frame whose key Reduce Keys has taken out."""
    additions = []
    for owner, rows in runs(motion.owner):
        if is_thinned_take(track := motion.tracks[owner]):
            times, keyed = motion.times[rows], motion.poses[rows]
            # A flip that was keyed since has a row of its own, and is no baked spin.
            short_way = inner(keyed[:-1], keyed[1:]) >= 0
            kept = motion.kept_turns[rows.start : rows.stop - 1]
            frames = unkeyed_frames(times, short_way & ~kept)
            poses = track.without_value_modifiers().poses(frames)
            additions.append((rows.start + times.searchsorted(frames), frames, poses))
    if not additions:
        return motion
    places, frames, poses = map(np.concatenate, zip(*additions, strict=True))
    return Motion(
        motion.tracks,
        np.insert(motion.times, places, frames),
        np.insert(motion.poses, places, poses, axis=0),
        np.insert(motion.owner, places, motion.owner[places]),
        np.insert(motion.kept_turns, places - 1, False),
    )


def _are_added(track: Track, times: Array) -> Mask:
    """Keys that only carry the turn between two poses. A breakdown on a whole frame is a pose."""
    curve, added = track.first_curve, np.zeros(len(times), bool)
    types = curve["type"].tobytes()
    if KeyType.BREAKDOWN in types:
        added |= is_added(curve, times) & (np.abs(times - np.rint(times)) > SAME_FRAME)
    if KeyType.GENERATED in types and track.context.record(track):
        added |= curve.at("type", times) == KeyType.GENERATED
    added[[0, -1]] = False
    return added


def _without(motion: Motion, added: Mask) -> Motion:
    rows = np.flatnonzero(~added)
    columns = motion.times[rows], motion.poses[rows], motion.owner[rows]
    result = Motion(motion.tracks, *columns, np.zeros(len(rows) - 1, bool))
    travel = np.add.reduceat(motion.angles, rows[:-1])
    steps = motion.steps(np.arange(len(motion.joined))) * motion.joined[:, None]
    on_the_arc = length(np.add.reduceat(steps, rows[:-1])) > travel - _ON_THE_ARC
    # A pop with a sign flip on it goes the long way too, once its take is converted to angles.
    may_be_converted = result.is_take & (motion.tracks[0].type is not RotationType.QUATERNION)
    least = np.where(may_be_converted[result.owner[:-1]], WIDEST_TURN, np.pi + SLACK)
    result.kept_turns = (travel > least) & on_the_arc
    return result
