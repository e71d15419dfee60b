"""Which arc each segment is meant to follow: the shortest, or a wide turn or a spin."""

from typing import NamedTuple

import numpy as np

from ... import core
from ...core.arrays import Array, Channels, Mask, inner, length, unit
from ..analysis.arcs import HALF_TURN_COSINE, NO_AXIS, Arcs
from ..analysis.segments import Segments
from ..analysis.velocity import turn_between
from ..flips import intent
from ..flips.euler import MUCH_SHORTER, second_solution_travel
from ..flips.intent import SLACK
from ..model import TURN, RotationType, to_quaternions
from ..model.key_transform import angle_channels

# An arc that misses the keyed turn by more than this share of it is another motion.
_OTHER_MOTION = 0.35
_SMALLEST_TUMBLE = np.radians(150)
# Radians: the step over which a velocity is measured.
_NUDGE = 1e-3
# The golden ratio spreads the samples so that no whole number of turns can hide among them.
_SPREAD = np.arange(1, 25) * 0.618034 % 1


class SegmentArcs(NamedTuple):
    """The arc of each segment."""

    arcs: Arcs
    spins: Mask
    """Euler or axis-angle segments keyed to turn over 180°."""
    multi_axis_spins: Mask
    """Spins that no single arc can follow."""


def nearest_arcs(short: Arcs, turns: Array) -> Arcs:
    """Between the same poses, the arcs that come nearest to these rotation vectors."""
    axis = unit(np.where(short.angle[:, None] < NO_AXIS, turns, short.turn), 0)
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


def _look_like_tumbles(segments: Segments) -> Mask:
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


def _mean_turns(first: Channels, last: Channels, mode: str) -> Array:
    """The rotation vectors that add up as angles go evenly from `first` to `last`."""
    step = (last - first)[..., None]
    nudge = _NUDGE / np.abs(step).max(axis=0)
    places = first[..., None] + step * _SPREAD
    here, next_ = (to_quaternions(p, mode) for p in (places, places + step * nudge))
    turns = turn_between(here, next_)
    return np.asarray(turns.mean(axis=1) / nudge)
