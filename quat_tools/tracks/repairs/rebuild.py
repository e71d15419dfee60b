"""Rebuild: make Blender play the true arc between keys.

Flips are mended first. `rebuild_plan.py` then chooses the pieces for all the tracks of one rotation
mode at once, and they are placed track by track, so that each can be refused by itself.
"""

import math
from collections import Counter, defaultdict
from functools import partial
from typing import NamedTuple

import numpy as np

from ...core.arrays import Mask
from ..analysis import cycles, guards
from ..analysis.segments import OFF_CENTRE, Segments
from ..checks.ignored import is_ignored
from ..editing.extrapolation import extrapolates
from ..editing.keys import pin_all_handles
from ..fitting.pieces import Pieces
from ..fitting.placing import placed
from ..fitting.timing import deviation
from ..model import RefusalError, RotationType, Track, counted, frame_text, frames_text, in_degrees
from ..model.batch import FIT_BATCH_KEYS, runs
from .flips import without_flips
from .job import Job, Options
from .lengths import length_matters
from .rebuild_plan import Plan
from .report import Change, Tally

# Two samples of a segment show at least this share of its largest change. The worst few are
# then measured closely.
_ROUGH_SHARE, _WORST_FEW, _CLOSE_SAMPLES = 0.7, 8, np.linspace(0, 1, 100)[1:-1]


class _Versions(NamedTuple):
    original: Track
    fixed: Track
    """Without flips: the motion whose timing is kept."""
    base: Track
    """Without flips: the keys and handles that stay, where a segment is not rebuilt."""


def rebuild(job: Job) -> None:
    guards.require_sane_tolerance(job.options.tolerance)
    idle: Counter[str] = Counter()
    for chunk in job.chunks(FIT_BATCH_KEYS):
        by_mode: dict[str, list[_Versions]] = defaultdict(list)
        for versions in _versions(job, [t for t in chunk if _can_rebuild(job, t, idle)]):
            by_mode[versions.original.mode].append(versions)
        for group in by_mode.values():
            _rebuild_group(job, group, idle)
    job.summarize = partial(_summary, idle=idle)
    job.keeps_cycles = True


def _can_rebuild(job: Job, track: Track, idle: Counter[str]) -> bool:
    if is_ignored(track):
        idle["curves that the rotation mode ignores"] += 1
    elif len(track.keys.times) < 2:
        idle["one key only"] += 1
    else:
        return job.admits(track, guards.require_fittable)
    return False


def _versions(job: Job, tracks: list[Track]) -> list[_Versions]:
    fixed = base = without_flips(tracks, job.options)
    if job.options.is_partial:
        # Removing a flip moves the automatic handles around it, also outside the selection.
        base = without_flips([pin_all_handles(track) for track in tracks], job.options)
    job.wide_turns_kept += fixed.wide_turns_kept
    job.needs_another_pass |= fixed.needs_another_pass

    def require_rebuildable(track: Track) -> None:
        if track in fixed.refused:
            raise RefusalError(fixed.refused[track])
        _require_sane_spins(fixed.latest(track), job.options.timing)

    versions = map(_Versions, tracks, fixed.tracks, base.tracks)
    return [each for each in versions if job.admits(each.original, require_rebuildable)]


def _require_sane_spins(track: Track, timing: str) -> None:
    if track.type is not RotationType.QUATERNION:
        steps = np.diff(track.keys.values)
        # A spin on one axis at constant speed is a straight line, and needs no keys however long.
        if timing == "CONSTANT_SPEED":
            steps = steps[:, np.count_nonzero(steps, axis=0) > 1]
        guards.require_sane_spin(steps)


def _rebuild_group(job: Job, group: list[_Versions], idle: Counter[str]) -> None:
    """`idle` counts the tracks that need no rebuild, by reason."""
    segments = Segments([versions.fixed.without_value_modifiers() for versions in group])
    plan, unsure = _planned(segments, job.options, _changeable_rows(job, group, segments))
    rebuilt = np.zeros(len(group), bool)
    for owner, pieces in enumerate(plan.pieces.by_track(segments)):
        versions = group[owner]
        edit = partial(_rebuilt, versions=versions, pieces=pieces, smooth=plan.smooth)
        if not job.attempt(versions.original, edit):
            continue
        result = job.latest(versions.original)
        if result is not versions.original:
            rebuilt[owner] = True
            job.keys_added += result.key_count - versions.original.key_count
            job.largest_error = max(job.largest_error, float(pieces.error.max(initial=0)))
            if unsure[owner] or _may_change_again(versions.fixed, result):
                job.needs_another_pass.add(result.id)
        elif job.options.is_partial and not plan.todo[segments.owner == owner].any():
            idle["no two neighboring keys selected"] += 1
        elif owner not in segments.owner[np.append(plan.failed, plan.multi_axis_spins)]:
            idle["motion that already follows the path"] += 1
    _note_segments_left(job, group, plan)
    job.largest_change = _largest_change(group, plan, rebuilt, job.largest_change)


def _changeable_rows(job: Job, group: list[_Versions], segments: Segments) -> Mask:
    """The keys that may get other numbers for their pose, such as unit length."""
    held = [v.original in job.keep_numbers or bool(length_matters(v.fixed)) for v in group]
    changeable: Mask = ~np.array(held)[segments.keys.owner]
    if segments.type is not RotationType.QUATERNION:
        # Other numbers for the same end pose would extrapolate along another path.
        for owner, share in runs(segments.keys.owner):
            if extrapolates(segments.tracks[owner]):
                changeable[[share.start, share.stop - 1]] = False
    return changeable


def _planned(segments: Segments, options: Options, changeable: Mask) -> tuple[Plan, Mask]:
    """The plan, and the tracks that may be planned differently once they are rebuilt."""
    plan, unsure = Plan(segments, options, changeable), np.zeros(len(segments.tracks), bool)
    # A segment that stays as it is needs its keys as they are, so its track is planned again.
    while (stuck := changeable & np.isin(segments.keys.owner, segments.owner[plan.failed])).any():
        changeable = changeable & ~stuck
        unsure[segments.keys.owner[stuck]] = True
        if (plan.values != segments.keys.values)[:, stuck].any():
            plan = Plan(segments, options, changeable)
    unsure[segments.owner[plan.may_be_replanned]] = True
    return plan, unsure


def _may_change_again(before: Track, after: Track) -> bool:
    """Whether the rebuild has changed more than the shape of the segments."""
    if extrapolates(before) or (before.has_modifiers and not before.shared_frames):
        return True
    # An arc may reach its key in other numbers, which the later keys then take.
    return before.type is not RotationType.QUATERNION and any(
        curve.values[-1] != after.playing[channel].values[-1]
        for channel, curve in before.playing.items()
    )


def _rebuilt(original: Track, versions: _Versions, pieces: Pieces, *, smooth: bool) -> Track:
    _, fixed, base = versions
    if not len(pieces.segment):
        return fixed
    result = placed(base, pieces, fixed, smooth=smooth)
    if result is base:
        return fixed
    if cycles.has_cycles(fixed) and not (fixed.keys.keyed.all() and cycles.track_cycle(fixed)):
        guards.require_same_cycles(fixed, result)
    return result


def _note_segments_left(job: Job, group: list[_Versions], plan: Plan) -> None:
    segments = plan.segments
    quaternions = segments.type is RotationType.QUATERNION
    way_out = "raise the tolerance" if quaternions else "in quaternion mode it would be"
    for reason, index in (
        (f"cannot be fitted within the tolerance; {way_out}", plan.failed),
        ("spins about more than one axis, which is no single arc", plan.multi_axis_spins),
    ):
        for owner, share in runs(segments.owner[index]):
            first = index[share.start]
            frames = frames_text(segments.start[first], segments.end[first])
            if more := share.stop - share.start - 1:
                frames += f" (and {more:,} more)"
            job.note(group[owner].original, f"the turn at {frames} {reason}")


def _largest_change(group: list[_Versions], plan: Plan, rebuilt: Mask, so_far: Change) -> Change:
    """Where the tracks that are marked as `rebuilt` now differ most from what they played."""
    index = plan.pieces.segment[np.diff(plan.pieces.segment, prepend=-1) > 0]
    index = index[rebuilt[plan.segments.owner[index]] & ~plan.segments.stepped[index]]
    if not len(index):
        return so_far
    before = plan.segments
    if any(versions.original is not versions.fixed for versions in group):
        same_rows = [
            v.original if len(v.original.keys.times) == len(v.fixed.keys.times) else v.fixed
            for v in group
        ]
        before = Segments([track.without_value_modifiers() for track in same_rows])
    coarse = deviation(before, plan.path, index, OFF_CENTRE)
    coarse = np.maximum(coarse[:, 0], coarse[:, 1])
    if coarse.max() < _ROUGH_SHARE * so_far.angle:
        return so_far
    index = np.sort(index[np.argpartition(-coarse, min(_WORST_FEW, len(index) - 1))[:_WORST_FEW]])
    close = deviation(before, plan.path, index, _CLOSE_SAMPLES)
    row, column = divmod(int(close.argmax()), len(_CLOSE_SAMPLES))
    segment = index[row]
    frame = before.start[segment] + before.span[segment] * _CLOSE_SAMPLES[column]
    target = before.tracks[before.owner[segment]].target
    return max(so_far, Change(float(close.max()), target, float(frame)))


def _summary(tally: Tally, idle: Counter[str]) -> str:
    if not tally.edited:
        reasons = ", ".join(f"{counted(count, 'track')} with {why}" for why, count in idle.items())
        return f"Nothing was rebuilt: {reasons}" if reasons else "Nothing was rebuilt"
    text = (
        f"Rebuilt {counted(len(tally.edited), 'track')}, {counted(tally.keys_added, 'key')} added, "
        f"largest error {np.degrees(tally.largest_error):.4f}°"
    )
    angle, target, frame = tally.largest_change
    if target:
        change, moment = in_degrees(math.degrees(angle)), frame_text(round(frame, 1))
        text += f"; largest change {change} on {target} at frame {moment}"
    return text
