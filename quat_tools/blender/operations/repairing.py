"""Repair the open file. Operators and commands both come through here."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from functools import partial

import bpy

from ...tracks.model import Track, TrackId
from ...tracks.repairs.job import DEFAULTS, Job, Options, Progress, Repair, unobserved
from ...tracks.repairs.new_blend_errors import new_blend_errors
from ...tracks.repairs.new_errors import new_key_errors
from ...tracks.repairs.report import Report, Tally
from ..playing.proof import Proposal, find_damage
from ..reading import AnimationCache, slot_of
from ..reading.scope import tracks_in
from ..writing.posing import posing_kept
from ..writing.transaction import Transaction, can_write_unnoticed, transaction
from .playback import disturbed_by_playing, new_pose_flips

Chooser = Callable[[AnimationCache], Iterable[Track]]
# Two are nearly always enough. This ends a repair that would go back and forth.
_MOST_PASSES = 6


def in_scope(scope: str, *, with_strips: bool = False) -> Chooser:
    return lambda cache: tracks_in(cache, scope, with_strips=with_strips)


def named(names: Iterable[TrackId]) -> Chooser:
    """Those of these tracks that still exist."""
    return lambda cache: filter(None, map(cache.read, sorted(names)))


def repair(
    choose: Chooser, operation: Repair, options: Options = DEFAULTS, progress: Progress = unobserved
) -> Report:
    """Plan the edits, prove them, and write those that pass: all of them, or on a failure none.

    Tracks that a second click would change again get that second pass now.
    """
    with ExitStack() as caches:

        def plan(choose: Chooser) -> tuple[AnimationCache, Job]:
            cache = caches.enter_context(AnimationCache())
            job = Job(list(choose(cache)), options, progress)
            operation(job)
            return cache, job

        cache, job = plan(choose)
        owners = {owner: None for track in job.edits for owner in slot_of(track).owners}
        owners |= dict.fromkeys(disturbed_by_playing() if job.edits else ())
        paths = {track.path for track in job.edits}
        with posing_kept(cache, owners, paths), ExitStack() as undo:
            job = _proven(cache, job, operation)
            new_flips = new_pose_flips(cache, job.edits, partial(_apply, job))
            tally, summarize = _write(job, undo), job.summarize
            for _ in range(_MOST_PASSES):
                if not (job.edits and (names := job.needs_another_pass)):
                    break
                job = _proven(*plan(named(names)), operation)
                tally = tally.then(_write(job, undo), names)
            report = tally.report(summarize)
            undo.pop_all()
            return report.warning_of(new_flips)


def repair_unasked(
    cache: AnimationCache, tracks: list[Track], operation: Repair, *, is_unevaluated: bool
) -> None:
    """As safe as `repair`, in one pass, and without the work that only serves its report.

    `is_unevaluated` says that the tracks' actions have edits which Blender is about to evaluate.
    """
    job = Job(tracks)
    operation(job)
    needs_proof = not job.same_numbers.issuperset(job.edits.values())
    # Blender then evaluates both edits at once, and throws away no posing on account of this one.
    unnoticed = is_unevaluated and not needs_proof and can_write_unnoticed(job.edits)
    owners = {owner: None for track in job.edits for owner in slot_of(track).owners}
    owners |= dict.fromkeys(disturbed_by_playing() if needs_proof else ())
    if is_unevaluated and not unnoticed and bpy.context.view_layer:
        # Until then, what the user's edit has yet to move would pass for unkeyed posing.
        bpy.context.view_layer.update()
    with (
        posing_kept(cache, () if unnoticed else owners, {track.path for track in job.edits}),
        transaction(notify=not unnoticed) as changes,
    ):
        job = _proven(cache, job, operation)
        changes.write(job.edits)
        changes.write_records(job.records, job.edits)


def _apply(job: Job, changes: Transaction) -> None:
    changes.write(job.edits)
    changes.show()


def _write(job: Job, undo: ExitStack) -> Tally:
    tally, changes = job.tally(), Transaction(undo)
    _apply(job, changes)
    changes.write_records(job.records, job.edits)
    changes.write_spent(job.spent, job.thinned_takes, job.edits)
    return tally


def _proven(cache: AnimationCache, job: Job, operation: Repair) -> Job:
    """The job, planned again for as long as any of its edits does harm.

    A harmful track first only has to keep its numbers. A blend may then be mended from its other
    side, and a rebuild may leave the keys' length alone. If it does harm again, it is refused.
    """
    keep_numbers: dict[Track, str] = {}
    refused: dict[Track, str] = {}
    proven: set[Track] = set()
    while True:
        unproven = {old: new for old, new in job.edits.items() if old not in proven}
        unsure = {old: new for old, new in unproven.items() if new not in job.error_free}
        harm = new_key_errors(unsure) | dict(new_blend_errors(unproven))
        if not harm:
            doubtful = {old: new for old, new in unproven.items() if new not in job.same_numbers}
            harm = dict(_damage(cache, doubtful, shorten_blends=job.shorten_blends))
            if not harm:
                return job
            bones = {track.bone for track in harm}
            proven |= {track for track in unproven if track.bone not in bones}
        for track, reason in harm.items():
            (refused if track in keep_numbers else keep_numbers)[track] = reason
        job = Job(job.originals, job.options, job.progress, keep_numbers, dict(refused))
        operation(job)
        # In an NLA stack, one track's edit can clear the way for another that was taken back.
        paths = {track.path for track in keep_numbers if slot_of(track).stacked_owners}
        job.needs_another_pass.update(track.id for track in job.originals if track.path in paths)


def _damage(
    cache: AnimationCache, edits: Mapping[Track, Track], *, shorten_blends: bool
) -> Iterator[tuple[Track, str]]:
    proposals = [Proposal({original: edited}) for original, edited in edits.items()]
    for proposal, reason in find_damage(cache, proposals, shorten_blends=shorten_blends).items():
        yield from ((original, reason) for original in proposal.edits)
