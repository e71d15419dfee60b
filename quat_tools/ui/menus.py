"""Menu entries, which also put the operators in Blender's search."""

from typing import Any

import bpy
from bpy.types import Context, Menu

from .panels import tools

_HOSTS = ("GRAPH_MT_key", "DOPESHEET_MT_key", "VIEW3D_MT_pose", "VIEW3D_MT_object_animation")


class QUAT_TOOLS_MT_main(Menu):
    bl_label = "Quat Tools"

    def draw(self, _context: Context | None) -> None:
        layout = self.layout
        assert layout is not None
        layout.operator("quat_tools.scan")
        layout.operator("quat_tools.check_playback")
        layout.operator("quat_tools.next_finding")
        layout.operator("quat_tools.previous_finding")
        layout.separator()
        layout.operator("quat_tools.fix_all")
        tools.repair_buttons(layout, "SELECTED")
        layout.separator()
        tools.rebuild_buttons(layout, "SELECTED", "Rebuild as Slerp: ")
        layout.separator()
        tools.clean_up_buttons(layout, "SELECTED")
        layout.separator()
        layout.operator_menu_enum("quat_tools.set_direction", "direction")
        layout.operator_menu_enum("quat_tools.convert_mode", "mode")


def _entry(menu: Any, _context: Context) -> None:
    menu.layout.separator()
    menu.layout.menu(QUAT_TOOLS_MT_main.__name__)


def register() -> None:
    for name in _HOSTS:
        getattr(bpy.types, name).append(_entry)


def unregister() -> None:
    for name in _HOSTS:
        getattr(bpy.types, name).remove(_entry)
