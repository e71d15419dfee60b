"""The repairs that a single finding offers."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ...tracks import repairs
from ...tracks.checks.finding import Finding, Kind, Severity
from ...tracks.checks.signs import HALF_TURN_BACK
from ...tracks.model.ids import TrackId
from ...tracks.model.track import RefusalError, Track
from ...tracks.repairs import Repair
from ...tracks.repairs.direction import Direction, set_direction
from ...tracks.repairs.job import Options
from ...tracks.repairs.lengths import normalize_keys
from ...tracks.repairs.report import Report
from ..reading.cache import AnimationCache
from ..reading.slots import slot_of
from . import modes
from .repairing import repair

Frames = tuple[float, float]


class Remedy(NamedTuple):
    label: str
    tooltip: str
    suits: Callable[[Finding], bool]
    run: Callable[[TrackId, Frames], Report]


def _track(name: TrackId, cache: AnimationCache) -> list[Track]:
    track = cache.find(name)
    if track is None:
        raise RefusalError("That bone or its curves were renamed or deleted since the last scan")
    return [track]


def _blending_tracks(name: TrackId, cache: AnimationCache) -> list[Track]:
    """The same bone in every strip that plays with this one."""
    context = slot_of(_track(name, cache)[0])
    slots = {slot: None for owner in context.owners for slot in cache.stacked_slots(owner).values()}
    return [slot.read(name.path) for slot in slots if name.path in slot.fcurves]


def _between(operation: Repair, *, wide_turns: bool = False) -> Callable[[TrackId, Frames], Report]:
    return lambda name, frames: repair(
        partial(_track, name), operation, Options(wide_turns, frames=frames)
    )


def _long_way(name: TrackId, frames: Frames, *, only_if_long: bool) -> Report:
    direction = Direction(sum(frames) / 2, long_way=True, only_if_long=only_if_long)
    return repair(partial(_track, name), partial(set_direction, direction=direction))


def _error(*kinds: Kind) -> Callable[[Finding], bool]:
    return lambda finding: finding.kind in kinds and finding.severity is Severity.ERROR


def _any(kind: Kind) -> Callable[[Finding], bool]:
    return lambda finding: finding.kind is kind


def _wide(finding: Finding) -> bool:
    return finding.kind is Kind.WIDE_TURN and finding.message != HALF_TURN_BACK


_flip = _error(Kind.SIGN_FLIP, Kind.EULER_FLIP)

REMEDIES = {
    "FLIP": Remedy(
        "Fix",
        "Turn the short way here, keeping every keyed pose",
        _flip,
        _between(repairs.fix_flips),
    ),
    "SHORTEN": Remedy(
        "Shorten", "Turn the short way here", _wide, _between(repairs.fix_flips, wide_turns=True)
    ),
    "KEEP": Remedy(
        "Keep This Turn",
        "Keep this motion, and add keys so that no check or game engine takes it for a flip",
        lambda finding: _flip(finding) or _wide(finding),
        partial(_long_way, only_if_long=True),
    ),
    "FULL_TURN": Remedy(
        "Make Full Turn",
        "Carry on round instead of turning back",
        lambda finding: finding.message == HALF_TURN_BACK,
        partial(_long_way, only_if_long=False),
    ),
    "NORMALIZE": Remedy(
        "Even Out",
        "Give this track's keys the same length, keeping every pose",
        _any(Kind.NON_UNIT),
        _between(normalize_keys),
    ),
    "BLEND": Remedy(
        "Fix",
        "Make this bone's NLA blends turn the short way",
        _any(Kind.BLEND_FLIP),
        lambda name, _: repair(partial(_blending_tracks, name), repairs.fix_blends),
    ),
    "LOOP": Remedy(
        "Fix",
        "Keep turning evenly across the seam",
        _error(Kind.LOOP_SEAM),
        _between(repairs.fix_loops),
    ),
    "QUATERNION": Remedy(
        "Use Quaternions",
        "Convert to quaternions, which cannot lock, keeping the motion as it is now",
        _any(Kind.GIMBAL_LOCK),
        lambda name, _: modes.convert_mode(name, "QUATERNION", Options(), lambda _fraction: None),
    ),
    "SWITCH_MODE": Remedy(
        "Switch Mode",
        "Change the rotation mode so that these curves play",
        _any(Kind.IGNORED_CURVES),
        lambda name, _: modes.switch_to_curves(name),
    ),
    "CONVERT_CURVES": Remedy(
        "Convert Curves",
        "Convert these curves to the current rotation mode",
        _any(Kind.IGNORED_CURVES),
        lambda name, _: modes.convert_ignored_curves(name),
    ),
}
