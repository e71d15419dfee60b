"""Denoise: smooth the tracks that have noise, each as strongly as its own noise calls for."""

from functools import partial

import numpy as np

from ... import core
from ...core.arrays import Array, Channels, Indices, Mask, Quaternions
from ..analysis import cycles
from ..analysis.guards import require_fittable
from ..analysis.laps import with_loop_padding
from ..analysis.noise import estimate_noise
from ..analysis.orders import unwrapped
from ..analysis.smoothing import smoothed
from ..analysis.t_pose import steps_out_of_t_pose
from ..analysis.takes import Take, dense_tracks, take_of
from ..checks.loops import seam_fault
from ..editing.poses import numbers_for, with_pinned_handles, with_values
from ..editing.seams import with_even_seam
from ..model import (
    KeyBatch,
    RefusalError,
    SlotId,
    Track,
    counted,
)
from ..model.batch import runs
from ..model.curve import at_or_before
from .job import Job
from .new_errors import new_key_errors
from .report import Change, Tally

# Radians. A key that would move by less keeps its numbers.
_NO_CHANGE = 1e-6
# Fewer than the pop check asks for: a T-pose that is missed would be smoothed into the take.
_T_POSE_BONES = 2


def denoise(job: Job, *, strength: float = 1.0) -> None:
    """Smooth the job's noisy takes. `strength` scales the time over which a pose is averaged."""
    job.summarize = _summary
    if not strength > 0:
        return
    t_poses: dict[SlotId, bool] = {}
    for batch in job.key_batches():
        if (dense := dense_tracks(batch)).any():
            _denoise_batch(job, batch, take_of(batch, dense), strength, t_poses)


def _denoise_batch(
    job: Job, batch: KeyBatch, take: Take, strength: float, t_poses: dict[SlotId, bool]
) -> None:
    outside = _outside(job, batch, take)
    noise = estimate_noise(take, len(batch.tracks), within=~outside)
    noisy = np.flatnonzero(noise.level[take.owner] > 0)
    if not len(noisy):
        return
    variance, take = noise.variance(take)[noisy], take.parted(outside).taking(noisy)
    for owner, rows in runs(take.owner):
        track = batch.tracks[owner]
        if (slot := SlotId(*track.id[:-1])) not in t_poses:
            leaving = steps_out_of_t_pose(track, track.keys.times.astype(float))
            t_poses[slot] = len(leaving) >= _T_POSE_BONES
        if t_poses[slot]:
            take.linked[rows.start], take.pinned[rows.start] = False, True

    longer, source, result = with_loop_padding(take, batch.tracks, noise.level)
    poses: Quaternions = smoothed(longer, variance[source], strength).T[result]
    angles = core.angle_between(take.poses.T, poses)
    moves = (angles > _NO_CHANGE) & ~longer.pinned[result]
    # Beyond such a key lies a hold, motion keyed by hand, or keys that are not selected.
    edges = take.pinned & (take.linked != np.roll(take.linked, 1))
    frames = batch.times[take.rows].astype(float)
    for owner, rows in runs(take.owner):
        if not len(moved := rows.start + np.flatnonzero(moves[rows])):
            continue
        track = batch.tracks[owner]
        edit = partial(
            _with_poses,
            frames=frames[moved],
            poses=poses[moved],
            edges=frames[rows][1:-1][edges[rows][1:-1]],
            may_renumber=not job.options.is_partial,
        )
        worst = moved[angles[moved].argmax()]
        if job.attempt(track, edit):
            change = Change(float(angles[worst]), track.target, float(frames[worst]))
            job.largest_change = max(job.largest_change, change)


def _outside(job: Job, batch: KeyBatch, take: Take) -> Mask:
    """For each row, whether the step to the next is one that the user did not ask for."""
    outside = np.zeros(len(take.rows), bool)
    for owner, rows in runs(take.owner) if job.options.is_partial else ():
        frames = batch.times[take.rows[rows]].astype(float)
        outside[rows][:-1] = ~job.options.covers(batch.tracks[owner], frames[:-1], frames[1:])
    return outside


def _with_poses(
    track: Track, frames: Array, poses: Quaternions, edges: Array, *, may_renumber: bool
) -> Track:
    """With new `poses` at `frames`. The motion beyond the keys at `edges` stays as it is."""
    require_fittable(track)
    times, old, _ = track.keys
    rows = at_or_before(times, frames)
    values = numbers_for(track, poses, old[:, rows])
    result = _with_values(track, rows, values, edges)
    if may_renumber and new_key_errors({track: result}):
        # Near gimbal lock, or no rotation, a small change of pose is a large one in the numbers.
        every = old.copy()
        every[:, rows] = values
        result = _with_values(track, np.arange(len(times)), unwrapped(every, track.mode), edges)
    return _with_same_cycle(result, track) if track.has_modifiers else result


def _with_same_cycle(result: Track, original: Track) -> Track:
    cycle = cycles.track_cycle(original)
    if cycles.track_cycle(result) != cycle:
        raise RefusalError("its channels repeat differently: give them all the same cycle")
    # Once its ends meet, a full turn of quaternions would stall at the seam.
    if cycle and seam_fault(result, cycle) and not seam_fault(original, cycle):
        return with_even_seam(result, cycle)
    return result


def _with_values(track: Track, rows: Indices, values: Channels, edges: Array) -> Track:
    if len(edges):
        track = track.map_curves(
            lambda curve: with_pinned_handles(curve, curve.key_before(edges[curve.has_key(edges)]))
        )
    return with_values(track, rows, values)


def _summary(tally: Tally) -> str:
    if not tally.edited:
        return "Nothing was denoised" if tally.left else "No noise to remove"
    tracks = counted(len(tally.edited), "track")
    return f"Denoised {tracks}; largest change {tally.largest_change.describe()}"
