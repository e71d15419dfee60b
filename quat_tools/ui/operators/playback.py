"""Check Playback, and the buttons on the rows of its flips."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import EnumProperty, StringProperty
from bpy.types import Context, Event

from ...blender.operations import curing, navigation
from ...blender.operations.playback import Playback, Work, checking, finish
from ...blender.pose_flips.flip import PoseFlip
from ...blender.reading.ids import find_owner
from ...tracks.model import RefusalError
from ...tracks.repairs.job import Progress
from ...tracks.repairs.report import Report
from .. import played
from ..settings import redraw, settings
from .base import (
    HIDDEN,
    MOST_REPORTS,
    Outcome,
    ProgressCursor,
    QuatOperator,
    RepairOperator,
    can_edit_poses,
)
from .findings import keep_whole_action_listed
from .repairs import scope_option

_TICK_SECONDS = 0.01


class QUAT_TOOLS_OT_check_playback(QuatOperator):
    bl_idname = "quat_tools.check_playback"
    bl_label = "Check Playback"
    bl_description = "Play the animation, and find flips that IK, constraints or drivers make"
    bl_options = set()

    if TYPE_CHECKING:
        scope: str
        _before_cures: Playback | None
    else:
        scope: scope_option()
        _before_cures = None

    @classmethod
    def poll(cls, context: Context | None) -> bool:
        if played.progress() is not None:
            cls.poll_message_set("A check is running")
            return False
        return can_edit_poses(cls, context)

    def _check(self) -> Work[Playback]:
        self._before_cures = yield from checking(self.scope)
        return (yield from curing.with_cures(self._before_cures))

    def act(self, context: Context) -> None:
        with ProgressCursor(context) as progress:
            self._conclude(context, finish(self._check(), progress))

    def invoke(self, context: Context | None, _event: Event | None) -> Outcome:
        assert context is not None
        manager = context.window_manager
        if manager is None or context.window is None or bpy.app.background:
            return self.execute(context)
        self._work = self._check()
        self._timer = manager.event_timer_add(_TICK_SECONDS, window=context.window)
        manager.modal_handler_add(self)
        self._show_progress(context, 0)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context | None, event: Event | None) -> Outcome:
        """Other input is held back, because an edit halfway would make the result untrue."""
        assert context is not None
        assert event is not None
        if event.type == "ESC":
            self.cancel(context)
            if self._before_cures:
                self._conclude(context, self._before_cures)
            undone = "it had tried the cures" if self._before_cures else "its end"
            self.report({"WARNING"}, f"Check Playback was stopped before {undone}")
            return {"CANCELLED"}
        if event.type != "TIMER":
            return {"RUNNING_MODAL"}
        try:
            self._show_progress(context, next(self._work))
        except StopIteration as done:
            self.cancel(context)
            self._conclude(context, done.value)
            return {"FINISHED"}
        except BaseException:
            self.cancel(context)
            raise
        return {"RUNNING_MODAL"}

    def cancel(self, context: Context | None) -> None:
        assert context is not None
        assert context.window_manager is not None
        context.window_manager.event_timer_remove(self._timer)
        self._show_progress(context, None)

    def _show_progress(self, context: Context, fraction: float | None) -> None:
        played.set_progress(fraction)
        if context.workspace:
            stage = "Trying cures" if self._before_cures else "Checking playback"
            text = None if fraction is None else f"{stage}: {fraction:.0%}. Esc stops it"
            context.workspace.status_text_set(text)
        redraw()

    def _conclude(self, context: Context, playback: Playback) -> None:
        if settings(context).scope != self.scope:
            settings(context).scope = self.scope
        settings(context).page = 1
        played.record(context, playback)
        for flip in playback.flips[:MOST_REPORTS]:
            self.report({"WARNING"}, " › ".join(filter(None, (flip.action, flip.describe()))))
        text = ". ".join(filter(None, (f"Playback: {playback.summary()}", playback.warning)))
        self.report({"WARNING" if playback.flips or playback.warning else "INFO"}, text)


def reference_to_flip(flip: PoseFlip) -> str:
    """Names rather than a row number, so that a click cannot land on a list that has moved on."""
    return json.dumps([flip.cause, flip.start, flip.play.scene, flip.play.action])


class _OnFlip:
    if TYPE_CHECKING:
        flip: str
    else:
        flip: StringProperty(options=HIDDEN)

    def referred(self) -> PoseFlip:
        for flip in played.flips():
            if reference_to_flip(flip) == self.flip:
                return flip
        raise RefusalError("That flip is no longer listed")


@contextmanager
def _result_kept(context: Context) -> Iterator[None]:
    assert context.view_layer is not None
    context.view_layer.update()
    was_up_to_date = played.is_up_to_date(context)
    yield
    context.view_layer.update()
    if was_up_to_date:
        played.vouch(context)


class QUAT_TOOLS_OT_go_to_flip(_OnFlip, QuatOperator):
    bl_idname = "quat_tools.go_to_flip"
    bl_label = "Go to Flip"
    bl_options = {"UNDO", "INTERNAL"}

    if TYPE_CHECKING:
        then: str
    else:
        then: EnumProperty(
            items=[(name, name, "") for name in ("SHOW", "ASSIGN", "CONTROL")], options=HIDDEN
        )

    @classmethod
    def description(cls, _context: Context | None, properties: Any) -> str:
        if properties.then == "ASSIGN":
            return "Make this the active action and go to the flip; the current action is kept"
        if properties.then == "CONTROL":
            return "Go to the flip, and select the control whose keys bring it about"
        return "Go to this moment, and draw the axes before and after the flip"

    def act(self, context: Context) -> None:
        assert context.view_layer is not None
        flip = self.referred()
        assign = self.then == "ASSIGN"
        with _result_kept(context):
            playing = navigation.go_to_flip(context.view_layer, flip, assign=assign)
            if self.then == "CONTROL":
                navigation.select(context.view_layer, *find_owner(flip.controls[0]), alone=True)
        keep_whole_action_listed(context)
        played.show(flip)
        if not playing:
            self.report({"WARNING"}, f"{flip.action} is not playing: use Show Action to see it")


class QUAT_TOOLS_OT_cure_flip(_OnFlip, RepairOperator):
    bl_idname = "quat_tools.cure_flip"
    bl_label = "Cure Flip"
    bl_description = "Change this setting of the rig, for every action that plays on it"
    bl_options = {"UNDO", "INTERNAL"}

    def run(self, context: Context, progress: Progress) -> Report:
        with _result_kept(context):
            report, gone = curing.apply_cure(self.referred(), progress)
            played.forget(gone)
        return report
