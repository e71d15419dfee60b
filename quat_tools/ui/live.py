"""Decide when live tracks follow an edit: once it has ended, and never during a render.

The update comes after the edit's undo step, and has none of its own. An undo or redo therefore
leads to the edit alone, and the same update is made again.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from threading import current_thread, main_thread
from typing import Any

import bpy
from bpy.app import handlers, timers
from bpy.types import Action, Scene, Window

from ..blender.operations.following import Follower, recorded_actions
from ..blender.reading import AnimationCache
from ..tracks.model import TrackId

_POLL = 0.05  # seconds


@dataclass
class _State:
    follower: Follower | None = None
    """None until Blender lets the add-on read the file."""
    waiting: set[int] = field(default_factory=set)
    """The `session_uid` of each action that may have an edit to follow."""
    shown_in: tuple[str, str] | None = None
    """The scene and the view layer in which that edit showed."""


_state = _State()


def is_waiting() -> bool:
    return bool(_state.waiting)


def _windows() -> list[Window]:
    manager = bpy.context.window_manager
    return list(manager.windows) if manager else []


def _edit_is_under_way() -> bool:
    """Blender's tools hold on to the keys that they move, which an update would free."""
    # Add-ons that run all the time, as to show key presses, make no undo step.
    operators = (operator for window in _windows() for operator in window.modal_operators)
    return any("UNDO" in operator.bl_options for operator in operators)


def _catch_up(actions: set[int], *, is_unevaluated: bool = False) -> None:
    """Follow the edits of these actions, or have a timer do so as soon as that is safe."""
    if AnimationCache.open_count or bpy.app.is_job_running("RENDER") or _edit_is_under_way():
        _catch_up_soon(actions)
        return
    try:
        with bpy.context.temp_override(**_shown_context()):
            _follower().catch_up(actions, is_unevaluated=is_unevaluated)
    finally:
        _state.waiting = _state.waiting - actions


def _catch_up_with_all(*_: object) -> None:
    if actions := {action.session_uid for action in recorded_actions()}:
        _catch_up_soon(actions)
        if bpy.context.view_layer:
            # What is still to be evaluated comes through `_before_evaluation`, which is cheaper.
            bpy.context.view_layer.update()
        if _state.waiting:
            _catch_up(_state.waiting)


def after_repair(recorded: Iterable[TrackId]) -> None:
    """A repair is an edit like any other, and its update belongs in the repair's undo step."""
    _follower().accept(recorded)
    _catch_up_with_all()


def _shown_context() -> dict[str, Any]:
    """Unkeyed posing is kept in the context's scene, which for a timer is the first window's."""
    scene = _state.shown_in and bpy.data.scenes.get(_state.shown_in[0])
    view_layer = scene and _state.shown_in and scene.view_layers.get(_state.shown_in[1])
    return {"scene": scene, "view_layer": view_layer} if view_layer else {}


def _catch_up_soon(actions: set[int]) -> None:
    _state.waiting = _state.waiting | actions
    if not timers.is_registered(_tick):
        timers.register(_tick, first_interval=_POLL)


def _tick() -> float | None:
    _catch_up(_state.waiting)
    return _POLL if _state.waiting else None


def _follower() -> Follower:
    _state.follower = _state.follower or Follower()
    return _state.follower


def _before_evaluation(scene: Scene, *_: object) -> None:
    """Also before a frame change, which evaluates an edit without the other handlers."""
    # During a render, handlers run on its thread.
    if current_thread() is not main_thread():
        return
    graphs = filter(None, (view_layer.depsgraph for view_layer in scene.view_layers))
    depsgraph = next((each for each in graphs if each.id_type_updated("ACTION")), None)
    if depsgraph is None or not (recorded := recorded_actions()):
        return
    updated = {u.id.original for u in depsgraph.updates if isinstance(u.id, Action)}
    # Actions that this scene does not play are not named. Only a script can edit one of those, or
    # a tool in another window, whose own turn is still to come.
    edited = {a.session_uid for a in recorded if a in updated or not updated or bpy.app.background}
    if not updated and len({window.view_layer for window in _windows()}) > 1:
        _catch_up_soon(edited)
        return
    if not AnimationCache.open_count:
        _state.shown_in = scene.name, depsgraph.view_layer.name
    _catch_up(edited, is_unevaluated=True)


def _on_load(*_: object) -> None:
    global _state
    _state = _State(Follower())


HANDLERS: tuple[tuple[Any, Any], ...] = (
    (handlers.depsgraph_update_pre, _before_evaluation),
    (handlers.frame_change_pre, _before_evaluation),
    # At once, because the redo panel goes straight on to run its operator again.
    (handlers.undo_post, _catch_up_with_all),
    (handlers.redo_post, _catch_up_with_all),
    (handlers.load_post, _on_load),
)


def start() -> None:
    # While Blender enables an add-on, it hides the file from it.
    if hasattr(bpy.data, "actions"):
        _follower()
    else:
        _catch_up_soon(set())


def stop() -> None:
    global _state
    if timers.is_registered(_tick):
        timers.unregister(_tick)
    _state = _State()
