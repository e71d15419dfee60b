"""What each button on a finding's row runs. The check's own file says when it is offered."""

from collections.abc import Callable
from functools import partial

from ...tracks.checks import (
    blends,
    findings_in,
    flips,
    games,
    gimbal,
    half_turns,
    ignored,
    jitter,
    lengths,
    loops,
    muted,
    pops,
    stale,
    straying,
)
from ...tracks.checks.finding import Remedy, Verdict
from ...tracks.model import Track, TrackId
from ...tracks.repairs.blends import fix_blends
from ...tracks.repairs.denoise import denoise
from ...tracks.repairs.direction import Direction, set_direction
from ...tracks.repairs.flips import fix_flips
from ...tracks.repairs.job import Options, Progress, Repair, unobserved
from ...tracks.repairs.lengths import normalize_keys
from ...tracks.repairs.loops import fix_loops_and_eases
from ...tracks.repairs.pops import fix_pops, unwind_spins
from ...tracks.repairs.rebuild import update
from ...tracks.repairs.report import Report
from ..reading import AnimationCache, slot_of
from ..reading.scope import tracks_in
from .ignored_curves import convert_ignored_curves, switch_to_curves
from .ignoring import sort_out
from .muted_channels import unmute
from .rebuilding import straighten
from .repairing import Chooser, repair
from .rest_keys import key_at_rest, unkeyed_in, unkeyed_named
from .unkeyed_bones import clip_findings

Frames = tuple[float, float]
Run = Callable[[TrackId, Frames], Report]
BulkRun = Callable[[Chooser, Progress], Report]


def _only(name: TrackId) -> Chooser:
    return lambda cache: [cache.require(name)]


def _between(operation: Repair, *, wide_turns: bool = False) -> Run:
    return lambda name, frames: repair(_only(name), operation, Options(wide_turns, frames=frames))


def _fix_pop(name: TrackId, frames: Frames, sensitivity: float = Options.sensitivity) -> Report:
    return repair(_only(name), fix_pops, Options(frames=frames, sensitivity=sensitivity))


def _on_one_track(run: BulkRun) -> Run:
    return lambda name, _: run(_only(name), unobserved)


def _long_way(name: TrackId, frames: Frames, *, only_if_long: bool) -> Report:
    direction = Direction(sum(frames) / 2, long_way=True, only_if_long=only_if_long)
    return repair(_only(name), partial(set_direction, direction=direction))


def _blending_tracks(name: TrackId, cache: AnimationCache) -> list[Track]:
    """The same bone in every strip that plays with this one."""
    owners = slot_of(cache.require(name)).owners
    slots = {slot: None for owner in owners for slot in cache.stacked_slots(owner).values()}
    return [slot.read(name.path) for slot in slots if name.path in slot.fcurves]


# These act on whole tracks, and on any number at once. A line here gives both kinds of button.
BULK_REMEDIES: dict[Remedy, BulkRun] = {
    ignored.SWITCH_MODE: switch_to_curves,
    ignored.CONVERT_CURVES: convert_ignored_curves,
    muted.UNMUTE: unmute,
    stale.UPDATE: lambda choose, progress: repair(choose, update, progress=progress),
    games.KEY_AT_REST: key_at_rest,
}
REMEDIES: dict[Remedy, Run] = {
    flips.FIX_FLIP: _between(fix_flips),
    flips.SHORTEN: _between(fix_flips, wide_turns=True),
    flips.KEEP_TURN: partial(_long_way, only_if_long=True),
    half_turns.FULL_TURN: partial(_long_way, only_if_long=False),
    lengths.EVEN_OUT: _between(normalize_keys),
    blends.FIX_BLEND: lambda name, _: repair(partial(_blending_tracks, name), fix_blends),
    loops.FIX_LOOP: _between(fix_loops_and_eases),
    jitter.DENOISE: _between(denoise),
    pops.FIX_POP: _fix_pop,
    pops.UNWIND: _between(unwind_spins),
    straying.STRAIGHTEN: straighten,
    gimbal.USE_QUATERNIONS: partial(straighten, in_quaternions=True),
    **{remedy: _on_one_track(run) for remedy, run in BULK_REMEDIES.items()},
    # Its track has yet to be made, so it cannot be read like the others.
    games.KEY_AT_REST: lambda name, _: key_at_rest(partial(unkeyed_named, name), unobserved),
}
REMEDY_NAMED = {remedy.name: remedy for remedy in REMEDIES}


def run_remedy(remedy: Remedy, name: TrackId, frames: Frames, sensitivity: float) -> Report:
    """`sensitivity` is the one that the row was found with."""
    if remedy is pops.FIX_POP:
        return _fix_pop(name, frames, sensitivity)
    return REMEDIES[remedy](name, frames)


def offered_in_bulk(verdict: Verdict) -> list[Remedy]:
    return [remedy for remedy in verdict.remedies if verdict.in_bulk and remedy in BULK_REMEDIES]


def fix_every(scope: str, remedy: Remedy, progress: Progress = unobserved) -> Report:
    """Scan the scope afresh, and run one of the `BULK_REMEDIES` on all tracks that offer it."""

    def offering(cache: AnimationCache) -> list[Track]:
        tracks = list(tracks_in(cache, scope))
        findings = sort_out(cache, list(findings_in(tracks))).listed
        names = {f.track for f in findings if remedy in offered_in_bulk(f.verdict)}
        return [track for track in tracks if track.id in names]

    def unkeyed(cache: AnimationCache) -> list[Track]:
        ignored = {f.track for f in sort_out(cache, clip_findings(cache, scope)).ignored}
        return [track for track in unkeyed_in(scope, cache) if track.id not in ignored]

    return BULK_REMEDIES[remedy](unkeyed if remedy is games.KEY_AT_REST else offering, progress)
