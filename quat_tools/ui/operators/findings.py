"""Operators on the list of findings and its rows."""

import json
from typing import TYPE_CHECKING, Any

from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy.types import Context

from ...blender.operations import navigation
from ...blender.operations.remedies import (
    BULK_REMEDIES,
    REMEDIES,
    REMEDY_NAMED,
    fix_every,
    run_remedy,
)
from ...tracks.model import TrackId
from ...tracks.repairs.job import Progress
from ...tracks.repairs.report import Report
from .. import played, refresh
from ..results import Row
from ..settings import settings
from .base import FORGET, HIDDEN, ProgressCursor, QuatOperator, RepairOperator
from .repairs import scope_option


def reference_to(row: Row) -> str:
    """Names rather than a row number, so that a click cannot land on a list that has moved on."""
    return json.dumps([row.finding.track, row.start, row.end, row.finding.scene_frame])


def keep_whole_action_listed(context: Context) -> None:
    """Selecting one bone must not drop the other bones' rows from the list."""
    if settings(context).scope == "SELECTED" and context.mode == "POSE":
        settings(context).scope = "ACTION"


class _OnRow:
    if TYPE_CHECKING:
        row: str
    else:
        row: StringProperty(options=HIDDEN)

    def referred(self) -> tuple[TrackId, tuple[float, float], float | None]:
        track, start, end, scene_frame = json.loads(self.row)
        return TrackId(*track), (start, end), scene_frame


class QUAT_TOOLS_OT_scan(QuatOperator):
    bl_idname = "quat_tools.scan"
    bl_label = "Scan Rotations"
    bl_description = "Look for rotation faults, and list them in the Quat Tools sidebar"
    bl_options = set()

    if TYPE_CHECKING:
        scope: str
    else:
        scope: scope_option()

    def act(self, context: Context) -> None:
        if settings(context).scope != self.scope:
            settings(context).scope = self.scope
        with ProgressCursor(context) as progress:
            results = refresh.scan_now(context, self.scope, progress)
        verdict = played.verdict(context, self.scope, results.rigged)
        self.report({"INFO"}, f"{results.summary}. {verdict.text}" if verdict else results.summary)


class QUAT_TOOLS_OT_go_to_finding(_OnRow, QuatOperator):
    bl_idname = "quat_tools.go_to_finding"
    bl_label = "Go to Finding"
    bl_options = {"UNDO", "INTERNAL"}

    if TYPE_CHECKING:
        assign: bool
    else:
        assign: BoolProperty(options=HIDDEN)

    @classmethod
    def description(cls, _context: Context | None, properties: Any) -> str:
        if properties.assign:
            return "Make this the active action and go to the finding; the current action is kept"
        return "Select the bone and its keys, and go to this moment"

    def act(self, context: Context) -> None:
        assert context.view_layer is not None
        name, frames, scene_frame = self.referred()
        alone = settings(context).scope in ("SCENE", "FILE")
        playing = navigation.go_to(
            context.view_layer, name, frames, scene_frame, assign=self.assign, alone=alone
        )
        keep_whole_action_listed(context)
        if not playing:
            self.report({"WARNING"}, f"{name.action} is not playing: use Show Action to see it")


class QUAT_TOOLS_OT_fix_finding(_OnRow, RepairOperator):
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
        name, frames, _ = self.referred()
        sensitivity = settings(context).pop_sensitivity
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
