"""Fix Signs and Fix Euler: transform_keys the keys after each flip."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from ...core.arrays import Array
from ..checks import axis_angle, euler, signs
from ..checks.steps import LongSteps
from ..flips.transform import transform_keys
from ..model.batch import KeyBatch, key_batches
from ..model.curve import SAME_FRAME
from ..model.key_transform import KeyTransform, correction
from ..model.rotation_type import RotationType
from ..model.track import RefusalError, Track
from .job import Job
from .new_errors import new_key_errors, takes_short_steps


def fix_flips(job: Job) -> None:
    fix_signs(job)
    fix_euler(job)


def _key_batches(job: Job, types: list[RotationType]) -> Iterator[KeyBatch]:
    """Mending a flip across uneven channels moves in-betweens, which may bring out another."""
    for batch in job.key_batches(types):
        yield batch
        tracks, kept = batch.tracks, job.wide_turns_kept
        for _ in range(0 if batch.shared_frames else 3):
            tracks = [edit for track in tracks if (edit := job.latest(track)) is not track]
            yield from key_batches(tracks, types)
        job.wide_turns_kept = kept


def fix_signs(job: Job) -> None:
    for batch in _key_batches(job, [RotationType.QUATERNION]):
        steps = signs.long_steps(batch)
        chosen = _chosen(job, steps)
        pairs, flip = steps.pairs[chosen], steps.flip[chosen].tolist()
        before, after = batch.times[pairs].astype(float), batch.times[pairs + 1].astype(float)
        alternating = np.tile(1 - 2 * (np.arange(len(pairs) + 1, dtype=np.float32) % 2), (4, 1))
        no_offset = np.zeros_like(alternating)
        for track, share in batch.by_track(pairs):
            runs = share.stop - share.start + 1
            transform = KeyTransform(
                before[share], after[share], alternating[:, :runs], no_offset[:, :runs]
            )
            edit = partial(transform_keys, transform=transform, shorten_blends=job.shorten_blends)
            job.attempt(track, edit, _nouns("sign flip", flip[share]))
            if batch.shared_frames and not job.options.is_partial and not track.has_modifiers:
                job.sound.add(job.latest(track))


class _Breaks(NamedTuple):
    before: Array
    after: Array
    mirrored: Array
    wrapped: Array
    flip: Array


def fix_euler(job: Job) -> None:
    for batch in _key_batches(job, [RotationType.EULER, RotationType.AXIS_ANGLE]):
        check = euler if batch.type is RotationType.EULER else axis_angle
        work: dict[Track, list[_Breaks]] = defaultdict(list)
        spins: set[Track] = set()
        for found in check.long_steps(batch):
            spins.update(
                t for t, _ in found.steps.batch.by_track(found.steps.pairs[~found.steps.flip])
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
            transform = _spelling(result, breaks).undoing(kept_run)
            result = transform_keys(result, transform, shorten_blends=job.shorten_blends)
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
        for track, share in steps.batch.by_track(steps.pairs):
            pairs, times = steps.pairs[share], steps.batch.times
            covered[share] &= job.options.covers(track, times[pairs], times[pairs + 1])
    if job.options.wide_turns:
        return covered
    job.wide_turns_kept += int((covered & ~steps.flip).sum())
    return np.asarray(covered & steps.flip)


def _nouns(noun: str, flips: list[bool]) -> list[str]:
    return [noun if flip else "wide turn" for flip in flips]


def _breaks(job: Job, found: euler.EulerSteps) -> Iterator[tuple[Track, _Breaks]]:
    batch, chosen = found.steps.batch, _chosen(job, found.steps)
    pairs = found.steps.pairs[chosen]
    wrapped = found.wrapped | (found.wide & job.options.wide_turns)
    if batch.type is RotationType.EULER:
        wrapped |= found.mirrored
    columns = (
        batch.times[pairs].astype(float),
        batch.times[pairs + 1].astype(float),
        found.mirrored[chosen],
        wrapped[:, chosen],
        found.steps.flip[chosen],
    )
    for track, share in batch.by_track(pairs):
        yield track, _Breaks(*(column[..., share] for column in columns))


def _spelling(track: Track, breaks: _Breaks) -> KeyTransform:
    times, values, _ = track.keys
    earlier, later = (values[:, times.searchsorted(t - SAME_FRAME)] for t in breaks[:2])
    scale, offset = correction(track.mode, later, earlier, breaks.mirrored, breaks.wrapped)
    return KeyTransform.chained(breaks.before, breaks.after, scale, offset)
