"""The Compare panel, its table of Euler orders, and the overlay's switches."""

from math import degrees, radians

import numpy as np
from bpy.types import Context, UILayout

from ...tracks.analysis.compare import Route
from ...tracks.analysis.orders import best_order
from ...tracks.model import frame_text, frames_text
from ..settings import angle_format, settings
from ..showing import Showing, showing
from .layout import button, example_button, paragraph, table

_LABELS = {"travel": "Travel", "fastest": "Fastest", "slowest": "Slowest", "deviation": "Off Slerp"}
# The table would show less as 0.0°.
_VISIBLY_OFF = radians(0.05)


def _shown(layout: UILayout, context: Context) -> Showing | None:
    shown = showing(context)
    if isinstance(shown, str):
        paragraph(layout, context, shown, "INFO")
        return None
    return shown


def draw(layout: UILayout, context: Context) -> None:
    chosen, shown = settings(context), _shown(layout, context)
    if shown is None:
        example_button(layout)
        return
    layout.row().prop(chosen, "compare_range", expand=True)
    if not shown.compared.own_order:
        row = layout.row()
        row.prop(chosen, "euler_order", text="")
        row.prop(chosen, "unwrap")
    paragraph(layout, context, f"{shown.subject.name}, {frames_text(*shown.frames)}")

    angle = angle_format(context, 1)
    figures = shown.compared.figures(shown.frames)
    rows = [("", "Played", "Slerp", "Euler")]
    for name, label in _LABELS.items():
        played, slerp, euler = (angle(degrees(getattr(each, name))) for each in figures.values())
        rows.append((label, played, slerp, euler))
    table(layout, rows, 0.28)
    paragraph(layout, context, "Speeds are per frame")
    column = layout.column(align=True)
    for route, label in ((Route.PLAYED, "Played"), (Route.EULER, "Euler")):
        if figures[route].deviation > _VISIBLY_OFF:
            frame = float(shown.use.to_scene(np.array([figures[route].deviation_frame]))[0])
            text = f"{label} Is Furthest Off at {frame_text(round(frame, 1))}"
            button(column, "go_to_frame", text, "TIME", frame=frame)


def draw_orders(layout: UILayout, context: Context) -> None:
    if (shown := _shown(layout, context)) is None:
        return
    angle, scores = angle_format(context), shown.compared.orders
    rows = [(s.order, angle(degrees(s.lock_distance)), angle(degrees(s.stray))) for s in scores]
    table(layout, [("Order", "From Lock", "Off Slerp"), *rows], 0.28)
    paragraph(layout, context, f"{best_order(scores).order} suits this action best", "CHECKMARK")


def draw_overlay(layout: UILayout, context: Context) -> None:
    chosen = settings(context)
    layout.active = chosen.show_overlay
    column = layout.column(align=True)
    for name in ("show_axis", "show_paths", "show_ghosts", "show_rings"):
        column.prop(chosen, name)
    row = layout.row()
    row.label(text="Trace")
    row.prop(chosen, "trace_axis", expand=True)
    layout.prop(chosen, "overlay_size")


def draw_display(layout: UILayout, context: Context) -> None:
    layout.prop(settings(context), "show_bands")
    if context.area and context.area.type == "GRAPH_EDITOR":
        layout.prop(settings(context), "show_speed")
