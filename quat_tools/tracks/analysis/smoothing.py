"""Smooth a noisy take, as strongly as the data calls for at each moment.

A smoothing spline weighs nearness to the keys against acceleration. Here it is fitted to the
quaternions, whose signs agree, and normalised. That treats all poses alike, and looks as far
ahead as back, so nothing lags. It is fitted at several widths, and each row takes the width whose
error nearby is least by Stein's unbiased estimate, which needs only the variance of the noise.
"""

import numpy as np

from ...core.arrays import TINY, Array, Channels, length
from ..model.rotation_type import key_lengths
from .banded import solve_pentadiagonal
from .takes import Take
from .velocity import turn_between
from .windows import SlidingWindows

# In keys. The weight of acceleration is the fourth power of the width.
_WIDTH_RATIO = 1.8
_WIDTHS = 0.5 * _WIDTH_RATIO ** np.arange(7)
# In keys. What lies further off has no effect on a pose, even at the greatest width.
REACH = int(10 * _WIDTHS[-1])
_PINNED_WEIGHT = 1e14
# Errors are summed over a near window, and with less weight over a far one, which steadies it.
_NEAR, _FAR, _FAR_WEIGHT = 12, 80, 0.15
# In variances of the noise. A sharp turn far off counts for no more than this.
_FAR_LIMIT = 3
# In variances too. Widths whose errors differ by about this much share the choice.
_CHOICE_SOFTNESS = 1.0
# In keys on each side: the width changes no faster than this, so that it adds no jitter itself.
_EASING = 6
# Averaging over much of a turn shrinks the quaternion, and leaves its direction to the noise.
_SHORTEST = 0.5
# In keys on each side, over which speed is measured. Leverage is tabulated for these speeds.
_SPEED_REACH, _SPEEDS = 8, np.linspace(0, np.pi, 129)


def smoothed(take: Take, variance: Array, strength: float) -> Channels:
    """Unit quaternions ``(4, rows)``. `variance` is that of the noise at each row, as an angle.

    `strength` scales the width, and has to be over zero.
    """
    fits, errors, widest = _fits(take, variance)
    windows = SlidingWindows(take.owner)
    far = windows.sums(np.minimum(errors, _FAR_LIMIT), _FAR)
    errors = windows.sums(errors, _NEAR) + _FAR_WEIGHT * far
    likelihoods = np.exp((errors.min(axis=0) - errors) / _CHOICE_SOFTNESS)
    choice = np.arange(len(fits)) @ likelihoods / likelihoods.sum(axis=0)
    choice = np.clip(choice + np.log(strength) / np.log(_WIDTH_RATIO), 0, widest)
    choice = windows.means(windows.means(choice, _EASING), _EASING)
    shares = np.maximum(1 - np.abs(choice - np.arange(len(fits))[:, None]), 0)
    blend = np.einsum("wn,wcn->cn", shares, fits)
    return np.asarray(blend / key_lengths(blend))


def _fits(take: Take, variance: Array) -> tuple[Array, Array, Array]:
    """The keys themselves and then the spline at each width, as ``(fits, 4, rows)``.

    With each fit's error ``(fits, rows)`` in variances, and for each row the last fit of any use.
    """
    weights = np.where(take.pinned, _PINNED_WEIGHT, 1)
    speed = _speed(take)
    main, first, second = _acceleration_bands(take, speed)
    fits: Array = np.empty((len(_WIDTHS) + 1, *take.poses.shape))
    errors: Array = np.empty((len(fits), len(weights)))
    fits[0], errors[0], widest = take.poses, 2, np.zeros(len(weights))
    right_sides = weights * take.poses
    for index, width in enumerate(_WIDTHS.tolist(), 1):
        stiffness = width**4
        fit = solve_pentadiagonal(
            weights + stiffness * main, stiffness * first, stiffness * second, right_sides
        )
        lengths = key_lengths(fit) + TINY
        np.divide(fit, lengths, out=fits[index])
        moved = 2 * key_lengths(fits[index] - take.poses)
        errors[index] = np.square(moved) / variance + 2 * _leverage(stiffness, speed) / lengths
        widest += (lengths > _SHORTEST) & (widest == index - 1)
    return fits, errors * ~take.pinned, widest


def _speed(take: Take) -> Array:
    """For each row, the angle that the motion nearby turns from key to key, without its noise."""
    poses, linked = take.poses.T, take.linked[:-1]
    steps = turn_between(poses[:-1], poses[1:])
    moves: Array = np.zeros((4, len(poses)))
    moves[:3, :-1], moves[3, :-1] = steps.T * linked, np.diff(take.times) * linked
    totals = SlidingWindows(take.owner).sums(moves, _SPEED_REACH)
    return np.asarray(length(totals[:3].T) / (totals[3] + TINY))


def _leverage(stiffness: float, speed: Array) -> Array:
    """A key's share in its own smoothed pose: the mean gain of the spline over all frequencies."""
    root, turning = 2 * np.sqrt(stiffness), np.cos(_SPEEDS / 2)
    gains = ((1 - 1j * root * turning) ** 2 + root**2) ** -0.5
    return np.asarray(np.interp(speed, _SPEEDS, gains.real))


def _acceleration_bands(take: Take, speed: Array) -> tuple[Array, Array, Array]:
    """The three diagonals of the matrix that sums squared acceleration over the linked rows.

    Acceleration is how far a key is from the slerp of its neighbours, so a steady spin has none.
    """
    gaps = np.where(take.linked[:-1], np.diff(take.times), 1)
    scale = (take.linked[:-2] & take.linked[1:-1]) / np.sqrt((gaps[:-1] + gaps[1:]) / 2)
    sides = np.array([gaps[:-1], gaps[1:]])
    half_turns = np.minimum(sides * speed[1:-1], np.pi) / 2
    before, after = scale / (sides * np.sinc(half_turns / np.pi))
    middle = -before * np.cos(half_turns[0]) - after * np.cos(half_turns[1])
    main, first = np.zeros(len(take.times)), np.zeros(len(gaps))
    main[:-2] += before * before
    main[1:-1] += middle * middle
    main[2:] += after * after
    first[:-1] += before * middle
    first[1:] += middle * after
    return main, first, before * after
