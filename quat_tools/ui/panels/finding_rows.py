"""A page of the list of findings, one line for each, and the active one in full."""

from collections.abc import Callable
from typing import Any

from bpy.types import Context, UILayout

from ...blender.operations.curing import change_text
from ...blender.operations.navigation import is_playing
from ...tracks.checks.finding import Kind
from ...tracks.model import frame_text
from ..listing import ROWS_PER_PAGE, Listing
from ..results import Results
from ..rows import FlipRow, Heading, KeyRow, Row
from ..settings import angle_format
from .layout import ICON_LENGTH, ICONS, button, line_length, paragraph, shortened, sidebar_width

# Shares of a line's width. The action tells more than the frame, where there is room for only one.
_ONE_ACTION = {"target": 0.48, "fault": 0.33, "frame": 0.19}
_MANY_ACTIONS = {"target": 0.39, "action": 0.29, "fault": 0.32}
_MANY_ACTIONS_WIDE = {"target": 0.33, "action": 0.31, "fault": 0.25, "frame": 0.11}
_WIDE_PIXELS = 360
# In characters, however narrow the sidebar is.
_SHORTEST = 8
# A kind goes by the first word of its noun, unless it ends in one of these.
_TELLING_WORDS = ("flip", "turn", "spin", "drift", "mode")


def _columns(context: Context, shown: Listing) -> dict[str, float]:
    if not shown.has_several_actions:
        return _ONE_ACTION
    return _MANY_ACTIONS_WIDE if sidebar_width(context) >= _WIDE_PIXELS else _MANY_ACTIONS


def _one_word(kind: Kind) -> str:
    words = kind.noun.split()
    return words[-1] if words[-1] in _TELLING_WORDS else words[0]


def draw_page(layout: UILayout, context: Context, shown: Listing) -> None:
    column, angle = layout.box().column(align=True), angle_format(context)
    columns, length = _columns(context, shown), line_length(context)
    room = {name: max(int(share * length), _SHORTEST) for name, share in columns.items()}
    for number in shown.on_page:
        _draw_line(column, shown, number, columns, _texts(shown.rows[number].heading, room, angle))
    if shown.page_count > 1:
        for _ in range(ROWS_PER_PAGE - len(shown.on_page)):
            column.label(text="")
        _draw_pager(column.row(align=True), shown)


def _texts(heading: Heading, room: dict[str, int], angle: Callable[[float], str]) -> dict[str, str]:
    """For each column, within its `room` in characters."""
    word = _one_word(heading.kind)
    with_size = f"{word} {angle(heading.degrees)}"
    return {
        "target": shortened(heading.target, room["target"] - ICON_LENGTH),
        "action": shortened(heading.action or " ", room.get("action", _SHORTEST)),
        "fault": with_size if heading.degrees and len(with_size) <= room["fault"] else word,
        "frame": frame_text(round(heading.frame, 1)),
    }


def _draw_line(
    layout: UILayout, shown: Listing, number: int, columns: dict[str, float], texts: dict[str, str]
) -> None:
    row, is_active = shown.rows[number], number == shown.active
    heading, reference = row.heading, row.reference
    icon: Any = "HIDE_ON" if row.is_ignored else ICONS[heading.severity]
    rest, share_left = layout.row(align=True), 1.0
    rest.active = not row.is_ignored
    for name, share in columns.items():
        rest = rest.split(factor=min(share / share_left, 1), align=True)
        share_left -= share
        cell = rest.row(align=True)
        cell.alignment = "EXPAND" if is_active else "LEFT"
        properties = cell.operator(
            "quat_tools.go_to_finding",
            text=texts[name],
            icon=icon if name == "target" else "NONE",
            emboss=is_active,
            depress=is_active,
            translate=False,
        )
        properties.row, properties.number = reference, number


def _draw_pager(layout: UILayout, shown: Listing) -> None:
    earlier, later = ((shown.page - 1 + step) % shown.page_count + 1 for step in (-1, 1))
    button(layout, "turn_page", "", "TRIA_LEFT", page=earlier)
    middle = layout.row()
    middle.alignment = "CENTER"
    middle.label(text=f"{shown.on_page.start + 1:,}–{shown.on_page.stop:,} of {len(shown.rows):,}")
    button(layout, "turn_page", "", "TRIA_RIGHT", page=later)


def draw_active(layout: UILayout, context: Context, shown: Listing, results: Results) -> None:
    row, box = shown.rows[shown.active], layout.box().column(align=True)
    heading, place = row.heading, {"row": row.reference, "number": shown.active}
    paragraph(box, context, row.describe(angle_format(context)), ICONS[heading.severity])
    if heading.action:
        box.label(text=heading.action, icon="ACTION", translate=False)
    if not _plays(row, results):
        button(box, "go_to_finding", "Show Action", then="ASSIGN", **place)
    if row.is_ignored:
        button(box, "ignore_finding", "Stop Ignoring", row=row.reference, ignore=False)
    elif isinstance(row, FlipRow):
        _draw_flip_buttons(box, context, row, shown.active)
    else:
        _draw_remedies(box, row)


def _plays(row: Row, results: Results) -> bool:
    return (
        is_playing(row.flip) if isinstance(row, FlipRow) else row.finding.track in results.playing
    )


def _draw_remedies(layout: UILayout, row: KeyRow) -> None:
    if remedies := row.remedies:
        widths = [len(remedy.label) + 5 for remedy in remedies]
        buttons = layout.split(factor=widths[0] / sum(widths), align=True)
        for remedy in remedies:
            button(buttons, "fix_finding", remedy.label, row=row.reference, remedy=remedy.name)
    button(layout, "ignore_finding", "Ignore", row=row.reference)


def _draw_flip_buttons(layout: UILayout, context: Context, row: FlipRow, number: int) -> None:
    flip, reference = row.flip, row.reference
    if flip.controls:
        button(
            layout, "go_to_finding", "Select Control", row=reference, number=number, then="CONTROL"
        )
    # It is stored with the action, so a flip that comes from none cannot be ignored.
    if flip.assignment:
        button(layout, "ignore_finding", "Ignore", row=reference)
    if flip.cure:
        button(layout, "cure_flip", flip.cure.label, "MODIFIER", row=reference)
        paragraph(layout, context, change_text(flip.cure.degrees, angle_format(context)))
