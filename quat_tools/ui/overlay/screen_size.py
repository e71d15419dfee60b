"""Sizes in the 3D Viewport that are legible on a finger and on a crane alike."""

import numpy as np
from bpy.types import Context

from ...core.arrays import Array
from .paint import ui_scale


def pixel_sizes(context: Context, places: Array) -> Array:
    """The world length of one pixel at each of ``(..., 3)`` places, after the interface scale."""
    view, region = context.region_data, context.region
    assert view is not None
    assert region is not None
    to_depth = np.array(view.perspective_matrix[3][:])
    depths = places @ to_depth[:3] + to_depth[3]
    return np.asarray(np.abs(2 * depths * ui_scale() / (view.window_matrix[1][1] * region.height)))


def legible_scales(context: Context, matrices: Array, pixels: tuple[float, float]) -> Array:
    """For ``(..., 4, 4)`` matrices: the factors that bring their units within this many pixels."""
    radii = np.linalg.norm(matrices[..., :3, :3], axis=-2).max(axis=-1)
    if context.region_data is None:
        return np.ones(np.shape(radii))
    least, most = np.multiply.outer(pixels, pixel_sizes(context, matrices[..., :3, 3]))
    return np.asarray(np.clip(radii, least, most) / np.where(radii == 0, 1, radii))
