"""Scan, and the remedies that the list of findings offers."""

from typing import TYPE_CHECKING, Any

from bpy.props import BoolProperty, EnumProperty
from bpy.types import Context

from ...blender.operations.remedies import (
    BULK_REMEDIES,
    REMEDIES,
    REMEDY_NAMED,
    fix_every,
    run_remedy,
)
from ...tracks.repairs.job import Progress
from ...tracks.repairs.report import Report
from .. import played, refresh
from ..listing import row_named
from ..rows import KeyRow
from ..settings import GAME_TIP, settings
from .base import FORGET, HIDDEN, ProgressCursor, QuatOperator, RepairOperator
from .repairs import scope_option
from .review import OnRow


class QUAT_TOOLS_OT_scan(QuatOperator):
    bl_idname = "quat_tools.scan"
    bl_label = "Scan Rotations"
    bl_description = "Look for rotation faults, and list them in the Quat Tools sidebar"
    bl_options = set()

    if TYPE_CHECKING:
        scope: str
        game: bool
    else:
        scope: scope_option()
        game: BoolProperty(
            name="Game Clips",
            description=GAME_TIP,
            options=FORGET,
        )

    def act(self, context: Context) -> None:
        chosen = settings(context)
        if chosen.scope != self.scope:
            chosen.scope = self.scope
        if self.properties.is_property_set("game") and chosen.game != self.game:
            chosen.game = self.game
        with ProgressCursor(context) as progress:
            results = refresh.scan_now(context, progress)
        verdict = played.verdict(context, self.scope, results.rigged)
        self.report({"INFO"}, f"{results.summary}. {verdict.text}" if verdict else results.summary)


class QUAT_TOOLS_OT_fix_finding(OnRow, RepairOperator):
    bl_idname = "quat_tools.fix_finding"
    bl_label = "Fix Finding"
    bl_options = {"UNDO", "INTERNAL"}

    if TYPE_CHECKING:
        remedy: str
    else:
        remedy: EnumProperty(items=[(r.name, r.label, "") for r in REMEDIES], options=HIDDEN)

    @classmethod
    def description(cls, _context: Context | None, properties: Any) -> str:
        return REMEDY_NAMED[properties.remedy].tooltip

    def run(self, context: Context, _progress: Progress) -> Report:
        row, sensitivity = row_named(context, self.row), settings(context).pop_sensitivity
        assert isinstance(row, KeyRow)
        name, frames = row.finding.track, (row.start, row.end)
        return run_remedy(REMEDY_NAMED[self.remedy], name, frames, sensitivity)


class QUAT_TOOLS_OT_fix_every(RepairOperator):
    bl_idname = "quat_tools.fix_every"
    bl_label = "Fix Every Track"
    bl_description = "Run one remedy on every track whose finding offers it"

    if TYPE_CHECKING:
        scope: str
        remedy: str
    else:
        scope: scope_option()
        remedy: EnumProperty(
            name="Remedy",
            items=[(r.name, r.label, r.tooltip) for r in BULK_REMEDIES],
            options=FORGET,
        )

    @classmethod
    def description(cls, _context: Context | None, properties: Any) -> str:
        tooltip = REMEDY_NAMED[properties.remedy].tooltip
        return f"{tooltip}, on every track in the scope that needs it"

    def run(self, _context: Context, progress: Progress) -> Report:
        return fix_every(self.scope, REMEDY_NAMED[self.remedy], progress)
