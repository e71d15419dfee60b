"""The comparison as it applies to this very redraw."""

from typing import NamedTuple

from bpy.types import Context

from ..blender.reading import Subject, Use, active_subject
from ..tracks.analysis.compare import Comparison
from . import refresh
from .compared import Compared, action_time, identify, shown_use


class Showing(NamedTuple):
    subject: Subject
    use: Use
    compared: Compared
    comparison: Comparison
    time: float
    frames: tuple[float, float]
    """Like `time`, in the action's frames."""


def showing(context: Context) -> Showing | str:
    """What to draw, or why there is nothing."""
    subject = context.view_layer and active_subject(context.view_layer)
    if not subject:
        return "No active object or bone"
    use = shown_use(subject)
    identity = identify(subject, use)
    compared = refresh.comparison(context, identity)
    if compared.identity != identity:
        return "Comparing"
    if compared.comparison is None or use is None:
        return compared.reason
    time = action_time(context, use)
    frames = compared.frames(context, time)
    return Showing(subject, use, compared, compared.comparison, time, frames)
