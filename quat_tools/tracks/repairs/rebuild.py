"""Rebuild: make Blender play the true arc between keys."""

from collections import Counter, defaultdict
from functools import partial
from typing import NamedTuple

import numpy as np

from ... import core
from ...core.arrays import Array
from ..analysis import cycles
from ..analysis.guards import (
    require_fittable,
    require_same_cycles,
    require_sane_spin,
    require_sane_tolerance,
)
from ..analysis.segments import Segments
from ..checks.ignored import is_ignored
from ..editing.extrapolation import continued_like, extrapolates
from ..editing.keys import pin_all_handles
from ..fitting import paths
from ..fitting.pieces import Pieces
from ..fitting.placing import thawed_like, with_pieces
from ..flips.transform import transform_keys
from ..model.batch import runs
from ..model.curve import FIELDS, HANDLES, Curve
from ..model.rotation_type import SAME_POSE, RotationType
from ..model.track import RefusalError, Track
from ..model.wording import counted, frame_text, frames_text, in_degrees
from .flips import without_flips
from .job import Job
from .lengths import length_matters
from .rebuild_plan import Plan
from .report import Change, Tally

TIMINGS = ("CONSTANT_SPEED", "KEEP_EASING", "SMOOTH")
# Fitting holds a dozen samples for each key, so its chunks are smaller than a scan's.
FIT_BATCH_KEYS = 8000


class _Versions(NamedTuple):
    original: Track
    fixed: Track
    """Without flips: the motion whose timing is kept."""
    base: Track
    """Without flips: the keys and handles that stay, where a segment is not rebuilt."""


def rebuild(job: Job) -> None:
    require_sane_tolerance(job.options.tolerance)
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
        return job.admits(track, require_fittable)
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
        require_sane_spin(steps)


def _rebuild_group(job: Job, group: list[_Versions], idle: Counter[str]) -> None:
    segments = Segments([versions.fixed.without_value_modifiers() for versions in group])
    pinned = [each.original in job.pinned or bool(length_matters(each.fixed)) for each in group]
    free = ~np.array(pinned)[segments.keys.owner]
    if segments.type is not RotationType.QUATERNION:
        # Other numbers for the same end pose would extrapolate along another path.
        for owner, share in runs(segments.keys.owner):
            if extrapolates(segments.tracks[owner]):
                free[[share.start, share.stop - 1]] = False
    plan, replanned = Plan(segments, job.options, free), np.zeros(len(group), bool)
    # A segment that stays as it is needs its keys as they are, so its track is planned again.
    while (stuck := free & np.isin(segments.keys.owner, segments.owner[plan.failed])).any():
        free &= ~stuck
        replanned[segments.keys.owner[stuck]] = True
        if (plan.values != segments.keys.values)[:, stuck].any():
            plan = Plan(segments, job.options, free)

    shares = dict(runs(segments.owner[plan.pieces.segment]))
    rebuilt = np.zeros(len(group), bool)
    for owner, versions in enumerate(group):
        pieces = plan.pieces.take(shares.get(owner, slice(0)))
        edit = partial(_rebuilt, versions=versions, pieces=pieces, smooth=plan.smooth)
        if not job.attempt(versions.original, edit):
            continue
        result = job.latest(versions.original)
        if result is versions.original:
            if job.options.is_partial and not plan.todo[segments.owner == owner].any():
                idle["no two neighboring keys selected"] += 1
            elif owner not in segments.owner[np.append(plan.failed, plan.multi_axis_spins)]:
                idle["motion that already follows the path"] += 1
            continue
        rebuilt[owner] = True
        if replanned[owner] or _may_change_again(versions.fixed, result):
            job.needs_another_pass.add(result.id)
        job.keys_added += result.key_count - versions.original.key_count
        job.largest_error = max(job.largest_error, float(pieces.error.max(initial=0)))

    way_out = (
        "in quaternion mode it would be"
        if segments.type is not RotationType.QUATERNION
        else "raise the tolerance"
    )
    reason = f"cannot be fitted within the tolerance; {way_out}"
    _note_left(job, group, segments, plan.failed, reason)
    _note_left(
        job,
        group,
        segments,
        plan.multi_axis_spins,
        "spins about more than one axis, which is no single arc",
    )
    changed = plan.pieces.segment[np.diff(plan.pieces.segment, prepend=-1) > 0]
    changed = changed[rebuilt[segments.owner[changed]] & ~segments.stepped[changed]]
    job.largest_change = _largest_change(group, plan, changed, job.largest_change)
    for owner in np.unique(segments.owner[plan.unusual]).tolist():
        if rebuilt[owner]:
            job.needs_another_pass.add(group[owner].original.id)


def _may_change_again(before: Track, after: Track) -> bool:
    """Whether the rebuild has changed more than the shape of the segments."""
    if extrapolates(before) or (before.has_modifiers and not before.shared_frames):
        return True
    # An arc may reach its key in another transform, which the later keys then take.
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
        require_same_cycles(fixed, result)
    return result


def placed(track: Track, pieces: Pieces, model: Track, *, smooth: bool = False) -> Track:
    """The track with the pieces in, and the motion of all other segments as it was.

    Keys away from the pieces get the handle types of `model`. If the pieces change nothing,
    the result is `track` itself.
    """
    result, transform = with_pieces(track, pieces, smooth=smooth)
    partial = 1 + np.count_nonzero(np.diff(pieces.segment)) < len(track.keys.times) - 1
    if result is track:
        return track
    if partial:
        result, transform = with_pieces(pin_all_handles(track), pieces, smooth=smooth)
    if transform:
        result = transform_keys(result, transform)
    if partial:
        if not track.keys.keyed.all():
            _require_rest_unchanged(track, result, pieces)
        result = thawed_like(result, model, pieces)
    if not extrapolates(model):
        return result
    result = continued_like(result, model)
    return track if _same_but_for_rounding(track, result) else result


def _same_but_for_rounding(first: Track, second: Track) -> bool:
    def fields(curve: Curve) -> list[Array]:
        # An edit's automatic handles mean nothing until Blender has placed them.
        return [(curve.solved() if name in HANDLES else curve)[name] for name in FIELDS]

    return first.playing.keys() == second.playing.keys() and all(
        old.co.shape == new.co.shape
        and all(map(partial(np.allclose, rtol=1e-6, atol=1e-6), fields(old), fields(new)))
        for old, new in zip(first.playing.values(), second.playing.values(), strict=True)
    )


def _require_rest_unchanged(before: Track, after: Track, pieces: Pieces) -> None:
    """A key on the edge of the pieces may have cut a channel's Bounce or Back in two."""
    times = before.keys.times
    left = ~np.isin(times[:-1], pieces.start)
    probes = (times[:-1][left, None] + np.diff(times)[left, None] * np.array([0.3, 0.7])).ravel()
    if core.angle_between(before.poses(probes), after.poses(probes)).max() > SAME_POSE:
        raise RefusalError(
            "with channels keyed on different frames, one part cannot change alone: "
            "rebuild the whole track"
        )


def _note_left(
    job: Job, group: list[_Versions], segments: Segments, index: Array, reason: str
) -> None:
    for owner, share in runs(segments.owner[index]):
        track, first = group[owner].original, index[share.start]
        frames = frames_text(segments.start[first], segments.end[first])
        if more := share.stop - share.start - 1:
            frames += f" (and {more:,} more)"
        job.note(track, f"the turn at {frames} {reason}")


def _largest_change(group: list[_Versions], plan: Plan, index: Array, so_far: Change) -> Change:
    """Two samples of every segment pick the few that are then measured closely."""
    if not len(index):
        return so_far
    before = plan.segments
    if any(versions.original is not versions.fixed for versions in group):
        same_rows = [
            v.original if len(v.original.keys.times) == len(v.fixed.keys.times) else v.fixed
            for v in group
        ]
        before = Segments([track.without_value_modifiers() for track in same_rows])
    coarse = paths.deviation(before, plan.path, index, np.array([0.3, 0.7]))
    coarse = np.maximum(coarse[:, 0], coarse[:, 1])
    if coarse.max() < 0.7 * so_far.angle:
        return so_far
    index = np.sort(index[np.argpartition(-coarse, min(8, len(index) - 1))[:8]])
    u = np.linspace(0, 1, 100)[1:-1]
    close = paths.deviation(before, plan.path, index, u)
    row, column = divmod(int(close.argmax()), len(u))
    segment = index[row]
    frame = before.start[segment] + before.span[segment] * u[column]
    target = before.tracks[before.owner[segment]].target
    return max(so_far, Change(float(close.max()), target, float(frame)))


def _summary(tally: Tally, idle: Counter[str]) -> str:
    """`idle` counts the tracks that needed no rebuild, by reason."""
    if not tally.edited:
        reasons = [f"{counted(count, 'track')} with {why}" for why, count in idle.items()]
        return ": ".join(
            ["Nothing was rebuilt", ", ".join(reasons)] if reasons else ["Nothing was rebuilt"]
        )
    text = (
        f"Rebuilt {counted(len(tally.edited), 'track')}, {counted(tally.keys_added, 'key')} added, "
        f"largest error {np.degrees(tally.largest_error):.4f}°"
    )
    angle, target, frame = tally.largest_change
    if target:
        moment = frame_text(round(frame, 1))
        text += (
            f"; largest change {in_degrees(float(np.degrees(angle)))} on {target} at frame {moment}"
        )
    return text
