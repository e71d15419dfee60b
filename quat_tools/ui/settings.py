"""What the user has chosen in the panels. It lives on the window manager, which is not saved."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty
from bpy.types import Context, PropertyGroup

from ..core import EULER_ORDERS
from ..tracks.checks import KINDS
from ..tracks.model import in_degrees
from ..tracks.pops.jumps import DEFAULT_SENSITIVITY

_NAME = "quat_tools"
# As `page`: whichever one has the active row.
ACTIVE_PAGE = 0
_SCOPE_TIPS = {
    "SELECTED": "The active action of the selected objects; in Pose Mode, of the selected bones",
    "ACTION": "The active action of the selected objects, with all of their bones",
    "RIG": "Every action that the selected objects use, or that was made for their bones",
    "SCENE": "Every action on the scene's objects, NLA and stashed ones included",
    "FILE": "Every action in the file, in use or not",
}
_SCOPE_LABELS = {"ACTION": "Whole Action", "RIG": "All Actions"}
SCOPES = [(name, _SCOPE_LABELS.get(name, name.title()), tip) for name, tip in _SCOPE_TIPS.items()]
GAME_TIP = "Also list what goes wrong only in an export or a game engine"
AXES = (("X", "X", ""), ("Y", "Y", ""), ("Z", "Z", ""))
_KINDS = (("ALL", "All Kinds", ""), *((k.name.upper(), f"{k.noun.title()}s", "") for k in KINDS))


def redraw(_self: object = None, _context: object = None) -> None:
    manager = bpy.context.window_manager
    for window in manager.windows if manager else ():
        for area in window.screen.areas:
            if area.type in ("VIEW_3D", "GRAPH_EDITOR", "DOPESHEET_EDITOR"):
                area.tag_redraw()


def _first_page(self: Any, _context: Context) -> None:
    """Or that of the active row, if it is still listed."""
    self.page, self.active_number = ACTIVE_PAGE, 0
    redraw()


def _switch(name: str, description: str, *, on: bool = False) -> Any:
    return BoolProperty(name=name, description=description, default=on, update=redraw)


class QuatToolsSettings(PropertyGroup):
    if TYPE_CHECKING:
        space: str
        scope: str
        filter_text: str
        filter_kind: str
        game: bool
        show_ignored: bool
        frame_bone: bool
        page: int
        active_row: str
        active_number: int
        pop_sensitivity: float
        compare_range: str
        euler_order: str
        unwrap: bool
        show_overlay: bool
        show_axis: bool
        show_paths: bool
        show_ghosts: bool
        show_rings: bool
        trace_axis: str
        overlay_size: float
        show_bands: bool
        show_speed: bool
    else:
        space: EnumProperty(
            name="Space",
            items=(
                ("LOCAL", "Local", "Show its own rotation, as keyed or as driven"),
                ("WORLD", "World", "Show the final rotation, with parents and constraints"),
            ),
        )
        scope: EnumProperty(name="Scope", items=SCOPES, update=_first_page)
        filter_text: StringProperty(
            name="Filter",
            description="List only findings whose bone, object or action has this in its name",
            update=_first_page,
        )
        filter_kind: EnumProperty(name="Kind", items=_KINDS, update=_first_page)
        game: BoolProperty(
            name="Game Clips",
            description=GAME_TIP,
            update=_first_page,
        )
        show_ignored: _switch("Show Ignored", "List the findings that you have ignored as well")
        frame_bone: _switch(
            "Frame Bone", "Turn the viewport to the bone of each row that you go to"
        )
        page: IntProperty(default=ACTIVE_PAGE, min=ACTIVE_PAGE)
        active_row: StringProperty()
        active_number: IntProperty(min=0)
        pop_sensitivity: FloatProperty(
            name="Sensitivity",
            description="Raise to list and fix smaller pops, or lower to leave more of them alone",
            default=DEFAULT_SENSITIVITY,
            min=0.25,
            max=3,
            update=_first_page,
        )
        compare_range: EnumProperty(
            name="Range",
            items=(
                ("KEYS", "Nearest Keys", "Compare between the two keys around the playhead"),
                ("ACTION", "Whole Action", "Compare from the first key to the last"),
            ),
            update=redraw,
        )
        euler_order: EnumProperty(
            name="Euler Order",
            description="Convert the keys to this order for the Euler path",
            items=[(order, order, "") for order in EULER_ORDERS],
            update=redraw,
        )
        unwrap: _switch("Unwrap", "Keep each Euler key near the one before, not within ±180°")
        show_overlay: _switch("Overlay", "Draw rotations in the viewport")
        show_axis: _switch(
            "Axis and Angle", "Draw the axis and angle of all that is selected", on=True
        )
        show_paths: _switch("Paths", "Draw the played, slerp and Euler paths", on=True)
        show_ghosts: _switch(
            "Ghost Axes", "Draw axes that follow the slerp and Euler paths", on=True
        )
        show_rings: _switch("Gimbal Rings", "Draw the three Euler axes; two line up in gimbal lock")
        trace_axis: EnumProperty(
            name="Trace",
            description="Trace the paths with the tip of this local axis",
            items=AXES,
            default="Y",
            update=redraw,
        )
        overlay_size: FloatProperty(
            name="Size",
            description="Scale the overlay",
            default=1,
            min=0.05,
            soft_max=5,
            update=redraw,
        )
        show_bands: _switch("Bands", "Shade the flagged frames of the channels on show", on=True)
        show_speed: _switch("Speed Plot", "Plot the angular speed of the three paths")


def settings(context: Context) -> QuatToolsSettings:
    found: QuatToolsSettings = getattr(context.window_manager, _NAME)
    return found


def angle_format(context: Context, decimals: int | None = None) -> Callable[[float], str]:
    """From degrees to text in the scene's unit."""
    if context.scene and context.scene.unit_settings.system_rotation == "RADIANS":
        return lambda degrees: f"{math.radians(degrees):.3f} rad"
    return in_degrees if decimals is None else lambda degrees: f"{degrees:.{decimals}f}°"


def register() -> None:
    setattr(bpy.types.WindowManager, _NAME, bpy.props.PointerProperty(type=QuatToolsSettings))


def unregister() -> None:
    for manager in bpy.data.window_managers:
        manager.property_unset(_NAME)
    delattr(bpy.types.WindowManager, _NAME)
