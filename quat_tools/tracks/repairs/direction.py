"""Set Direction: which way, and how many times, a track turns between two keys."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ... import core
from ...core.arrays import Array, Indices, Quaternions, unit
from ..analysis.arcs import Arcs
from ..analysis.guards import require_fittable, require_sane_spin
from ..analysis.segments import Segments
from ..editing.keys import pin_all_handles
from ..fitting.fitter import fit
from ..fitting.placing import placed
from ..fitting.request import FitRequest, Path
from ..fitting.segment_arcs import segment_arcs
from ..fitting.timing import played_angles
from ..flips.intent import SLACK
from ..live.drafts import without_added_keys_at
from ..model import SAME_POSE, TURN, RefusalError, Track, counted, frames_text, in_degrees
from ..model.batch import key_batches
from ..model.curve import SAME_FRAME
from .flips import without_flips
from .job import Job, Options


class Direction(NamedTuple):
    frame: float
    """The pair of keys around this frame is meant."""
    long_way: bool
    extra_turns: int = 0
    axis: tuple[float, ...] = (0, 0, 1)
    """Local, and used only between equal poses."""
    only_if_long: bool = False


def set_direction(job: Job, direction: Direction) -> None:
    (track,) = job.tracks
    if job.attempt(
        track, partial(_directed_between_poses, direction=direction, options=job.options)
    ):
        poses = without_added_keys_at(track, direction.frame)
        text = _summary(track, poses, job.latest(track), _pair_around(poses, direction.frame))
        job.summarize = lambda _: text


def _summary(track: Track, poses: Track, result: Track, frames: tuple[float, float]) -> str:
    place = f"{track.target}, {frames_text(*frames)}"
    if result is track:
        return f"{place} already turns that way"
    segments, inside = _segments_in(result, Options(frames=frames))
    travel = float(np.degrees(segment_arcs(segments).arcs.angle[inside].sum()))
    added = counted(len(inside) - len(_segments_in(poses, Options(frames=frames))[1]), "key")
    return f"{place} turns {in_degrees(travel)}, with {added} added"


def _pair_around(track: Track, frame: float) -> tuple[float, float]:
    """The pair as a check sees it, so that a flip is one pair even across uneven channels."""
    times = next(key_batches([track])).times
    if len(times) < 2 or not times[0] - SAME_FRAME <= frame <= times[-1] + SAME_FRAME:
        raise RefusalError("the current frame is not between two of its rotation keys")
    pair = min(int(times.searchsorted(frame + SAME_FRAME, "right")) - 1, len(times) - 2)
    if track.stepped(times[pair : pair + 1])[0]:
        raise RefusalError("these keys are stepped, so nothing turns: make them Bézier or Linear")
    return float(times[pair]), float(times[pair + 1])


def _directed_between_poses(track: Track, direction: Direction, options: Options) -> Track:
    """The keys that a rebuild added are no poses, and come back when it follows this edit."""
    require_fittable(track)
    poses = without_added_keys_at(track, direction.frame)
    if poses is not track and direction.long_way and not direction.extra_turns:
        frames = _pair_around(poses, direction.frame)
        if _plays_long(*_segments_in(poses, Options(frames=frames))):
            return track
    result = _directed(poses, direction, options)
    return track if result is poses else result


def _directed(track: Track, direction: Direction, options: Options) -> Track:
    require_sane_spin(np.array([direction.extra_turns * TURN]))
    frames = _pair_around(track, direction.frame)
    options = replace(options, frames=frames, wide_turns=True, spares_ignored=False)
    segments, index = _segments_in(track, options)
    if direction.long_way and not direction.extra_turns and _plays_long(segments, index):
        require_sane_spin(np.diff(segments.keys.values)[:, index])
        return _refitted(track, track, segments, index, segments.poses, SAME_POSE)
    if direction.only_if_long:
        raise RefusalError("there is no long turn here to keep: use Long Way to make one")

    shortened = without_flips([track], options)
    if shortened.refused:
        raise RefusalError(shortened.refused[track])
    short = shortened.tracks[0]
    if not (direction.long_way or direction.extra_turns):
        return short
    segments, index = _segments_in(short, options)
    index = index[[(segments.span[index]).argmax()]]
    base = without_flips([pin_all_handles(track)], options).tracks[0]
    path = _turning_path(segments, index, direction)
    return _refitted(base, short, segments, index, path, options.tolerance)


def _segments_in(track: Track, options: Options) -> tuple[Segments, Indices]:
    segments = Segments([track.without_value_modifiers()])
    return segments, np.flatnonzero(options.covers(track, segments.start, segments.end))


def _plays_long(segments: Segments, index: Indices) -> bool:
    route = segment_arcs(segments)
    # Between q and -q nothing moves, so there is no turn to keep.
    angle = route.arcs.angle[index].sum()
    return bool(route.spins[index].any() or np.pi + SLACK < angle < TURN - SAME_POSE)


def _turning_path(segments: Segments, index: Indices, direction: Direction) -> Path:
    """The arc with its new angle, played with the pair's own easing."""
    route = segment_arcs(segments)
    short = route.arcs.take(index)
    angle, extra = float(short.angle[0]), TURN * direction.extra_turns
    equal = angle < SAME_POSE
    if equal:
        if not any(direction.axis):
            raise RefusalError("the two poses are equal, so an axis has to be chosen")
        turn = unit(np.array([direction.axis], float), 0) * (extra + TURN * direction.long_way)
    else:
        turn = short.turn / angle * (angle - TURN - extra if direction.long_way else angle + extra)
    arc = Arcs.about(short.start, turn)

    def path(index: Indices, u: Array) -> Quaternions:
        if not equal:
            return arc.at(played_angles(segments, route, index, u) / angle)
        eased = u if segments.linear[index[0]] else u * u * (3 - 2 * u)
        return core.multiply(short.at(u), core.multiply(core.conjugate(short.start), arc.at(eased)))

    return path


def _refitted(
    base: Track, model: Track, segments: Segments, index: Indices, path: Path, tolerance: float
) -> Track:
    request = FitRequest.along(segments, path, tolerance, np.ones(len(segments), bool))
    pieces, failed = fit(request, index)
    if len(failed):
        raise RefusalError(
            "keys cannot follow that turn: move them further apart, or use quaternions"
        )
    return placed(base, pieces, model)
