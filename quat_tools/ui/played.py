"""The result of the last Check Playback, and whether the file has been edited since."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import bpy
from bpy.app import handlers
from bpy.types import Context, Depsgraph

from ..blender.operations.ignoring import ignored_flips
from ..blender.operations.playback import Playback
from ..blender.operations.played_drift import PlayedDrift
from ..blender.pose_flips.flip import OVERLAPPING, PoseFlip, unmatched
from ..blender.pose_flips.plays import WIDE_SCOPES, enclosing_frames
from ..blender.reading import scope, users
from ..blender.reading.ids import BlockId, block_id
from ..tracks.checks.finding import Severity
from .rendering import is_render_thread
from .rows import FlipRow
from .settings import settings

_EDITABLE = ("ACTION", "OBJECT", "ARMATURE", "CURVE", "KEY", "LATTICE")


@dataclass
class _State:
    playback: Playback | None = None
    drift: PlayedDrift | None = None
    """Only if the clips were played for a game."""
    rows: list[FlipRow] = field(default_factory=list)
    revision: int = 0
    played: frozenset[BlockId] = field(default_factory=frozenset)
    edited: bool = False
    selection: object = None
    shown: PoseFlip | None = None
    progress: float | None = None


_state = _State()


class Verdict(NamedTuple):
    text: str
    severity: Severity | None
    is_current: bool
    """Whether it holds for the file as it is, and for all that is in scope."""


def record(context: Context, playback: Playback, drift: PlayedDrift | None) -> None:
    played = frozenset(name for play in playback.plays for name in play.objects)
    _state.playback, _state.played, _state.shown = playback, played, None
    _state.drift = drift
    read_ignored()
    _vouch(context)


def read_ignored() -> None:
    found = _state.playback.flips if _state.playback else []
    _state.rows = list(map(FlipRow, found, ignored_flips(found))) if found else []
    _state.revision += 1


@contextmanager
def result_kept(context: Context) -> Iterator[None]:
    """Around a change to the file that leaves the result as true as it was."""
    assert context.view_layer is not None
    context.view_layer.update()
    was_up_to_date = is_up_to_date(context)
    yield
    context.view_layer.update()
    if was_up_to_date:
        _vouch(context)


def _vouch(context: Context) -> None:
    assert context.view_layer is not None
    context.view_layer.update()
    _state.edited, _state.selection = False, _selection()


def forget(cured: list[PoseFlip]) -> None:
    assert _state.playback is not None
    left = unmatched(_state.playback.flips, cured, OVERLAPPING)
    _state.playback, _state.shown = _state.playback._replace(flips=left), None
    read_ignored()


def warning() -> str:
    return _state.playback.warning if _state.playback else ""


def rows() -> list[FlipRow]:
    return _state.rows


def revision() -> int:
    """Differs whenever `rows` do."""
    return _state.revision


def flips() -> list[PoseFlip]:
    """Those that are not ignored."""
    return [row.flip for row in _state.rows if not row.is_ignored]


def summary() -> str:
    assert _state.playback is not None
    text, ignored = _state.playback._replace(flips=flips()).summary(), len(rows()) - len(flips())
    return f"{text}, apart from {ignored:,} ignored" if ignored else text


def is_up_to_date(context: Context) -> bool:
    scene = context.scene
    if _state.playback is None or _state.edited or scene is None:
        return False
    name, frames = block_id(scene), enclosing_frames(*users.scene_range(scene))
    plays = (play for play in _state.playback.plays if not play.action)
    ranges = {play.scene: (play.start, play.end) for play in plays}
    was_played = name in ranges or _state.playback.scope == "FILE" or not ranges
    return was_played and ranges.get(name, frames) == frames


def current_drift(context: Context) -> PlayedDrift | None:
    return _state.drift if is_up_to_date(context) else None


def verdict(context: Context, chosen_scope: str, rigged: frozenset[BlockId]) -> Verdict | None:
    """`rigged` is what in the scope needs playing. None if there is nothing to say."""
    playback = _state.playback
    covers = playback is not None and rigged <= _state.played
    if playback and chosen_scope in WIDE_SCOPES and playback.scope not in WIDE_SCOPES:
        covers = False
    if settings(context).game and _state.drift is None:
        covers = False
    if playback is None or not (playback.flips or (rigged and covers)):
        fault = "flip or drift" if settings(context).game else "flip"
        text = f"The rig can still make it {fault}: use Check Playback"
        return Verdict(text, None, is_current=False) if rigged else None
    worst = min((flip.severity for flip in flips()), default=None)
    if not is_up_to_date(context):
        return Verdict(f"Playback is out of date: {summary()}", worst, is_current=False)
    rest = "" if covers or not rigged else "; the rest of this scope is not checked"
    return Verdict(f"Playback: {summary()}{rest}", worst, is_current=not rest)


def show(flip: PoseFlip | None) -> None:
    _state.shown = flip


def shown() -> PoseFlip | None:
    """The flip whose row was clicked last."""
    return _state.shown


def set_progress(fraction: float | None) -> None:
    _state.progress = fraction


def progress() -> float | None:
    return _state.progress


def _selection() -> object:
    view_layer = bpy.context.view_layer
    posing = (o for o in view_layer.objects if o.mode == "POSE") if view_layer else ()
    return [(rig.name, [bone.name for bone in scope.selected_bones(rig)]) for rig in posing]


def _note(depsgraph: Any, *, moved: bool) -> None:
    # Blender reports a change of the selected bones as an edit of the rig.
    earlier, _state.selection = _state.selection, _selection()
    if depsgraph.id_type_updated("ACTION") or (moved and earlier == _state.selection):
        _on_edit()


def _is_watching() -> bool:
    """Once the result is out of date, further edits cost nothing."""
    return _state.playback is not None and (not _state.edited or _state.shown is not None)


def _on_update(_scene: object, depsgraph: Depsgraph) -> None:
    if _is_watching():
        moved = any(u.is_updated_transform or u.is_updated_geometry for u in depsgraph.updates)
        _note(depsgraph, moved=moved)


def _before_frame(*_: object) -> None:
    """An edit that is followed at once by a frame change never reaches `_on_update`."""
    if _is_watching() and not is_render_thread():
        view_layer = bpy.context.view_layer
        depsgraph: Any = view_layer and view_layer.depsgraph
        if depsgraph and any(map(depsgraph.id_type_updated, _EDITABLE)):
            _note(depsgraph, moved=True)


def _on_edit(*_: object) -> None:
    _state.edited, _state.shown = True, None


def _on_undo(*_: object) -> None:
    _on_edit()
    read_ignored()


def _on_load(*_: object) -> None:
    global _state
    _state = _State()


HANDLERS: tuple[tuple[Any, Any], ...] = (
    (handlers.depsgraph_update_post, _on_update),
    (handlers.frame_change_pre, _before_frame),
    (handlers.undo_post, _on_undo),
    (handlers.redo_post, _on_undo),
    (handlers.load_post, _on_load),
)


def stop() -> None:
    _on_load()
