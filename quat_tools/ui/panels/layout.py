"""Small layout helpers. Names from the user's file are never passed to the translator."""

import sys
import textwrap
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import bpy
from bpy.types import Context, UILayout

from ...tracks.checks.finding import Severity

ICONS: dict[Severity | None, Any] = {
    Severity.ERROR: "CANCEL",
    Severity.WARNING: "ERROR",
    Severity.NOTE: "INFO",
    None: "CHECKMARK",
}
_PIXELS_PER_CHARACTER = 6.1
_MARGINS = 62
# In characters.
ICON_LENGTH, _ELLIPSIS_LENGTH = 3, 2


@lru_cache(maxsize=256)
def _wrapped(text: str, width: int) -> list[str]:
    head, colon, rest = text.partition(": ")
    if len(text) > width and colon and len(head) < width:
        return [head + ":", *textwrap.wrap(rest, width)]
    return textwrap.wrap(text, width) or [""]


def sidebar_width(context: Context) -> float:
    """In pixels, before the interface scale. With no window there is no limit."""
    if context.region is None or context.preferences is None:
        return sys.maxsize
    return context.region.width / (context.preferences.system.ui_scale or 1)


def line_length(context: Context) -> int:
    """About how many characters fit across a panel."""
    return int((sidebar_width(context) - _MARGINS) / _PIXELS_PER_CHARACTER)


def lines(context: Context, text: str, indent: int = 0) -> list[str]:
    """Blender cuts long labels short instead of wrapping them."""
    return _wrapped(text, max(line_length(context) - indent, 10))


def shortened(name: str, length: int) -> str:
    """Blender would cut off the end, which tells left from right and one clip from another."""
    return name if len(name) <= length else f"…{name[_ELLIPSIS_LENGTH - length :]}"


def paragraph(layout: UILayout, context: Context, text: str, icon: Any = "NONE") -> None:
    column = layout.column(align=True)
    column.scale_y = 0.85
    for line in lines(context, text, 0 if icon == "NONE" else ICON_LENGTH):
        column.label(text=line, icon=icon, translate=False)
        icon = "NONE" if icon == "NONE" else "BLANK1"


def table(layout: UILayout, rows: Sequence[Sequence[str]], first_share: float) -> None:
    """The first column on the left, the others as numbers on the right."""
    split = layout.split(factor=first_share, align=True)
    split.scale_y = 0.9
    for index, cells in enumerate(zip(*rows, strict=True)):
        column = split.column(align=True)
        if index:
            column.alignment = "RIGHT"
        for cell in cells:
            column.label(text=cell, translate=False)


def button(
    layout: UILayout, name: str, text: str | None = None, icon: Any = "NONE", **options: object
) -> None:
    style: dict[str, Any] = {} if text is None else {"text": text}
    properties = layout.operator(f"quat_tools.{name}", icon=icon, **style)
    for option, value in options.items():
        setattr(properties, option, value)


def example_button(layout: UILayout) -> None:
    """Not in a file that has animation: that is somebody's shot."""
    if not bpy.data.actions:
        button(layout, "add_example", icon="ADD")
