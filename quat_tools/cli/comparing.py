"""The figures that `compare` prints, for every rotation in the open file."""

from math import degrees

from ..blender.reading import AnimationCache
from ..blender.reading.scope import tracks_in
from ..tracks.analysis.compare import Comparison, Route
from ..tracks.analysis.orders import best_order, order_table
from ..tracks.checks.ignored import is_ignored
from ..tracks.model import RefusalError, Track
from ..tracks.repairs.report import Skip
from .pool import Message


def _compared(track: Track, task: Message) -> Message:
    comparison = Comparison(track, task["order"], unwrap=task["unwrap"])
    figures = {route.name.lower(): comparison.figures(route) for route in Route}
    scores = order_table(comparison.key_poses)

    def angle(value: float) -> float:
        return round(degrees(value), 3)

    return {
        "action": track.id.action,
        "target": track.target,
        **{f"{name}_degrees": angle(each.travel) for name, each in figures.items()},
        "max_deviation_degrees": angle(figures["euler"].deviation),
        "euler_order": comparison.order,
        "best_order": best_order(scores).order,
        "paths": {
            name: {
                "fastest_degrees_per_frame": angle(each.fastest),
                "slowest_degrees_per_frame": angle(each.slowest),
                "deviation_degrees": angle(each.deviation),
                "deviation_frame": round(each.deviation_frame, 3),
            }
            for name, each in figures.items()
        },
        "orders": {
            s.order: {
                "from_lock_degrees": angle(s.lock_distance),
                "off_slerp_degrees": angle(s.stray),
            }
            for s in scores
        },
    }


def compare_file(task: Message) -> Message:
    answer: Message = {"tracks": [], "skipped": []}
    with AnimationCache() as cache:
        for track in tracks_in(cache, "FILE"):
            if len(track.keys.times) > 1 and not is_ignored(track):
                try:
                    answer["tracks"].append(_compared(track, task))
                except RefusalError as refusal:
                    skip = Skip(track.id.action, track.target, str(refusal))
                    answer["skipped"].append(skip._asdict())
    return answer
