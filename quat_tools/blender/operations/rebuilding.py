"""Rebuilds that may go on in quaternions, where a track's own rotation mode cannot follow."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from ...tracks.checks.gimbal import straying_pairs
from ...tracks.model import RotationType, TrackId, counted
from ...tracks.model.curve import among
from ...tracks.repairs.job import Options, Progress, unobserved
from ...tracks.repairs.rebuild import rebuild, update
from ...tracks.repairs.rebuild_report import USE_QUATERNIONS
from ...tracks.repairs.report import Report, Skip
from ..reading import AnimationCache
from .modes import convert_mode
from .repairing import Chooser, named, repair


def rebuild_or_convert(
    choose: Chooser, options: Options, progress: Progress = unobserved
) -> Report:
    report = repair(choose, rebuild, options, progress)
    return _finished_in_quaternions(report, report.unfitted, options) if report.unfitted else report


def straighten(
    name: TrackId, frames: tuple[float, float], *, in_quaternions: bool = False
) -> Report:
    """Put a turn on its arc. If gimbal lock bends it, straighten all the turns that it bends."""
    with AnimationCache() as cache:
        track = cache.require(name)
        target, starts, bent = track.target, track.keys.times[:-1], straying_pairs(track)
    # The rows measure from the shortest arc, so that is where their button leads.
    options = Options(wide_turns=True, timing="KEEP_EASING")
    if among(np.array(frames[:1]), bent).any():
        options = replace(options, left_out={name: starts[~among(starts, bent)]})
    else:
        options = replace(options, frames=frames)
    report = rebuild_or_convert(named([name]), options)
    if in_quaternions and not report.unfitted and name in report.recorded:
        return _finished_in_quaternions(report, {name: target}, options)
    return report


def _finished_in_quaternions(
    report: Report, names: Mapping[TrackId, str], options: Options
) -> Report:
    """Convert some tracks that were just rebuilt, and rebuild them from their poses once more.

    `names` gives each one's bone or object. What cannot be converted stays listed in the report.
    """
    converted = convert_mode(sorted(names), "QUATERNION", options, warn_of_bends=False)
    objections = {skip.target: skip.reason for skip in converted.skipped}
    done = {(name.action, target) for name, target in names.items() if target not in objections}

    def still_open(skips: tuple[Skip, ...]) -> Iterator[Skip]:
        for skip in skips:
            if skip[:2] not in done:
                why = f"it cannot use quaternions: {objections.get(skip.target)}"
                yield skip._replace(reason=skip.reason.replace(USE_QUATERNIONS, why))

    report = replace(
        report,
        skipped=tuple(still_open(report.skipped)),
        unfinished=tuple(still_open(report.unfinished)),
    )
    if not converted.changed:
        listed = {skip.target for skip in (*report.skipped, *report.unfinished)}
        unlisted = tuple(skip for skip in converted.skipped if skip.target not in listed)
        return replace(report, unfinished=report.unfinished + unlisted)
    again = repair(named(map(_in_quaternions, names)), partial(update, even_if_unedited=True))
    now_use = f"{counted(len(done), 'track')} now {'uses' if len(done) == 1 else 'use'} quaternions"
    return replace(
        report,
        result=f"{(report if report.changed else again).result}. {now_use}",
        changed=True,
        recorded=again.recorded,
        skipped=report.skipped + again.skipped,
        unfinished=report.unfinished + again.unfinished,
        warnings=report.warnings + converted.warnings,
    )


def _in_quaternions(name: TrackId) -> TrackId:
    return name.as_type(RotationType.QUATERNION)
