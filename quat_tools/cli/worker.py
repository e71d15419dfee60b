"""The worker process: one task from each line of standard input, one answer to each."""

import json
import os
import sys
from collections.abc import Callable
from math import degrees, radians
from pathlib import Path

import bpy

from ..blender import files, repairing
from ..blender.library import Library
from ..blender.scope import tracks_in
from ..tracks import repairs
from ..tracks.checks.ignored import is_ignored
from ..tracks.compare import Comparison, Route
from ..tracks.findings import Finding
from ..tracks.orders import best_order, order_table
from ..tracks.repairs import Options, Repair
from ..tracks.repairs.rebuild import rebuild
from ..tracks.repairs.report import Skip
from ..tracks.track import RefusalError, Track
from ..tracks.wording import describe
from . import demo
from .pool import MARK, Message


def _finding(finding: Finding) -> Message:
    return {
        "kind": finding.kind.value,
        "severity": finding.severity.name.lower(),
        "action": finding.track.action,
        "slot": finding.track.slot[2:],
        "target": finding.target,
        "frames": [finding.start, finding.end],
        "degrees": round(finding.degrees, 3),
        "on_whole_frames": not finding.hidden,
        "text": describe(finding),
    }


def _findings() -> list[Message]:
    return list(map(_finding, repairing.scan("FILE")))


def _check(task: Message) -> Message:
    return {"warning": files.open_file(Path(task["source"])), "findings": _findings()}


def _repair(task: Message, operation: Repair, options: Options) -> Message:
    files.open_file(Path(task["source"]))
    files.require_savable()
    job = repairing.repair(repairing.in_scope("FILE"), operation, options)
    answer = {
        "summary": job.summary(),
        "skipped": [skip._asdict() for skip in job.skipped],
        "wide_turns_kept": job.wide_turns_kept,
        "findings": _findings(),
        "blender": bpy.app.version_string,
    }
    if task["draft"]:
        files.save_copy(Path(task["draft"]))
    return answer


def _fix(task: Message) -> Message:
    return _repair(task, repairs.fix_all, Options(task["wide_turns"]))


def _rebuild(task: Message) -> Message:
    timing = task["timing"].upper().replace("-", "_")
    return _repair(task, rebuild, Options(task["wide_turns"], radians(task["tolerance"]), timing))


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


def _compare(task: Message) -> Message:
    answer: Message = {
        "warning": files.open_file(Path(task["source"])),
        "tracks": [],
        "skipped": [],
    }
    with Library() as library:
        for track in tracks_in(library, "FILE"):
            if len(track.keys.times) > 1 and not is_ignored(track):
                try:
                    answer["tracks"].append(_compared(track, task))
                except RefusalError as refusal:
                    answer["skipped"].append(
                        Skip(track.id.action, track.target, str(refusal))._asdict()
                    )
    return answer


_TASKS: dict[str, Callable[[Message], Message]] = {
    "check": _check,
    "fix": _fix,
    "rebuild": _rebuild,
    "compare": _compare,
    "demo": lambda task: {"lines": list(demo.run(Path(task["folder"])))},
}


def serve() -> None:
    # Blender's own printing must not land in the middle of a long answer.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    for line in sys.stdin:
        task = json.loads(line)
        try:
            answer = {"error": None, **_TASKS[task["command"]](task)}
        except RefusalError as refusal:
            answer = {"error": str(refusal)}
        except Exception as error:
            answer = {"error": f"it could not be processed ({error!r})"}
        answers.write(b"\n" + MARK + json.dumps(answer).encode() + b"\n")
        answers.flush()
    # Some Blender versions crash or hang while the interpreter shuts down.
    os._exit(0)
