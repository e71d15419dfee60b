"""How well each Euler order would carry a series of poses."""

import math
from typing import NamedTuple

import numpy as np

from ... import core
from ...core.arrays import Array, Channels, Quaternions
from ...core.euler import order_axes
from ..model import KeyTransform
from ..model.key_transform import nearest_correction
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


def arc_lock_distance(arcs: Arcs, order: str) -> Array:
    """Exact: the sine of the middle angle is a plain sine wave along an arc."""
    first, _, last, _ = order_axes(order)
    quarter_turns = np.broadcast_to(np.linspace(0, np.pi, 3), (len(arcs.angle), 3))
    start, quarter, half = core.to_matrix(arcs.at_angles(quarter_turns))[..., last, first].T
    mean = (start + half) / 2
    peak = np.arctan2(quarter - mean, start - mean) % np.pi
    angles = np.stack([0 * peak, np.minimum(peak, arcs.angle), arcs.angle])
    sines = mean + (start - mean) * np.cos(angles) + (quarter - mean) * np.sin(angles)
    return np.asarray(np.arccos(np.minimum(np.abs(sines).max(axis=0), 1)))


def order_table(poses: Quaternions) -> list[OrderScore]:
    if not np.ptp(poses, axis=0).any():
        # Many bones of a rig are keyed but still, and a still pose strays from nothing.
        matrix = core.to_matrix(poses[0])
        axes = map(order_axes, core.EULER_ORDERS)
        distances = [math.acos(min(abs(matrix[last, first]), 1)) for first, _, last, _ in axes]
        return [OrderScore(*each, 0.0) for each in zip(core.EULER_ORDERS, distances, strict=True)]
    arcs = Arcs.between(poses[:-1], poses[1:])
    # Many keys mean small steps, whose error is a single bump that peaks in the middle.
    count = int(np.clip(_SAMPLE_BUDGET // len(poses), 1, _MOST_SAMPLES)) | 1
    fractions = np.linspace(0, 1, count + 2)[1:-1]
    slerp = arcs.at(fractions)
    scores = []
    for order in core.EULER_ORDERS:
        keys = unwrapped(core.to_euler(poses, order).T, order)
        path = keys[:, :-1, None] + np.diff(keys)[..., None] * fractions
        stray = core.angle_between(core.from_euler(np.moveaxis(path, 0, -1), order), slerp).max()
        # Linear angles pass through lock wherever two keys lie on either side of it.
        side = np.floor(keys[order_axes(order)[1]] / np.pi + 1 / 2)
        distance = 0.0 if np.ptp(side) else float(arc_lock_distance(arcs, order).min())
        scores.append(OrderScore(order, distance, float(stray)))
    return scores


def best_order(scores: list[OrderScore]) -> OrderScore:
    """The straightest of the orders that stay clear of lock; of equals, the clearest."""

    def badness(score: OrderScore) -> tuple[bool, float, float]:
        stray = round(math.degrees(score.stray), 1)
        return score.lock_distance <= NEAR_LOCK, stray, -score.lock_distance

    return min(scores, key=badness)
