"""Operators that go through the list of findings. None of them changes a key."""

from typing import TYPE_CHECKING, Any, ClassVar

from bpy.props import BoolProperty, EnumProperty, IntProperty, StringProperty
from bpy.types import Context, Operator

from ...blender.operations import framing, ignoring, navigation
from ...blender.reading.ids import find_owner
from ...tracks.model import RefusalError
from .. import listing, played, refresh
from ..rows import FlipRow, KeyRow, Row
from ..settings import angle_format, settings
from .base import HIDDEN, ProgressCursor, QuatOperator


class OnRow:
    if TYPE_CHECKING:
        row: str
    else:
        row: StringProperty(options=HIDDEN)


def _go_to_keys(context: Context, row: KeyRow, then: str) -> bool:
    assert context.view_layer is not None
    alone = settings(context).scope in ("SCENE", "FILE")
    return navigation.go_to(context.view_layer, row.finding, assign=then == "ASSIGN", alone=alone)


def _go_to_flip(context: Context, row: FlipRow, then: str) -> bool:
    assert context.view_layer is not None
    playing = navigation.go_to_flip(context.view_layer, row.flip, assign=then == "ASSIGN")
    if then == "CONTROL":
        navigation.select(context.view_layer, *find_owner(row.flip.controls[0]), alone=True)
    return playing


def _go_to(operator: Operator, context: Context, row: Row, number: int, then: str = "SHOW") -> None:
    """A row that cannot be shown becomes active all the same, since its buttons may still work."""
    chosen = settings(context)
    try:
        with played.result_kept(context):
            if isinstance(row, FlipRow):
                playing = _go_to_flip(context, row, then)
            else:
                playing = _go_to_keys(context, row, then)
    except RefusalError as refusal:
        operator.report({"WARNING"}, str(refusal))
    else:
        # Selecting one bone must not drop the other bones' rows from the list.
        if chosen.scope == "SELECTED" and context.mode == "POSE":
            chosen.scope = "ACTION"
        played.show(row.flip if isinstance(row, FlipRow) else None)
        if chosen.frame_bone:
            framing.frame_active(context)
        if not playing:
            text = f"{row.heading.action} is not playing: use Show Action to see it"
            operator.report({"WARNING"}, text)
    listing.activate(context, row, number)


class QUAT_TOOLS_OT_go_to_finding(OnRow, QuatOperator):
    bl_idname = "quat_tools.go_to_finding"
    bl_label = "Go to Finding"
    bl_options = {"UNDO", "INTERNAL"}

    if TYPE_CHECKING:
        number: int
        then: str
    else:
        number: IntProperty(options=HIDDEN)
        then: EnumProperty(
            items=[(name, name, "") for name in ("SHOW", "ASSIGN", "CONTROL")], options=HIDDEN
        )

    @classmethod
    def description(cls, context: Context | None, properties: Any) -> str:
        assert context is not None
        if properties.then == "ASSIGN":
            return "Make this the active action and go to the finding; the current action is kept"
        if properties.then == "CONTROL":
            return "Go to the flip, and select the control whose keys bring it about"
        try:
            row = listing.row_named(context, properties.row)
        except RefusalError as refusal:
            return str(refusal)
        return " › ".join(filter(None, (row.heading.action, row.describe(angle_format(context)))))

    def act(self, context: Context) -> None:
        _go_to(self, context, listing.row_named(context, self.row), self.number, self.then)


class _Step(QuatOperator):
    bl_options = {"UNDO"}
    step: ClassVar[int]

    def act(self, context: Context) -> None:
        with ProgressCursor(context) as progress:
            shown = listing.listing(context, refresh.findings_now(context, progress))
        if not shown.rows:
            raise RefusalError("No finding is listed")
        number = shown.stepped(self.step)
        _go_to(self, context, shown.rows[number], number)


class QUAT_TOOLS_OT_next_finding(_Step):
    bl_idname = "quat_tools.next_finding"
    bl_label = "Next Finding"
    bl_description = "Go to the next row of the list"
    step = 1


class QUAT_TOOLS_OT_previous_finding(_Step):
    bl_idname = "quat_tools.previous_finding"
    bl_label = "Previous Finding"
    bl_description = "Go to the previous row of the list"
    step = -1


class QUAT_TOOLS_OT_turn_page(QuatOperator):
    bl_idname = "quat_tools.turn_page"
    bl_label = "Turn Page"
    bl_description = "Show more of the list"
    bl_options = {"INTERNAL"}

    if TYPE_CHECKING:
        page: int
    else:
        page: IntProperty(options=HIDDEN)

    def act(self, context: Context) -> None:
        settings(context).page = self.page


class QUAT_TOOLS_OT_ignore_finding(OnRow, QuatOperator):
    bl_idname = "quat_tools.ignore_finding"
    bl_label = "Ignore Finding"
    bl_options = {"UNDO", "INTERNAL"}

    if TYPE_CHECKING:
        ignore: bool
    else:
        ignore: BoolProperty(default=True, options=HIDDEN)

    @classmethod
    def description(cls, _context: Context | None, properties: Any) -> str:
        if properties.ignore:
            return "Stop listing and repairing this until its keys change. Saved with the action"
        return "List and repair this again"

    def act(self, context: Context) -> None:
        row = listing.row_named(context, self.row)
        if isinstance(row, FlipRow):
            ignoring.set_flip_ignored(row.flip, ignore=self.ignore)
            played.read_ignored()
        else:
            name, signature = row.finding.track, row.finding.verdict.signature
            ignoring.set_ignored(name, signature, row.spans, ignore=self.ignore)
            refresh.invalidate()
        verb = "Ignored" if self.ignore else "No longer ignored"
        self.report({"INFO"}, f"{verb}: {row.describe(angle_format(context))}")
