"""Rebuilds that may go on in quaternions, where a track's own rotation mode cannot follow."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from ...tracks.checks.gimbal import straying_pairs
from ...tracks.model import RotationType, TrackId, counted
from ...tracks.model.curve import among
from ...tracks.repairs.job import Options, Progress, unobserved
from ...tracks.repairs.rebuild import rebuild, update
from ...tracks.repairs.report import Report, Skip
from ..reading import AnimationCache, parse, path_to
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
    """Put the turn between two keys on its arc. If gimbal lock bends it, all that lock bends."""
    with AnimationCache() as cache:
        track = cache.require(name)
        target, starts, bent = track.target, track.keys.times[:-1], straying_pairs(track)
        options = Options(timing="KEEP_EASING", frames=frames)
        if among(np.array(frames[:1]), bent).any():
            options = Options(timing="KEEP_EASING", left_out={name: starts[~among(starts, bent)]})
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
    if not converted.changed:
        return replace(report, skipped=report.skipped + converted.skipped)
    again = repair(named(map(_in_quaternions, names)), partial(update, even_if_unedited=True))
    left = {skip.target for skip in converted.skipped}
    done = {(name.action, target) for name, target in names.items() if target not in left}

    def still_open(skips: tuple[Skip, ...]) -> tuple[Skip, ...]:
        return tuple(skip for skip in skips if skip[:2] not in done)

    changed_mode = (
        f"{counted(len(done), 'track')} now {'uses' if len(done) == 1 else 'use'} quaternions"
    )
    return replace(
        report,
        result=f"{(report if report.changed else again).result}. {changed_mode}",
        changed=True,
        recorded=again.recorded,
        skipped=still_open(report.skipped) + converted.skipped + again.skipped,
        unfinished=still_open(report.unfinished) + again.unfinished,
        warnings=report.warnings + converted.warnings,
    )


def _in_quaternions(name: TrackId) -> TrackId:
    found = parse(name.path)
    assert found
    delta = "delta_" * found.property_name.startswith("delta_")
    return name._replace(path=path_to(found.bone, delta + RotationType.QUATERNION.property_name))
