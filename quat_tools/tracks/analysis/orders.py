"""How well each Euler order would carry a series of poses."""

import math
from typing import NamedTuple

import numpy as np

from ... import core
from ...core.algebra import unit_angle
from ...core.arrays import Array, Channels, Indices, Mask, Quaternions, components_last
from ...core.euler import order_axes
from ..model import KeyTransform
from ..model.key_transform import nearest_correction, values_near
from .arcs import Arcs

# Nearer than this, the outer angles have to swing about three times as far as the pose turns.
NEAR_LOCK = math.radians(20)
_SAMPLE_BUDGET, _MOST_SAMPLES = 15_000, 63  # for a whole track, and for one segment


class OrderScore(NamedTuple):
    order: str
    lock_distance: float
    """How near the rotation comes to gimbal lock, on the keys or between them."""
    stray: float
    """The largest angle between linear Euler angles and slerp."""


def lock_distance(middle_angle: Array) -> Array:
    return np.abs(core.wrap_angle(middle_angle - np.pi / 2, np.pi))


def unwrapped(values: Channels, mode: str) -> Channels:
    """The same poses, each in the numbers that lie nearest to the key before."""
    index = np.arange(len(values[0]))
    scale, offset = nearest_correction(mode, values[:, 1:], values[:, :-1])
    return KeyTransform.chained(index[:-1], index[1:], scale, offset).apply(values, index)


def _arc_lock_distances(arcs: Arcs) -> dict[str, Array]:
    """By order, for each arc. Exact: the sine of the middle angle is a sine wave along an arc."""
    quarter_turns = np.broadcast_to(np.linspace(0, np.pi, 3), (len(arcs.angle), 3))
    matrices = core.to_matrix(arcs.at_angles(quarter_turns))
    firsts, _, lasts, _ = zip(*map(order_axes, core.EULER_ORDERS), strict=True)
    # Each is (orders, arcs).
    start, quarter, half = matrices[..., lasts, firsts].transpose(1, 2, 0)
    mean = (start + half) / 2
    peak: Array = np.arctan2(quarter - mean, start - mean) % np.pi
    largest: Array = np.abs(start)
    for angle in (np.minimum(peak, arcs.angle), arcs.angle):
        sine: Array = mean + (start - mean) * np.cos(angle) + (quarter - mean) * np.sin(angle)
        largest = np.maximum(largest, abs(sine))
    return dict(zip(core.EULER_ORDERS, np.arccos(largest.clip(max=1)), strict=True))


class _EulerLines(NamedTuple):
    """For each of the arcs, the linear Euler angles between its ends."""

    arcs: Arcs
    start: Channels
    step: Channels
    order: str

    def take(self, rows: Indices) -> "_EulerLines":
        return _EulerLines(
            self.arcs.take(rows), self.start[:, rows], self.step[:, rows], self.order
        )

    def strays(self, fractions: Array) -> Array:
        """``(samples, arcs)``: the angle from the arc, at fractions that broadcast to this."""
        path = self.start[:, None] + self.step[:, None] * fractions
        poses = core.from_euler(components_last(path), self.order)
        return unit_angle(poses, self.arcs.at(fractions.T).swapaxes(0, 1))

    def may_exceed(self, limit: Array, at_ends: Array, width: Array | float) -> Mask:
        """False if the stray provably stays within `limit` over a part of each arc.

        The part is `width` of the arc, and strays by at most `at_ends` at its ends. Between those
        the stray can rise only by bending. Its second derivative is at most the line's angular
        acceleration plus a term for the curvature of the sphere, in a turn of up to 180°.
        """
        x, y, z = np.abs(self.step)
        speed, acceleration = x + y + z, x * y + y * z + z * x
        bend = acceleration + speed**2 * limit / 3
        return np.asarray((speed > np.pi) | (at_ends + bend * width**2 / 8 > limit))


def _largest_strays(lines: _EulerLines, owner: Indices, firsts: Indices) -> Array:
    """For each track, over even samples of its arcs, less those that cannot be its largest."""
    # Many keys mean small steps, whose error is a single bump that peaks in the middle.
    shares: Array = _SAMPLE_BUDGET // np.bincount(owner)
    counts: Array = (shares.clip(1, _MOST_SAMPLES) | 1)[owner]
    strays = lines.strays(np.array([[1 / 2]]))[0]

    def largest() -> Array:
        return np.asarray(np.maximum.reduceat(strays, firsts))

    unsure = lines.may_exceed(largest()[owner], strays, 1 / 2) & (counts > 1)
    for count in np.unique(counts[unsure]).tolist():
        rows = np.flatnonzero(unsure & (counts == count))
        chosen, stride = lines.take(rows), math.isqrt(count + 1)
        coarse = chosen.strays(np.arange(stride, count + 1, stride)[:, None] / (count + 1))
        strays[rows] = np.maximum(strays[rows], coarse.max(axis=0))
        # Nothing strays at a key.
        coarse = np.pad(coarse, ((1, 1), (0, 0)))
        at_ends, limit = np.maximum(coarse[:-1], coarse[1:]), largest()[owner[rows]]
        part, line = np.nonzero(chosen.may_exceed(limit, at_ends, stride / (count + 1)))
        between: Array = (stride * part + np.arange(1, stride)[:, None]).clip(max=count)
        fine = chosen.take(line).strays(between / (count + 1))
        np.maximum.at(strays, rows[line], fine.max(axis=0))
    return largest()


def order_tables(poses: Quaternions, owner: Indices) -> list[list[OrderScore]]:
    """For many tracks end to end. `owner` numbers them from 0, and each has at least one pose."""
    # A track's last pose is a segment that stays where it is, so that every track has one.
    following = np.arange(len(poses)) + np.append(owner[1:] == owner[:-1], False)
    firsts = np.flatnonzero(np.diff(owner, prepend=-1))
    arcs = Arcs.between(poses, poses[following])
    columns = []
    for order, distances in _arc_lock_distances(arcs).items():
        start = core.to_euler(poses, order).T
        end = values_near(order, start[:, following], start)
        # Linear angles pass through lock wherever two keys lie on either side of it.
        before, after = (np.floor(a[order_axes(order)[1]] / np.pi + 1 / 2) for a in (start, end))
        distances[before != after] = 0
        nearest = np.minimum.reduceat(distances, firsts).tolist()
        furthest = _largest_strays(
            _EulerLines(arcs, start, end - start, order), owner, firsts
        ).tolist()
        columns.append([OrderScore(order, *each) for each in zip(nearest, furthest, strict=True)])
    return list(map(list, zip(*columns, strict=True)))


def order_table(poses: Quaternions) -> list[OrderScore]:
    if not np.ptp(poses, axis=0).any():
        # Many bones of a rig are keyed but still, and a still pose strays from nothing.
        matrix = core.to_matrix(poses[0])
        axes = map(order_axes, core.EULER_ORDERS)
        distances = [math.acos(min(abs(matrix[last, first]), 1)) for first, _, last, _ in axes]
        return [OrderScore(*each, 0.0) for each in zip(core.EULER_ORDERS, distances, strict=True)]
    return order_tables(poses, np.zeros(len(poses), np.intp))[0]


def best_order(scores: list[OrderScore]) -> OrderScore:
    """The straightest of the orders that stay clear of lock; of equals, the clearest."""

    def badness(score: OrderScore) -> tuple[bool, float, float]:
        stray = round(math.degrees(score.stray), 1)
        return score.lock_distance <= NEAR_LOCK, stray, -score.lock_distance

    return min(scores, key=badness)
