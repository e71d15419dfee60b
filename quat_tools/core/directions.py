"""Rotations that point one direction at another."""

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array, cross, direction, inner, length, perpendicular, unit
from .axis_angle import from_axis_angle
from .matrix import from_matrix


def _normal(a: Array, b: Array) -> Array:
    """The unit normal of two unit vectors; where they are parallel, any normal of `a`."""
    normal = cross(a, b)
    normal = normal - a * inner(normal, a)[..., None]
    return unit(np.where(length(normal)[..., None] < 1e-12, perpendicular(a), normal), 0)


def rotation_between(start: ArrayLike, end: ArrayLike) -> Array:
    """The smallest rotation that turns the vector `start` to point along `end`."""
    start, end = direction(start, 3, "start"), direction(end, 3, "end")
    angle = np.arctan2(length(cross(start, end)), inner(start, end))
    return from_axis_angle(_normal(start, end), angle)


def look_at(forward: ArrayLike, up: ArrayLike = (0, 0, 1)) -> Array:
    """Aim a Blender camera: local -Z along `forward`, and local Y as near `up` as it can be."""
    forward, up = np.broadcast_arrays(direction(forward, 3, "forward"), direction(up, 3, "up"))
    right = _normal(forward, up)
    return from_matrix(np.stack((right, cross(right, forward), -forward), axis=-1))
