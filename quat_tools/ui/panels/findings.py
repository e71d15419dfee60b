"""The Findings panel. All above the list has a fixed height, so that its rows hold still."""

from collections import Counter
from collections.abc import Sequence

from bpy.types import Context, UILayout

from ...blender.operations.remedies import offered_in_bulk
from ...tracks.checks.finding import Remedy, counts_text
from .. import played, refresh
from ..listing import listing
from ..results import Results
from ..rows import KeyRow
from ..settings import settings
from . import finding_rows
from .layout import ICONS, button, example_button, paragraph

_MAIN_BUTTON_HEIGHT = 1.3


def draw(layout: UILayout, context: Context) -> None:
    chosen, results = settings(context), refresh.findings(context)
    header = layout.row(align=True)
    header.prop(chosen, "scope", text="")
    game = header.row(align=True)
    game.ui_units_x = 2.6
    game.prop(chosen, "game", text="Game", toggle=True)
    progress = refresh.scan_progress()
    # A refresh shows on the button, so that the list below does not jump.
    done = "" if progress is None else f"{progress:.0%}"
    button(header, "scan", done, "FILE_REFRESH", scope=chosen.scope)
    if results is None:
        layout.progress(factor=progress or 0, text="Scanning")
        return

    verdict = played.verdict(context, chosen.scope, results.rigged)
    if results.rows or played.rows():
        _draw_counts(layout, results, chosen.scope)
        _draw_list(layout, context, results)
        _draw_bulk_remedies(layout, results, chosen.scope)
        if results.elsewhere:
            paragraph(layout, context, results.elsewhere, "INFO")
    else:
        calm = results.empty or results.only_other_actions or results.elsewhere or results.rigged
        paragraph(layout, context, results.summary, "INFO" if calm else ICONS[None])
    if results.elsewhere:
        row = layout.row(align=True)
        button(row, "scan", "Show Them", scope="RIG")
        if results.can_fix_elsewhere:
            button(row, "fix_all", "Fix Them", scope="RIG")
    elif results.only_other_actions:
        button(layout, "scan", "Check All Actions", scope="RIG")
    if verdict:
        _draw_verdict(layout, context, verdict)
    elif results.empty:
        example_button(layout)


def _draw_counts(layout: UILayout, results: Results, scope: str) -> None:
    counts = results.counts + Counter(flip.severity for flip in played.flips())
    text = counts_text(counts) or "Nothing but ignored findings"
    layout.label(text=text, icon=ICONS[min(counts)] if counts else "HIDE_ON")
    main = layout.row()
    main.scale_y = _MAIN_BUTTON_HEIGHT
    if results.can_fix:
        button(main, "fix_all", scope=scope)
    else:
        main.active = False
        main.label(text="Fix All has nothing to do here")


def _draw_list(layout: UILayout, context: Context, results: Results) -> None:
    chosen, shown = settings(context), listing(context, results)
    controls = layout.column(align=True)
    filters = controls.row(align=True)
    filters.prop(chosen, "filter_text", text="", icon="VIEWZOOM")
    filters.prop(chosen, "filter_kind", text="")
    steps = controls.row(align=True)
    steps.enabled = bool(shown.rows)
    button(steps, "previous_finding", "Previous", "TRIA_UP")
    button(steps, "next_finding", "Next", "TRIA_DOWN")
    steps.prop(chosen, "frame_bone", text="", icon="ZOOM_SELECTED")
    if shown.rows:
        finding_rows.draw_page(layout, context, shown)
        finding_rows.draw_active(layout, context, shown, results)
    elif chosen.filter_text or chosen.filter_kind != "ALL":
        paragraph(layout, context, "No finding matches the filter")
    ignored = results.ignored + len(played.rows()) - len(played.flips())
    if ignored:
        layout.prop(chosen, "show_ignored", text=f"Show {ignored:,} Ignored")


def _shared_remedies(rows: Sequence[KeyRow]) -> dict[Remedy, int]:
    """Those that can be run on several rows at once, each with its number of rows."""
    counts: Counter[Remedy] = Counter()
    verdicts = Counter(row.finding.verdict for row in rows if not row.is_ignored)
    for verdict, count in verdicts.items():
        counts.update(dict.fromkeys(offered_in_bulk(verdict), count))
    return {remedy: count for remedy, count in counts.items() if count > 1}


def _draw_bulk_remedies(layout: UILayout, results: Results, scope: str) -> None:
    if shared := results.made.get("remedies", None, lambda: _shared_remedies(results.rows)):
        column = layout.column(align=True)
        for remedy, count in shared.items():
            text = f"{remedy.label}: {count:,} Tracks"
            button(column, "fix_every", text, scope=scope, remedy=remedy.name)


def _draw_verdict(layout: UILayout, context: Context, verdict: played.Verdict) -> None:
    if (progress := played.progress()) is not None:
        layout.progress(factor=progress, text="Checking; Esc stops")
        return
    is_sure = verdict.is_current and not (verdict.severity is None and played.warning())
    paragraph(layout, context, verdict.text, ICONS[verdict.severity] if is_sure else "QUESTION")
    if played.warning():
        paragraph(layout, context, played.warning(), "ERROR")
    button(layout, "check_playback", icon="PLAY", scope=settings(context).scope)
