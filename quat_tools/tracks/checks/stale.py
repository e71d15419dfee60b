"""Rebuilt tracks that no longer play their path, after an edit that nothing followed."""

from collections.abc import Iterator

import numpy as np

from ... import core
from ...core.arrays import Array, Quaternions
from ..analysis.guards import require_fittable
from ..analysis.segments import Segments
from ..fitting.paths import rebuild_path
from ..fitting.segment_arcs import segment_arcs
from ..live.reconcile import Reconciled, reconcile
from ..model import KeyBatch, RefusalError, Track
from ..model.curve import among, at_or_before
from ..model.record import Record
from .finding import Check, Finding, Kind, Remedy, Severity, Verdict
from .ignored import is_ignored

STALE_SLERP = Kind("stale_slerp", "stale rebuild")
UPDATE = Remedy("UPDATE", "Update", "Rebuild from the keys as they are now, with the same timing")
_EDITED = "was edited after its rebuild, and is {degrees} off its path"
_STALE = Verdict(STALE_SLERP, Severity.WARNING, _EDITED, (UPDATE,))
_UNREADABLE = Verdict(
    STALE_SLERP._replace(is_shaded=False),
    Severity.WARNING,
    "follows no edits, because the action's record of rebuilds {0}",
)
_FRACTIONS = np.arange(8) / 8
# A fresh rebuild may use up all of its tolerance.
_MARGIN = 1.2


def _find(batch: KeyBatch) -> Iterator[Finding]:
    faults = set()
    for track in batch.tracks:
        if record := track.context.record(track):
            if not record.has_keys_of(track.curves, ("co", "interpolation")):
                yield from _stale(track, record)
        elif (fault := track.context.record_fault(track)) and track.id.action not in faults:
            faults.add(track.id.action)
            times = track.keys.times
            yield _UNREADABLE.on(track, times[[0, -1]] if len(times) else (0, 0), 0, fault)


def _stale(track: Track, record: Record) -> Iterator[Finding]:
    try:
        own = reconcile(track, record)
        require_fittable(own.source)
    except RefusalError:
        # What stands in the way of a rebuild has a row of its own.
        return
    if is_ignored(track) or not own.moved:
        return
    frames = np.union1d(track.keys.times, own.source.keys.times)
    times = np.append(frames[:-1, None] + np.diff(frames)[:, None] * _FRACTIONS, frames[-1])
    played = track.without_value_modifiers().poses(times)
    off = core.angle_between(played, _poses_after_update(own, played, times))
    tolerance = max((style.tolerance for style in own.styles.styles), default=0)
    if off.max() > _MARGIN * tolerance:
        poses = own.source.keys.times
        after = int(poses.searchsorted(times[off.argmax()]))
        yield _STALE.on(track, poses.take([after - 1, after], mode="clip"), off.max())


def _poses_after_update(own: Reconciled, played: Quaternions, times: Array) -> Quaternions:
    source = own.source.without_value_modifiers()
    poses, segments = source.poses(times), Segments([source])
    if not len(segments):
        return poses
    index = at_or_before(segments.start, times)
    u = (times - segments.start[index]) / segments.span[index]
    inside = (u >= 0) & (u < 1)
    kept = inside & among(segments.start[index], own.kept_as_keyed)
    poses[kept] = played[kept]
    for number, style in own.styles.in_use.items():
        route = segment_arcs(segments, keep_turns=not style.wide_turns)
        has_path = (own.styles.at(segments.start) == number) & ~segments.stepped
        if (chosen := inside & (has_path & ~route.multi_axis_spins)[index]).any():
            path = rebuild_path(segments, route, style.timing, style.keep_level).path
            poses[chosen] = path(index[chosen], u[chosen, None])[:, 0]
    return poses


CHECK = Check(_find, (STALE_SLERP,))
