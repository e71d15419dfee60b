"""The closed subpanels under Findings."""

from bisect import bisect

from bpy.types import Context, UILayout

from ...tracks.model import counted
from .. import refresh
from ..operators.repairs import TIMINGS
from ..results import Rebuilt
from ..settings import settings
from .layout import button, paragraph, table

_MOST_LISTED = 8
_CLEAN_UP_STEPS = (
    ("fix_all", "Fix Flips"),
    ("fix_pops", "Fix Pops"),
    ("denoise", "Denoise"),
    ("reduce_keys", "Reduce Keys"),
)


def repair_buttons(layout: UILayout, scope: str) -> None:
    for name in ("fix_signs", "fix_euler", "fix_blends", "fix_loops", "shorten_wide_turns"):
        button(layout, name, scope=scope)


def rebuild_buttons(layout: UILayout, scope: str, prefix: str = "") -> None:
    for timing, label, _ in TIMINGS:
        button(layout, "rebuild_slerp", prefix + label, scope=scope, timing=timing)
    layout.separator()
    button(layout, "auto_handles", scope=scope)


def clean_up_buttons(layout: UILayout, scope: str) -> None:
    for name in ("fix_pops", "denoise", "reduce_keys"):
        button(layout, name, scope=scope)


def draw_clean_up(layout: UILayout, context: Context) -> None:
    chosen, column = settings(context), layout.column(align=True)
    for number, (name, label) in enumerate(_CLEAN_UP_STEPS, 1):
        button(column, name, f"{number}. {label}", scope=chosen.scope)
    layout.prop(chosen, "pop_sensitivity", text="Pop Sensitivity")
    paragraph(layout, context, "Steps 2 to 4 change keyed poses", "INFO")


def draw_repairs(layout: UILayout, context: Context) -> None:
    repair_buttons(layout.column(align=True), settings(context).scope)


def draw_rebuild(layout: UILayout, context: Context) -> None:
    rebuild_buttons(layout.column(align=True), settings(context).scope)
    results = refresh.findings(context)
    if results and results.rebuilt:
        _draw_rebuilt(layout, context, results.rebuilt)


def _draw_rebuilt(layout: UILayout, context: Context, tracks: list[Rebuilt]) -> None:
    live = bisect(tracks, False, key=lambda each: not each.live)
    follow = f"{counted(live, 'live track')} {'follows' if live == 1 else 'follow'} your edits"
    paragraph(
        layout,
        context,
        follow if live else "No track here is live",
        "LINKED" if live else "UNLINKED",
    )
    rows = [
        (each.target, each.timing if each.live else "Not live") for each in tracks[:_MOST_LISTED]
    ]
    table(layout, rows, 0.5)
    if unlisted := len(tracks) - len(rows):
        layout.label(text=f"and {unlisted:,} more")


def draw_direction(layout: UILayout, context: Context) -> None:
    paragraph(layout, context, "Between the nearest keys:")
    column = layout.column(align=True)
    row = column.row(align=True)
    button(row, "set_direction", "Short Way", direction="SHORT")
    button(row, "set_direction", "Long Way", direction="LONG")
    button(column, "set_direction", "With an Extra Turn", extra_turns=1)
    layout.operator_menu_enum("quat_tools.convert_mode", "mode", text="Convert Selected To")
