"""Convert tracks to another rotation mode, keeping their motion."""

from collections import defaultdict
from collections.abc import Mapping
from functools import partial

import numpy as np

from ...core.arrays import Array, Channels
from .. import checks
from ..analysis import cycles, guards
from ..analysis.orders import best_order, order_table, unwrapped
from ..analysis.segments import Segments
from ..checks.finding import Severity
from ..editing.extrapolation import change_outside, continued_like, extrapolates
from ..editing.keys import modelled_on
from ..editing.seams import without_offset
from ..fitting.fitter import fit
from ..fitting.key_values import key_values
from ..fitting.pieces import Pieces
from ..fitting.placing import with_pieces
from ..fitting.request import FitRequest
from ..flips.transform import transform_curves
from ..live.converted import with_record
from ..model import Curve, KeyType, RefusalError, RotationType, Track, frames_text, to_quaternions
from ..model.batch import FIT_BATCH_KEYS, runs
from ..model.rotation_type import SAME_VALUE
from .job import Job
from .modifiers import active_modifiers, carried_modifiers


def convert(job: Job, mode: str) -> None:
    """Each edit is a track of another rotation type, or in another Euler order."""
    guards.require_sane_tolerance(job.options.tolerance)
    job.keeps_cycles = True
    for chunk in job.chunks(FIT_BATCH_KEYS):
        by_mode: dict[str, list[Track]] = defaultdict(list)
        for track in chunk:
            if job.admits(track, _require_convertible):
                by_mode[track.mode].append(track)
        for tracks in by_mode.values():
            _convert_group(job, {track: track.without_value_modifiers() for track in tracks}, mode)
            # A straight line in one mode is a curve in another, which needs keys to follow.
            longer = {
                track: track.without_value_modifiers().with_frames(frames)
                for track in tracks
                if len(frames := _frames_to_key(job, track))
            }
            if longer:
                _convert_group(job, longer, mode)
        for track in filter(job.edits.__contains__, chunk):
            result, record = with_record(track, job.edits[track])
            if record:
                job.edits[track], job.records[track] = result, record


def _frames_to_key(job: Job, track: Track) -> Array:
    """The ends of the played range at which the extrapolated motion has not been kept."""
    if track not in job.edits or not extrapolates(track):
        return np.empty(0)
    start, end = track.context.played_range
    ends = np.array([np.floor(start), np.ceil(end)])
    differs = change_outside(track, job.edits[track], ends) > job.options.tolerance
    return np.asarray(ends[differs])


def _model(track: Track) -> Curve:
    """The curve whose interpolation, key types and modifiers the new ones take."""
    curves = track.playing.values()
    return max(curves, key=lambda c: (np.ptp(c.values) > 0, c.extrapolates, len(c.co)))


def _require_convertible(track: Track) -> None:
    guards.require_fittable(track)
    for curve in track.playing.values():
        for modifier in curve.modifiers:
            if modifier.changes_values:
                name = modifier.kind.title()
                raise RefusalError(f"its {name} modifier has no equal in another mode")
        if curve.modifiers != (model := _model(track)).modifiers:
            differs = active_modifiers(curve) != active_modifiers(model)
            if differs and np.ptp(curve.values) > 0:
                raise RefusalError("its channels have different modifiers, which cannot be mixed")
    guards.require_sane_spin(np.diff(track.keys.values))


def _convert_group(job: Job, sources: Mapping[Track, Track], mode: str) -> None:
    """`sources` has, for each original, the keys and the motion to follow."""
    segments = Segments(list(sources.values()))
    values = key_values(segments, segments.poses, mode)
    rows = dict(runs(segments.keys.owner))
    for share in rows.values():
        values[:, share] = unwrapped(values[:, share], mode)
    values = values.astype(np.float32).astype(np.float64)

    (first, last), tolerance = segments.ends(values), job.options.tolerance
    holds = (np.abs(last - first) < SAME_VALUE).all(axis=0)
    request = FitRequest.along(segments, segments.poses, tolerance, segments.non_polynomial)
    request = request._replace(mode=mode, values=values, prefer_linear=segments.linear | holds)
    fitted, failed = fit(request, np.flatnonzero(~segments.stepped))
    steps = Pieces.stepped(segments, np.flatnonzero(segments.stepped), values)
    pieces = Pieces.merged([fitted, steps]).by_track(segments)

    failures = {owner: failed[share.start] for owner, share in runs(segments.owner[failed])}

    def edit(track: Track, owner: int) -> Track:
        if (segment := failures.get(owner)) is not None:
            raise _unfit(track, mode, segments.start[segment], segments.end[segment])
        keys = segments.keys.times[rows[owner]], values[:, rows[owner]]
        return _converted(track, mode, *keys, pieces[owner])

    for owner, track in enumerate(sources):
        job.attempt(track, partial(edit, owner=owner))


def _unfit(track: Track, mode: str, start: float, end: float) -> RefusalError:
    way_out = "raise the tolerance, or fix that turn first"
    if RotationType.of(mode) is RotationType.EULER:
        order = best_order(order_table(to_quaternions(track.keys.values, track.mode))).order
        way_out = "try quaternions" + (f" or {order} order" if order != mode else "")
    errors = checks.findings_in([track], checks.EDIT_CHECKS)
    if any(f.severity is Severity.ERROR and f.start < end and f.end > start for f in errors):
        way_out = "it is a flip, so use Fix All first"
    frames = frames_text(start, end)
    return RefusalError(f"the turn at {frames} cannot be kept in that mode: {way_out}")


def _converted(track: Track, mode: str, times: Array, values: Channels, pieces: Pieces) -> Track:
    rotation_type, model = RotationType.of(mode), _model(track)
    stacks = zip(values, carried_modifiers(track, model, rotation_type), strict=True)
    curves = [modelled_on(model, times, each).with_modifiers(stack) for each, stack in stacks]
    if len(times) > len(track.keys.times):
        added = ~np.isin(times, track.keys.times)
        types = np.where(added, np.uint8(KeyType.BREAKDOWN), curves[0]["type"])
        curves = [curve.edited(type=types) for curve in curves]
    name = track.id.as_type(rotation_type)
    result = Track(track.context, name, track.bone, rotation_type, curves, new_mode=mode)
    if len(pieces.segment):
        result, transform = with_pieces(result, pieces)
        if transform:
            result = transform_curves(result, transform)
    if cycles.has_cycles(track):
        result = _repeating_like(result, track)
    return continued_like(result, track)


def _repeating_like(result: Track, track: Track) -> Track:
    cycle = cycles.track_cycle(track)
    if cycle and cycles.closes(track, cycle):
        result = without_offset(result)
    try:
        guards.require_same_cycles(track, result)
    except RefusalError:
        if cycle and cycle.offsets:
            raise RefusalError(
                "Repeat with Offset adds up differently in that mode, unless it is one whole turn"
            ) from None
        raise
    return result
