"""What the fitter needs to know about each rotation mode."""

from abc import ABC, abstractmethod
from functools import partial

import numpy as np

from ... import core
from ...core.arrays import TINY, Array, Channels, Quaternions, cross, inner, length, split, unit
from ...core.euler import euler_from_planes, euler_planes, order_axes
from ..flips.euler import second_solution_travel
from ..model import TURN, RotationType, to_quaternions
from ..model.rotation_type import from_quaternions

# Nearer than this to gimbal lock, or to no rotation, an angle or axis is only rounding noise.
_SINGULAR = 1e-5
# A quaternion that shrinks below this share plays well here, but not after the smallest edit.
_SHORTEST = 0.4
_OTHER_AXIS = 1e-2  # radians
# A check takes an axis that swings by 120° for reversed. This makes that count as over 180°.
_SWING_WEIGHT = 1.51


def _continued(start: Array, angles: Array, period: float) -> Array:
    """Angles ``(count, samples)`` shifted by whole periods to run on smoothly from `start`."""
    turns = np.rint(np.diff(angles, prepend=start[:, None]) / period)
    return np.asarray(angles - period * turns.cumsum(axis=1)) if turns.any() else angles


def _aligned(start: Channels, vectors: Channels) -> Array:
    """Signs that make channels-first `vectors` run on smoothly from `start`."""
    previous = np.concatenate([start[..., None], vectors[..., :-1]], axis=-1)
    reverses = np.einsum("cpm,cpm->pm", previous, vectors) < 0
    return np.asarray(1 - 2 * np.logical_xor.accumulate(reverses, axis=1))


class Representation(ABC):
    """Values are channels first: ``(channels, count)`` or ``(channels, count, samples)``."""

    def __init__(self, mode: str) -> None:
        self.mode = mode

    @staticmethod
    def of(mode: str) -> "Representation":
        if RotationType.of(mode) is RotationType.EULER:
            return EulerRepresentation(mode)
        return (QuaternionRepresentation if mode == "QUATERNION" else AxisAngleRepresentation)(mode)

    def key_values(self, poses: Quaternions, before: Quaternions, after: Quaternions) -> Channels:
        """Values for keys. The poses just before and after settle what a pose leaves open."""
        return from_quaternions(poses, self.mode)

    @abstractmethod
    def follow(self, poses: Quaternions, start: Channels, end: Channels, u: Array) -> Channels:
        """Values for the poses that run on without a jump from `start`.

        Where a pose leaves a value open, it is taken `u` of the way from `start` to `end`.
        """

    @abstractmethod
    def step(self, start: Channels, end: Channels) -> Array:
        """The angle by which a check would judge two keys."""

    def error(self, values: Channels, wanted: Channels) -> Array:
        return core.angle_between(*(to_quaternions(v, self.mode) for v in (values, wanted)))


class QuaternionRepresentation(Representation):
    def follow(self, poses: Quaternions, start: Channels, end: Channels, u: Array) -> Channels:
        values = split(poses, 4)
        first, last = length(start.T)[:, None], length(end.T)[:, None]
        return np.asarray(values * (_aligned(start, values) * (first + (last - first) * u)))

    def step(self, start: Channels, end: Channels) -> Array:
        return core.angle_between(start.T, end.T, shortest=False)

    def error(self, values: Channels, wanted: Channels) -> Array:
        dot = partial(np.einsum, "cpm,cpm->pm")
        along, own, other = dot(values, wanted), dot(values, values), dot(wanted, wanted)
        sine = np.sqrt(np.maximum(1 - along * along / (own * other + TINY), 0))
        return np.asarray(np.where(along > _SHORTEST * other, 2 * sine, np.pi))


class EulerRepresentation(Representation):
    """Uses half the sum and half the difference of the outer angles, of which lock loses one."""

    def _plane_angles(self, values: Channels) -> tuple[Array, Array, Array]:
        first, middle, last, hand = order_axes(self.mode)
        tilt = hand * values[middle] / 2 + np.pi / 4
        return (values[last] + values[first]) / 2, (values[last] - values[first]) / 2, tilt

    def key_values(self, poses: Quaternions, before: Quaternions, after: Quaternions) -> Channels:
        planes = np.array(euler_planes(poses, self.mode)).reshape(2, 2, -1)
        sizes = np.hypot(planes[:, 0], planes[:, 1])
        for nearby in (after, before, (1, 0, 0, 0)):
            open_ = np.hypot(planes[:, :1], planes[:, 1:]) < _SINGULAR
            hint = np.array(euler_planes(nearby, self.mode)).reshape(2, 2, -1)
            planes = np.where(open_, hint, planes)
        half_sum, half_difference = np.arctan2(planes[:, 1], planes[:, 0])
        tilt = np.arctan2(sizes[1], sizes[0])
        euler = euler_from_planes(half_sum, half_difference, tilt, self.mode)
        return core.wrap_angle(euler).T

    def follow(self, poses: Quaternions, start: Channels, end: Channels, u: Array) -> Channels:
        a, b, c, d = euler_planes(poses, self.mode)
        origin, goal = self._plane_angles(start), self._plane_angles(end)
        angles, sizes = [], []
        for x, y, first, last in zip((a, c), (b, d), origin, goal, strict=False):
            size, raw = np.sqrt(x * x + y * y), np.arctan2(y, x)
            if (locked := size < _SINGULAR).any():
                raw = np.where(locked, first[:, None] + (last - first)[:, None] * u, raw)
            # Half a turn here equals a negative size: the path has passed through lock.
            angle = _continued(first, raw, np.pi)
            angles.append(angle)
            if angle is not raw:
                size = np.where(np.rint((angle - raw) / np.pi).astype(int) & 1, -size, size)
            sizes.append(size)
        tilt = _continued(origin[2], np.arctan2(sizes[1], sizes[0]), np.pi)
        return np.moveaxis(euler_from_planes(angles[0], angles[1], tilt, self.mode), -1, 0)

    def step(self, start: Channels, end: Channels) -> Array:
        size = np.abs(end - start)
        # A check would take a key that is nearer in its second solution for a flip.
        mirrored = second_solution_travel(start, end, self.mode) < size.sum(axis=0)
        return np.asarray(np.where(mirrored, np.pi, size.max(axis=0)))

    def error(self, values: Channels, wanted: Channels) -> Array:
        first, middle, last, hand = order_axes(self.mode)
        miss = values - wanted
        # The outer axes lean towards each other by the middle angle. Exact for small misses.
        lean = np.sin(wanted[middle].astype(np.float32)) * (-2 * hand)
        squared = np.einsum("cpm,cpm->pm", miss, miss) + lean * miss[first] * miss[last]
        return np.asarray(np.sqrt(np.abs(squared)))


class AxisAngleRepresentation(Representation):
    def key_values(self, poses: Quaternions, before: Quaternions, after: Quaternions) -> Channels:
        values = from_quaternions(poses, self.mode)
        vectors = np.array([before[:, 1:], after[:, 1:]])
        arriving, leaving = np.where(length(vectors)[..., None] < _SINGULAR, 0, unit(vectors, 0))
        axis = unit(np.where(leaving.any(axis=1)[:, None], leaving, arriving), (0, 1, 0))
        # Between turns about two different axes, only a zero axis suits both.
        axis[length(cross(arriving, leaving)) > _OTHER_AXIS] = 0
        still = length(poses[:, 1:]) < _SINGULAR
        values[1:, still], values[0, still] = axis[still].T, 0
        return values

    def follow(self, poses: Quaternions, start: Channels, end: Channels, u: Array) -> Channels:
        sine = length(poses[..., 1:])
        axes = np.moveaxis(unit(poses[..., 1:], 0), -1, 0)
        axes = np.where(sine < _SINGULAR, unit(start[1:].T, (0, 1, 0)).T[..., None], axes)
        axes = axes * _aligned(start[1:], axes)
        angle = 2 * np.arctan2(inner(poses[..., 1:], np.moveaxis(axes, 0, -1)), poses[..., 0])
        return np.concatenate([_continued(start[0], angle, TURN)[None], axes])

    def step(self, start: Channels, end: Channels) -> Array:
        swing = np.arccos(np.clip(inner(unit(start[1:].T, 0), unit(end[1:].T, 0)), -1, 1))
        return np.asarray(np.maximum(np.abs(end[0] - start[0]), _SWING_WEIGHT * swing))
