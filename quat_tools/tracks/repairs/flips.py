"""Fix Signs and Fix Euler: give the keys after each flip other numbers for the same poses."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from ...core.arrays import Array, Mask
from ..checks.finding import Kind
from ..checks.flips import EULER_FLIP, SIGN_FLIP, WIDE_TURN
from ..flips import long_steps
from ..flips.steps import LongSteps
from ..flips.transform import sign_changes, transform_keys
from ..model import KeyBatch, KeyTransform, RefusalError, RotationType, Track
from ..model.batch import key_batches
from ..model.curve import SAME_FRAME
from ..model.key_transform import correction
from .ignoring import ignored_findings, within
from .job import Job, Options
from .new_errors import new_key_errors, takes_short_steps

# In-betweens that move can bring out another flip, but seldom more than once.
_UNEVEN_PASSES = 3


def fix_flips(job: Job) -> None:
    fix_signs(job)
    fix_euler(job)


def without_flips(tracks: list[Track], options: Options) -> Job:
    """A job of its own, for repairs that start from the mended motion."""
    job = Job(tracks, options)
    fix_flips(job)
    return job


def _key_batches(job: Job, types: list[RotationType]) -> Iterator[KeyBatch]:
    """Mending a flip across uneven channels moves in-betweens, which may bring out another."""
    for batch in job.key_batches(types):
        yield batch
        tracks, kept = batch.tracks, job.wide_turns_kept
        for _ in range(0 if batch.shared_frames else _UNEVEN_PASSES):
            tracks = [edit for track in tracks if (edit := job.latest(track)) is not track]
            yield from key_batches(tracks, types)
        job.wide_turns_kept = kept


def fix_signs(job: Job) -> None:
    for batch in _key_batches(job, [RotationType.QUATERNION]):
        steps = next(long_steps(batch))
        chosen = _chosen(job, steps)
        pairs, flip = steps.pairs[chosen], steps.flip[chosen].tolist()
        before, after = batch.frames(pairs)
        alternating = np.tile(1 - 2 * (np.arange(len(pairs) + 1, dtype=np.float32) % 2), (4, 1))
        no_offset = np.zeros_like(alternating)
        has_every_key = batch.shared_frames and not batch.invalid
        plain_edits = sign_changes(batch, pairs) if has_every_key else {}
        clears_errors = batch.shared_frames and not job.options.is_partial
        for track, share in batch.by_track(pairs):
            edit, has_modifiers = plain_edits.get(track), track.has_modifiers
            if edit is None or has_modifiers or track.context.blends(track):
                runs = share.stop - share.start + 1
                scale, offset = alternating[:, :runs], no_offset[:, :runs]
                signs = KeyTransform(before[share], after[share], scale, offset)
                edit = partial(transform_keys, transform=signs, shorten_blends=job.shorten_blends)
            job.attempt(track, edit, _nouns(SIGN_FLIP, flip[share]))
            if clears_errors and not has_modifiers:
                job.error_free.add(job.latest(track))


class _Breaks(NamedTuple):
    """One track's share of the `LongSteps` that are to be shortened, by their frames."""

    before: Array
    after: Array
    mirrored: Mask
    wrapped: Mask
    flip: Mask


def fix_euler(job: Job) -> None:
    for batch in _key_batches(job, [RotationType.EULER, RotationType.AXIS_ANGLE]):
        work: dict[Track, list[_Breaks]] = defaultdict(list)
        spins: set[Track] = set()
        for steps in long_steps(batch):
            spins.update(track for track, _ in steps.batch.by_track(steps.pairs[~steps.flip]))
            for track, breaks in _breaks(job, steps):
                work[track].append(breaks)
        for track, passes in work.items():
            # As in the findings, channels that wrap between the same frames count once.
            flips = {t: flip for b in passes for t, flip in zip(b.before, b.flip, strict=True)}
            edit = partial(_unwrapped, job=job, passes=passes, has_spins=track in spins)
            job.attempt(track, edit, _nouns(EULER_FLIP, list(flips.values())))
            # A step is judged by its neighbours, which may just have changed.
            if not takes_short_steps(job.latest(track)):
                job.needs_another_pass.add(track.id)


def _unwrapped(track: Track, job: Job, passes: list[_Breaks], *, has_spins: bool) -> Track:
    """The first keys keep their numbers, unless that would shift a spin to where it reads as a
    flip. Then the last keys do."""
    for kept_run in (0, -1):
        result = track
        for breaks in passes:
            transform = _mending_transform(result, breaks).undoing(kept_run)
            result = transform_keys(result, transform, shorten_blends=job.shorten_blends)
        # Across uneven channels a new flip may be a real one, which the next pass mends.
        judged = has_spins or track.shared_frames
        if not (judged and (reason := new_key_errors({track: result}).get(track))):
            return result
    raise RefusalError(reason)


def _chosen(job: Job, steps: LongSteps) -> Mask:
    """Which of the steps to shorten. Wide turns that stay are counted, for the report."""
    covered = ~steps.cut
    if job.options.is_partial:
        for track, share in steps.batch.by_track(steps.pairs):
            covered[share] &= job.options.covers(track, *steps.batch.frames(steps.pairs[share]))
    for track, share in steps.batch.by_track(steps.pairs):
        if ignored := ignored_findings(job, track, (SIGN_FLIP, EULER_FLIP, WIDE_TURN)):
            covered[share] &= ~within(ignored, *steps.batch.frames(steps.pairs[share]))
    if job.options.wide_turns:
        return covered
    job.wide_turns_kept += int((covered & ~steps.flip).sum())
    return np.asarray(covered & steps.flip)


def _nouns(kind: Kind, flips: list[bool]) -> list[str]:
    return [kind.noun if flip else WIDE_TURN.noun for flip in flips]


def _breaks(job: Job, steps: LongSteps) -> Iterator[tuple[Track, _Breaks]]:
    steps = steps.take(_chosen(job, steps))
    wrapped = steps.wrapped | (steps.wide & job.options.wide_turns)
    if steps.batch.type is RotationType.EULER:
        wrapped |= steps.mirrored
    columns = (*steps.batch.frames(steps.pairs), steps.mirrored, wrapped, steps.flip)
    for track, share in steps.batch.by_track(steps.pairs):
        yield track, _Breaks(*(column[..., share] for column in columns))


def _mending_transform(track: Track, breaks: _Breaks) -> KeyTransform:
    times, values, _ = track.keys
    earlier, later = (values[:, times.searchsorted(t - SAME_FRAME)] for t in breaks[:2])
    scale, offset = correction(track.mode, later, earlier, breaks.mirrored, breaks.wrapped)
    return KeyTransform.chained(breaks.before, breaks.after, scale, offset)
