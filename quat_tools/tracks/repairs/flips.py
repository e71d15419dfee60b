"""Fix Signs and Fix Euler: respell the keys after each flip."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from ...core import Array
from ..checks import axis_angle, euler, signs
from ..checks.steps import LongSteps
from ..curve import SAME_FRAME
from ..forms import Form
from ..respell import respell
from ..spelling import Spelling, correction
from ..table import Table, tables
from ..track import RefusalError, Track
from .job import Job
from .new_errors import new_key_errors, takes_short_steps


def fix_flips(job: Job) -> None:
    fix_signs(job)
    fix_euler(job)


def _tables(job: Job, forms: list[Form]) -> Iterator[Table]:
    """Mending a flip across uneven channels moves in-betweens, which may bring out another."""
    for table in job.tables(forms):
        yield table
        tracks, kept = table.tracks, job.wide_turns_kept
        for _ in range(0 if table.even else 3):
            tracks = [edit for track in tracks if (edit := job.latest(track)) is not track]
            yield from tables(tracks, forms)
        job.wide_turns_kept = kept


def fix_signs(job: Job) -> None:
    for table in _tables(job, [Form.QUATERNION]):
        steps = signs.long_steps(table)
        chosen = _chosen(job, steps)
        pairs, flip = steps.pairs[chosen], steps.flip[chosen].tolist()
        before, after = table.times[pairs].astype(float), table.times[pairs + 1].astype(float)
        alternating = np.tile(1 - 2 * (np.arange(len(pairs) + 1, dtype=np.float32) % 2), (4, 1))
        no_offset = np.zeros_like(alternating)
        for track, share in table.by_track(pairs):
            runs = share.stop - share.start + 1
            spelling = Spelling(
                before[share], after[share], alternating[:, :runs], no_offset[:, :runs]
            )
            edit = partial(respell, spelling=spelling, shorten_blends=job.shorten_blends)
            job.attempt(track, edit, _nouns("sign flip", flip[share]))
            if table.even and not job.options.is_partial and not track.has_modifiers:
                job.sound.add(job.latest(track))


class _Breaks(NamedTuple):
    before: Array
    after: Array
    mirrored: Array
    wrapped: Array
    flip: Array


def fix_euler(job: Job) -> None:
    for table in _tables(job, [Form.EULER, Form.AXIS_ANGLE]):
        check = euler if table.form is Form.EULER else axis_angle
        work: dict[Track, list[_Breaks]] = defaultdict(list)
        spins: set[Track] = set()
        for found in check.long_steps(table):
            spins.update(
                t for t, _ in found.steps.table.by_track(found.steps.pairs[~found.steps.flip])
            )
            for track, breaks in _breaks(job, found):
                work[track].append(breaks)
        for track, passes in work.items():
            # As in the findings, channels that wrap between the same frames count once.
            flips = {
                start: flip
                for breaks in passes
                for start, flip in zip(breaks.before.tolist(), breaks.flip.tolist(), strict=True)
            }
            edit = partial(_unwrapped, job=job, passes=passes, has_spins=track in spins)
            job.attempt(track, edit, _nouns("Euler flip", list(flips.values())))
            # A step is judged by its neighbours, which may just have changed.
            if not takes_short_steps(job.latest(track)):
                job.unsettled.add(track.id)


def _unwrapped(track: Track, job: Job, passes: list[_Breaks], *, has_spins: bool) -> Track:
    """The first keys keep their numbers, unless that would shift a spin to where it reads as a
    flip. Then the last keys do."""
    for kept_run in (0, -1):
        result = track
        for breaks in passes:
            spelling = _spelling(result, breaks).undoing(kept_run)
            result = respell(result, spelling, shorten_blends=job.shorten_blends)
        # Across uneven channels a new flip may be a real one, which the next pass mends.
        if not (has_spins or track.shared_frames) or not (
            reason := new_key_errors({track: result}).get(track)
        ):
            return result
    raise RefusalError(reason)


def _chosen(job: Job, steps: LongSteps) -> Array:
    """Which of the steps to shorten. Wide turns that stay are counted, for the report."""
    covered = ~steps.cut
    if job.options.is_partial:
        for track, share in steps.table.by_track(steps.pairs):
            pairs, times = steps.pairs[share], steps.table.times
            covered[share] &= job.options.covers(track, times[pairs], times[pairs + 1])
    if job.options.wide_turns:
        return covered
    job.wide_turns_kept += int((covered & ~steps.flip).sum())
    return np.asarray(covered & steps.flip)


def _nouns(noun: str, flips: list[bool]) -> list[str]:
    return [noun if flip else "wide turn" for flip in flips]


def _breaks(job: Job, found: euler.EulerSteps) -> Iterator[tuple[Track, _Breaks]]:
    table, chosen = found.steps.table, _chosen(job, found.steps)
    pairs = found.steps.pairs[chosen]
    wrapped = found.wrapped | (found.wide & job.options.wide_turns)
    if table.form is Form.EULER:
        wrapped |= found.mirrored
    columns = (
        table.times[pairs].astype(float),
        table.times[pairs + 1].astype(float),
        found.mirrored[chosen],
        wrapped[:, chosen],
        found.steps.flip[chosen],
    )
    for track, share in table.by_track(pairs):
        yield track, _Breaks(*(column[..., share] for column in columns))


def _spelling(track: Track, breaks: _Breaks) -> Spelling:
    times, values, _ = track.keys
    earlier, later = (values[:, times.searchsorted(t - SAME_FRAME)] for t in breaks[:2])
    scale, offset = correction(track.mode, later, earlier, breaks.mirrored, breaks.wrapped)
    return Spelling.chained(breaks.before, breaks.after, scale, offset)
