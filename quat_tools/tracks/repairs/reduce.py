"""Reduce Keys: the same motion within a tolerance, in fewer keys.

`reduce_allowance.py` says how much each segment may change, `fitting/thinning.py` finds the keys,
and `reduce_report.py` measures the result.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ... import core
from ...core.arrays import Array
from ..analysis import cycles, guards
from ..analysis.segments import Segments
from ..analysis.stand_ins import Approximation
from ..checks.ignored import is_ignored
from ..editing.extrapolation import extrapolates
from ..fitting.knot_keys import with_knots
from ..fitting.knots import Knots
from ..fitting.sampled_path import SampledPath
from ..fitting.thinning import thin
from ..model import Curve, KeyType, RefusalError, RotationType, Track
from ..model.batch import runs
from ..model.curve import among
from ..model.frames import whole_frames
from ..pops.motion import is_sampled
from .job import Job, Options
from .reduce_allowance import allowances, spent_at
from .reduce_flips import ReductionInput, without_hidden_flips
from .reduce_pops import frames_near_new_pops
from .reduce_report import key_total, report_reduction
from .reduce_straying import OffArcVeto

# Shares of the tolerance. A modifier can magnify the error, which only playing shows.
_TRIES = (1, 0.7, 0.3)
_BETWEEN_FRAMES = np.array([[0.25], [0.5], [0.75]])


def reduce_keys(job: Job) -> None:
    guards.require_sane_tolerance(job.options.tolerance)
    flips, were_reduced = 0, False
    for chunk in job.chunks():
        by_mode: dict[str, list[ReductionInput]] = defaultdict(list)
        for track in chunk:
            if is_ignored(track) or len(track.keys.times) < 3:
                continue
            if job.admits(track, guards.require_fittable):
                were_reduced |= track.context.spent_tolerance(track) is not None
                by_mode[track.mode].append(without_hidden_flips(job, track))
        for items in by_mode.values():
            for item, knots in zip(items, _thinned(items, job.options), strict=True):
                job.attempt(item.original, partial(_reduced, item, knots, job.options))
                if knots is not None and item.original in job.edits:
                    flips += item.flips
                    _note_edit(job, item, knots)
    report_reduction(job, flips, were_reduced)


def _note_edit(job: Job, item: ReductionInput, knots: Knots) -> None:
    track = item.original
    times = job.edits[track].keys.times
    processed = among(times, _frames_processed(track, knots, job.options))
    job.spent[track] = np.maximum(spent_at(track, times), processed * job.options.tolerance)
    if is_sampled(track):
        job.thinned_takes.add(track)
    if not item.flips:
        job.same_numbers.add(job.edits[track])
    if track.context.record(track):
        job.records[track] = None


def _thinned(items: Sequence[ReductionInput], options: Options) -> Iterator[Knots | None]:
    """Each track's knots, at its own frames; None if it has nothing that may change."""
    tracks = [item.unflipped.without_value_modifiers() for item in items]
    segments = Segments(tracks)
    spent = [spent_at(item.original, item.unflipped.keys.times) for item in items]
    allowance = allowances(segments, spent, options)
    if not allowance.any():
        yield from [None] * len(items)
        return
    path = SampledPath(segments, allowance)
    knots = thin(path, OffArcVeto(tracks) if segments.type is RotationType.EULER else None)
    for owner, share in runs(knots.owner):
        own = knots.take(share)
        yield own._replace(position=own.position - path.offsets[owner])


def _reduced(item: ReductionInput, knots: Knots | None, options: Options, track: Track) -> Track:
    """The track keyed at `knots`, or `track` itself if that saves no keys."""
    source = item.unflipped
    for share in _TRIES:
        finer = replace(options, tolerance=options.tolerance * share)
        if share < 1:
            (knots,) = _thinned([item], finer)
        if knots is None or len(knots.position) >= len(track.keys.times):
            return track
        result = _without_new_pops(item, with_knots(source, knots), finer)
        if key_total(result) >= key_total(track):
            return track
        _require_same_ends(source, result)
        is_exact = source.keys.keyed.all() and source.without_value_modifiers() is source
        if is_exact or _plays_within(source, result, options.tolerance):
            break
    else:
        raise RefusalError(
            "its modifiers or unevenly keyed channels would take it beyond the tolerance: bake it"
        )
    if track.context.record(track):
        result = result.map_curves(_without_generated_keys)
    return Approximation(result, source)


def _without_new_pops(item: ReductionInput, result: Track, options: Options) -> Track:
    """Thin again where the result has a new pop, keeping the original keys around it."""
    source, kept = item.unflipped, np.empty(0)
    for _ in _TRIES:
        if not len(frames := frames_near_new_pops(source, result, options.sensitivity)):
            break
        kept = np.union1d(kept, frames)
        (knots,) = _thinned([item], replace(options, left_out={source.id: kept}))
        result = source if knots is None else with_knots(source, knots)
    return result


def _frames_processed(track: Track, knots: Knots, options: Options) -> Array:
    """The frames where tolerance counts as spent: kept keys too, or a second run might differ."""
    start, end = track.keys.times[:-1], track.keys.times[1:]
    covered = options.covers(track, start, end)
    fitted = knots.position[knots.beside_a_fit]
    return np.unique(np.concatenate([fitted, start[covered], end[covered]]))


def _require_same_ends(before: Track, after: Track) -> None:
    """Refuse if a channel that repeats or extrapolates would get another first or last key."""
    if before.shared_frames or not (cycles.has_cycles(before) or extrapolates(before)):
        return
    for old, new in zip(before.playing.values(), after.playing.values(), strict=True):
        if np.ptp(old.values) and not np.array_equal(old.times[[0, -1]], new.times[[0, -1]]):
            raise RefusalError(
                "its channels repeat or run on from different frames: key them all at both ends"
            )


def _plays_within(before: Track, after: Track, tolerance: float) -> bool:
    def error(times: Array) -> float:
        return float(core.angle_between(before.poses(times), after.poses(times)).max(initial=0))

    first, last = before.keys.times[[0, -1]]
    frames = whole_frames(first, last, np.inf)
    between = (frames[:-1] + _BETWEEN_FRAMES).ravel()
    return error(frames) <= tolerance and error(between) <= 2 * tolerance


def _without_generated_keys(curve: Curve) -> Curve:
    """Make a rebuild's added keys ordinary ones, since reducing ends the rebuild."""
    types = curve["type"].copy()
    types[types == KeyType.GENERATED] = KeyType.KEYFRAME
    return curve.edited(type=types)
