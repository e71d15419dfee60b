"""Drawing in the 3D Viewport, the Graph Editor and the Dope Sheet."""

from collections.abc import Callable
from typing import Any

import bpy

from . import editors, viewport

_DRAWERS: tuple[tuple[Any, Callable[[], None], str], ...] = (
    (bpy.types.SpaceView3D, viewport.draw_scene, "POST_VIEW"),
    (bpy.types.SpaceView3D, viewport.draw_labels, "POST_PIXEL"),
    (bpy.types.SpaceGraphEditor, editors.draw_bands, "POST_PIXEL"),
    (bpy.types.SpaceGraphEditor, editors.draw_speeds, "POST_PIXEL"),
    (bpy.types.SpaceDopeSheetEditor, editors.draw_bands, "POST_PIXEL"),
)
_handles: list[tuple[Any, object]] = []


def register() -> None:
    for space, draw, stage in _DRAWERS:
        _handles.append((space, space.draw_handler_add(draw, (), "WINDOW", stage)))


def unregister() -> None:
    while _handles:
        space, handle = _handles.pop()
        space.draw_handler_remove(handle, "WINDOW")
