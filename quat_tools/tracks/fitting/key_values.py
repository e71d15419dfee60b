"""Numbers for keys whose pose leaves some of them open: no rotation, or gimbal lock."""

import numpy as np

from ... import core
from ...core.arrays import Channels, length, unit
from ...core.euler import order_axes
from ..analysis.arcs import STILL
from ..analysis.orders import lock_distance
from ..analysis.segments import Segments
from ..model import to_quaternions
from .representations import Representation
from .request import Path

# A key in gimbal lock keeps its numbers unless better ones differ by more than this.
_OTHER_ANGLES = np.radians(5)
# Unit axes closer than this are the same.
_SAME_AXIS = 1e-4
# The fractions of a segment at which its path shows how it leaves one key and reaches the next.
_BESIDE_KEYS = np.array([0.03, 0.97])


def with_free_axes_aligned(segments: Segments, path: Path) -> Channels:
    """Axis-angle key values. A key with no rotation has any axis, so it gets that of its turns."""
    values = segments.keys.values
    unturned = np.abs(core.wrap_angle(values[0])) < STILL
    nearby = values[1:].copy()
    for own, other in ((segments.first + 1, segments.first), (segments.first, segments.first + 1)):
        nearby[:, own[~unturned[other]]] = values[1:, other[~unturned[other]]]
    axes = key_values(segments, path, segments.mode)[1:]
    axes *= np.where((axes * nearby).sum(axis=0) < 0, -1, 1)
    # Between two such keys the axis shapes a spin or a hold, and has to stay.
    in_use = segments.rows_of(np.logical_and(*segments.ends(unturned)))
    differs = length((axes - unit(values[1:].T, 0).T).T) > _SAME_AXIS
    axes = np.where(unturned & differs & ~in_use, axes.astype(np.float32), values[1:])
    return np.vstack([values[:1], axes])


def with_locked_angles_aligned(segments: Segments, path: Path) -> Channels:
    """Euler key values. In gimbal lock the outer angles are free, so they follow `path`."""
    values = segments.keys.values
    locked = lock_distance(values[order_axes(segments.mode)[1]]) < STILL
    locked &= ~segments.rows_of(np.logical_and(*segments.ends(locked)))
    if not locked.any():
        return values
    suited = key_values(segments, path, segments.mode)
    useful = core.nearest_euler(suited.T, values.T, segments.mode).T
    differs = np.abs(useful - values).max(axis=0) > _OTHER_ANGLES
    return np.where(locked & differs, useful.astype(np.float32), values)


def key_values(segments: Segments, path: Path, mode: str) -> Channels:
    """The keys of `segments` in `mode`, chosen to suit `path` where a pose leaves them open."""
    poses = to_quaternions(segments.keys.values, segments.mode)
    before, after = poses.copy(), poses.copy()
    if len(segments) and mode != "QUATERNION":
        nearby = path(np.arange(len(segments)), _BESIDE_KEYS)
        after[segments.first], before[segments.first + 1] = nearby[:, 0], nearby[:, 1]
    return Representation.of(mode).key_values(poses, before, after)
