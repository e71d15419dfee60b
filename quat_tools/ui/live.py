"""Decide when live tracks follow an edit: once it has ended, and never during a render.

The update comes after the edit's undo step, and has none of its own. An undo or redo therefore
leads to the edit alone, and the same update is made again.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import bpy
from bpy.app import handlers, timers
from bpy.types import Action, Depsgraph, Scene, Window

from ..blender.operations.following import Follower, recorded_actions
from ..blender.reading import AnimationCache
from ..tracks.model import TrackId
from .rendering import is_render_thread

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
    if any("UNDO" in operator.bl_options for operator in operators):
        return True
    return not bpy.app.background and any(map(_mouse_is_on_a_key_field, _windows()))


def _mouse_is_on_a_key_field(window: Window) -> bool:
    """Nothing tells whether a field of the Graph Editor's Active Keyframe is being dragged."""
    for area in window.screen.areas:
        for region in area.regions if area.type == "GRAPH_EDITOR" else ():
            override: Any = bpy.context.temp_override(window=window, area=area, region=region)
            with override:
                field_in_use: Any = bpy.context.property
            if field_in_use and field_in_use[1].startswith(("co", "handle_")):
                return True
    return False


def _catch_up(actions: set[int], *, is_unevaluated: bool = False) -> None:
    """Follow the edits of these actions, or have a timer do so as soon as that is safe."""
    if AnimationCache.open_count or bpy.app.is_job_running("RENDER") or _edit_is_under_way():
        _catch_up_soon(actions)
        return
    override: Any = bpy.context.temp_override(**_shown_context())
    try:
        with override:
            _follower().catch_up(actions, is_unevaluated=is_unevaluated)
    finally:
        _state.waiting, _state.shown_in = _state.waiting - actions, None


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


def _edited_first(scene: Scene, recorded: list[Action]) -> set[int]:
    """Blender's tools edit active actions. A script may edit any."""
    if not bpy.app.background:
        active = {each.animation_data.action for each in scene.objects if each.animation_data}
        recorded = [action for action in recorded if action in active]
    return {action.session_uid for action in recorded}


def _before_evaluation(scene: Scene, *_: object) -> None:
    """Also before a frame change, which evaluates an edit without the other handlers.

    `Depsgraph.updates` must not be read yet: it may lead to data-blocks that have been freed.
    """
    # During a render, handlers run on its thread.
    if is_render_thread():
        return
    for view_layer in scene.view_layers:
        if view_layer.depsgraph and view_layer.depsgraph.id_type_updated("ACTION"):
            if (recorded := recorded_actions()) and (edited := _edited_first(scene, recorded)):
                if not AnimationCache.open_count:
                    _state.shown_in = scene.name, view_layer.name
                _catch_up(edited, is_unevaluated=True)
            return


def _after_evaluation(scene: Scene, depsgraph: Depsgraph) -> None:
    """For the actions that are not active here. Those that the scene does not use go unnamed."""
    if is_render_thread() or not depsgraph.id_type_updated("ACTION"):
        return
    if recorded := recorded_actions():
        named = {u.id.original for u in depsgraph.updates if isinstance(u.id, Action)}
        edited = {action.session_uid for action in recorded if action in named or not named}
        if others := edited - _edited_first(scene, recorded):
            # Another window's scene, in which they may be active, has its turn still to come.
            is_last = len({window.view_layer for window in _windows()}) < 2
            (_catch_up if is_last else _catch_up_soon)(others)


def _on_load(*_: object) -> None:
    global _state
    _state = _State(Follower())


HANDLERS: tuple[tuple[Any, Any], ...] = (
    (handlers.depsgraph_update_pre, _before_evaluation),
    (handlers.depsgraph_update_post, _after_evaluation),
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
