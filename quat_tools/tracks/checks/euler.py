"""Euler keys that wrap around, or jump to the order's second solution."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ... import core
from ...core.arrays import Array, Channels
from ...core.euler import order_axes, second_solution
from ..flips import intent
from ..flips.intent import SLACK
from ..model.batch import KeyBatch
from ..model.rotation_type import TURN
from ..model.track import Track, has_stepped_keys
from .finding import Finding, Kind
from .steps import LongSteps

# A second solution that cuts the travel by this factor is no coincidence.
MUCH_SHORTER = 3


class EulerSteps(NamedTuple):
    steps: LongSteps
    mirrored: Array
    """The later key is in the second solution."""
    wrapped: Array
    """Per axis: a flip."""
    wide: Array
    """Per axis: over 180°, and perhaps meant."""


def long_steps(batch: KeyBatch) -> Iterator[EulerSteps]:
    """Second solutions concern a whole pose, but a wrap concerns one channel's own keys."""
    uneven = np.array(
        [not batch.shared_frames and not track.keys.keyed.all() for track in batch.tracks]
    )
    whole = _classified(batch, mirrors=True, wraps=~uneven)
    yield whole
    if uneven.any():
        tracks = [track for track, chosen in zip(batch.tracks, uneven, strict=True) if chosen]
        for channel in range(3):
            alone = _channel_batch(tracks, channel)
            found = _classified(alone, mirrors=False, wraps=np.ones(len(tracks), bool))
            yield _selected(found, ~_overlaps_mirror(found.steps, whole))


def _classified(batch: KeyBatch, *, mirrors: bool, wraps: Array) -> EulerSteps:
    pairs = np.flatnonzero(np.abs(batch.steps).max(axis=0, initial=0) > np.pi / 2)
    earlier, later = batch.values[:, pairs].astype(float), batch.values[:, pairs + 1].astype(float)
    step = later - earlier
    for track, share in batch.by_track(pairs):
        if has_stepped_keys(track.curves):
            step[:, share][track.stepped_channels(batch.times[pairs[share]])] = 0
    size = np.abs(step)
    in_range = np.maximum(np.abs(earlier), np.abs(later)) <= np.pi + SLACK
    mirrored = _mirrored(batch, pairs, step, in_range) if mirrors else np.zeros(len(pairs), bool)
    counts = wraps[batch.owner[pairs]] & ~mirrored
    wrapped, wide = (each & counts for each in intent.judge_wraps(batch, pairs, step, in_range))

    flip = mirrored | wrapped.any(axis=0)
    shortest = core.angle_between(batch.poses(pairs), batch.poses(pairs + 1))
    cut = flip & intent.is_cut(batch, pairs, shortest)
    spin = ~(wide & in_range & (size < TURN - SLACK)).any(axis=0)
    steps = LongSteps(batch, pairs, flip & ~cut, cut, spin, size.max(axis=0, initial=0), shortest)
    return _selected(EulerSteps(steps, mirrored, wrapped, wide), flip | wide.any(axis=0))


def second_solution_travel(earlier: Array, later: Array, order: str) -> Array:
    """The sum of the steps between channels-first keys, with `later` in its other solution."""
    steps = core.wrap_angle(second_solution(later.T, order).T - earlier)
    return np.asarray(np.abs(steps).sum(axis=0))


def _mirrored(batch: KeyBatch, pairs: Array, step: Array, in_range: Array) -> Array:
    """Per pair, whether the later key is in the second solution by mistake."""
    result = np.zeros(len(pairs), bool)
    earlier, later = batch.values[:, pairs].astype(float), batch.values[:, pairs + 1].astype(float)
    travel, wrapped_travel = np.abs(step).sum(axis=0), np.abs(core.wrap_angle(step)).sum(axis=0)
    dense, modes = batch.within_a_frame(pairs), batch.modes(pairs)
    for order in set(modes.tolist()) - {""}:
        other = second_solution_travel(earlier, later, order)
        nearer = (modes == order) & (other < wrapped_travel - SLACK)
        if not nearer.any():
            continue
        # A conversion also gives exactly 180°, to both outer axes as the middle one passes 90°.
        middle = order_axes(order)[1]
        converted = np.maximum(np.abs(earlier[middle]), np.abs(later[middle])) < np.pi / 2
        typed = (intent.at_half_turn(batch, pairs) & (step != 0)).any(axis=0) & ~converted
        accident = in_range.all(axis=0) & (other < travel / MUCH_SHORTER) & (dense | ~typed)
        accident |= dense & ~intent.is_steady(batch, pairs).any(axis=0)
        result |= nearer & accident & ~intent.is_tumble(batch, pairs)
    return result


def _selected(found: EulerSteps, chosen: Array) -> EulerSteps:
    steps = LongSteps(found.steps.batch, *(column[chosen] for column in found.steps[1:]))
    return EulerSteps(steps, *(column[..., chosen] for column in found[1:]))


def _channel_batch(tracks: list[Track], channel: int) -> KeyBatch:
    """The keys of one channel alone, with the other two at zero."""

    def keys(track: Track) -> tuple[Array, Channels]:
        co = track.playing[channel].co if channel in track.playing else np.empty((0, 2))
        values: Array = np.zeros((3, len(co)))
        values[channel] = co[:, 1]
        return co[:, 0], values

    return KeyBatch.of(tracks, map(keys, tracks)).valid_only()


def _overlaps_mirror(steps: LongSteps, whole: EulerSteps) -> Array:
    result = np.zeros(len(steps.pairs), bool)
    times, batch = steps.batch.times, whole.steps.batch
    mirrors = whole.steps.pairs[whole.mirrored]
    by_track = {track: mirrors[share] for track, share in batch.by_track(mirrors)}
    for track, share in steps.batch.by_track(steps.pairs):
        pairs, others = steps.pairs[share, None], by_track.get(track, mirrors[:0])
        overlap = (times[pairs] < batch.times[others + 1]) & (
            times[pairs + 1] > batch.times[others]
        )
        result[share] = overlap.any(axis=1)
    return result


def check(batch: KeyBatch) -> Iterator[Finding]:
    # Two channels that wrap between the same frames are one fault.
    found = (
        finding for part in long_steps(batch) for finding in part.steps.findings(Kind.EULER_FLIP)
    )
    return iter({(f.track, f.start, f.end, f.kind): f for f in found}.values())
