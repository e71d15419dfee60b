"""The paths that a rebuild follows between keys, and the handles that play slerp exactly."""

from typing import NamedTuple

import numpy as np

from ... import core
from ...core.arrays import Array, inner, length, split, unit
from ..analysis.arcs import HALF_TURN_COSINE, Arcs
from ..analysis.segments import Segments, bernstein
from ..flips import intent
from ..flips.euler import MUCH_SHORTER, second_solution_travel
from ..flips.intent import SLACK
from ..model.key_transform import angle_channels
from ..model.rotation_type import TURN, RotationType, to_quaternions
from .fitter import Path

# Keys closer than float32 can tell apart.
STILL = 2e-6
# The two times at which the cubic is made to meet slerp; these minimise the error between them.
_MEETING_TIMES = np.array([0.101, 0.28])
# An arc that misses the keyed turn by more than this share of it is another motion.
_OTHER_MOTION = 0.35
_SMALLEST_TUMBLE = np.radians(150)


def slerp_controls(arcs: Arcs) -> Array:
    """Cubics ``(4, 4, arcs)`` that Blender, normalising them, plays as slerp.

    In the arc's plane, with x towards its middle, the two handles mirror each other at
    (x, ±y). Asking for the right angle at two times is a 2×2 linear system in x and y.
    """
    half = arcs.angle / 4
    cosine, sine = np.cos(half), np.sin(half)
    b0, b1, b2, b3 = bernstein(_MEETING_TIMES)[..., None]
    slope = np.tan((2 * _MEETING_TIMES[:, None] - 1) * half)
    (a, c), (b, d) = -(b1 + b2) * slope, b2 - b1
    e, f = (b0 + b3) * cosine * slope - (b3 - b0) * sine
    # The system is singular for no turn at all; near there, plain tangents are as good.
    small = half < 0.02
    determinant = a * d - b * c + small
    x = np.where(small, cosine + 2 / 3 * half * sine, (e * d - b * f) / determinant)
    y = np.where(small, sine - 2 / 3 * half * cosine, (a * f - e * c) / determinant)
    # Turned back from the middle, each control point is a mix of `start` and `heading`.
    along = (1, x * cosine + y * sine, x * cosine - y * sine, cosine * cosine - sine * sine)
    across = (0, x * sine - y * cosine, x * sine + y * cosine, 2 * cosine * sine)
    controls = np.empty((4, 4, len(half)))
    for point, first, second in zip(controls, along, across, strict=True):
        np.multiply(arcs.start.T, first, out=point)
        point += arcs.heading.T * second
    return controls


class SegmentArcs(NamedTuple):
    """The arc of each segment."""

    arcs: Arcs
    spins: Array
    """Euler or axis-angle segments keyed to turn over 180°."""
    multi_axis_spins: Array
    """Spins that no single arc can follow."""


def nearest_arcs(short: Arcs, turns: Array) -> Arcs:
    """Between the same poses, the arcs that come nearest to these rotation vectors."""
    axis = unit(np.where(short.angle[:, None] < 1e-5, turns, short.turn), 0)
    angle = short.angle + TURN * np.rint((inner(turns, axis) - short.angle) / TURN)
    return Arcs.about(short.start, axis * angle[:, None])


def segment_arcs(segments: Segments, *, keep_turns: bool = False) -> SegmentArcs:
    """The shortest arcs, except where the keys ask for more, as wide turns and spins do.

    With `keep_turns`, that includes Euler keys that go the long way, or tumble, although no single
    angle changes by over 180°.
    """
    start, end = segments.end_poses
    arcs = Arcs.between(start, end, shortest=segments.type is not RotationType.QUATERNION)
    first, last = segments.ends(segments.keys.values)
    spins = (np.abs(last - first) * angle_channels(segments.type) > np.pi + SLACK).any(axis=0)
    long_way, meant, multi_axis_spins = np.zeros((3, len(spins)), bool)
    if keep_turns and segments.type is RotationType.EULER:
        # Quaternions follow the angles without a jump, so their signs tell the way that it goes.
        long_way, meant = inner(start, end) < -HALF_TURN_COSINE, _look_like_tumbles(segments)
    if len(index := np.flatnonzero(spins | long_way | meant)):
        played = _mean_turns(first[:, index], last[:, index], segments.mode)
        turned = nearest_arcs(arcs.take(index), played)
        no_arc = length(turned.turn - played) > _OTHER_MOTION * length(played)
        multi_axis_spins[index] = (no_arc & spins[index]) | meant[index]
        spins[index] |= ~no_arc & (turned.angle > np.pi)
        kept = spins[index]
        arcs.heading[spins], arcs.angle[spins] = turned.heading[kept], turned.angle[kept]
    return SegmentArcs(arcs, spins, multi_axis_spins)


def _look_like_tumbles(segments: Segments) -> Array:
    """Large steps on several axes that climb steadily, or only resemble a second solution."""
    first, last = segments.ends(segments.keys.values)
    size = np.abs(last - first)
    travel, result = size.sum(axis=0), (size > intent.JUMP).sum(axis=0) > 1
    if len(index := np.flatnonzero(result)):
        other = second_solution_travel(first[:, index], last[:, index], segments.mode)
        steady = intent.is_tumble(segments.keys, segments.first[index])
        # Near gimbal lock, large steps cancel each other and the pose hardly turns.
        path = first[:, index, None] + (last - first)[:, index, None] * np.linspace(0, 1, 17)
        poses = to_quaternions(path, segments.mode)
        turns_far = core.angle_between(poses[:, :-1], poses[:, 1:]).sum(axis=1) > _SMALLEST_TUMBLE
        result[index] = turns_far & (steady | (other < travel[index] / MUCH_SHORTER))
    return np.asarray(result)


def _mean_turns(first: Array, last: Array, mode: str) -> Array:
    """The rotation vectors that add up as angles go evenly from `first` to `last`."""
    step = (last - first)[..., None]
    nudge = 1e-3 / np.abs(step).max(axis=0)
    # The golden ratio spreads the samples so that no whole number of turns can hide among them.
    places = first[..., None] + step * (np.arange(1, 25) * 0.618034 % 1)
    here, next_ = (to_quaternions(p, mode) for p in (places, places + step * nudge))
    turns = core.to_rotation_vector(core.multiply(core.conjugate(here), next_))
    return np.asarray(turns.mean(axis=1) / nudge)


def constant_speed(arcs: Arcs) -> Path:
    return lambda index, u: arcs.take(index).at(u)


def progress(segments: Segments, route: SegmentArcs, index: Array, u: Array) -> Array:
    """How far along its arc each segment plays, as an angle."""
    arcs, values = route.arcs.take(index), segments.play(index, u)
    angle = arcs.angle[:, None]
    raw = segments.type is RotationType.QUATERNION
    along, across = arcs.project(
        np.moveaxis(values, 0, -1) if raw else to_quaternions(values, segments.mode)
    )
    played = 2 * np.arctan2(across, along)
    result = angle / 2 + core.wrap_angle(played - angle / 2, 2 * TURN)

    # The projection cannot count a spin's turns, nor follow angles that go round the other way.
    ends = arcs.at(np.ones(1))[:, 0]
    opposed = inner(ends, segments.end_poses[1][index]) < 0
    if len(doubtful := np.flatnonzero(route.spins[index] | opposed)):
        rows = segments.first[index[doubtful]]
        first, step = (
            segments.keys.values[:, rows],
            segments.keys.values[:, rows + 1] - segments.keys.values[:, rows],
        )
        share = np.einsum("cpm,cp->pm", values[:, doubtful] - first[..., None], step)
        guess = angle[doubtful] * share / np.square(step).sum(axis=0)[:, None]
        counted = guess + core.wrap_angle(played[doubtful] - guess, 2 * TURN)
        result[doubtful] = np.where(opposed[doubtful, None], guess, counted)
    return np.where(segments.linear[index, None] | (angle < STILL), angle * u, result)


def keep_easing(segments: Segments, route: SegmentArcs) -> Path:
    return lambda index, u: route.arcs.take(index).at_angles(progress(segments, route, index, u))


def deviation(segments: Segments, path: Path, index: Array, u: Array) -> Array:
    """The angle between what plays now and `path`, as ``(segments, samples)``."""
    played = segments.play(index, u)
    if segments.type is not RotationType.QUATERNION:
        played = split(to_quaternions(played, segments.mode), 4)
    along = np.einsum("cpm,pmc->pm", played, path(index, u))
    cosine = np.abs(along) / np.sqrt(np.einsum("cpm,cpm->pm", played, played) + 1e-30)
    return np.asarray(2 * np.arccos(np.minimum(cosine, 1)))


def already_follows(segments: Segments, path: Path, index: Array, tolerance: float) -> Array:
    """Those of the segments that need no change. One sample rules out most."""
    for u in (np.array([0.3]), (np.arange(48) + 0.5) / 48):
        if len(index):
            index = index[deviation(segments, path, index, u).max(axis=1) <= tolerance * 0.98]
    return index
