"""Euler pieces that follow the take, but which a check would take for gimbal lock or a wobble."""

from collections.abc import Sequence

import numpy as np

from ...core.arrays import Array, Indices, Mask
from ...core.euler import order_axes
from ..analysis.arcs import Arcs
from ..analysis.orders import NEAR_LOCK, lock_distance
from ..analysis.segments import bezier
from ..checks.gimbal import VISIBLE_STRAY
from ..checks.wobble import SAME_AXIS, VISIBLE_WOBBLE, plain_axes
from ..model import Track, to_quaternions

# Each is a little stricter than its check, so that rounding cannot tip the balance.
_MARGIN = np.radians(0.1)
_WOBBLE, _BENT, _NEAR_LOCK = VISIBLE_WOBBLE - _MARGIN, VISIBLE_STRAY - _MARGIN, NEAR_LOCK + _MARGIN
_SAME_AXIS_COSINE = np.cos(SAME_AXIS + _MARGIN)
_FRACTIONS = np.linspace(0, 1, 17)


class OffArcVeto:
    """A `Veto` for tracks of one Euler order."""

    def __init__(self, tracks: Sequence[Track]) -> None:
        self._order = tracks[0].mode
        self._world_axes = np.array([track.context.world_axes(track) for track in tracks])

    def __call__(self, owner: Indices, controls: Array) -> Mask:
        result = np.zeros(len(owner), bool)
        # A turn on one axis is a perfect arc.
        wide = np.flatnonzero((np.abs(controls[3] - controls[0]) > _WOBBLE).sum(axis=0) > 1)
        if not len(wide):
            return result
        path = bezier(controls[..., wide], _FRACTIONS)
        start, end = (to_quaternions(path[..., side], self._order) for side in (0, -1))
        plain = plain_axes(start, end, self._world_axes[owner[wide]], _SAME_AXIS_COSINE).any(
            axis=(1, 2)
        )
        locked = lock_distance(path[order_axes(self._order)[1]]).min(axis=1) < _NEAR_LOCK
        plain, judged = np.asarray(plain), np.asarray(plain | locked)
        if judged.any():
            arcs = Arcs.between(start[judged], end[judged])
            strays = arcs.distance(to_quaternions(path[:, judged], self._order)).max(axis=1)
            result[wide[judged]] = strays > np.where(plain[judged], _WOBBLE, _BENT)
        return result
