"""The first step of a rebuild: mend the flips in the segments that it will shape."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ...core.arrays import Array
from ..analysis import guards
from ..live.drafts import with_kept_segments
from ..live.reconcile import Reconciled
from ..live.turns import kept_turns
from ..model import RefusalError, RotationType, Track, TrackId
from ..model.record import NOT_REBUILT, SegmentStyles
from ..model.rotation_type import SAME_VALUE, key_lengths
from .flips import fix_flips
from .job import Job, Options
from .new_errors import takes_short_steps

# A step is judged by its neighbours, so mending one flip can bring out another, but seldom twice.
_FLIP_PASSES = 4


class Request(NamedTuple):
    original: Track
    own: Reconciled
    styles: SegmentStyles
    live: bool
    keeps_lengths: bool = False
    """Whether a quaternion key that the animator has moved off unit length stays there."""


class Draft(NamedTuple):
    original: Track
    source: Track
    """The animator's keys without flips: the poses, and the motion whose timing is kept."""
    base: Track
    """The same, with the keys and handles that stay where a segment is not rebuilt."""
    styles: SegmentStyles
    live: bool
    held_frames: Array
    """Keys that must keep their numbers."""


def drafts(job: Job, requests: list[Request]) -> list[Draft]:
    left_out = {r.original.id: starts for r in requests if len(starts := _unmended(job, r))}
    sources = _without_flips(job, [request.own.source for request in requests], left_out)
    job.wide_turns_kept += sources.wide_turns_kept
    result = []

    def require_rebuildable(_original: Track, request: Request) -> None:
        if reason := sources.refused.get(request.own.source):
            raise RefusalError(reason)
        _require_sane_spins(sources.latest(request.own.source), request.styles)

    for request, source in zip(requests, sources.tracks, strict=True):
        if job.admits(request.original, partial(require_rebuildable, request=request)):
            result.append(_draft(job, request, source, left_out))
    return result


def _unmended(job: Job, request: Request) -> Array:
    """The first frames of the segments in which flips stay."""
    starts, numbers, _ = request.styles
    not_rebuilt, own = starts[numbers == NOT_REBUILT], request.own
    if job.options.wide_turns or not own.styles.styles or takes_short_steps(own.source):
        return np.asarray(not_rebuilt)
    return np.union1d(not_rebuilt, kept_turns(own))


def _without_flips(job: Job, tracks: list[Track], left_out: dict[TrackId, Array]) -> Job:
    flip_job = Job(tracks, Options(job.options.wide_turns, left_out=left_out))
    fix_flips(flip_job)
    kept = flip_job.wide_turns_kept
    for _ in range(_FLIP_PASSES):
        if flip_job.needs_another_pass:
            flip_job.needs_another_pass.clear()
            fix_flips(flip_job)
    flip_job.wide_turns_kept = kept
    return flip_job


def _draft(job: Job, request: Request, source: Track, left_out: dict[TrackId, Array]) -> Draft:
    own, styles, base = request.own, request.styles, source
    kept = own.kept_as_keyed[~styles.are_rebuilt(own.kept_as_keyed)]
    if len(kept):
        # Removing a flip moves the automatic handles around it, so they are pinned first.
        base = with_kept_segments(own.source, own.keyed, kept)
        if source is not own.source:
            base = _without_flips(job, [base], left_out).tracks[0]
    held = np.empty(0)
    if request.keeps_lengths and source.type is RotationType.QUATERNION:
        times, values, _ = own.keyed.keys
        held = times[np.abs(key_lengths(values) - 1) > SAME_VALUE]
    return Draft(request.original, source, base, styles, request.live, held)


def _require_sane_spins(track: Track, styles: SegmentStyles) -> None:
    if track.type is not RotationType.QUATERNION:
        steps = np.diff(track.keys.values)
        # A spin on one axis at constant speed is a straight line, and needs no keys however long.
        if all(s.timing == "CONSTANT_SPEED" and not s.keep_level for s in styles.styles):
            steps = steps[:, np.count_nonzero(steps, axis=0) > 1]
        guards.require_sane_spin(steps)
