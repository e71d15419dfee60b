"""The closed subpanels under Findings."""

from bpy.types import Context, UILayout

from ..operators.repairs import TIMINGS
from ..settings import settings
from .layout import button, paragraph


def repair_buttons(layout: UILayout, scope: str) -> None:
    for name in ("fix_signs", "fix_euler", "fix_blends", "fix_loops", "shorten_wide_turns"):
        button(layout, name, scope=scope)


def rebuild_buttons(layout: UILayout, scope: str, prefix: str = "") -> None:
    for timing, label, _ in TIMINGS:
        button(layout, "rebuild_slerp", prefix + label, scope=scope, timing=timing)
    layout.separator()
    button(layout, "auto_handles", scope=scope)


def draw_repairs(layout: UILayout, context: Context) -> None:
    repair_buttons(layout.column(align=True), settings(context).scope)


def draw_rebuild(layout: UILayout, context: Context) -> None:
    rebuild_buttons(layout.column(align=True), settings(context).scope)
    paragraph(layout, context, "Rebuild again after you edit keys")


def draw_direction(layout: UILayout, context: Context) -> None:
    paragraph(layout, context, "Between the nearest keys:")
    column = layout.column(align=True)
    row = column.row(align=True)
    button(row, "set_direction", "Short Way", direction="SHORT")
    button(row, "set_direction", "Long Way", direction="LONG")
    button(column, "set_direction", "With an Extra Turn", extra_turns=1)
    layout.operator_menu_enum("quat_tools.convert_mode", "mode", text="Convert Selected To")
