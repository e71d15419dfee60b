"""The poses that take the place of a pop."""

import numpy as np

from ... import core
from ...core.arrays import Array, Quaternions, length
from ..analysis.velocity import turn_between
from .flip_fit import unwound
from .grouping import Pop, Shape
from .offsets import JumpSides

# The two ends of a steady offset seem to differ by up to this, since the motion is only estimated.
_ESTIMATE_ERROR = np.radians(6)
# In rough motion they differ by more, but no more than this is left to show at the two seams.
_WIDEST_SEAM = np.radians(18)
# No end counts as less rough than this.
_LEAST_ROUGHNESS = np.radians(0.2)
# Errors in a bone's own axes are the usual kind, so the parent's must fit better by this much.
_CLEARLY_BETTER = np.radians(1)
# A jump is spread so thinly that it adds at most this to any step.
_EASED_STEP = np.radians(12)
# The steepest slope of the ease, as a multiple of its mean.
_PEAK_SLOPE = 1.5
# A jump with no more poses than this beyond it is a spike that the take cuts short.
_AT_THE_END = 2


def mended(times: Array, poses: Quaternions, pop: Pop, limits: range) -> tuple[int, Quaternions]:
    """The first row to replace, and the new poses from there on.

    `limits` are the rows of the unbroken run of close keys that the pop lies in.
    """
    if pop.shape is Shape.SPIN:
        return pop.first + 1, unwound(poses[pop.first : pop.last + 1])[1:-1]
    if pop.shape is Shape.SPIKE:
        return pop.first + 1, _bridged(times, poses, pop.first, pop.last)
    if pop.shape is Shape.STRETCH:
        return pop.first + 1, _without_offset(times, poses, pop.first, pop.last)
    if pop.last >= len(times) - _AT_THE_END:
        return pop.first + 1, _extrapolated(times, poses, pop.first, -1, times[pop.first + 1 :])
    if pop.first < _AT_THE_END and limits.start == 0:
        # A first pose that is far from the second is a T-pose, which stays.
        start = int(pop.first > 0 and core.angle_between(poses[0], poses[1]) > _EASED_STEP)
        return start, _extrapolated(times, poses, pop.last, 1, times[start : pop.last])
    return _blended_across(times, poses, pop, limits)


def _fractions(times: Array, first: int, last: int) -> Array:
    """How far in time each row between these two lies, from 0 to 1."""
    return np.asarray((times[first + 1 : last] - times[first]) / (times[last] - times[first]))


def _bridged(times: Array, poses: Quaternions, first: int, last: int) -> Quaternions:
    return core.slerp(poses[first], poses[last], _fractions(times, first, last))


def _without_offset(times: Array, poses: Quaternions, first: int, last: int) -> Quaternions:
    """The poses between two rows, without the steady offset that they jumped by.

    It may be steady in the bone's own axes or in its parent's. The smoother result wins.
    """
    pairs = np.array([first, last - 1])
    edges, inside = JumpSides.of(times, poses, pairs, pairs + 1), poses[first + 1 : last]
    u, readings = _fractions(times, first, last), []
    # The smoother end gives the better measure of the offset.
    variances = np.square(edges.roughness + _LEAST_ROUGHNESS)
    best_guess = variances[0] / variances.sum()
    explained = min(_ESTIMATE_ERROR + edges.roughness.sum(), _WIDEST_SEAM)
    for of_parent, (out, back) in enumerate((edges.in_own_axes, edges.in_parent_axes)):
        miss = float(core.angle_between(core.conjugate(out), back))
        # Beyond what errors explain, the offset has drifted.
        drift = 1 - explained / max(miss, explained)
        undo = core.slerp(core.conjugate(out), back, best_guess + drift * (u - best_guess))
        result = core.multiply(undo, inside) if of_parent else core.multiply(inside, undo)
        before, after = poses[max(first - 1, 0) : first + 1], poses[last : last + 2]
        roughness = _velocity_change(before, result[:2]) + _velocity_change(result[-2:], after)
        readings.append((miss + roughness + of_parent * _CLEARLY_BETTER, result))
    return min(readings, key=lambda reading: reading[0])[1]


def _velocity_change(before: Quaternions, after: Quaternions) -> float:
    """How much the step across the first two poses differs from that across the second two."""
    return float(length(turn_between(before[0], before[-1]) - turn_between(after[0], after[-1])))


def _extrapolated(times: Array, poses: Quaternions, row: int, side: int, frames: Array) -> Array:
    """The motion from the neighbour on this side of a row, continued to other frames."""
    other = int(np.clip(row + side, 0, len(times) - 1))
    step = turn_between(poses[other], poses[row])
    if other == row or np.linalg.norm(step) > _EASED_STEP:
        return np.asarray(np.tile(poses[row], (len(frames), 1)))
    onward = (frames - times[row]) / (times[row] - times[other])
    return core.multiply(poses[row], core.from_rotation_vector(step * onward[:, None]))


def _blended_across(times: Array, poses: Quaternions, pop: Pop, limits: range) -> tuple[int, Array]:
    """Spread a jump over the rows on both sides, which keep their own detail."""
    first, last = pop.first, pop.last
    edges = JumpSides.of(times, poses, np.array([first]), np.array([last]))
    offset = turn_between(edges.before[0], edges.after[0])
    steps = _PEAK_SLOPE * float(edges.sizes[0]) / _EASED_STEP
    margin = max(int(np.ceil((steps - (last - first)) / 2)), 1)
    # What one side has no room for goes to the other.
    end = min(max(last + margin, limits.start + last - first + 2 * margin), limits.stop - 1)
    start = max(end - (last - first) - 2 * margin, limits.start)
    start, end = min(start, first), max(end, last)

    rows, u = np.arange(start + 1, end), _fractions(times, start, end)
    own = poses[start + 1 : end].copy()
    # Poses within a burst of jumps are of no use: the motion before it runs on through them.
    arrival = core.multiply(poses[last], core.from_rotation_vector(-offset))
    own[first - start : last - start - 1] = core.slerp(
        poses[first], arrival, _fractions(times, first, last)
    )
    shares = u**2 * (3 - 2 * u) - (rows >= last)
    return start + 1, core.multiply(own, core.from_rotation_vector(offset * shares[:, None]))
