"""The Findings panel: a summary, one main button, and a page of the list."""

from typing import Any

from bpy.types import Context, UILayout

from ...tracks.checks.finding import Severity
from ...tracks.model import frames_text
from .. import refresh
from ..operators.findings import reference_to
from ..results import Results, Row
from ..settings import angle_format, settings
from .layout import button, lines, paragraph

_ROWS_PER_PAGE = 5
_ICONS: dict[Severity | None, Any] = {
    Severity.ERROR: "CANCEL",
    Severity.WARNING: "ERROR",
    Severity.NOTE: "INFO",
    None: "CHECKMARK",
}


def draw(layout: UILayout, context: Context) -> None:
    chosen, results = settings(context), refresh.findings(context)
    header = layout.row(align=True)
    header.prop(chosen, "scope", text="")
    progress = refresh.scan_progress()
    # A refresh shows on the button, so that the list below does not jump.
    done = "" if progress is None else f"{progress:.0%}"
    button(header, "scan", done, "FILE_REFRESH", scope=chosen.scope)
    if results is None:
        layout.progress(factor=progress or 0, text="Scanning")
        return

    worst = min(results.counts, default=None)
    calm = worst is None and (results.empty or results.elsewhere)
    paragraph(layout, context, results.summary, "INFO" if calm else _ICONS[worst])
    if results.elsewhere:
        row = layout.row(align=True)
        button(row, "scan", "Show Them", scope="RIG")
        button(row, "fix_all", "Fix Them", scope="RIG")
    if results.empty:
        button(layout, "add_example", icon="ADD")
    if results.rows:
        main = layout.row()
        main.scale_y = 1.4
        button(main, "fix_all", scope=chosen.scope)
        _draw_list(layout, context, results)


def _draw_list(layout: UILayout, context: Context, results: Results) -> None:
    chosen = settings(context)
    if len(results.rows) > 1 or chosen.filter_text or chosen.filter_kind != "ALL":
        filters = layout.row(align=True)
        filters.prop(chosen, "filter_text", text="", icon="VIEWZOOM")
        filters.prop(chosen, "filter_kind", text="")
    rows = results.matching(chosen.filter_text, chosen.filter_kind)
    if not rows:
        paragraph(layout, context, "No finding matches the filter")
        return
    pages = -(-len(rows) // _ROWS_PER_PAGE)
    first = (min(chosen.page, pages) - 1) * _ROWS_PER_PAGE
    column = layout.column(align=True)
    for row in rows[first : first + _ROWS_PER_PAGE]:
        playing = row.finding.track in results.flagged
        _draw_row(column.box().column(align=True), context, row, playing)
    if pages > 1:
        layout.prop(chosen, "page", text=f"Page (of {pages:,})")


def _draw_row(layout: UILayout, context: Context, row: Row, playing: bool) -> None:
    finding, reference = row.finding, reference_to(row)
    text = finding.fault(angle_format(context))
    if row.total > 1:
        text = f"{row.total:,} times; the worst {text}"
    icon = _ICONS[finding.severity]
    for line in lines(context, f"{finding.target}, {frames_text(row.start, row.end)}: {text}", 5):
        link = layout.row()
        link.alignment, link.scale_y = "LEFT", 0.85
        properties = link.operator(
            "quat_tools.go_to_finding", text=line, icon=icon, emboss=False, translate=False
        )
        properties.row, icon = reference, "BLANK1"

    origin = layout.row(align=True)
    origin.label(text=finding.track.action, icon="ACTION", translate=False)
    if not playing:
        button(origin, "go_to_finding", "Show Action", row=reference, assign=True)
    if remedies := row.remedies:
        widths = [len(remedy.label) + 5 for remedy in remedies]
        buttons = layout.split(factor=widths[0] / sum(widths), align=True)
        for remedy in remedies:
            button(buttons, "fix_finding", remedy.label, row=reference, remedy=remedy.name)
