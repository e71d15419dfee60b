"""Decide when live tracks follow an edit: once it has ended, and never during a render.

The update comes after the edit's undo step, and has none of its own. An undo or redo therefore
leads to the edit alone, and the same update is made again.
"""

from dataclasses import dataclass, field
from threading import current_thread, main_thread
from typing import Any

import bpy
from bpy.app import handlers, timers
from bpy.types import Action, Depsgraph, Scene, Window

from ..blender.operations.following import Follower, recorded_actions
from ..blender.reading import AnimationCache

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


def _note_all() -> None:
    _state.waiting.update(action.session_uid for action in recorded_actions())


def catch_up() -> None:
    """Follow the edits that are waiting, or have a timer do so as soon as that is safe."""
    if not _state.waiting or AnimationCache.open_count:
        return
    if bpy.app.is_job_running("RENDER") or _edit_is_under_way():
        _catch_up_soon()
        return
    waiting, _state.waiting = _state.waiting, set()
    _begin_watching()
    assert _state.follower is not None
    with bpy.context.temp_override(**_shown_context()):
        _state.follower.catch_up(waiting)
    # The update has set off the handlers too.
    _state.waiting.clear()


def after_repair() -> None:
    """A repair is an edit like any other, and its update belongs in the repair's undo step."""
    _note_all()
    catch_up()


def _shown_context() -> dict[str, Any]:
    """Unkeyed posing is kept in the context's scene, which for a timer is the first window's."""
    scene = _state.shown_in and bpy.data.scenes.get(_state.shown_in[0])
    view_layer = scene and _state.shown_in and scene.view_layers.get(_state.shown_in[1])
    return {"scene": scene, "view_layer": view_layer} if view_layer else {}


def _catch_up_soon() -> None:
    if not timers.is_registered(_tick):
        timers.register(_tick, first_interval=_POLL)


def _tick() -> float | None:
    _begin_watching()
    catch_up()
    return _POLL if _state.waiting else None


def _begin_watching() -> None:
    _state.follower = _state.follower or Follower()


def _on_update(_scene: Scene, depsgraph: Depsgraph) -> None:
    if current_thread() is not main_thread():
        return
    if depsgraph.id_type_updated("ACTION") and (recorded := recorded_actions()):
        updated = {u.id.original for u in depsgraph.updates if isinstance(u.id, Action)}
        # Actions that nothing here plays are not named. Only a script can edit one, or a tool in
        # another window, whose own update is still to come.
        all_count = bpy.app.background or not updated
        _state.waiting.update(a.session_uid for a in recorded if all_count or a in updated)
        if not updated and len({window.view_layer for window in _windows()}) > 1:
            _catch_up_soon()
            return
        if not AnimationCache.open_count:
            _state.shown_in = depsgraph.scene.name, depsgraph.view_layer.name
    catch_up()


def _before_frame(scene: Scene, *_: object) -> None:
    """An edit that is followed at once by a frame change never reaches `_on_update`."""
    if current_thread() is main_thread():
        graphs = filter(None, (view_layer.depsgraph for view_layer in scene.view_layers))
        if any(depsgraph.id_type_updated("ACTION") for depsgraph in graphs):
            _note_all()
            catch_up()


def _on_undo(*_: object) -> None:
    """At once, because the redo panel goes straight on to run its operator again."""
    _note_all()
    if _state.waiting and bpy.context.view_layer:
        bpy.context.view_layer.update()
        catch_up()


def _on_load(*_: object) -> None:
    global _state
    _state = _State(Follower())


HANDLERS: tuple[tuple[Any, Any], ...] = (
    (handlers.depsgraph_update_post, _on_update),
    (handlers.frame_change_pre, _before_frame),
    (handlers.undo_post, _on_undo),
    (handlers.redo_post, _on_undo),
    (handlers.load_post, _on_load),
)


def start() -> None:
    # While Blender enables an add-on, it hides the file from it.
    if hasattr(bpy.data, "actions"):
        _begin_watching()
    else:
        _catch_up_soon()


def stop() -> None:
    global _state
    if timers.is_registered(_tick):
        timers.unregister(_tick)
    _state = _State()
