"""The part of the Findings panel that is about the played pose."""

from bpy.types import Context, UILayout

from ...blender.operations.curing import change_text
from ...blender.operations.navigation import is_playing
from ...blender.pose_flips.flip import PoseFlip
from ...tracks.checks import POSE_FLIP
from .. import played
from ..operators.playback import reference_to_flip
from ..settings import angle_format, settings
from .layout import ICONS, button, link, paragraph


def draw_verdict(layout: UILayout, context: Context, verdict: played.Verdict) -> None:
    if (progress := played.progress()) is not None:
        layout.progress(factor=progress, text="Checking; Esc stops")
        return
    is_sure = verdict.is_current and not (verdict.severity is None and played.warning())
    paragraph(layout, context, verdict.text, ICONS[verdict.severity] if is_sure else "QUESTION")
    if played.warning():
        paragraph(layout, context, played.warning(), "ERROR")
    button(layout, "check_playback", icon="PLAY", scope=settings(context).scope)


def matching(text: str, kind: str) -> list[PoseFlip]:
    if kind not in ("ALL", POSE_FLIP.name.upper()):
        return []
    needle = text.casefold()
    return [flip for flip in played.flips() if not needle or any(needle in n for n in _names(flip))]


def _names(flip: PoseFlip) -> list[str]:
    owners = (flip.target, flip.cause.owner, *flip.controls)
    return [name.casefold() for name in (flip.action, *(owner.name for owner in owners))]


def draw_row(layout: UILayout, context: Context, flip: PoseFlip) -> None:
    reference, angle = reference_to_flip(flip), angle_format(context)
    link(layout, context, flip.describe(angle), ICONS[flip.severity], "go_to_flip", flip=reference)
    if flip.action:
        origin = layout.row(align=True)
        origin.label(text=flip.action, icon="ACTION", translate=False)
        if not is_playing(flip):
            button(origin, "go_to_flip", "Show Action", flip=reference, then="ASSIGN")
    if flip.controls:
        button(layout, "go_to_flip", "Select Control", flip=reference, then="CONTROL")
    if flip.cure:
        button(layout, "cure_flip", flip.cure.label, "MODIFIER", flip=reference)
        paragraph(layout, context, change_text(flip.cure.degrees, angle))
