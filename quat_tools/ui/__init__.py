"""Operators, panels, overlays and settings."""

from typing import Any

import bpy

from . import menus, operators, overlay, panels, played, refresh, settings

_CLASSES: tuple[Any, ...] = (
    settings.QuatToolsSettings,
    *operators.CLASSES,
    *panels.CLASSES,
    menus.QUAT_TOOLS_MT_main,
)
_PARTS = (settings, menus, refresh, played, overlay)


def register() -> None:
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    for part in _PARTS:
        part.register()


def unregister() -> None:
    for part in reversed(_PARTS):
        part.unregister()
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
