"""Drawing in the 3D Viewport, the Graph Editor and the Dope Sheet."""

from collections.abc import Callable
from typing import Any

import bpy

from . import bands, speed_plot, viewport

_DRAWERS: tuple[tuple[Any, Callable[[], None], str], ...] = (
    (bpy.types.SpaceView3D, viewport.draw_scene, "POST_VIEW"),
    (bpy.types.SpaceView3D, viewport.draw_labels, "POST_PIXEL"),
    # Under the keys, which must stay as bright as they are.
    (bpy.types.SpaceGraphEditor, bands.draw_shading, "PRE_VIEW"),
    (bpy.types.SpaceDopeSheetEditor, bands.draw_shading, "PRE_VIEW"),
    (bpy.types.SpaceGraphEditor, speed_plot.draw_curves, "PRE_VIEW"),
    # Over Blender's own shading of the frames outside the scene's range.
    (bpy.types.SpaceGraphEditor, bands.draw_caps, "POST_PIXEL"),
    (bpy.types.SpaceDopeSheetEditor, bands.draw_caps, "POST_PIXEL"),
    (bpy.types.SpaceGraphEditor, speed_plot.draw_legend, "POST_PIXEL"),
)
_handles: list[tuple[Any, object]] = []


def register() -> None:
    for space, draw, stage in _DRAWERS:
        _handles.append((space, space.draw_handler_add(draw, (), "WINDOW", stage)))


def unregister() -> None:
    while _handles:
        space, handle = _handles.pop()
        space.draw_handler_remove(handle, "WINDOW")
