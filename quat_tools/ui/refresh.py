"""Keep the findings and the comparison up to date, without ever making the user wait.

Handlers only note that something changed. A redraw asks for what it shows, and a timer then
does the work in short steps, so nothing is computed while no panel or overlay is visible.
"""

from dataclasses import dataclass, field
from threading import current_thread, main_thread
from time import perf_counter
from typing import Any

import bpy
from bpy.app import handlers, timers
from bpy.types import Context, Depsgraph, ViewLayer

from ..blender.reading import AnimationCache, scope, users
from ..blender.reading.rigging import is_rigged
from ..tracks.repairs.job import Progress
from .compared import Compared, compare
from .results import Results, ResultsBuilder
from .settings import redraw, settings

_PAUSE = 0.15
_STEP = 0.01
_STEP_KEYS = 5000


@dataclass
class _State:
    results: Results | None = None
    scan: ResultsBuilder | None = None
    scanned: tuple[object, ...] = (None,)
    """What the results, or the running scan, were made from."""
    compared: Compared = field(default_factory=Compared)
    compare_options: tuple[str, bool] | None = None
    edits: int = 0
    stale: set[str] = field(default_factory=lambda: {"findings", "comparison"})
    wanted: set[str] = field(default_factory=set)
    in_doubt: bool = False
    last_change: float = 0.0
    cost: float = 0.0
    """Seconds that the longest step of the last refresh took."""


_state = _State()


def findings(context: Context) -> Results | None:
    """The latest results, which may be a moment behind. None before the first."""
    _ask("findings", outdated=_state.scanned[0] != settings(context).scope)
    return _state.results


def scan_progress() -> float | None:
    return _state.scan.progress if _state.scan else None


def comparison(context: Context, identity: tuple[object, ...]) -> Compared:
    chosen = settings(context)
    options = (chosen.euler_order, chosen.unwrap)
    outdated = identity != _state.compared.identity or options != _state.compare_options
    _ask("comparison", outdated=outdated)
    return _state.compared


def _ask(what: str, *, outdated: bool) -> None:
    _state.wanted.add(what)
    if outdated:
        _state.stale.add(what)
    if what in _state.stale or _state.in_doubt:
        _schedule()


def _schedule() -> None:
    # During a render, handlers run on its thread, where timers must not be touched.
    if current_thread() is main_thread() and not timers.is_registered(tick):
        timers.register(tick, first_interval=_STEP)


def invalidate(*, keys_changed: bool = True) -> None:
    _state.edits += keys_changed
    _state.stale |= {"findings", "comparison"}
    _state.last_change = perf_counter()
    if _state.wanted:
        _schedule()


def _ingredients(view_layer: ViewLayer, chosen_scope: str) -> tuple[object, ...]:
    """All but the keys that findings depend on, so that plain posing starts no scan."""
    selection = scope.selection(view_layer)
    owners = list(bpy.data.objects if chosen_scope in ("SCENE", "FILE") else selection)
    selected = [(owner.name_full, bones) for owner, bones in selection.items()]
    actions = [action.name for action in bpy.data.actions]
    setups = [(users.setup_of(owner), is_rigged(owner)) for owner in owners]
    return chosen_scope, _state.edits, actions, selected, setups


def scan_now(context: Context, chosen_scope: str, progress: Progress) -> Results:
    assert context.view_layer is not None
    with AnimationCache() as cache:
        scan = ResultsBuilder(cache, context.view_layer, chosen_scope)
        while not scan.step(cache):
            progress(scan.progress)
    _state.scan, _state.results = None, scan.results()
    _state.scanned = (chosen_scope,)
    _state.stale.discard("findings")
    return _state.results


def compare_now(context: Context) -> Compared:
    assert context.view_layer is not None
    chosen = settings(context)
    _state.stale.discard("comparison")
    _state.compare_options = (chosen.euler_order, chosen.unwrap)
    _state.compared = compare(context.view_layer, chosen, _state.compared)
    return _state.compared


def _user_is_busy(context: Context) -> bool:
    windows = context.window_manager.windows if context.window_manager else ()
    return perf_counter() - _state.last_change < _PAUSE or any(
        window.screen.is_animation_playing
        or any(op.bl_idname.startswith("TRANSFORM_OT") for op in window.modal_operators)
        for window in windows
    )


def step_findings(context: Context) -> None:
    assert context.view_layer is not None
    chosen_scope = settings(context).scope
    with AnimationCache() as cache:
        if "findings" in _state.stale:
            _state.stale.discard("findings")
            ingredients = _ingredients(context.view_layer, chosen_scope)
            if ingredients != _state.scanned:
                _state.scanned = ingredients
                _state.scan = ResultsBuilder(cache, context.view_layer, chosen_scope)
        deadline = None
        while _state.scan and (deadline is None or perf_counter() < deadline):
            if _state.scan.step(cache, _STEP_KEYS):
                _state.results = _state.scan.results()
                _state.scan = None
            # The first batch also pays for finding who uses what.
            deadline = deadline or perf_counter() + _STEP


def tick() -> float | None:
    context = bpy.context
    busy = _user_is_busy(context)
    # Light work goes ahead during playback and dragging; anything else waits for a pause.
    urgent = _state.cost < _STEP and _state.stale & _state.wanted
    if context.view_layer is None or (busy and not urgent):
        return _PAUSE
    if _state.in_doubt and not busy:
        _state.in_doubt = False
        _state.edits += 1
        _state.stale |= {"findings", "comparison"}
    start, resumed = perf_counter(), _state.scan is not None
    shown = _state.results, _state.compared
    if "comparison" in _state.stale & _state.wanted:
        compare_now(context)
    if "findings" in _state.wanted or resumed:
        step_findings(context)
    renewed = shown[0] is not _state.results or shown[1] is not _state.compared
    _state.cost = max(perf_counter() - start, 0 if renewed and not resumed else _state.cost)
    redraw()
    if _state.scan:
        return _STEP
    # Whatever is still on screen asks again as it redraws.
    _state.wanted.clear()
    return None


def _on_update(_scene: object, depsgraph: Depsgraph) -> None:
    invalidate(keys_changed=depsgraph.id_type_updated("ACTION"))


def _on_frame(*_: object) -> None:
    """An edit that is followed at once by a frame change never reaches `_on_update`.

    Here every frame claims that actions changed, so they are read again once the playhead rests.
    """
    _state.in_doubt, _state.last_change = True, perf_counter()
    if _state.wanted:
        _schedule()


def _on_undo(*_: object) -> None:
    invalidate()


def _on_load(*_: object) -> None:
    global _state
    _state = _State()


HANDLERS: tuple[tuple[Any, Any], ...] = (
    (handlers.depsgraph_update_post, _on_update),
    (handlers.frame_change_post, _on_frame),
    (handlers.undo_post, _on_undo),
    (handlers.redo_post, _on_undo),
    (handlers.load_post, _on_load),
)


def stop() -> None:
    if timers.is_registered(tick):
        timers.unregister(tick)
    _on_load()
