"""The worker process: one task from each line of standard input, one answer to each."""

import json
import os
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from math import radians
from pathlib import Path

import bpy

from ..blender.files import bakes, blend_file, links
from ..blender.operations import playback, played_drift, repairing, scanning
from ..blender.operations.ignoring import ignored_flips, sort_out
from ..blender.pose_flips.flip import PoseFlip
from ..blender.pose_flips.plays import rigged_in
from ..blender.reading import AnimationCache
from ..tracks.checks import POSE_FLIP
from ..tracks.checks.finding import Finding, Severity
from ..tracks.model import RefusalError
from ..tracks.repairs import fix_all
from ..tracks.repairs.denoise import denoise
from ..tracks.repairs.job import Options, Repair
from ..tracks.repairs.pops import fix_pops
from ..tracks.repairs.rebuild import rebuild
from ..tracks.repairs.reduce import reduce_keys
from ..tracks.repairs.report import Report
from . import comparing, demo
from .pool import MARK, Message


def _finding(finding: Finding) -> Message:
    return {
        "kind": finding.kind.name,
        "severity": finding.severity.name.lower(),
        "action": finding.track.action,
        "slot": finding.track.slot[2:],
        "target": finding.target,
        "frames": [finding.start, finding.end],
        "degrees": round(finding.degrees, 3),
        "on_whole_frames": not finding.verdict.hidden,
        "text": finding.describe(),
    }


def _open(task: Message) -> str | None:
    return blend_file.warning(blend_file.open_file(Path(task["source"])))


def _pose_flip(flip: PoseFlip) -> Message:
    return {
        "kind": POSE_FLIP.name,
        "severity": flip.severity.name.lower(),
        "action": flip.action,
        "slot": flip.assignment.slot.slot[2:] if flip.assignment else "",
        "target": flip.target.name,
        "frames": [flip.start, flip.end],
        "degrees": round(flip.degrees, 3),
        "on_whole_frames": True,
        "text": flip.describe(),
        "cause": {"type": flip.cause.type, "name": flip.cause.name, "owner": flip.cause.owner.name},
        "controls": [control.name for control in flip.controls],
    }


def _check(task: Message) -> Message:
    warning = _open(task)
    scanned, flips = scanning.scan_all("FILE", game=task["game"]), []
    played = task["keys_only"] and not rigged_in("FILE")
    if not task["keys_only"]:
        if bpy.context.mode.startswith("EDIT"):
            # A rig that was saved in Edit Mode would not play.
            bpy.ops.object.mode_set(mode="OBJECT")
        result = playback.finish(playback.checking("FILE"))
        flips, played = result.flips, not result.warning
        warning = "; ".join(filter(None, (warning, result.warning))) or None
        if task["game"]:
            drift = playback.finish(played_drift.playing_clips("FILE"))
            with AnimationCache() as cache:
                scanned = sort_out(
                    cache, drift.merged_with([*scanned.listed, *scanned.ignored], flips)
                )
    judged = list(zip(map(_pose_flip, flips), ignored_flips(flips), strict=True))
    listed = [*(flip for flip, ignore in judged if not ignore), *map(_finding, scanned.listed)]
    ignored = [*(flip for flip, ignore in judged if ignore), *map(_finding, scanned.ignored)]
    listed.sort(key=lambda each: Severity[each["severity"].upper()])
    return {"warning": warning, "findings": listed, "ignored": ignored, "played": played}


def _libraries() -> list[str]:
    return list(map(str, links.library_paths()))


def _repair(task: Message, *steps: tuple[Repair, Options]) -> Iterator[Message]:
    source, draft = Path(task["source"]), task["draft"] and Path(task["draft"])
    opened = blend_file.open_file(source)
    # Sent whatever goes wrong later, because no output may replace these.
    yield {"libraries": _libraries(), "bakes": [str(path.folder) for path in bakes.bake_paths()]}
    blend_file.require_savable(opened)
    if task["fixed_libraries"] is None and _libraries():
        yield {"waits_for_libraries": True}
        return
    if draft and not task["dry_run"]:
        blend_file.copy_point_caches(source, draft)
    if fixed := task["fixed_libraries"]:
        libraries = {Path(old): Path(new) for old, new in fixed.items()}
        blend_file.open_relinked(source, draft, libraries)
    reports = (repairing.repair(repairing.in_scope("FILE"), *step) for step in steps)
    report = reduce(Report.followed_by, reports)
    answer = {
        "summary": report.summary(),
        "skipped": [skip._asdict() for skip in report.skipped],
        "unfinished": [skip._asdict() for skip in report.unfinished],
        "wide_turns_kept": report.wide_turns_kept,
        "findings": list(map(_finding, scanning.scan("FILE"))),
        "blender": bpy.app.version_string,
        "libraries": _libraries(),
    }
    if draft:
        blend_file.save_as(draft)
    yield answer


def _fix(task: Message) -> Iterator[Message]:
    return _repair(task, (fix_all, Options(task["wide_turns"])))


def _rebuild(task: Message) -> Iterator[Message]:
    timing = task["timing"].upper().replace("-", "_")
    return _repair(task, (rebuild, Options(task["wide_turns"], radians(task["tolerance"]), timing)))


def _clean(task: Message) -> Iterator[Message]:
    return _repair(
        task,
        (fix_all, Options(task["wide_turns"])),
        (fix_pops, Options()),
        *([(denoise, Options())] if task["denoise"] else []),
        (reduce_keys, Options(tolerance=radians(task["tolerance"]))),
    )


def _compare(task: Message) -> Message:
    return {"warning": _open(task), **comparing.compare_file(task)}


# Each gives its answer in parts. Those that come before a failure are kept.
_TASKS: dict[str, Callable[[Message], Iterable[Message]]] = {
    "check": lambda task: [_check(task)],
    "fix": _fix,
    "rebuild": _rebuild,
    "clean": _clean,
    "compare": lambda task: [_compare(task)],
    "demo": lambda task: [{"lines": list(demo.run(Path(task["folder"])))}],
}


def _answer(task: Message) -> Message:
    answer: Message = {"error": None}
    try:
        for part in _TASKS[task["command"]](task):
            answer |= part
    except RefusalError as refusal:
        answer["error"] = str(refusal)
    except Exception as error:
        answer["error"] = f"it could not be processed ({error!r})"
        answer["traceback"] = traceback.format_exc()
    return answer


def serve() -> None:
    # Blender's own printing must not land in the middle of a long answer.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    for line in sys.stdin:
        answers.write(b"\n" + MARK + json.dumps(_answer(json.loads(line))).encode() + b"\n")
        answers.flush()
    # Some Blender versions crash or hang while the interpreter shuts down.
    os._exit(0)
