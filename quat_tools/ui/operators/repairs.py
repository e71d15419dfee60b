"""The repairs that act on a scope."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from bpy.props import BoolProperty, EnumProperty, FloatProperty, FloatVectorProperty, IntProperty
from bpy.types import Context

from ...blender.operations import modes
from ...blender.operations.rebuilding import rebuild_or_convert
from ...blender.operations.repairing import in_scope, repair
from ...blender.reading import AnimationCache, active_subject
from ...blender.reading.controls import control_of, driven_by
from ...blender.reading.scope import track_ids_in
from ...core import EULER_ORDERS
from ...tracks.analysis.guards import DEFAULT_TOLERANCE
from ...tracks.model import RefusalError, Track
from ...tracks.model.record import TIMING_LABELS
from ...tracks.repairs import fix_all
from ...tracks.repairs.auto_handles import back_to_auto_handles
from ...tracks.repairs.blends import fix_blends
from ...tracks.repairs.direction import Direction, set_direction
from ...tracks.repairs.flips import fix_euler, fix_flips, fix_signs
from ...tracks.repairs.job import Options, Progress
from ...tracks.repairs.loops import fix_loops_and_eases
from ...tracks.repairs.rebuild import rebuild
from ...tracks.repairs.report import Report
from ..compared import action_time, active_track, shown_use
from ..settings import SCOPES
from .base import FORGET, RepairOperator

_TIMING_TIPS = {
    "CONSTANT_SPEED": "Turn along the shortest arc at an even speed",
    "KEEP_EASING": "Turn along the shortest arc with the timing of your own handles and easing",
    "SMOOTH": "Curve through the keys with no sudden change of speed or direction",
}
TIMINGS = tuple((name, label, _TIMING_TIPS[name]) for name, label in TIMING_LABELS.items())
_MODES = (
    ("QUATERNION", "Quaternion", "Convert to quaternions, which have no gimbal lock"),
    *((o, f"{o} Euler", f"Convert to Euler angles in {o} order") for o in EULER_ORDERS),
    ("AXIS_ANGLE", "Axis Angle", "Convert to an axis and an angle"),
)
_WIDE_TURNS_TIP = "Also send turns that may be deliberate the short way"
_SELECTED_KEYS_TIP = "Rebuild between selected keys, and leave the motion elsewhere as it is"
_LIVE_TIP = "Rebuild again by itself whenever the keys are edited"
_QUATERNIONS_TIP = "Convert a bone or object to quaternions if its own mode cannot follow the path"
_TOLERANCE_TIP = "Add keys until the motion is this close to the true path"
_LEVEL_TIP = "Pan and tilt as on a tripod, so that the horizon does not roll between keys"


def scope_option() -> Any:
    return EnumProperty(name="Scope", items=SCOPES, options=FORGET)


def tolerance_option(description: str = _TOLERANCE_TIP, default: float = DEFAULT_TOLERANCE) -> Any:
    return FloatProperty(
        name="Tolerance",
        description=description,
        subtype="ANGLE",
        default=default,
        min=0,
        soft_min=default / 10,
        soft_max=DEFAULT_TOLERANCE * 100,
        step=1,
        precision=3,
        options=FORGET,
    )


class Scoped:
    if TYPE_CHECKING:
        scope: str
    else:
        scope: scope_option()

    def hint(self, _context: Context, report: Report) -> str:
        if report.changed or report.track_count:
            return ""
        with AnimationCache() as cache:
            if not track_ids_in(cache, "RIG") or track_ids_in(cache, "ACTION"):
                return "There are no rotation keys here"
        return "The active action has no rotation keys: set the scope to All Actions"


class _WideTurns(Scoped):
    if TYPE_CHECKING:
        wide_turns: bool
    else:
        wide_turns: BoolProperty(name="Wide Turns", description=_WIDE_TURNS_TIP, options=FORGET)


class QUAT_TOOLS_OT_fix_all(_WideTurns, RepairOperator):
    bl_idname = "quat_tools.fix_all"
    bl_label = "Fix All"
    bl_description = "Fix sign flips, Euler flips, blends and loops, keeping every keyed pose"

    def run(self, _context: Context, progress: Progress) -> Report:
        return repair(in_scope(self.scope), fix_all, Options(self.wide_turns), progress)


class QUAT_TOOLS_OT_fix_signs(_WideTurns, RepairOperator):
    bl_idname = "quat_tools.fix_signs"
    bl_label = "Fix Signs"
    bl_description = "Make quaternion keys turn the short way, keeping every keyed pose"

    def run(self, _context: Context, progress: Progress) -> Report:
        return repair(in_scope(self.scope), fix_signs, Options(self.wide_turns), progress)


class QUAT_TOOLS_OT_fix_euler(_WideTurns, RepairOperator):
    bl_idname = "quat_tools.fix_euler"
    bl_label = "Fix Euler Flips"
    bl_description = "Make Euler and axis-angle keys turn the short way, keeping poses and spins"

    def run(self, _context: Context, progress: Progress) -> Report:
        return repair(in_scope(self.scope), fix_euler, Options(self.wide_turns), progress)


class QUAT_TOOLS_OT_shorten_wide_turns(Scoped, RepairOperator):
    bl_idname = "quat_tools.shorten_wide_turns"
    bl_label = "Shorten Wide Turns"
    bl_description = "Send every turn of over 180° the short way, even those that may be deliberate"

    def run(self, _context: Context, progress: Progress) -> Report:
        return repair(in_scope(self.scope), fix_flips, Options(wide_turns=True), progress)


class QUAT_TOOLS_OT_fix_blends(Scoped, RepairOperator):
    bl_idname = "quat_tools.fix_blends"
    bl_label = "Fix Blends"
    bl_description = "Make NLA blends and transitions turn the short way"

    def run(self, _context: Context, progress: Progress) -> Report:
        tracks = in_scope(self.scope, with_strips=True)
        return repair(tracks, fix_blends, progress=progress)


class QUAT_TOOLS_OT_fix_loops(Scoped, RepairOperator):
    bl_idname = "quat_tools.fix_loops"
    bl_label = "Fix Loops"
    bl_description = "Keep cycles that make a full turn from stalling or drifting at the seam"

    def run(self, _context: Context, progress: Progress) -> Report:
        return repair(in_scope(self.scope), fix_loops_and_eases, progress=progress)


class QUAT_TOOLS_OT_rebuild_slerp(_WideTurns, RepairOperator):
    bl_idname = "quat_tools.rebuild_slerp"
    bl_label = "Rebuild as Slerp"
    bl_description = "Reshape rotation curves so that Blender plays the true arc between keys"

    if TYPE_CHECKING:
        timing: str
        tolerance: float
        only_selected_keys: bool
        live: bool
        keep_level: bool
        use_quaternions: bool
    else:
        timing: EnumProperty(name="Timing", items=TIMINGS, options=FORGET)
        tolerance: tolerance_option()
        only_selected_keys: BoolProperty(
            name="Only Selected Keys", description=_SELECTED_KEYS_TIP, options=FORGET
        )
        live: BoolProperty(name="Live", description=_LIVE_TIP, default=True, options=FORGET)
        keep_level: BoolProperty(name="Keep Level", description=_LEVEL_TIP, options=FORGET)
        use_quaternions: BoolProperty(
            name="Quaternions If Needed", description=_QUATERNIONS_TIP, options=FORGET
        )

    @classmethod
    def description(cls, _context: Context | None, properties: Any) -> str:
        return _TIMING_TIPS[properties.timing]

    def run(self, context: Context, progress: Progress) -> Report:
        options = Options(self.wide_turns, self.tolerance, self.timing, self.only_selected_keys)
        options = replace(options, live=self.live, keep_level=self.keep_level)
        if self.use_quaternions:
            return rebuild_or_convert(in_scope(self.scope), options, progress)
        return repair(in_scope(self.scope), rebuild, options, progress)

    def hint(self, context: Context, report: Report) -> str:
        driven = () if report.changed or report.skipped else _why_not_keyed(context)
        return ". ".join(filter(None, (super().hint(context, report), *driven)))


def _why_not_keyed(context: Context) -> Iterator[str]:
    assert context.view_layer is not None
    subject = active_subject(context.view_layer)
    if subject and (driven := driven_by(subject)):
        control = control_of(subject)
        target = control.name if control else "its control"
        yield f"{subject.name} is driven by {driven.label}: rebuild {target} instead"


class QUAT_TOOLS_OT_auto_handles(Scoped, RepairOperator):
    bl_idname = "quat_tools.auto_handles"
    bl_label = "Back to Auto Handles"
    bl_description = (
        "End the rebuild: remove its keys, and restore your handles and the earlier motion"
    )

    def run(self, _context: Context, progress: Progress) -> Report:
        return repair(in_scope(self.scope), back_to_auto_handles, progress=progress)


class QUAT_TOOLS_OT_set_direction(RepairOperator):
    bl_idname = "quat_tools.set_direction"
    bl_label = "Set Direction"
    bl_description = (
        "Choose which way the active object or bone turns between the keys around the playhead"
    )

    if TYPE_CHECKING:
        direction: str
        extra_turns: int
        axis: tuple[float, float, float]
    else:
        direction: EnumProperty(
            name="Direction",
            items=(
                ("SHORT", "Short Way", "Turn less than half a turn"),
                ("LONG", "Long Way", "Turn the other way round, with keys that make it certain"),
            ),
            options=FORGET,
        )
        extra_turns: IntProperty(
            name="Extra Turns",
            description="Add this many full turns",
            min=0,
            soft_max=10,
            options=FORGET,
        )
        axis: FloatVectorProperty(
            name="Axis",
            description="Turn about this local axis when the two poses are equal",
            subtype="XYZ",
            default=(0, 0, 1),
            options=FORGET,
        )

    @classmethod
    def poll(cls, context: Context | None) -> bool:
        subject = context and context.view_layer and active_subject(context.view_layer)
        if not subject or not shown_use(subject):
            cls.poll_message_set("Make an animated object or bone active first")
            return False
        return super().poll(context)

    def run(self, context: Context, progress: Progress) -> Report:
        subject = context.view_layer and active_subject(context.view_layer)
        use = subject and shown_use(subject)
        assert subject
        assert use

        def choose(cache: AnimationCache) -> list[Track]:
            try:
                return [active_track(cache, subject)]
            except RefusalError as refusal:
                raise RefusalError(f"{subject.name}: {refusal}") from None

        frame, long_way = action_time(context, use), self.direction == "LONG"
        direction = Direction(frame, long_way, self.extra_turns, tuple(self.axis))
        return repair(choose, partial(set_direction, direction=direction), progress=progress)


class QUAT_TOOLS_OT_convert_mode(Scoped, RepairOperator):
    bl_idname = "quat_tools.convert_mode"
    bl_label = "Convert Rotation Mode"
    bl_description = (
        "Change the rotation mode and convert every action to match, keeping the motion"
    )

    if TYPE_CHECKING:
        mode: str
        tolerance: float
    else:
        mode: EnumProperty(name="Mode", items=_MODES, options=FORGET)
        tolerance: tolerance_option()

    def run(self, _context: Context, progress: Progress) -> Report:
        options = Options(tolerance=self.tolerance)
        return modes.convert_mode(self.scope, self.mode, options, progress)

    def hint(self, _context: Context, _report: Report) -> str:
        """It needs no keys."""
        return ""
