"""What all operators share: refusals become reports, and repairs report alike."""

import traceback
from time import perf_counter
from typing import Any, Literal, TypeAlias

from bpy.types import Context, Operator

from ...tracks.model import RefusalError, counted
from ...tracks.repairs.job import Progress
from ...tracks.repairs.report import Report
from .. import live, refresh
from ..settings import redraw

Outcome: TypeAlias = set[
    Literal["RUNNING_MODAL", "CANCELLED", "FINISHED", "PASS_THROUGH", "INTERFACE"]
]
# An option that Blender remembered, such as wide turns, would damage the next repair unasked.
FORGET: Any = {"SKIP_SAVE"}
HIDDEN: Any = {"SKIP_SAVE", "HIDDEN"}
MOST_REPORTS = 100


def can_edit_poses(operator: type[Operator], context: Context | None) -> bool:
    """Edit and sculpt modes have undo stacks of their own, and a rig in Edit Mode does not play."""
    assert context is not None
    if context.mode in ("OBJECT", "POSE"):
        return True
    operator.poll_message_set("Switch to Object Mode or Pose Mode first")
    return False


class QuatOperator(Operator):
    def act(self, context: Context) -> None:
        raise NotImplementedError

    @classmethod
    def poll(cls, context: Context | None) -> bool:
        return "UNDO" not in cls.bl_options or can_edit_poses(cls, context)

    def execute(self, context: Context | None) -> Outcome:
        assert context is not None
        try:
            self.act(context)
        except RefusalError as refusal:
            self.report({"ERROR"}, str(refusal))
            return {"CANCELLED"}
        finally:
            redraw()
        return {"FINISHED"}


class ProgressCursor:
    """Blender's progress cursor, shown only once the work turns out to be slow."""

    def __init__(self, context: Context) -> None:
        self._manager = context.window_manager
        self._due = perf_counter() + 0.3
        self._shown = False

    def __enter__(self) -> Progress:
        return self._update

    def _update(self, fraction: float) -> None:
        if self._manager and perf_counter() > self._due:
            if not self._shown:
                self._manager.progress_begin(0, 1)
            self._shown = True
            self._manager.progress_update(fraction)

    def __exit__(self, *_: object) -> None:
        if self._manager and self._shown:
            self._manager.progress_end()


class RepairOperator(QuatOperator):
    bl_options = {"REGISTER", "UNDO"}

    def run(self, context: Context, progress: Progress) -> Report:
        raise NotImplementedError

    def hint(self, _context: Context, _report: Report) -> str:
        """Why nothing was done, where the repair itself cannot know."""
        return ""

    def act(self, context: Context) -> None:
        try:
            with ProgressCursor(context) as progress:
                report = self.run(context, progress)
        except RefusalError:
            raise
        except Exception as error:
            traceback.print_exc()
            raise RefusalError(f"{self.bl_label} failed, and changed nothing: {error!r}") from error
        live.after_repair(report.recorded)
        refresh.invalidate()
        text = ". ".join(filter(None, (report.summary(), self.hint(context, report))))
        if kept := report.wide_turns_kept:
            text += f". Kept {counted(kept, 'wide turn')}: turn on Wide Turns to shorten"
        for label, skips in (("Left alone", report.skipped), ("Partly done", report.unfinished)):
            for skip in skips[:MOST_REPORTS]:
                self.report({"WARNING"}, f"{label}: {skip}")
            # The status bar shows the last report only.
            if len(skips) == 1:
                text += f". {label}: {skips[0]}"
            elif skips:
                text += (
                    f". {label}: {counted(len(skips), report.skip_noun)}; the Info editor says why"
                )
        needs_reading = report.skipped or report.unfinished or report.warnings
        self.report({"WARNING" if needs_reading else "INFO"}, text)
