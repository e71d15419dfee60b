"""The Findings panel: a summary, one main button, and a page of the list."""

from collections import Counter

from bpy.types import Context, UILayout

from ...blender.operations.remedies import offered_in_bulk
from ...tracks.checks.finding import Remedy
from ...tracks.model import frames_text
from .. import played, refresh
from ..operators.findings import reference_to
from ..results import Results, Row
from ..settings import angle_format, settings
from . import pose_flips
from .layout import ICONS, button, link, paragraph

_ROWS_PER_PAGE = 5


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
    verdict = played.verdict(context, chosen.scope, results.rigged)
    calm = worst is None and (results.empty or results.elsewhere or results.rigged)
    paragraph(layout, context, results.summary, "INFO" if calm else ICONS[worst])
    if results.elsewhere:
        row = layout.row(align=True)
        button(row, "scan", "Show Them", scope="RIG")
        button(row, "fix_all", "Fix Them", scope="RIG")
    if results.empty and not verdict:
        button(layout, "add_example", icon="ADD")
    if results.rows:
        main = layout.row()
        main.scale_y = 1.4
        button(main, "fix_all", scope=chosen.scope)
        _draw_bulk_remedies(layout, results, chosen.scope)
    if verdict:
        pose_flips.draw_verdict(layout, context, verdict)
    if results.rows or played.flips():
        _draw_list(layout, context, results)


def _shared_remedies(rows: list[Row]) -> dict[Remedy, int]:
    """Those that can be run on several rows at once, each with its number of rows."""
    counts: Counter[Remedy] = Counter()
    for verdict, count in Counter(row.finding.verdict for row in rows).items():
        counts.update(dict.fromkeys(offered_in_bulk(verdict), count))
    return {remedy: count for remedy, count in counts.items() if count > 1}


def _draw_bulk_remedies(layout: UILayout, results: Results, scope: str) -> None:
    if shared := results.made.get("remedies", None, lambda: _shared_remedies(results.rows)):
        column = layout.column(align=True)
        for remedy, count in shared.items():
            text = f"{remedy.label}: {count:,} Tracks"
            button(column, "fix_every", text, scope=scope, remedy=remedy.name)


def _draw_list(layout: UILayout, context: Context, results: Results) -> None:
    chosen = settings(context)
    total = len(results.rows) + len(played.flips())
    if total > 1 or chosen.filter_text or chosen.filter_kind != "ALL":
        filters = layout.row(align=True)
        filters.prop(chosen, "filter_text", text="", icon="VIEWZOOM")
        filters.prop(chosen, "filter_kind", text="")
    rows = results.matching(chosen.filter_text, chosen.filter_kind)
    flips = pose_flips.matching(chosen.filter_text, chosen.filter_kind)
    if not (rows or flips):
        paragraph(layout, context, "No finding matches the filter")
        return
    pages = -(-(len(flips) + len(rows)) // _ROWS_PER_PAGE)
    first = (min(chosen.page, pages) - 1) * _ROWS_PER_PAGE
    column = layout.column(align=True)
    last = first + _ROWS_PER_PAGE
    for flip in flips[first:last]:
        pose_flips.draw_row(column.box().column(align=True), context, flip)
    for row in rows[max(first - len(flips), 0) : max(last - len(flips), 0)]:
        playing = row.finding.track in results.flagged
        _draw_row(column.box().column(align=True), context, row, playing)
    if pages > 1:
        layout.prop(chosen, "page", text=f"Page (of {pages:,})")


def _draw_row(layout: UILayout, context: Context, row: Row, playing: bool) -> None:
    finding, reference = row.finding, reference_to(row)
    text = finding.fault(angle_format(context))
    if row.total > 1:
        text = f"{row.total:,} times; the worst {text}"
    text = f"{finding.target}, {frames_text(row.start, row.end)}: {text}"
    link(layout, context, text, ICONS[finding.severity], "go_to_finding", row=reference)

    origin = layout.row(align=True)
    origin.label(text=finding.track.action, icon="ACTION", translate=False)
    if not playing:
        button(origin, "go_to_finding", "Show Action", row=reference, assign=True)
    if remedies := row.remedies:
        widths = [len(remedy.label) + 5 for remedy in remedies]
        buttons = layout.split(factor=widths[0] / sum(widths), align=True)
        for remedy in remedies:
            button(buttons, "fix_finding", remedy.label, row=reference, remedy=remedy.name)
