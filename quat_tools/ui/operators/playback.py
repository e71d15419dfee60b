"""Check Playback, and the buttons on the rows of its flips."""

from typing import TYPE_CHECKING

import bpy
from bpy.types import Context, Event

from ...blender.operations import curing
from ...blender.operations.playback import Playback, Work, checking, finish
from ...blender.operations.played_drift import PlayedDrift, playing_clips
from ...tracks.repairs.job import Progress
from ...tracks.repairs.report import Report
from .. import played, refresh
from ..listing import row_named
from ..rows import FlipRow
from ..settings import ACTIVE_PAGE, redraw, settings
from .base import (
    MOST_REPORTS,
    Outcome,
    ProgressCursor,
    QuatOperator,
    RepairOperator,
    can_edit_poses,
)
from .repairs import scope_option
from .review import OnRow

_TICK_SECONDS = 0.01


class QUAT_TOOLS_OT_check_playback(QuatOperator):
    bl_idname = "quat_tools.check_playback"
    bl_label = "Check Playback"
    bl_description = "Play the animation, and find flips that IK, constraints or drivers make"
    bl_options = set()

    if TYPE_CHECKING:
        scope: str
        _before_cures: Playback | None
        _drift: PlayedDrift | None
    else:
        scope: scope_option()
        _before_cures = _drift = None

    @classmethod
    def poll(cls, context: Context | None) -> bool:
        if played.progress() is not None:
            cls.poll_message_set("A check is running")
            return False
        return can_edit_poses(cls, context)

    def _check(self, *, game: bool) -> Work[Playback]:
        playback = yield from checking(self.scope)
        if game:
            self._drift = yield from playing_clips(self.scope)
        self._before_cures = playback
        return (yield from curing.with_cures(playback))

    def act(self, context: Context) -> None:
        with ProgressCursor(context) as progress:
            self._conclude(context, finish(self._check(game=settings(context).game), progress))

    def invoke(self, context: Context | None, _event: Event | None) -> Outcome:
        assert context is not None
        manager = context.window_manager
        if manager is None or context.window is None or bpy.app.background:
            return self.execute(context)
        self._work = self._check(game=settings(context).game)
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
        played.record(context, playback, self._drift)
        refresh.invalidate(keys_changed=False)
        if flips := played.flips():
            chosen = settings(context)
            chosen.active_row, chosen.active_number, chosen.page = "", 0, ACTIVE_PAGE
        for flip in flips[:MOST_REPORTS]:
            self.report({"WARNING"}, " › ".join(filter(None, (flip.action, flip.describe()))))
        text = ". ".join(filter(None, (f"Playback: {played.summary()}", playback.warning)))
        self.report({"WARNING" if flips or playback.warning else "INFO"}, text)


class QUAT_TOOLS_OT_cure_flip(OnRow, RepairOperator):
    bl_idname = "quat_tools.cure_flip"
    bl_label = "Cure Flip"
    bl_description = "Change this setting of the rig, for every action that plays on it"
    bl_options = {"UNDO", "INTERNAL"}

    def run(self, context: Context, progress: Progress) -> Report:
        row = row_named(context, self.row)
        assert isinstance(row, FlipRow)
        with played.result_kept(context):
            report, gone = curing.apply_cure(row.flip, progress)
            played.forget(gone)
        return report
