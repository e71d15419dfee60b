"""Rebuild: make Blender play the true arc between keys, and go on doing so after an edit.

Both start from the animator's own keys, which `live/reconcile.py` recovers from a track that was
rebuilt before. They differ in which style each segment gets. `rebuild_draft.py` then mends flips,
and `rebuild_group.py` solves all the tracks of one rotation mode at once.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import partial

import numpy as np

from ...core.arrays import Array
from ..analysis import guards
from ..checks.ignored import is_ignored
from ..live.drafts import record_of, with_key_types, with_unchanged_curves_of
from ..live.matching import same_values
from ..live.reconcile import Reconciled, reconcile
from ..model import Track, TrackId
from ..model.batch import FIT_BATCH_KEYS
from ..model.curve import SAME_FRAME
from ..model.record import RECORDED_FIELDS, Style
from .job import Job
from .rebuild_draft import Draft, Request, drafts
from .rebuild_group import Solved, solve
from .rebuild_report import RebuildReport


def rebuild(job: Job) -> None:
    options, report = job.options, RebuildReport(job, "Rebuilt")
    guards.require_sane_tolerance(options.tolerance)
    style = Style(options.timing, options.tolerance, options.keep_level, options.wide_turns)
    for chunk in job.chunks(FIT_BATCH_KEYS):
        requests = filter(None, (_request(job, track, style, report.idle) for track in chunk))
        for solved in _solved(job, drafts(job, list(requests))):
            report.add(solved)
    report.finish()


def _request(job: Job, track: Track, style: Style, idle: Counter[str]) -> Request | None:
    if is_ignored(track):
        idle["curves that the rotation mode ignores"] += 1
    elif len(track.keys.times) < 2:
        idle["one key only"] += 1
    elif own := _own_keys(job, track):
        times = own.source.keys.times
        chosen = job.options.covers(own.source, times[:-1], times[1:])
        if chosen.any():
            styles = own.styles.restyled(times[:-1], chosen, style)
            return Request(track, own, styles, job.options.live)
        idle["no two neighboring keys selected"] += 1
    return None


def _own_keys(job: Job, track: Track, rekeyed: Array | None = None) -> Reconciled | None:
    """None if the track is refused."""
    found: list[Reconciled] = []

    def recover(track: Track) -> None:
        record = track.context.record(track)
        own = reconcile(track, record, rekeyed) if record else None
        guards.require_fittable(own.source if own else track)
        found.append(own or Reconciled.untouched(track))

    return found[0] if job.admits(track, recover) else None


def _solved(job: Job, drafted: list[Draft]) -> Iterable[Solved]:
    by_mode: dict[str, list[Draft]] = defaultdict(list)
    for draft in drafted:
        by_mode[draft.original.mode].append(draft)
    return [solve(job, group) for group in by_mode.values()]


def update(job: Job, *, even_if_unedited: bool = False) -> None:
    """Bring tracks that were edited after their rebuild up to date, each in its own styles."""
    report = RebuildReport(job, "Updated")
    for solved in _updated(job, {}, even_if_unedited=even_if_unedited):
        report.add(solved)
    report.finish()


def follow_edits(job: Job, rekeyed: Mapping[TrackId, Array]) -> None:
    """`update` with no report. `rekeyed` has frames that were keyed again with the same pose."""
    _updated(job, rekeyed)
    for original, edited in job.edits.items():
        record = job.records.get(original)
        if record and _keeps_numbers(original, edited, record.styles.starts):
            job.same_numbers.add(edited)


def _keeps_numbers(before: Track, after: Track, starts: Array) -> bool:
    if before.playing.keys() != after.playing.keys():
        return False
    frames = np.append(starts, after.keys.times[-1])
    old, new = (
        keys.values.take(keys.times.searchsorted(frames - SAME_FRAME), axis=1, mode="clip")
        for keys in (before.keys, after.keys)
    )
    return bool(same_values(old, new).all())


def _updated(
    job: Job, rekeyed: Mapping[TrackId, Array], *, even_if_unedited: bool = False
) -> list[Solved]:
    requests = []
    for track in job.tracks:
        record, frames = track.context.record(track), rekeyed.get(track.id)
        if record is None or is_ignored(track):
            continue
        is_edited = frames is not None or not record.has_keys_of(track.curves, RECORDED_FIELDS)
        if not (is_edited or even_if_unedited) or not (own := _own_keys(job, track, frames)):
            continue
        has_segments = len(own.source.keys.times) > 1
        if has_segments and (own.moved or even_if_unedited):
            requests.append(Request(track, own, own.styles, record.live, keeps_lengths=True))
            continue
        result = with_key_types(track, own.source) if has_segments else own.source
        if job.attempt(track, partial(with_unchanged_curves_of, rebuilt=result)):
            job.records[track] = record_of(own.source, result, own.styles, live=record.live)
    return list(_solved(job, drafts(job, requests)))
