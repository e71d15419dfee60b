"""What each button on a finding's row runs. The check's own file says when it is offered."""

from collections.abc import Callable
from functools import partial

from ...tracks.checks import blends, flips, gimbal, half_turns, ignored, lengths, loops
from ...tracks.checks.finding import Remedy
from ...tracks.model import Track, TrackId
from ...tracks.repairs.blends import fix_blends
from ...tracks.repairs.direction import Direction, set_direction
from ...tracks.repairs.flips import fix_flips
from ...tracks.repairs.job import Options, Repair
from ...tracks.repairs.lengths import normalize_keys
from ...tracks.repairs.loops import fix_loops
from ...tracks.repairs.report import Report
from ..reading import AnimationCache, slot_of
from . import modes
from .ignored_curves import convert_ignored_curves, switch_to_curves
from .repairing import Chooser, repair

Frames = tuple[float, float]
Run = Callable[[TrackId, Frames], Report]


def _only(name: TrackId) -> Chooser:
    return lambda cache: [cache.require(name)]


def _between(operation: Repair, *, wide_turns: bool = False) -> Run:
    return lambda name, frames: repair(_only(name), operation, Options(wide_turns, frames=frames))


def _long_way(name: TrackId, frames: Frames, *, only_if_long: bool) -> Report:
    direction = Direction(sum(frames) / 2, long_way=True, only_if_long=only_if_long)
    return repair(_only(name), partial(set_direction, direction=direction))


def _blending_tracks(name: TrackId, cache: AnimationCache) -> list[Track]:
    """The same bone in every strip that plays with this one."""
    owners = slot_of(cache.require(name)).owners
    slots = {slot: None for owner in owners for slot in cache.stacked_slots(owner).values()}
    return [slot.read(name.path) for slot in slots if name.path in slot.fcurves]


REMEDIES: dict[Remedy, Run] = {
    flips.FIX_FLIP: _between(fix_flips),
    flips.SHORTEN: _between(fix_flips, wide_turns=True),
    flips.KEEP_TURN: partial(_long_way, only_if_long=True),
    half_turns.FULL_TURN: partial(_long_way, only_if_long=False),
    lengths.EVEN_OUT: _between(normalize_keys),
    blends.FIX_BLEND: lambda name, _: repair(partial(_blending_tracks, name), fix_blends),
    loops.FIX_LOOP: _between(fix_loops),
    gimbal.USE_QUATERNIONS: lambda name, _: modes.convert_mode([name], "QUATERNION"),
    ignored.SWITCH_MODE: lambda name, _: switch_to_curves(name),
    ignored.CONVERT_CURVES: lambda name, _: convert_ignored_curves(name),
}
REMEDY_NAMED = {remedy.name: remedy for remedy in REMEDIES}
