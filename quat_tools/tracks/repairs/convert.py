"""Convert tracks to another rotation mode, keeping their motion."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

import numpy as np

from ...core import Array
from .. import cycles
from ..curve import Curve
from ..editing import modelled_on
from ..fitting.fitter import Goal, fit, require_sane_spin, require_sane_tolerance
from ..fitting.pieces import Pieces
from ..fitting.placing import require_fittable, with_pieces
from ..forms import SAME_POSE, Form, to_quaternions
from ..orders import best_order, order_table, unwrapped
from ..respell import require_same_poses, require_unread, respelled
from ..segments import Segments
from ..table import runs
from ..track import RefusalError, Track
from ..wording import frames_text
from .job import Job
from .planning import key_values
from .rebuild import FIT_BATCH_KEYS


def convert(job: Job, mode: str) -> None:
    """Each edit is a track of another form, or of the same form in another Euler order."""
    require_sane_tolerance(job.options.tolerance)
    for batch in job.batches(FIT_BATCH_KEYS):
        by_mode: dict[str, list[Track]] = defaultdict(list)
        for track in batch:
            if job.admits(track, _require_convertible):
                by_mode[track.mode].append(track)
        for tracks in by_mode.values():
            _convert_group(job, tracks, mode)


def _model(track: Track) -> Curve:
    """The curve whose interpolation, key types and modifiers the new ones take."""
    return max(track.playing.values(), key=lambda curve: (np.ptp(curve.values) > 0, len(curve.co)))


def _require_convertible(track: Track) -> None:
    require_unread(track)
    require_fittable(track)
    if blends := track.host.blends(track):
        raise RefusalError(
            f"the NLA of {blends[0].owner} blends it, and each mode blends differently: "
            "mute those strips, or bake the NLA"
        )
    for curve in track.playing.values():
        for modifier in curve.modifiers:
            if modifier.changes_values:
                name = modifier.kind.title()
                raise RefusalError(f"its {name} modifier has no equal in another mode: bake it")
        if np.ptp(curve.values) > 0 and curve.modifiers != _model(track).modifiers:
            raise RefusalError("its channels have different modifiers: give them all the same")
    require_sane_spin(np.diff(track.keys.values))


def _convert_group(job: Job, tracks: Sequence[Track], mode: str) -> None:
    segments = Segments([track.bare() for track in tracks])
    values = key_values(segments, segments.poses, mode)
    rows = dict(runs(segments.row_owner))
    for share in rows.values():
        values[:, share] = unwrapped(values[:, share], mode)
    values = values.astype(np.float32).astype(np.float64)

    everywhere = np.ones(len(segments), bool)
    first, last = segments.ends(values)
    holds = (np.abs(last - first) < 1e-6).all(axis=0)
    goal = Goal(
        segments,
        segments.poses,
        mode,
        values,
        job.options.tolerance,
        rough=segments.rough,
        may_split=everywhere,
        may_leave_frames=everywhere,
        prefer_linear=segments.linear | holds,
    )
    fitted, failed = fit(goal, np.flatnonzero(~segments.stepped))
    steps = Pieces.stepped(segments, np.flatnonzero(segments.stepped), values)
    pieces = Pieces.merged([fitted, steps])

    failures = {owner: failed[share.start] for owner, share in runs(segments.owner[failed])}
    shares = dict(runs(segments.owner[pieces.segment]))
    for owner, track in enumerate(tracks):
        if owner in failures:
            frames = segments.start[failures[owner]], segments.end[failures[owner]]
            job.refused[track] = str(_unfit(track, mode, *frames))
        own = pieces.take(shares.get(owner, slice(0)))
        job.attempt(
            track, partial(_converted, mode=mode, values=values[:, rows[owner]], pieces=own)
        )


def _unfit(track: Track, mode: str, start: float, end: float) -> RefusalError:
    way_out = "raise the tolerance, or fix that turn first"
    if Form.of(mode) is Form.EULER:
        order = best_order(order_table(to_quaternions(track.keys.values, track.mode))).order
        way_out = "try quaternions" + (f" or {order} order" if order != mode else "")
    return RefusalError(
        f"the turn at {frames_text(start, end)} cannot be kept in that mode: {way_out}"
    )


def _converted(track: Track, mode: str, values: Array, pieces: Pieces) -> Track:
    form, times, model = Form.of(mode), track.keys.times, _model(track)
    path = track.path.removesuffix(track.form.property_name) + form.property_name
    curves = [modelled_on(model, times, channel) for channel in values]
    result = Track(track.host, path, track.bone, form, curves, new_mode=mode)
    if len(pieces.segment):
        result, spelling = with_pieces(result, pieces)
        if spelling:
            result = respelled(result, spelling)
    cycle = cycles.track_cycle(track)
    if cycle and cycles.closes(track, cycle):
        result = cycles.without_offset(result)
    elif cycle and cycle.offsets and Form.QUATERNION in (form, track.form):
        raise RefusalError(
            "Repeat with Offset adds up differently in that mode: key one whole turn"
        )
    if cycles.has_cycles(track):
        require_same_poses(track, result, cycles.later_times(track), SAME_POSE)
    elif any(curve.extrapolates for curve in track.playing.values()):
        beyond = np.array([1, 10, 100.0])
        outside = np.concatenate([times[0] - beyond, times[-1] + beyond])
        require_same_poses(track, result, outside, SAME_POSE * 5)
    return result
