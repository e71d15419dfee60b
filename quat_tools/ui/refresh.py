"""Keep the findings and the comparison up to date, without ever making the user wait.

Handlers only note that something changed. A redraw asks for what it shows, and a timer then
does the work in short steps, so nothing is computed while no panel or overlay is visible.
Each view layer that a window shows has results of its own.
"""

from dataclasses import dataclass, field
from time import perf_counter
from typing import Any, TypeAlias

import bpy
from bpy.app import handlers, timers
from bpy.types import Context, Depsgraph, ViewLayer

from ..blender.reading import AnimationCache, scope, users
from ..blender.reading.rigging import is_rigged
from ..tracks.repairs.job import Progress
from . import live, played
from .compared import Compared, compare
from .rendering import is_render_thread
from .results import Results, ResultsBuilder, ScanSettings
from .settings import redraw, settings

_PAUSE = 0.15
_STEP, _LONGEST_BATCH = 0.01, 0.04
_STEP_KEYS = 5000
_EVERYTHING = frozenset({"findings", "comparison"})
_ViewKey: TypeAlias = tuple[int, str]
"""A scene's `session_uid`, which survives an undo, and the name of one of its view layers."""


@dataclass
class _View:
    """What is on show for one view layer, in however many windows."""

    results: Results | None = None
    scan: ResultsBuilder | None = None
    scanned: tuple[object, ...] = (None,)
    """What the results, or the running scan, were made from."""
    compared: Compared = field(default_factory=Compared)
    compare_options: tuple[str, bool] | None = None
    stale: set[str] = field(default_factory=lambda: set(_EVERYTHING))
    wanted: set[str] = field(default_factory=set)
    cost: float = 0.0
    """Seconds that the longest step of the last refresh took."""

    @property
    def is_active(self) -> bool:
        return bool(self.wanted or self.scan)

    @property
    def has_light_work(self) -> bool:
        return self.cost < _STEP and bool(self.stale & self.wanted)


@dataclass
class _State:
    views: dict[_ViewKey, _View] = field(default_factory=dict)
    edits: int = 0
    in_doubt: bool = False
    last_change: float = 0.0


_state = _State()


def _key(view_layer: ViewLayer) -> _ViewKey:
    return scope.scene_of(view_layer).session_uid, view_layer.name


def _view(context: Context) -> _View:
    assert context.view_layer is not None
    key = _key(context.view_layer)
    return _state.views.get(key) or _state.views.setdefault(key, _View())


def _views() -> list[_View]:
    # A copy, since during a render the handlers run on its thread.
    return list(_state.views.values())


def _scan_settings(context: Context) -> ScanSettings:
    chosen = settings(context)
    drift = played.current_drift(context) if chosen.game else None
    return ScanSettings(chosen.scope, chosen.pop_sensitivity, chosen.game, drift)


def findings(context: Context) -> Results | None:
    """The latest results, which may be a moment behind. None before the first."""
    view = _view(context)
    _ask(view, "findings", outdated=view.scanned[0] != _scan_settings(context))
    return view.results


def scan_progress() -> float | None:
    """For the window that is being drawn."""
    scan = _view(bpy.context).scan
    return scan.progress if scan else None


def comparison(context: Context, identity: tuple[object, ...]) -> Compared:
    view, chosen = _view(context), settings(context)
    options = (chosen.euler_order, chosen.unwrap)
    outdated = identity != view.compared.identity or options != view.compare_options
    _ask(view, "comparison", outdated=outdated)
    return view.compared


def _ask(view: _View, what: str, *, outdated: bool) -> None:
    view.wanted.add(what)
    if outdated:
        view.stale.add(what)
    if what in view.stale or _state.in_doubt:
        _schedule()


def _schedule() -> None:
    if not is_render_thread() and not timers.is_registered(tick):
        timers.register(tick, first_interval=_STEP)


def _mark_stale(*, keys_changed: bool) -> None:
    """In every view, since scenes share objects and actions."""
    _state.edits += keys_changed
    for view in _views():
        view.stale |= _EVERYTHING


def _note_change() -> None:
    _state.last_change = perf_counter()
    if any(view.wanted for view in _views()):
        _schedule()


def invalidate(*, keys_changed: bool = True) -> None:
    _mark_stale(keys_changed=keys_changed)
    _note_change()


def _ingredients(view_layer: ViewLayer, chosen: ScanSettings) -> tuple[object, ...]:
    """All but the keys that findings depend on, so that plain posing starts no scan."""
    selection = scope.selection(view_layer)
    owners = list(bpy.data.objects if chosen.scope in ("SCENE", "FILE") else selection)
    selected = [(owner.name_full, bones) for owner, bones in selection.items()]
    actions = [action.name for action in bpy.data.actions]
    setups = [(users.setup_of(owner), is_rigged(owner)) for owner in owners]
    return chosen, _state.edits, actions, selected, setups


def findings_now(context: Context, progress: Progress) -> Results:
    """Like `findings`, for when no panel may have asked for them."""
    assert context.view_layer is not None
    view = _view(context)
    is_current = view.scanned == _ingredients(context.view_layer, _scan_settings(context))
    return (
        view.results
        if view.results and (is_current or view.is_active)
        else scan_now(context, progress)
    )


def scan_now(context: Context, progress: Progress) -> Results:
    assert context.view_layer is not None
    chosen = _scan_settings(context)
    with AnimationCache() as cache:
        scan = ResultsBuilder(cache, context.view_layer, chosen)
        while not scan.step(cache):
            progress(scan.progress)
    view = _view(context)
    view.scan, view.results = None, scan.results()
    view.scanned = (chosen,)
    view.stale.discard("findings")
    return view.results


def compare_now(context: Context) -> Compared:
    assert context.view_layer is not None
    view, chosen = _view(context), settings(context)
    view.stale.discard("comparison")
    view.compare_options = (chosen.euler_order, chosen.unwrap)
    view.compared = compare(context.view_layer, chosen, view.compared)
    return view.compared


def _user_is_busy(context: Context) -> bool:
    windows = context.window_manager.windows if context.window_manager else ()
    return perf_counter() - _state.last_change < _PAUSE or any(
        window.screen.is_animation_playing
        or any(op.bl_idname.startswith("TRANSFORM_OT") for op in window.modal_operators)
        for window in windows
    )


def step_findings(context: Context) -> None:
    assert context.view_layer is not None
    view, chosen = _view(context), _scan_settings(context)
    with AnimationCache() as cache:
        if "findings" in view.stale:
            view.stale.discard("findings")
            ingredients = _ingredients(context.view_layer, chosen)
            if ingredients != view.scanned:
                view.scanned = ingredients
                view.scan = ResultsBuilder(cache, context.view_layer, chosen)
        start, deadline = perf_counter(), None
        while view.scan and (deadline is None or perf_counter() < deadline):
            if view.scan.step(cache, _STEP_KEYS):
                view.results = view.scan.results()
                view.scan = None
            # The first batch also pays for finding who uses what. Where that is slow, as in a
            # long NLA stack, a longer step saves paying it many times.
            setup = perf_counter() - start - _LONGEST_BATCH
            deadline = deadline or perf_counter() + max(_STEP, setup)


def _step(context: Context) -> None:
    """A short step of the work that the context's view layer is waiting for."""
    view = _view(context)
    start, resumed = perf_counter(), view.scan is not None
    shown = view.results, view.compared
    if "comparison" in view.stale & view.wanted:
        compare_now(context)
    if "findings" in view.wanted or resumed:
        step_findings(context)
    renewed = shown[0] is not view.results or shown[1] is not view.compared
    view.cost = max(perf_counter() - start, 0 if renewed and not resumed else view.cost)
    if not view.scan:
        # Whatever is still on screen asks again as it redraws.
        view.wanted.clear()


def _shown_layers(context: Context) -> dict[_ViewKey, ViewLayer]:
    windows = context.window_manager.windows if context.window_manager else ()
    layers = (context.view_layer, *(window.view_layer for window in windows))
    return {_key(layer): layer for layer in layers if layer is not None}


def tick() -> float | None:
    context = bpy.context
    layers, busy = _shown_layers(context), _user_is_busy(context)
    views = _state.views = {key: view for key, view in _state.views.items() if key in layers}
    if _state.in_doubt and not busy:
        _state.in_doubt = False
        _mark_stale(keys_changed=True)
    waiting = [key for key, view in views.items() if view.is_active]
    # Light work goes ahead during playback and dragging; anything else waits for a pause.
    due = [key for key in waiting if not busy or views[key].has_light_work]
    if busy and live.is_waiting():
        # A live track is out of date for as long as its keys are being dragged.
        due = []
    for layer in map(layers.__getitem__, due):
        # A timer runs in the first window's context, whichever window asked.
        override: Any = context.temp_override(scene=layer.id_data, view_layer=layer)
        with override:
            _step(context)
    if due:
        redraw()
    if any(views[key].scan for key in due):
        return _STEP
    return _PAUSE if len(due) < len(waiting) else None


def _on_update(_scene: object, depsgraph: Depsgraph) -> None:
    invalidate(keys_changed=depsgraph.id_type_updated("ACTION"))


def _on_frame(*_: object) -> None:
    """An edit that is followed at once by a frame change never reaches `_on_update`.

    Here every frame claims that actions changed, so they are read again once the playhead rests.
    """
    _state.in_doubt = True
    _note_change()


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
