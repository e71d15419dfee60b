"""Classify Euler keys that go the long way round.

There are two mistakes. A key may be in its order's second solution, which concerns the whole pose.
Or one angle may wrap around at ±180°, which concerns only that channel's own keys. So a track
whose channels are keyed on different frames is examined twice: as poses, and channel by channel.
"""

from collections.abc import Iterator

import numpy as np

from ... import core
from ...core.arrays import Array, Channels, Indices, Mask
from ...core.euler import order_axes, second_solution
from ..model import TURN, KeyBatch, Track
from ..model.track import has_stepped_keys
from . import intent
from .intent import SLACK
from .steps import LongSteps

# A second solution that cuts the travel by this factor is no coincidence.
MUCH_SHORTER = 3


def classify(batch: KeyBatch) -> Iterator[LongSteps]:
    """The steps between whole poses come first."""
    even = np.array([batch.shared_frames or track.keys.keyed.all() for track in batch.tracks])
    of_poses = _long_steps(batch, find_mirrors=True, find_wraps=even)
    yield of_poses
    if uneven := [batch.tracks[owner] for owner in np.flatnonzero(~even).tolist()]:
        mirrors = of_poses.take(of_poses.mirrored)
        for channel in range(3):
            alone = _channel_batch(uneven, channel)
            steps = _long_steps(alone, find_mirrors=False, find_wraps=np.ones(len(uneven), bool))
            yield steps.take(~_overlapping(steps, mirrors))


def _long_steps(batch: KeyBatch, *, find_mirrors: bool, find_wraps: Mask) -> LongSteps:
    """`find_wraps` has an entry for each track."""
    # Either mistake moves some angle by over a quarter turn.
    pairs = np.flatnonzero(np.abs(batch.steps).max(axis=0, initial=0) > np.pi / 2)
    step = _played_steps(batch, pairs)
    in_range: Mask = np.all(np.abs(batch.ends(pairs), dtype=float) <= np.pi + SLACK, axis=1)

    mirrored = np.zeros(len(pairs), bool)
    if find_mirrors:
        mirrored = _mirrored_by_mistake(batch, pairs, step, np.all(in_range, axis=0))
    may_wrap = find_wraps[batch.owner[pairs]] & ~mirrored
    wrapped, wide = (each & may_wrap for each in intent.judge_wraps(batch, pairs, step, in_range))

    mistake, short = mirrored | wrapped.any(axis=0), batch.short_angles(pairs)
    cut = mistake & intent.is_cut(batch, pairs, short)
    spin = ~(wide & in_range & (np.abs(step) < TURN - SLACK)).any(axis=0)
    flip, travel = mistake & ~cut, np.abs(step).max(axis=0, initial=0)
    steps = LongSteps(batch, pairs, flip, cut, spin, travel, short, mirrored, wrapped, wide)
    return steps.take(mistake | wide.any(axis=0))


def _played_steps(batch: KeyBatch, pairs: Indices) -> Channels:
    """The change in each angle, or 0 where its channel is stepped and so never travels."""
    step: Array = np.diff(batch.ends(pairs).astype(float), axis=1)[:, 0]
    for track, share in batch.by_track(pairs):
        if has_stepped_keys(track.curves):
            step[:, share][track.stepped_channels(batch.times[pairs[share]])] = 0
    return step


def second_solution_travel(earlier: Channels, later: Channels, order: str) -> Array:
    """The sum of the three angles' steps, were `later` in its other solution."""
    steps = core.wrap_angle(second_solution(later.T, order).T - earlier)
    return np.asarray(np.abs(steps).sum(axis=0))


def _mirrored_by_mistake(batch: KeyBatch, pairs: Indices, step: Channels, in_range: Mask) -> Mask:
    result = np.zeros(len(pairs), bool)
    ends = batch.ends(pairs).astype(float)
    dense, orders = batch.within_a_frame(pairs), batch.modes(pairs)
    travel, wrapped_travel = np.abs(step).sum(axis=0), np.abs(core.wrap_angle(step)).sum(axis=0)
    for order in set(orders.tolist()) - {""}:
        other_travel = second_solution_travel(ends[:, 0], ends[:, 1], order)
        nearer = (orders == order) & (other_travel < wrapped_travel - SLACK)
        if not nearer.any():
            continue
        # A conversion also gives exactly 180°, to both outer axes as the middle one passes 90°.
        converted = np.abs(ends[order_axes(order)[1]]).max(axis=0) < np.pi / 2
        typed = (intent.at_half_turn(batch, pairs) & (step != 0)).any(axis=0) & ~converted
        no_coincidence = in_range & (other_travel < travel / MUCH_SHORTER) & (dense | ~typed)
        sudden = dense & ~intent.is_steady(batch, pairs).any(axis=0)
        result |= nearer & (no_coincidence | sudden) & ~intent.is_tumble(batch, pairs)
    return result


def _channel_batch(tracks: list[Track], channel: int) -> KeyBatch:
    """The keys of one channel alone, with the other two at zero."""

    def keys(track: Track) -> tuple[Array, Channels]:
        co = track.playing[channel].co if channel in track.playing else np.empty((0, 2))
        values: Array = np.zeros((3, len(co)))
        values[channel] = co[:, 1]
        return co[:, 0], values

    return KeyBatch.of(tracks, map(keys, tracks)).valid_only()


def _overlapping(steps: LongSteps, others: LongSteps) -> Mask:
    """Which of `steps` share some frames with one of `others` in the same track."""
    result = np.zeros(len(steps.pairs), bool)
    shares = dict(others.batch.by_track(others.pairs))
    for track, share in steps.batch.by_track(steps.pairs):
        start, end = steps.batch.frames(steps.pairs[share, None])
        other_start, other_end = others.batch.frames(others.pairs[shares.get(track, slice(0))])
        result[share] = ((start < other_end) & (end > other_start)).any(axis=1)
    return result
