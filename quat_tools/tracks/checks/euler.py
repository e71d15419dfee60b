"""Euler keys that wrap around, or jump to the order's second solution."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ... import core
from ...core import Array
from ...core.euler import second_solution
from ..findings import Finding, Kind
from ..forms import TURN, Form
from ..table import Rows, Table
from ..track import Track, has_cuts
from .steps import LongSteps, is_steady

WIDEST_TURN = np.radians(280)
# Float32 keys at 180° and 360° land a little to either side.
SLACK = 1e-4


class EulerSteps(NamedTuple):
    steps: LongSteps
    mirrored: Array
    """The later key is in the second solution."""
    wrapped: Array
    """Per axis: a flip."""
    wide: Array
    """Per axis: over 180°, and perhaps meant."""


def long_steps(table: Table) -> Iterator[EulerSteps]:
    """Second solutions concern a whole pose, but a wrap concerns one channel's own keys."""
    uneven = np.array([not table.even and not track.keys.keyed.all() for track in table.tracks])
    whole = _classified(table, mirrors=True, wraps=~uneven)
    yield whole
    if uneven.any():
        tracks = [track for track, chosen in zip(table.tracks, uneven, strict=True) if chosen]
        for channel in range(3):
            alone = _channel_table(tracks, channel)
            found = _classified(alone, mirrors=False, wraps=np.ones(len(tracks), bool))
            yield _selected(found, ~_overlaps_mirror(found.steps, whole))


def _classified(table: Table, *, mirrors: bool, wraps: Array) -> EulerSteps:
    pairs = np.flatnonzero(np.abs(table.steps).max(axis=0, initial=0) > np.pi / 2)
    earlier, later = table.values[:, pairs].astype(float), table.values[:, pairs + 1].astype(float)
    step = later - earlier
    for track, share in table.by_track(pairs):
        if has_cuts(track.curves):
            step[:, share][track.cuts(table.times[pairs[share]])] = 0
    size, short = np.abs(step), np.abs(core.wrap_angle(step))
    in_range = np.maximum(np.abs(earlier), np.abs(later)) <= np.pi + SLACK
    dense, steady = table.within_a_frame(pairs), is_steady(table, pairs)

    mirrored = np.zeros(len(pairs), bool)
    modes = table.modes(pairs)
    for order in set(modes.tolist()) - {""} if mirrors else ():
        other = np.abs(core.wrap_angle(second_solution(later.T, order).T - earlier)).sum(axis=0)
        accident = in_range.all(axis=0) & (other < size.sum(axis=0) / 3)
        accident |= dense & ~steady.any(axis=0)
        mirrored |= (modes == order) & accident & (other < short.sum(axis=0) - SLACK)

    long = (size > np.pi + SLACK) & wraps[table.owner[pairs]] & ~mirrored
    wrapped = long & ~steady & (dense | (in_range & (size > WIDEST_TURN) & (size < TURN - SLACK)))
    wide = long & ~wrapped & ~(steady & dense)
    flip = mirrored | wrapped.any(axis=0)
    shortest = core.angle_between(table.poses(pairs), table.poses(pairs + 1))
    spin = ~(wide & in_range & (size < TURN - SLACK)).any(axis=0)
    steps = LongSteps(table, pairs, flip, spin, size.max(axis=0, initial=0), shortest)
    return _selected(EulerSteps(steps, mirrored, wrapped, wide), flip | wide.any(axis=0))


def _selected(found: EulerSteps, chosen: Array) -> EulerSteps:
    steps = LongSteps(found.steps.table, *(column[chosen] for column in found.steps[1:]))
    return EulerSteps(steps, *(column[..., chosen] for column in found[1:]))


def _channel_table(tracks: list[Track], channel: int) -> Table:
    curves = [track.playing.get(channel) for track in tracks]
    parts = [np.empty((0, 2)) if curve is None else curve.co for curve in curves]
    co = np.concatenate(parts)
    values = np.zeros((3, len(co)))
    values[channel] = co[:, 1]
    return Table(Form.EULER, tracks, Rows(co[:, 0], values, np.array(list(map(len, parts)))))


def _overlaps_mirror(steps: LongSteps, whole: EulerSteps) -> Array:
    result = np.zeros(len(steps.pairs), bool)
    times, table = steps.table.times, whole.steps.table
    mirrors = whole.steps.pairs[whole.mirrored]
    by_track = {track: mirrors[share] for track, share in table.by_track(mirrors)}
    for track, share in steps.table.by_track(steps.pairs):
        pairs, others = steps.pairs[share, None], by_track.get(track, mirrors[:0])
        overlap = (times[pairs] < table.times[others + 1]) & (
            times[pairs + 1] > table.times[others]
        )
        result[share] = overlap.any(axis=1)
    return result


def check(table: Table) -> Iterator[Finding]:
    # Two channels that wrap between the same frames are one fault.
    found = (
        finding for part in long_steps(table) for finding in part.steps.findings(Kind.EULER_FLIP)
    )
    return iter({(f.track, f.start, f.end, f.kind): f for f in found}.values())
