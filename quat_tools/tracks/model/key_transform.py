"""Other numbers for the same poses: q and -q, whole turns, the second Euler solution."""

from typing import NamedTuple

import numpy as np

from ...core.arrays import Array, Channels, Indices, Mask
from ...core.euler import order_axes
from .curve import SAME_FRAME
from .rotation_type import TURN, RotationType

# Radians. Whole turns that cancel each other leave less than this.
_NO_OFFSET = 1e-9
# A count beyond this comes from a key that is not a number.
_ABSURD_TURNS = 1e9


class KeyTransform(NamedTuple):
    """Values become ``value * scale + offset``, with one scale and offset for each run of keys.

    Break `i` lies between the poses at `before[i]` and `after[i]`, and starts run ``i + 1``.
    """

    before: Array
    after: Array
    scale: Array
    """``(channels, runs)``"""
    offset: Array

    @staticmethod
    def chained(before: Array, after: Array, scale: Array, offset: Array) -> "KeyTransform":
        """From each break's own correction, which is relative to the run before it."""
        scales = np.ones((len(scale), len(before) + 1))
        offsets = np.zeros_like(scales)
        np.cumprod(scale, axis=1, out=scales[:, 1:])
        np.cumsum(offset * scales[:, :-1], axis=1, out=offsets[:, 1:])
        offsets[np.abs(offsets) < _NO_OFFSET] = 0
        return KeyTransform(before, after, scales, offsets)

    def run_at(self, times: Array) -> Indices:
        runs: Array = (self.after - SAME_FRAME).searchsorted(times)
        return runs

    def apply(self, values: Channels, run: Indices) -> Channels:
        return np.asarray(values * self.scale[:, run] + self.offset[:, run])

    def with_break(self, before: float, after: float) -> "KeyTransform":
        """The same transform, with one run cut in two."""
        run = int(self.after.searchsorted(after, "right"))
        source = np.insert(np.arange(self.scale.shape[1]), run, run)
        befores, afters = np.insert(self.before, run, before), np.insert(self.after, run, after)
        return KeyTransform(befores, afters, self.scale[:, source], self.offset[:, source])

    def undoing(self, run: int, start: float = -np.inf) -> "KeyTransform":
        """Keep the runs from `start` on in step with each other, but leave `run` as keyed."""
        later = np.append(-np.inf, self.after) >= start
        scale = np.where(later, self.scale[:, [run]], 1)
        offset = np.where(later, self.offset[:, [run]], 0)
        return self._replace(scale=self.scale / scale, offset=(self.offset - offset) / scale)


def mirror(mode: str) -> tuple[Array, Array]:
    """The scale and offset, as columns, that give a pose's other numbers, whole turns aside."""
    rotation_type = RotationType.of(mode)
    if rotation_type is not RotationType.EULER:
        return -np.ones((4, 1)), np.zeros((4, 1))
    scale = np.ones((3, 1))
    scale[order_axes(mode)[1]] = -1
    return scale, np.full((3, 1), np.pi)


def angle_channels(rotation_type: RotationType) -> Mask:
    """A column that marks the channels to which whole turns can be added."""
    count = {RotationType.EULER: 3, RotationType.AXIS_ANGLE: 1}.get(rotation_type, 0)
    return np.asarray(np.arange(rotation_type.size)[:, None] < count)


def correction(
    mode: str, values: Channels, goal: Channels, mirrored: Mask, wrapped: Mask | bool = True
) -> tuple[Array, Array]:
    """The scale and offset that bring `values` near `goal`, mirroring the chosen ones."""
    mirror_scale, mirror_offset = mirror(mode)
    scale, offset = np.where(mirrored, mirror_scale, 1), np.where(mirrored, mirror_offset, 0)
    turns = np.rint((goal - values * scale - offset) / TURN)
    # Beside a bad key there is nothing to go by, and its NaN must not reach the later keys.
    turns[~(np.abs(turns) < _ABSURD_TURNS)] = 0
    return scale, offset + TURN * turns * (angle_channels(RotationType.of(mode)) & wrapped)


def nearest_correction(mode: str, values: Channels, goal: Channels) -> tuple[Array, Array]:
    """Like `correction`, mirroring wherever that comes nearer."""
    misses = []
    for mirrored in (False, True):
        scale, offset = correction(mode, values, goal, np.array(mirrored))
        misses.append(np.square(values * scale + offset - goal).sum(axis=0))
    return correction(mode, values, goal, misses[1] < misses[0])


def values_near(mode: str, values: Channels, goal: Channels) -> Channels:
    """The same poses, in the numbers that come nearest to `goal`."""
    scale, offset = nearest_correction(mode, values, goal)
    return np.asarray(values * scale + offset)
