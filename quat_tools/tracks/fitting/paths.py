"""The path that a rebuild gives some segments, for each timing."""

from typing import NamedTuple

import numpy as np

from ...core.arrays import Array, Indices, Mask, Quaternions
from ..analysis.segments import Segments
from ..model import RotationType
from .level import Tripod
from .request import Path
from .segment_arcs import SegmentArcs
from .spline import Spline
from .timing import constant_speed, keep_easing, played_easing


class RebuildPath(NamedTuple):
    path: Path
    is_slerp: Mask
    """The segments on which the path is plain slerp."""
    cubics: Array | None
    """``(4, channels, segments)``: curves in the tracks' own mode that play the path exactly,
    quaternions at unit length. NaN for a segment that has none."""


def rebuild_path(
    segments: Segments, route: SegmentArcs, timing: str, keep_level: bool
) -> RebuildPath:
    tripod, cubics = Tripod(segments, route) if keep_level else None, None
    path: Path
    if timing == "SMOOTH":
        spline = Spline(segments, route.arcs, played_easing(segments, route))
        if tripod:
            tripod.smooth(spline)
        path, is_slerp = spline.path, spline.is_uncorrected
        if segments.type is RotationType.QUATERNION:
            cubics = _without(spline.controls, spline.is_corrected_by_rotation)
    elif timing == "KEEP_EASING":
        path, is_slerp = keep_easing(segments, route), segments.linear
    else:
        path, is_slerp = constant_speed(route.arcs), np.ones(len(segments), bool)
    ordinary = RebuildPath(path, is_slerp, cubics)
    return _kept_level(segments, ordinary, tripod, timing) if tripod else ordinary


def _kept_level(
    segments: Segments, ordinary: RebuildPath, tripod: Tripod, timing: str
) -> RebuildPath:
    eased = timing == "KEEP_EASING"
    level_path = tripod.eased_poses if eased else tripod.poses

    def path(index: Indices, u: Array) -> Quaternions:
        poses: Array = np.empty((len(index), u.shape[-1], 4))
        level = tripod.applies[index]
        for rows, own in ((level, level_path), (~level, ordinary.path)):
            if rows.any():
                poses[rows] = own(index[rows], u if u.ndim == 1 else u[rows])
        return np.asarray(poses)

    even = segments.linear if eased else tripod.is_uncorrected
    is_slerp = np.where(tripod.applies, even & tripod.on_one_axis, ordinary.is_slerp)
    cubics = None if ordinary.cubics is None else _without(ordinary.cubics, tripod.applies)
    if segments.mode == "XYZ":
        cubics = _without(tripod.keyed_cubics(), ~tripod.applies | (eased & ~even))
    return RebuildPath(path, is_slerp, cubics)


def _without(cubics: Array, unwanted: Mask) -> Array:
    return np.where(unwanted, np.nan, cubics) if unwanted.any() else cubics
