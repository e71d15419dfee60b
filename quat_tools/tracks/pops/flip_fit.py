"""Tell a baked sign flip from a turn that is meant, and unwind it.

Between the keys a and -b, Blender plays (1 - s) a - s b, where s eases from 0 to 1. That goes the
long way round their arc, and races through the middle, where the sum is short. So each baked pose
gives its s. A spin is a flip if s follows an ordinary ease, and meant if the angle itself does.
"""

import numpy as np

from ... import core
from ...core.arrays import TINY, Array, Quaternions, length
from ..flips.intent import WIDEST_TURN
from ..model import TURN

# With fewer steps than this, some Bézier ease fits anything.
_STEPS_FOR_ANY_HANDLES = 7
# Keys nearer than this have no arc to speak of.
_SHORTEST_ARC = np.radians(2)
# Each channel has handles of its own, which take the path this far off the arc at most.
_OFF_THE_ARC = np.radians(35)
# The largest error in s, and how many times worse the angle must fit an ease than s does.
_FITS, _FITS_CLOSELY, _CLEARLY_WORSE = 0.04, 0.003, 2
# Steeper handles than this, in mean slopes, would overshoot.
_STEEPEST = 3
# Well above what rounding to 32 bits leaves.
_ON_A_CUBIC = 1e-5
# Automatic handles beside a flip are nearly flat. Those that steer an even turn are over 2.
_STEEPEST_BESIDE_A_FLIP = 1.5


def _on_the_arc(poses: Quaternions) -> tuple[Array, Array, float]:
    """Each pose's parts along the middle of the short arc from the first to the last, and across
    it towards the first, with that second part positive. Then a quarter of the arc's angle."""
    start, end = core.align_signs(poses[[0, -1]])
    middle, across = poses @ core.normalize(start + end), poses @ core.normalize(start - end)
    return middle * np.sign(across), np.abs(across), float(core.angle_between(start, end)) / 4


def _blend_shares(middle: Array, across: Array, quarter: float) -> Array:
    """Each pose's blend factor: the s of (1 - s) a - s b."""
    return np.asarray((1 - np.tan(quarter) * middle / (across + TINY)) / 2)


def ease_fit(times: Array, poses: Quaternions) -> tuple[float, bool] | None:
    """How far the poses are from the best ease, as a share, and whether that ease is a flip's."""
    middle, across, quarter = _on_the_arc(poses)
    if not _SHORTEST_ARC < 4 * quarter < TURN - WIDEST_TURN:
        # With no short way to speak of, it is a whole turn that someone keyed.
        return (0.0, False) if 4 * quarter <= _SHORTEST_ARC else None
    if np.hypot(middle, across).min() < np.cos(_OFF_THE_ARC / 2):
        return None
    u = (times - times[0]) / (times[-1] - times[0])
    shares, travel = _blend_shares(middle, across, quarter), TURN - 4 * quarter
    turned = 2 * (np.arctan2(across, middle) - quarter)
    as_meant = np.abs(_eases(u, turned / travel) * travel - turned).max(axis=1).min()
    eases = _eases(u, shares)
    share_errors = np.abs(eases - shares).max(axis=1)
    flipped = 2 * (np.arctan2(np.tan(quarter), 1 - 2 * eases[share_errors.argmin()]) - quarter)
    as_flip = np.abs(flipped - turned).max()
    # With over half a turn in one step, a plain jump in a brisk move can look much the same.
    limit = _FITS if np.diff(turned).max() < np.pi else _FITS_CLOSELY
    is_flip = share_errors.min() < limit and _CLEARLY_WORSE * as_flip < as_meant
    return float(share_errors.min() if is_flip else as_meant / travel), bool(is_flip)


def follows_a_cubic(times: Array, poses: Quaternions) -> bool:
    """Whether all point along one cubic, as any part of a baked segment does and no capture."""
    u = np.interp(times, times[[0, -1]], (-1, 1))
    system = np.einsum("mij,mh->mihj", _across(poses), np.vander(u, 4)).reshape(-1, 16)
    return bool(np.linalg.svd(system, compute_uv=False)[-1] < _ON_A_CUBIC)


def _across(poses: Quaternions) -> Array:
    """``(poses, 4, 4)``: matrices that keep the part of a quaternion that is not along the pose."""
    return np.asarray(np.eye(4) - poses[:, :, None] * poses[:, None])


def bezier_error(times: Array, poses: Quaternions) -> float:
    """How far the poses are from a flipped Bézier segment between the first and the last.

    Each pose must point along the cubic, which is a linear condition on the two end slopes.
    """
    short = core.angle_between(poses[0], poses[-1])
    if len(times) <= _STEPS_FOR_ANY_HANDLES or not _SHORTEST_ARC < short < TURN - WIDEST_TURN:
        return np.inf
    start, end = core.align_signs(poses[[0, -1]])
    flat_handles, handles = _hermite((times - times[0]) / (times[-1] - times[0]))
    flat = start - (start + end) * flat_handles[:, None]
    across = _across(poses)
    system = np.einsum("mij,mh->mihj", across, handles).reshape(-1, 8)
    wanted = -np.einsum("mij,mj->mi", across, flat).ravel()
    slopes = np.linalg.lstsq(system, wanted, rcond=None)[0].reshape(2, 4)
    if length(slopes).max() > _STEEPEST_BESIDE_A_FLIP:
        return np.inf
    return float(core.angle_between(flat + handles @ slopes, poses).max())


def _hermite(u: Array) -> tuple[Array, Array]:
    """The ease with flat handles, and ``(times, 2)``: what a unit slope at each end adds."""
    return u**2 * (3 - 2 * u), np.column_stack([u * (1 - u) ** 2, u**2 * (u - 1)])


def _eases(u: Array, progress: Array) -> Array:
    """``(eases, times)``: Blender's eases, and the Bézier ease that is nearest to `progress`."""

    def easing_in(x: Array) -> Array:
        powers = x ** np.arange(1, 6)[:, None]
        exponential = (2 ** (10 * x) - 1) / (2**10 - 1)
        return np.vstack([powers, 1 - np.cos(x * np.pi / 2), 1 - np.sqrt(1 - x**2), exponential])

    half = easing_in(2 * np.minimum(u, 1 - u)) / 2
    flat_handles, handles = _hermite(u)
    eases = [easing_in(u), 1 - easing_in(1 - u), np.where(u < 0.5, half, 1 - half), flat_handles]
    if len(u) > _STEPS_FOR_ANY_HANDLES:
        slopes = np.linalg.lstsq(handles, progress - flat_handles, rcond=None)[0]
        eases.append(flat_handles + handles @ np.clip(slopes, -1, _STEEPEST))
    return np.vstack(eases)


def unwound(poses: Quaternions) -> Quaternions:
    """A baked spin's poses, had its two keys had the same sign."""
    shares = np.clip(_blend_shares(*_on_the_arc(poses)), 0, 1)
    return core.nlerp(poses[0], poses[-1], shares)
