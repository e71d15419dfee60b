"""Solve the drafts of one rotation mode together, and place the pieces track by track.

`rebuild_plan.py` chooses the pieces, once for each style. Each track can be refused by itself.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from ...core.arrays import Mask
from ..analysis import cycles, guards
from ..analysis.segments import Segments
from ..editing.extrapolation import extrapolates
from ..editing.keys import restore_all_auto_handles
from ..fitting.pieces import Pieces
from ..fitting.placing import placed
from ..live.drafts import record_of, with_channels_of, with_key_types, with_unchanged_curves_of
from ..model import RotationType, Track
from ..model.batch import runs
from ..model.curve import among
from ..model.record import Style
from .job import Job, Options
from .lengths import length_matters
from .rebuild_draft import Draft
from .rebuild_plan import Plan


class Solved(NamedTuple):
    drafts: list[Draft]
    plans: list[Plan]
    """One for each style. All have the same `segments`, whose tracks are the drafts' sources."""
    pieces: list[Pieces]
    """For each draft."""


def solve(job: Job, drafts: list[Draft]) -> Solved:
    segments = Segments([draft.source.without_value_modifiers() for draft in drafts])
    changeable = _changeable_rows(job, drafts, segments)
    styles = dict.fromkeys(style for draft in drafts for style in draft.styles.in_use.values())
    plans = [_planned(segments, _options(style, drafts), changeable) for style in styles]
    no_pieces = Pieces.stepped(segments, segments.first[:0], segments.keys.values)
    pieces = Pieces.merged([no_pieces, *(plan.pieces for plan in plans)]).by_track(segments)
    for draft, own in zip(drafts, pieces, strict=True):
        job.attempt(draft.original, partial(_rebuilt, job=job, draft=draft, pieces=own))
    return Solved(drafts, plans, pieces)


def _options(style: Style, drafts: list[Draft]) -> Options:
    left_out = {}
    for draft in drafts:
        starts, numbers, styles = draft.styles
        others = starts[numbers != styles.index(style)] if style in styles else starts
        if len(others):
            # The frames of the source, to which mending a flip may have added some.
            times = draft.source.keys.times[:-1]
            left_out[draft.source.id] = times[
                np.isin(draft.styles.at(times), draft.styles.at(others))
            ]
    timing, tolerance, keep_level, wide_turns = style
    return Options(wide_turns, tolerance, timing, keep_level=keep_level, left_out=left_out)


def _changeable_rows(job: Job, drafts: list[Draft], segments: Segments) -> Mask:
    """The keys that may get other numbers for their pose, such as unit length."""
    held = [d.original in job.keep_numbers or bool(length_matters(d.source)) for d in drafts]
    changeable: Mask = ~np.array(held)[segments.keys.owner]
    for owner, share in runs(segments.keys.owner):
        if len(frames := drafts[owner].held_frames):
            changeable[share] &= ~among(segments.keys.times[share], frames)
        # Other numbers for the same end pose would extrapolate along another path.
        if segments.type is not RotationType.QUATERNION and extrapolates(segments.tracks[owner]):
            changeable[[share.start, share.stop - 1]] = False
    return changeable


def _planned(segments: Segments, options: Options, changeable: Mask) -> Plan:
    plan = Plan(segments, options, changeable)
    # A segment that stays as it is needs its keys as they are, so its track is planned again.
    while (stuck := changeable & np.isin(segments.keys.owner, segments.owner[plan.failed])).any():
        changeable = changeable & ~stuck
        if (plan.values != segments.keys.values)[:, stuck].any():
            plan = Plan(segments, options, changeable)
    return plan


def _rebuilt(original: Track, job: Job, draft: Draft, pieces: Pieces) -> Track:
    source, base = draft.source, draft.base
    result = placed(base, pieces, source) if len(pieces.segment) else base
    if result.playing.keys() != source.playing.keys():
        # Again with the channel that the arc needs, as every later rebuild will find it.
        source, base = with_channels_of(result, source), with_channels_of(result, base)
        result = placed(base, pieces, source)
    if result is base and base is not source:
        result = restore_all_auto_handles(base, source)
    elif cycles.has_cycles(source) and not (source.keys.keyed.all() and cycles.track_cycle(source)):
        guards.require_same_cycles(source, result)
    result = with_unchanged_curves_of(original, with_key_types(result, source))
    if not original.context.record_fault(original):
        job.records[original] = record_of(source, result, draft.styles, live=draft.live)
    return result
