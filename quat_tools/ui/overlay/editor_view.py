"""What the drawings in the Graph Editor and the Dope Sheet share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import gpu
import numpy as np
from bpy.types import Context, Region
from mathutils import Matrix

from ...core.arrays import Array
from . import paint

# The strip of frame numbers along the top, before the interface scale.
SCRUB_HEIGHT = 23


def palette(context: Context) -> paint.Palette:
    assert context.preferences is not None
    return paint.palette(context.preferences.themes[0].graph_editor.space.back[:])


def corners(region: Region) -> tuple[tuple[float, float], tuple[float, float]]:
    """Bottom left and top right, in the editor's own units: frames from left to right."""
    view: Any = region.view2d
    return view.region_to_view(0, 0), view.region_to_view(region.width, region.height)


def to_pixels(region: Region, frames: Array) -> Array:
    (left, _), (right, _) = corners(region)
    return np.asarray((frames - left) * (region.width / (right - left)))


def view_state(region: Region) -> tuple[object, ...]:
    """Differs whenever a frame would be drawn on another pixel."""
    (left, _), (right, _) = corners(region)
    return left, right, region.width, region.height, paint.ui_scale()


@contextmanager
def painting_pixels(region: Region) -> Iterator[None]:
    """Under the keys, Blender would otherwise take points for frames and values."""
    projection = Matrix.Translation((-1, -1, 0))
    projection @= Matrix.Diagonal((2 / region.width, 2 / region.height, 1, 1))
    restored: tuple[Any, Any] = gpu.matrix.push_pop(), gpu.matrix.push_pop_projection()
    with restored[0], restored[1], paint.painting():
        gpu.matrix.load_identity()
        gpu.matrix.load_projection_matrix(projection)
        yield
