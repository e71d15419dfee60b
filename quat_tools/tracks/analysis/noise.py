"""How noisy a take is. Denoise and the `jitter` finding both go by this estimate.

Differences of a high order cancel smooth motion and leave noise. Scaled to pass noise unchanged,
they are about as large at every order where there is noise, and shrink with the order elsewhere.
"""

from typing import NamedTuple

import numpy as np

from ...core.arrays import TINY, Array, Indices, Mask, length
from .takes import FEWEST_KEYS, Take
from .windows import SlidingWindows, medians_by_track

_ORDERS = (2, 4, 6)
# The median length of Gaussian noise on three axes, as a share of its root mean square.
_MEDIAN_OF_RMS = 0.888
# Less than this cannot be seen, and more is no noise but poses that have nothing in common.
_FAINTEST, _WILDEST = np.radians(0.1), np.radians(20)
# The highest order as a share of the two others. More comes from the corners of linear keys.
_OF_SECOND_ORDER, _OF_FOURTH_ORDER = (0.35, 1.5), 0.7
# Stronger evidence is asked of a short track, which may be a quick baked clip, and of faint noise,
# which may be what Denoise left: these shares of the second order, and of the step between keys.
_SHORT, _FAINT = 80, np.radians(0.6)
_PLAINLY_OF_SECOND_ORDER, _PLAINLY_OF_STEP = 0.75, 0.15
# Noise never pauses, while a baked clip is smooth between its old keys. A row is calm under this
# share of the median nearby, and only this share of the rows may be.
_CALM, _MOST_CALM = 0.2, 0.25
# In rows on each side: how quickly the noise may come and go.
_REACH, _STRIDE = 15, 8


class Noise(NamedTuple):
    level: Array
    """For each track, the typical angle between a key and the motion. Zero if it has no noise."""
    rows: Indices
    """The rows of the take at which it could be measured."""
    angles: Array
    """What was measured at each."""

    def variance(self, take: Take) -> Array:
        """For each row of the take, the mean square of the noise nearby."""
        measured: Array = np.zeros((2, len(take.rows)))
        measured[0, self.rows], measured[1, self.rows] = np.square(self.angles), 1
        squares, count = SlidingWindows(take.owner).sums(measured, _REACH)
        # The track's level counts as one more row, which serves where there is no other.
        return np.asarray((squares + np.square(self.level[take.owner])) / (count + 1))


def estimate_noise(take: Take, track_count: int, within: Mask | None = None) -> Noise:
    """`within` marks rows to go by, in each track that has enough of them."""
    rows, (second, fourth, highest) = _roughness(take)
    measured = Noise(np.zeros(track_count), rows, highest)
    fewest = FEWEST_KEYS - _ORDERS[-1]
    if within is not None:
        enough = np.bincount(take.owner[rows], within[rows], track_count) >= fewest
        chosen = within[rows] | ~enough[take.owner[rows]]
        rows, second, fourth, highest = (each[chosen] for each in (rows, second, fourth, highest))
    if not len(rows):
        return measured
    owner, steps = take.owner[rows], 2 * length(np.diff(take.poses).T)[rows]
    counts = np.bincount(owner, minlength=track_count)
    typical = medians_by_track(highest, owner, track_count)
    of_second, of_fourth, of_step = (
        typical / (medians_by_track(each, owner, track_count) + TINY)
        for each in (second, fourth, steps)
    )
    calm = highest < _CALM * SlidingWindows(owner).medians(highest, _REACH, _STRIDE)

    level = typical / _MEDIAN_OF_RMS
    is_noise = (counts >= fewest) & (level > _FAINTEST) & (level < _WILDEST)
    is_noise &= (of_second > _OF_SECOND_ORDER[0]) & (of_second < _OF_SECOND_ORDER[1])
    is_noise &= of_fourth > _OF_FOURTH_ORDER
    is_noise &= ((counts >= _SHORT) & (level > _FAINT)) | (of_second > _PLAINLY_OF_SECOND_ORDER)
    is_noise &= (counts >= _SHORT) | (of_step > _PLAINLY_OF_STEP)
    is_noise &= np.bincount(owner, calm, track_count) <= _MOST_CALM * counts
    return measured._replace(level=np.where(is_noise, level, 0))


def _roughness(take: Take) -> tuple[Indices, list[Array]]:
    """The rows with unbroken motion around them, and there an angle for each of `_ORDERS`.

    A row with a repeated pose nearby is left out: animation on twos would pass for noise.
    """
    reach = _ORDERS[-1] // 2
    breaks = np.append(0, np.cumsum(~take.linked | take.still))[:-1]
    rows = reach + np.flatnonzero(breaks[2 * reach :] == breaks[: -2 * reach])
    if not len(rows):
        return rows, [np.empty(0)] * len(_ORDERS)
    differences, noise_gain, angles = take.poses, np.ones((1, len(take.times))), []
    for order in range(1, _ORDERS[-1] + 1):
        spans = take.times[order:] - take.times[:-order]
        spans[spans <= 0] = 1
        differences = np.diff(differences) / spans
        # The weight of each key in the divided difference, whose length is the gain for noise.
        weights: Array = np.zeros((order + 1, len(spans)))
        weights[1:] = noise_gain[:, 1:]
        weights[:-1] -= noise_gain[:, :-1]
        noise_gain = weights / spans
        if order in _ORDERS:
            first = rows - order // 2
            own, poses = differences.take(first, axis=1), take.poses.take(rows, axis=1)
            # The part along the quaternion turns nothing, and is all that a steady spin leaves.
            turning = own - poses * np.einsum("cn,cn->n", own, poses)
            angles.append(2 * length(turning.T) / length(noise_gain.T)[first])
    return rows, angles
