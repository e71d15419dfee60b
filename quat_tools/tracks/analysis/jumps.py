"""Find sudden turns in played rotations, and tell a true jump from a fast swing.

Rotations here are ``(..., 3, 3)`` arrays whose rows are the X, Y and Z axes, which is how Blender
stores a matrix. A column is one of the things that are watched.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ...core.arrays import Array, Indices, Mask

# 15°, less what the motion around a jump and rounding may take from it.
SMALLEST_JUMP = np.radians(14.5)
SMALLEST_SWING = np.radians(90)
# A jump makes one step differ from the steps beside it by about its own size.
_UNEVEN = np.radians(10)
# A small step holds a jump only if that cancels the motion, and then it differs from both.
_UNEVEN_ON_THE_OTHER_SIDE = np.radians(4)
# Against its parent: half of the smallest jump, as when a frame lands in the middle of it; and a
# turn that may be a bone's share of a swing.
_OFF_THE_MEAN, _LARGE_TURN = np.radians(7), np.radians(60)
# A turn that loses no more than this share in a halving, at this width in frames, is a true jump.
_JUMP_LOSS, _JUMP_WIDTH = 0.02, 1 / 64
_NARROWEST = 1 / 1024

Span = tuple[float, float]
RotationsAt = Callable[[float], Array]


def without_scale(axes: Array) -> Array:
    """Keeps the direction of Y, along which a bone points. NaN where the scale is zero."""
    x, y = np.moveaxis(axes[..., :2, :], (-2, -1), (0, 1)).copy()
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        y /= np.sqrt((y * y).sum(axis=0))
        x -= y * (x * y).sum(axis=0)
        x /= np.sqrt((x * x).sum(axis=0))
        z = x[[1, 2, 0]] * y[[2, 0, 1]] - x[[2, 0, 1]] * y[[1, 2, 0]]
    rotations = np.ascontiguousarray(np.moveaxis(np.array([x, y, z]), (0, 1), (-2, -1)))
    rotations[np.isinf(rotations)] = np.nan
    return rotations


def angles(a: Array, b: Array) -> Array:
    """Between two rotations; 0 if either is NaN."""
    cosine = (np.einsum("...ij,...ij->...", a, b) - 1) / 2
    at_most_one: Array = np.fmin(cosine, 1)
    in_range: Array = np.fmax(at_most_one, -1)
    return np.asarray(np.arccos(in_range))


def _step(before: Array, after: Array) -> Array:
    return np.asarray(after @ before.swapaxes(-1, -2))


class Steps(NamedTuple):
    """Each array is ``(steps, columns)``, for the steps that have another on both sides."""

    turn: Array
    spike: Array
    """How far the step differs from the less like of its two neighbours."""
    suspect: Mask

    @staticmethod
    def through(rotations: Array) -> "Steps":
        """`rotations` is ``(frames, columns, 3, 3)``, with at least four frames."""
        turn = angles(rotations[:-1], rotations[1:])
        change = np.zeros((len(turn) - 1, turn.shape[1]), turn.dtype)
        # Two steps cannot differ by more than their sum, and most columns move slowly.
        fast = turn.max(axis=0) >= _UNEVEN / 2
        moving = rotations[:, fast]
        steps = _step(moving[:-1], moving[1:])
        change[:, fast] = angles(steps[:-1], steps[1:])
        spike, lesser = np.maximum(change[:-1], change[1:]), np.minimum(change[:-1], change[1:])
        turn = turn[1:-1]
        may_hold_a_jump = (turn >= _UNEVEN) | (lesser >= _UNEVEN_ON_THE_OTHER_SIDE)
        return Steps(turn, spike, ((spike >= _UNEVEN) & may_hold_a_jump) | (turn > SMALLEST_SWING))


def stand_out_from_parents(own: Array, parents: Array) -> Mask:
    """Both are ``(4, cases, 3, 3)``: two frames on each side of a suspect step.

    Changes of speed add up along a limb. Against its parent, smooth motion is close to the mean of
    the steps beside it, and a jump is not.
    """
    local = _step(parents, own)
    before, step, after = _step(local[:-1], local[1:])
    off_the_mean = angles(_step(before, step), _step(step, after)) / 2
    # That measure wraps round for the largest jumps, and a wide swing may be even.
    return np.asarray((off_the_mean >= _OFF_THE_MEAN) | (angles(local[1], local[2]) > _LARGE_TURN))


class Window(NamedTuple):
    """A part of a frame in which some columns turn suddenly."""

    span: Span
    columns: Indices
    turns: Array
    baseline: Span | None = None
    """For a true jump, a span of the same length beside it. None for a swing."""


class _Halves:
    def __init__(self, rotations_at: RotationsAt, span: Span, columns: Indices) -> None:
        start, end = span
        # Blender's time is 32-bit, so late in a long shot a frame has fewer parts.
        middle = float(np.float32((start + end) / 2))
        self.spans = (start, middle), (middle, end)
        self.width = middle - start
        self.are_narrowest = self.width <= max(_NARROWEST, float(np.spacing(np.float32(abs(end)))))
        poses = np.array([rotations_at(time)[columns] for time in (start, middle, end)])
        self.turns = angles(poses[:-1], poses[1:])
        self.whole = angles(poses[0], poses[2])
        self.uneven = angles(*_step(poses[:-1], poses[1:])) >= _UNEVEN
        self.larger = self.turns.argmax(axis=0)


def true_jumps(rotations_at: RotationsAt, span: Span, columns: Indices) -> list[Window]:
    """Halve the span for as long as one half turns differently from the other."""
    halves = _Halves(rotations_at, span, columns)
    found: list[Window] = []
    waiting = halves.uneven.copy()
    # The larger half first. The jump is in the smaller only if it goes against the motion.
    for choice in (halves.larger, 1 - halves.larger):
        for side in (0, 1):
            chosen = waiting & (choice == side)
            if chosen.any():
                windows = _jumps_in_half(rotations_at, halves, side, columns, chosen)
                for window in windows:
                    waiting[np.isin(columns, window.columns)] = False
                found += windows
    return found


def _jumps_in_half(
    rotations_at: RotationsAt, halves: _Halves, side: int, columns: Indices, chosen: Mask
) -> list[Window]:
    span, turns = halves.spans[side], halves.turns[side]
    if halves.width <= _JUMP_WIDTH:
        chosen = chosen & (turns >= SMALLEST_JUMP)
        keeps_its_size = halves.are_narrowest | (turns >= (1 - _JUMP_LOSS) * halves.whole)
        if (keeps_its_size | ~chosen).all():
            window = Window(span, columns[chosen], turns[chosen], halves.spans[1 - side])
            return [window] if chosen.any() else []
    elif halves.are_narrowest:
        return []
    return true_jumps(rotations_at, span, columns[chosen])


def swings(rotations_at: RotationsAt, span: Span, columns: Indices) -> Iterator[Window]:
    """For columns that turn by over `SMALLEST_SWING`: the narrowest halves in which they do."""
    halves = _Halves(rotations_at, span, columns)
    narrower = (halves.turns.max(axis=0) > SMALLEST_SWING) & (not halves.are_narrowest)
    if not narrower.all():
        yield Window(span, columns[~narrower], halves.whole[~narrower])
    for side in (0, 1):
        if (chosen := narrower & (halves.larger == side)).any():
            yield from swings(rotations_at, halves.spans[side], columns[chosen])
