"""The figures that `compare` prints, for every rotation in the open file."""

from math import degrees

from ..blender.reading import AnimationCache
from ..blender.reading.scope import tracks_in
from ..tracks.analysis.orders import OrderScore, best_order, order_tables
from ..tracks.analysis.routes import Figures, Route, Routes, require_comparable
from ..tracks.checks.ignored import is_ignored
from ..tracks.model import RefusalError, Track
from ..tracks.model.batch import FIT_BATCH_KEYS, chunks
from ..tracks.model.track import line_up_keys
from ..tracks.repairs.report import Skip
from .pool import Message


def _angle(value: float) -> float:
    return round(degrees(value), 3)


def _message(
    track: Track, order: str, by_route: dict[Route, Figures], scores: list[OrderScore]
) -> Message:
    figures = {route.name.lower(): each for route, each in by_route.items()}
    return {
        "action": track.id.action,
        "target": track.target,
        **{f"{name}_degrees": _angle(each.travel) for name, each in figures.items()},
        "max_deviation_degrees": _angle(figures["euler"].deviation),
        "euler_order": order,
        "best_order": best_order(scores).order,
        "paths": {
            name: {
                "fastest_degrees_per_frame": _angle(each.fastest),
                "slowest_degrees_per_frame": _angle(each.slowest),
                "deviation_degrees": _angle(each.deviation),
                "deviation_frame": round(each.deviation_frame, 3),
            }
            for name, each in figures.items()
        },
        "orders": {
            s.order: {
                "from_lock_degrees": _angle(s.lock_distance),
                "off_slerp_degrees": _angle(s.stray),
            }
            for s in scores
        },
    }


def _compared(tracks: list[Track], task: Message) -> list[Message]:
    """Tracks in one rotation mode are measured together."""
    by_mode: dict[str, list[Track]] = {}
    for track in tracks:
        by_mode.setdefault(track.mode, []).append(track)
    messages = {}
    for alike in by_mode.values():
        routes = Routes(alike, task["order"], unwrap=task["unwrap"])
        tables = order_tables(routes.key_poses, routes.segments.keys.owner)
        for track, figures, scores in zip(alike, routes.figures(), tables, strict=True):
            messages[track] = _message(track, routes.order, figures, scores)
    return [messages[track] for track in tracks]


def compare_file(task: Message) -> Message:
    answer: Message = {"tracks": [], "skipped": []}
    with AnimationCache() as cache:
        for chunk in chunks(tracks_in(cache, "FILE"), FIT_BATCH_KEYS):
            line_up_keys(chunk)
            comparable = []
            for track in chunk:
                if len(track.keys.times) > 1 and not is_ignored(track):
                    try:
                        require_comparable(track)
                        comparable.append(track)
                    except RefusalError as refusal:
                        skip = Skip(track.id.action, track.target, str(refusal))
                        answer["skipped"].append(skip._asdict())
            answer["tracks"] += _compared(comparable, task)
    return answer
