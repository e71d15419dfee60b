"""Operators, panels, overlays and settings."""

from typing import Any

import bpy

from . import live, menus, operators, overlay, panels, played, refresh, settings

_CLASSES: tuple[Any, ...] = (
    settings.QuatToolsSettings,
    *operators.CLASSES,
    *panels.CLASSES,
    menus.QUAT_TOOLS_MT_main,
)
_PARTS = (settings, menus, overlay)
_WATCHERS = (live, refresh, played)


def register() -> None:
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    for part in _PARTS:
        part.register()
    for watcher in _WATCHERS:
        for callbacks, callback in watcher.HANDLERS:
            callbacks.append(bpy.app.handlers.persistent(callback))
    live.start()


def unregister() -> None:
    for watcher in _WATCHERS:
        for callbacks, callback in watcher.HANDLERS:
            callbacks.remove(callback)
        watcher.stop()
    for part in reversed(_PARTS):
        part.unregister()
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
