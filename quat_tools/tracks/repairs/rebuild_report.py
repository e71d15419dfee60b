"""What a rebuild tells the user: what it did, what it left, and what they may not expect."""

import math
from collections import Counter
from functools import partial

import numpy as np

from ...core.arrays import Array, Indices, Quaternions
from ..analysis.segments import OFF_CENTRE, Segments
from ..fitting.level import horizon_roll, roll_of
from ..fitting.request import Path
from ..fitting.timing import deviation
from ..model import RotationType, Track, counted, frames_text
from ..model.batch import runs
from ..model.curve import among, at_or_before
from .job import Job
from .rebuild_draft import Draft
from .rebuild_group import Solved
from .rebuild_plan import Plan
from .report import Change, Tally, counted_tracks

# Two samples of a segment show at least this share of its largest change. The worst few are
# then measured closely.
_ROUGH_SHARE, _WORST_FEW, _CLOSE_SAMPLES = 0.7, 8, np.linspace(0, 1, 100)[1:-1]
USE_QUATERNIONS = "turn on Quaternions If Needed"
_VISIBLE_ROLL = math.radians(1)


class RebuildReport:
    def __init__(self, job: Job, verb: str) -> None:
        self._job, self._verb = job, verb
        self.idle: Counter[str] = Counter()
        """The tracks that need no rebuild, by reason."""
        self._roll = Change()

    def add(self, solved: Solved) -> None:
        job = self._job
        rebuilt = np.array([draft.original in job.edits for draft in solved.drafts])
        for plan in solved.plans:
            _note_segments_left(job, solved.drafts, plan)
            index = plan.pieces.segment[np.diff(plan.pieces.segment, prepend=-1) > 0]
            index = index[rebuilt[plan.segments.owner[index]] & ~plan.segments.stepped[index]]
            if len(index):
                job.largest_change = _largest_change(solved.drafts, plan, index, job.largest_change)
                self._roll = max(self._roll, _largest_roll(plan, index))
        for draft, pieces in zip(solved.drafts, solved.pieces, strict=True):
            if result := job.edits.get(draft.original):
                job.keys_added += result.key_count - draft.source.key_count
                job.largest_error = max(job.largest_error, float(pieces.error.max(initial=0)))
            elif not job.is_left(draft.original):
                self.idle["motion that already follows the path"] += 1

    def finish(self) -> None:
        job = self._job
        # Not a method: that would lead back to the job, and keep all its keys in memory.
        job.summarize = partial(_summary, self._verb, self.idle)
        job.keeps_cycles = True
        if self._roll.angle > _VISIBLE_ROLL:
            job.warnings.append(
                f"The horizon now rolls by {self._roll.describe()}: turn on Keep Level to hold it"
            )
        faults = {t.id.action: why for t in job.edits if (why := t.context.record_fault(t))}
        job.warnings += [
            f"{action} will not follow your edits, because its record of rebuilds {why}"
            for action, why in faults.items()
        ]


def _summary(verb: str, idle: Counter[str], tally: Tally) -> str:
    if not tally.edited:
        nothing = f"Nothing was {verb.lower()}"
        reasons = [f"{counted(count, 'track')} with {why}" for why, count in idle.items()]
        return f"{nothing}: {', '.join(reasons)}" if reasons else nothing
    text = (
        f"{verb} {counted_tracks(tally.edited)}, "
        f"{counted(tally.keys_added, 'key')} added, "
        f"largest error {np.degrees(tally.largest_error):.4f}°"
    )
    change = tally.largest_change
    return f"{text}; largest change {change.describe()}" if change.target else text


def _note_segments_left(job: Job, drafts: list[Draft], plan: Plan) -> None:
    segments = plan.segments
    quaternions = segments.type is RotationType.QUATERNION
    way_out = "raise the tolerance" if quaternions else USE_QUATERNIONS
    if not quaternions:
        job.unfitted.update(drafts[owner].original for owner in segments.owner[plan.failed])
    for reason, index in (
        (f"cannot be fitted within the tolerance; {way_out}", plan.failed),
        ("spins about more than one axis, which is no single arc", plan.multi_axis_spins),
    ):
        for owner, share in runs(segments.owner[index]):
            first = index[share.start]
            frames = frames_text(segments.start[first], segments.end[first])
            if more := share.stop - share.start - 1:
                frames += f" (and {more:,} more)"
            job.note(drafts[owner].original, f"the turn at {frames} {reason}")


def _largest_roll(plan: Plan, index: Indices) -> Change:
    """Where a camera's horizon rolls furthest beyond what its keys have."""
    segments = plan.segments
    cameras = np.array([track.context.turns_a_camera(track) for track in segments.tracks])
    index = index[cameras[segments.owner[index]]]
    if plan.options.keep_level or not len(index):
        return Change()
    angles, frames = horizon_roll(segments, plan.path, index)
    # Where the keys themselves roll by more, the horizon was never being held.
    first, last = (roll_of(poses[index]) for poses in segments.end_poses)
    angles = np.where(angles > np.abs(last - first), angles, 0)
    worst = angles.argmax()
    target = segments.tracks[segments.owner[index[worst]]].target
    return Change(float(angles[worst]), target, float(frames[worst]))


def _largest_change(drafts: list[Draft], plan: Plan, index: Indices, so_far: Change) -> Change:
    """Where the segments in `index` now differ most from what they played."""
    before, path = plan.segments, plan.path
    if any(draft.original is not draft.source for draft in drafts):
        before = Segments([_as_played(draft).without_value_modifiers() for draft in drafts])
    if len(before) != len(plan.segments):
        parent = _enclosing_segments(before, plan.segments)
        index, path = np.flatnonzero(np.isin(parent, index)), _subdivided(plan, before, parent)
    coarse = deviation(before, path, index, OFF_CENTRE)
    coarse = np.maximum(coarse[:, 0], coarse[:, 1])
    if coarse.max() < _ROUGH_SHARE * so_far.angle:
        return so_far
    index = np.sort(index[np.argpartition(-coarse, min(_WORST_FEW, len(index) - 1))[:_WORST_FEW]])
    close = deviation(before, path, index, _CLOSE_SAMPLES)
    row, column = divmod(int(close.argmax()), len(_CLOSE_SAMPLES))
    segment = index[row]
    frame = before.start[segment] + before.span[segment] * _CLOSE_SAMPLES[column]
    target = before.tracks[before.owner[segment]].target
    return max(so_far, Change(float(close.max()), target, float(frame)))


def _as_played(draft: Draft) -> Track:
    """The original, unless it lacks some of the source's frames, as where a flip needed a key."""
    has_all = among(draft.source.keys.times, draft.original.keys.times).all()
    return draft.original if has_all else draft.source


def _enclosing_segments(fine: Segments, coarse: Segments) -> Indices:
    """For the same tracks, of which `fine` has more keys."""
    parent = np.empty(len(fine), int)
    for (_, own), (_, theirs) in zip(runs(fine.owner), runs(coarse.owner), strict=True):
        parent[own] = theirs.start + at_or_before(coarse.start[theirs], fine.start[own])
    return parent


def _subdivided(plan: Plan, fine: Segments, parent: Indices) -> Path:
    def path(index: Indices, u: Array) -> Quaternions:
        times, own = fine.times_at(index, u), parent[index]
        start, span = plan.segments.start[own, None], plan.segments.span[own, None]
        return plan.path(own, np.clip((times - start) / span, 0, 1))

    return path
