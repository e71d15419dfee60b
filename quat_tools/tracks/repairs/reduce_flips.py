"""The flips of a raw import, which no frame shows and no cubic could follow."""

from typing import NamedTuple

import numpy as np

from ..editing.keys import pin_all_handles
from ..fitting.sampled_path import is_whole
from ..model import Interpolation, Track
from ..model.curve import SAME_FRAME
from .flips import without_flips
from .job import Job, Options
from .new_errors import takes_short_steps


class ReductionInput(NamedTuple):
    original: Track
    unflipped: Track
    """The same poses on every frame, with no flip hidden between two of them."""
    flips: int


def without_hidden_flips(job: Job, track: Track) -> ReductionInput:
    """Fix the flips that lie between whole frames, unless something depends on the numbers."""
    as_it_is = ReductionInput(track, track, 0)
    if track in job.keep_numbers or takes_short_steps(track):
        return as_it_is
    times = track.keys.times
    start, end = times[:-1], times[1:]
    hidden = np.floor(start + SAME_FRAME) + 1 >= end - SAME_FRAME
    chosen = hidden & job.options.covers(track, start, end)
    if not chosen.any():
        return as_it_is
    source = track if chosen.all() and is_whole(times).all() else _pinned(track)
    flip_job = without_flips([source], Options(left_out={track.id: start[~chosen]}))
    if source not in flip_job.edits:
        return as_it_is
    return ReductionInput(track, flip_job.edits[source], sum(flip_job.tally().fixed.values()))


def _pinned(track: Track) -> Track:
    """Pin automatic handles, which would follow the fixed keys and move unkeyed frames."""
    curved = any(Interpolation.BEZIER in curve.interpolations for curve in track.playing.values())
    return pin_all_handles(track) if curved else track
