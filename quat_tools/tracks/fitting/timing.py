"""Paths along the segments' arcs, and how far the curves now are from one."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from ... import core
from ...core.arrays import TINY, Array, Indices, components_last, inner, split
from ..analysis.arcs import STILL, Arcs
from ..analysis.segments import OFF_CENTRE, Segments
from ..model import TURN, RotationType, to_quaternions
from .request import Path
from .segment_arcs import SegmentArcs

Easing: TypeAlias = Callable[[Indices, Array], Array]
"""The share ``(segments, samples)`` of their way that sorted segments have gone at fractions."""

# The speed at an end is measured over one and two of these fractions of the segment.
_SPEED_STEP = 1 / 64
# As shares of the mean speed: what that measure cannot tell from a full ease or from none, and
# the speed beyond which a cubic overshoots its other key.
_SAME_SPEED, _FASTEST_END = 0.01, 3
# A segment that is left as it is must do this much better than the tolerance on these samples.
_CLOSE_LOOK, _MARGIN = (np.arange(48) + 1 / 2) / 48, 0.98


def constant_speed(arcs: Arcs) -> Path:
    return lambda index, u: arcs.take(index).at(u)


def played_angles(segments: Segments, route: SegmentArcs, index: Indices, u: Array) -> Array:
    """How far along its arc each segment plays, as an angle."""
    arcs, values = route.arcs.take(index), segments.play(index, u)
    angle = arcs.angle[:, None]
    raw = segments.type is RotationType.QUATERNION
    poses = components_last(values) if raw else to_quaternions(values, segments.mode)
    along, across = arcs.project(poses)
    played = 2 * np.arctan2(across, along)
    result = angle / 2 + core.wrap_angle(played - angle / 2, 2 * TURN)

    # The projection cannot count a spin's turns, nor follow angles that go round the other way.
    ends = arcs.at(np.ones(1))[:, 0]
    opposed = inner(ends, segments.end_poses[1][index]) < 0
    if len(doubtful := np.flatnonzero(route.spins[index] | opposed)):
        rows = segments.first[index[doubtful]]
        first, step = segments.keys.values[:, rows], segments.keys.steps[:, rows]
        share = np.einsum("cpm,cp->pm", values[:, doubtful] - first[..., None], step)
        guess = angle[doubtful] * share / np.square(step).sum(axis=0)[:, None]
        counted = guess + core.wrap_angle(played[doubtful] - guess, 2 * TURN)
        result[doubtful] = np.where(opposed[doubtful, None], guess, counted)
    return np.where(segments.linear[index, None] | (angle < STILL), angle * u, result)


def played_easing(segments: Segments, route: SegmentArcs) -> Easing:
    def easing(index: Indices, u: Array) -> Array:
        angle = route.arcs.angle[index, None]
        shares = played_angles(segments, route, index, u) / np.maximum(angle, STILL)
        return np.where(angle < STILL, u, shares)

    return easing


def end_speeds(easing: Easing, index: Indices) -> Array:
    """``(2, segments)``: how fast each leaves and arrives, as a share of its mean speed."""
    if not len(index):
        return np.ones((2, 0))
    steps = _SPEED_STEP * np.array([1, 2])
    shares = easing(index, np.append(steps, 1 - steps)).T
    near, far = np.stack([shares[:2], 1 - shares[2:]], axis=1)
    # The slope of the parabola through the end and the two samples.
    speeds = np.clip((4 * near - far) / (2 * _SPEED_STEP), -_FASTEST_END, _FASTEST_END)
    nearest = np.clip(np.rint(speeds), 0, 1)
    return np.asarray(np.where(np.abs(speeds - nearest) < _SAME_SPEED, nearest, speeds))


def keep_easing(segments: Segments, route: SegmentArcs) -> Path:
    return lambda i, u: route.arcs.take(i).at_angles(played_angles(segments, route, i, u))


def deviation(segments: Segments, path: Path, index: Indices, u: Array) -> Array:
    """The angle between what plays now and `path`, as ``(segments, samples)``."""
    played = segments.play(index, u)
    if segments.type is not RotationType.QUATERNION:
        played = split(to_quaternions(played, segments.mode), 4)
    along = np.einsum("cpm,pmc->pm", played, path(index, u))
    cosine = np.abs(along) / np.sqrt(np.einsum("cpm,cpm->pm", played, played) + TINY)
    return np.asarray(2 * np.arccos(np.minimum(cosine, 1)))


def already_follows(segments: Segments, path: Path, index: Indices, tolerance: float) -> Indices:
    """Those of the segments that need no change. One sample rules out most."""
    for u in (OFF_CENTRE[:1], _CLOSE_LOOK):
        if len(index):
            index = index[deviation(segments, path, index, u).max(axis=1) <= tolerance * _MARGIN]
    return index
