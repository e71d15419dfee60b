"""Carry the edits of a rebuilt track over to the animator's own keys, from which it was rebuilt."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from ...core.arrays import Array, Channels, Mask
from ..analysis.guards import MUTED_OR_EMPTY, NOT_A_NUMBER
from ..editing.keys import in_time_order, with_keys
from ..model import Curve, Interpolation, KeyType, RefusalError, Track
from ..model.curve import POINTS, SAME_FRAME, among, at_or_before, is_manual
from ..model.key_transform import nearest_correction
from ..model.record import NOT_REBUILT, KeySet, Record, SegmentStyles, key_set
from .curve_edits import CurveEdits
from .source_keys import source_curve

# Values closer than this are no other sign, whole turn or Euler solution of each other.
_OTHER_NUMBERS = 0.5


class Reconciled(NamedTuple):
    """Arrays of frames are sorted. Those of segments hold each one's first frame."""

    source: Track
    """The animator's keys, as if the edits had come before the rebuild."""
    keyed: Track
    """The curves as they are, in the numbers of `source`."""
    styles: SegmentStyles
    kept_as_keyed: Array
    """Segments that are not rebuilt, and play as `keyed` has them rather than as `source` does."""
    earlier_values: Channels
    """For each of the source's keyed frames, about what it held before the edits."""
    moved: bool
    """Whether the rebuilt segments have to be made again."""

    @staticmethod
    def untouched(track: Track) -> "Reconciled":
        """For a track that has no record."""
        times, values, _ = track.keys
        return Reconciled(track, track, SegmentStyles.none(), times[:-1], values, moved=False)


def reconcile(track: Track, record: Record, rekeyed: Array | None = None) -> Reconciled:
    """The source that a rebuilt track would have, had its edits been made before the rebuild.

    `rekeyed` are frames that were keyed again with the same pose, which leaves no trace.
    """
    if not all(curve.finite for curve in track.playing.values()):
        raise RefusalError(NOT_A_NUMBER)
    if any(curve and curve.muted_or_empty for curve in track.curves) or not track.playing:
        raise RefusalError(MUTED_OR_EMPTY)
    track = track.map_curves(in_time_order)
    edits = _TrackEdits(track, record, np.empty(0) if rekeyed is None else rekeyed)
    if (whole := edits.with_whole_poses()) is not track:
        edits = _TrackEdits(whole, record, edits.new_poses)
    return edits.reconciled()


def _union(parts: list[Array]) -> Array:
    frames = np.unique(np.concatenate(parts))
    return np.asarray(frames[np.diff(frames, prepend=-np.inf) > SAME_FRAME])


def _values_at(channels: Mapping[int, KeySet], size: int, times: Array) -> Channels:
    """Linearly interpolated keys, which is near enough to tell a sign or a whole turn."""
    values: Array = np.zeros((size, len(times)))
    for channel, keys in channels.items():
        values[channel] = np.interp(times, *keys["co"].T)
    return values


class _TrackEdits:
    def __init__(self, track: Track, record: Record, rekeyed: Array) -> None:
        self._track, self._record = track, record
        self._channels: dict[int, CurveEdits] = {}
        changed = []
        for channel, curve in track.playing.items():
            recorded = record.source[channel], record.rebuilt[channel]
            if not len(recorded[0]["co"]):
                recorded = key_set(curve), key_set(curve)
                changed.append(curve.times)
            self._channels[channel] = CurveEdits(curve, *recorded)
        channels = self._channels.values()
        changed += [each.changed_frames() for each in channels]
        changed += [
            k["co"][:, 0] for k, c in zip(record.rebuilt, track.curves, strict=True) if not c
        ]
        self._changed = _union(changed)

        claimed = [each.times[each.claimed(self._changed)] for each in channels]
        inserted = [each.times[each.is_new & ~each.by_rebuild] for each in channels]
        self.new_poses = _union([rekeyed, *claimed, *inserted])
        self._poses = {channel: self._pose_keys(each) for channel, each in self._channels.items()}
        self._frames = _union([self._channels[c].times[keys] for c, keys in self._poses.items()])

    def _pose_keys(self, edits: CurveEdits) -> Mask:
        poses = ~edits.by_rebuild
        # A pose that was moved onto an added key takes its place.
        poses |= among(edits.times, self.new_poses) & ~among(edits.times, edits.times[poses])
        # With all of a channel's poses deleted, what is left is all that holds its motion.
        return np.asarray(poses if poses.any() else ~poses)

    def with_whole_poses(self) -> Track:
        """Key all channels of each new pose, since auto-keying may key only those that moved."""
        frames = self.new_poses[self._record.styles.are_rebuilt(self.new_poses)]

        def filled(curve: Curve) -> Curve:
            missing = frames[~curve.has_key(frames)]
            values = curve.without_value_modifiers().evaluate(missing) if len(missing) else missing
            return with_keys(curve, missing, values, KeyType.KEYFRAME)

        return self._track.map_curves(filled)

    def _earlier_frames(self) -> Array:
        """Where each pose was before it was retimed."""
        earlier = self._frames.copy()
        # On a channel that hardly moves, one key is like another, so the widest range comes last.
        for edits in sorted(self._channels.values(), key=lambda each: np.ptp(each.curve.values)):
            retimed = edits.retimed & ~edits.by_rebuild
            earlier[self._rows(edits.times[retimed])] = edits.old_times[retimed]
        return earlier

    def _rows(self, times: Array) -> Array:
        return at_or_before(self._frames, times)

    def reconciled(self) -> Reconciled:
        track, frames, earlier = self._track, self._frames, self._earlier_frames()
        sources = {channel: edits.source for channel, edits in self._channels.items()}
        earlier_values = _values_at(sources, track.type.size, earlier)
        keyed = self._in_source_numbers(earlier, earlier_values)

        # These masks have one entry for each pose, and so for the segment that leaves it.
        dragged, retyped, reinterpolated = self._hand_edits()
        numbers = self._record.styles.at(earlier)
        numbers[dragged | retyped | self._leaves_rebuild(reinterpolated)] = NOT_REBUILT
        by_hand = numbers == NOT_REBUILT
        by_hand[-1] = False

        # Added keys stay beside a dragged handle, but not once they would get in the way.
        disturbed = among(frames, self._changed)
        disturbed |= np.roll(disturbed, -1) | retyped | reinterpolated
        cleared = by_hand & disturbed & self._has_added_keys()

        reposed = [e.times[(e.reposed | e.is_new) & ~e.by_rebuild] for e in self._channels.values()]
        beside_hand_made = by_hand | np.roll(by_hand, 1)
        as_keyed = _union([*reposed, self.new_poses, frames[beside_hand_made]])
        source = keyed.map_channels(partial(self._source_curve, as_keyed=as_keyed))
        count = max(len(frames) - 1, 1)
        styles = SegmentStyles(frames[:count], numbers[:count], self._record.styles.styles)
        claimed = among(frames, self.new_poses) & ~beside_hand_made
        reshaped = cleared | claimed | (reinterpolated & ~by_hand)
        moved = self._record.stale or bool(len(self._changed) or reshaped.any())
        return Reconciled(source, keyed, styles, frames[by_hand & ~cleared], earlier_values, moved)

    def _in_source_numbers(self, earlier: Array, source_values: Channels) -> Track:
        """The track, without the signs and whole turns that the rebuild changed along its arcs."""
        track = self._track
        rebuilt = {channel: edits.rebuilt for channel, edits in self._channels.items()}
        values = _values_at(rebuilt, track.type.size, earlier)
        if np.abs(values - source_values).max() < _OTHER_NUMBERS:
            return track
        scale, offset = nearest_correction(track.mode, values, source_values)

        def corrected(channel: int, curve: Curve) -> Curve:
            rows = self._rows(curve.times)
            points = {name: curve[name].copy() for name in POINTS}
            for each in points.values():
                each[:, 1] = each[:, 1] * scale[channel, rows] + offset[channel, rows]
            return curve.edited(**points)

        return track.map_channels(corrected)

    def _hand_edits(self) -> tuple[Mask, Mask, Mask]:
        """The segments with a dragged handle, another type of handle, or other interpolation."""
        dragged, retyped, reinterpolated = np.zeros((3, len(self._frames)), bool)
        for edits in self._channels.values():
            reshaped = edits.reshaped(self._changed) & edits.shapes_a_curve()
            for marks, handles in ((dragged, reshaped), (retyped, reshaped & edits.retyped)):
                marks[self._rows(edits.times[handles[0]] - 2 * SAME_FRAME)] = True
                marks[self._rows(edits.times[handles[1]])] = True
            chosen = edits.times[edits.reinterpolated]
            reinterpolated[self._rows(chosen[~among(chosen, self._changed)])] = True
        return dragged, retyped, reinterpolated

    def _leaves_rebuild(self, reinterpolated: Mask) -> Mask:
        """The segments whose new interpolation ends their rebuild.

        A rebuild keeps stepped segments, so a change to Constant, or from it to Bézier, does not.
        """
        frames, result = self._frames[reinterpolated], reinterpolated.copy()
        if len(frames):
            splined = np.ones(len(frames), bool)
            for edits in self._channels.values():
                key = edits.curve.key_before(frames)
                splined &= edits.old["interpolation"][key] == Interpolation.CONSTANT
                splined &= edits.curve["interpolation"][key] == Interpolation.BEZIER
            result[reinterpolated] = ~(splined | self._track.stepped(frames))
        return result

    def _has_added_keys(self) -> Mask:
        result = np.zeros(len(self._frames), bool)
        for channel, edits in self._channels.items():
            added = edits.times[~self._poses[channel]]
            result[self._rows(added[~among(added, self._frames)])] = True
        return result

    def _source_curve(self, channel: int, keyed: Curve, as_keyed: Array) -> Curve:
        edits, styles = self._channels[channel], self._record.styles
        # Where nothing was rebuilt, and on a pasted key that Blender solves, any change is by hand.
        sides = edits.old_times + np.array([[-2 * SAME_FRAME], [0]])
        by_animator = ~styles.are_rebuilt(sides) | ~is_manual(edits.types)
        hand_made = edits.reshaped(self._changed) | (by_animator & (edits.dragged | edits.retyped))
        poses = self._poses[channel]
        return source_curve(edits, keyed, poses, among(edits.times, as_keyed), hand_made)
