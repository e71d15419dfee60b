"""The sidebar. Each panel is a row in a table and a function that draws it."""

from collections.abc import Callable
from typing import NamedTuple

from bpy.types import Context, Panel, UILayout

from ..settings import settings
from . import compare, findings, readout, tools

_VIEWPORT = ("VIEW_3D",)
_EDITORS = ("GRAPH_EDITOR", "DOPESHEET_EDITOR")


class _Spec(NamedTuple):
    label: str
    draw: Callable[[UILayout, Context], None]
    spaces: tuple[str, ...] = _VIEWPORT + _EDITORS
    parent: str = ""
    closed: bool = True
    toggle: str = ""
    """The setting for a checkbox in the header."""


_SPECS = (
    _Spec("Findings", findings.draw, closed=False),
    _Spec("Single Repairs", tools.draw_repairs, parent="Findings"),
    _Spec("Rebuild as Slerp", tools.draw_rebuild, parent="Findings"),
    _Spec("Clean Up", tools.draw_clean_up, parent="Findings"),
    _Spec("Direction and Mode", tools.draw_direction, parent="Findings"),
    _Spec("Rotation", readout.draw, _VIEWPORT, closed=False),
    _Spec("Compare", compare.draw, (*_VIEWPORT, "GRAPH_EDITOR")),
    _Spec("Euler Orders", compare.draw_orders, (*_VIEWPORT, "GRAPH_EDITOR"), parent="Compare"),
    _Spec("Overlay", compare.draw_overlay, _VIEWPORT, toggle="show_overlay"),
    _Spec("Display", compare.draw_display, _EDITORS),
)


def _class_name(space: str, label: str) -> str:
    return "QUAT_TOOLS_PT_" + f"{space}_{label}".replace(" ", "_").lower()


def _panel(spec: _Spec, space: str) -> type[Panel]:
    def draw(self: Panel, context: Context) -> None:
        assert self.layout is not None
        spec.draw(self.layout, context)

    def draw_header(self: Panel, context: Context) -> None:
        assert self.layout is not None
        self.layout.prop(settings(context), spec.toggle, text="")

    members = {
        "bl_label": spec.label,
        "bl_space_type": space,
        "bl_region_type": "UI",
        "bl_category": "Quat Tools",
        "bl_options": {"DEFAULT_CLOSED"} if spec.closed else set(),
        "bl_parent_id": spec.parent and _class_name(space, spec.parent),
        "draw": draw,
        **({"draw_header": draw_header} if spec.toggle else {}),
    }
    return type(_class_name(space, spec.label), (Panel,), members)


CLASSES = tuple(_panel(spec, space) for spec in _SPECS for space in spec.spaces)
