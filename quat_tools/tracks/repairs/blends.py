"""Fix Blends: transform whole tracks so that the NLA blends between them go the short way.

A node is a track, or the part of one between two holds, and each blend ties two nodes. Blends
that are short already are tied first, so that no repair can make one long.
"""

from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np

from ...core.arrays import Array
from ..analysis.blends import Renumbered, full_turns, long_ways, paired, partner_of
from ..checks.blends import BLEND_FLIP
from ..checks.ignored import is_ignored
from ..editing.holds import Swap, possible_swaps, stepped_at
from ..flips.transform import transform_with_cycles
from ..model import Blend, KeyTransform, Mixing, RefusalError, RotationType, Track, TrackId
from ..model.rotation_type import SAME_VALUE
from .ignoring import ignored_findings
from .job import Job

# None stands for all that cannot change: the rest pose, and tracks that may not be edited.
Node: TypeAlias = tuple[TrackId, int] | None
Map: TypeAlias = tuple[tuple[float, float], ...]
"""A scale and an offset for each channel."""

_NEEDS_A_HOLD = "it makes a full turn, so one of its blends must spin: key a hold between them"
_NEEDS_A_COPY = "no one choice suits all of its blends: give this strip a copy of the action"


class _Tie(NamedTuple):
    track: Track
    blend: Blend
    wanted: Map | None


@lru_cache
def _composed(outer: Map, inner: Map) -> Map:
    pairs = zip(outer, inner, strict=True)
    return tuple((scale * s, round(scale * o + offset, 9)) for (scale, offset), (s, o) in pairs)


@lru_cache
def _inverse(given: Map) -> Map:
    return tuple((1 / scale, -offset / scale) for scale, offset in given)


@lru_cache
def _are_alike(first: Map, second: Map) -> bool:
    return bool(np.allclose(first, second, rtol=0, atol=SAME_VALUE))


class _Groups:
    """Nodes whose numbers are fixed relative to each other, each with its scale and offset."""

    def __init__(self, rotation_type: RotationType) -> None:
        self.same: Map = ((1.0, 0.0),) * rotation_type.size
        self.maps: dict[Node, Map] = defaultdict(lambda: self.same)
        self._members: dict[Node, list[Node]] = {None: [None]}

    def tie(self, node: Node, other: Node, wanted: Map | None = None) -> bool:
        """Make `node` differ from `other` by `wanted`; False if earlier ties rule that out."""
        goal = _composed(self.maps[other], wanted or self.same)
        moved = self._members.setdefault(node, [node])
        kept = self._members.setdefault(other, [other])
        if moved is kept:
            return _are_alike(goal, self.maps[node])
        change, fixed = _composed(goal, _inverse(self.maps[node])), self._members[None]
        if moved is fixed or (kept is not fixed and len(moved) > len(kept)):
            moved, kept, change = kept, moved, _inverse(change)
        for member in moved:
            self.maps[member] = _composed(change, self.maps[member])
            self._members[member] = kept
        kept.extend(moved)
        return True


def fix_blends(job: Job) -> None:
    job.shorten_blends = True
    by_path: dict[str, dict[TrackId, Track]] = defaultdict(dict)
    for track in job.tracks:
        if track.context.blends(track) and track.playing and not is_ignored(track):
            by_path[track.path][track.id] = track
    for done, tracks in enumerate(by_path.values()):
        _align(job, tracks)
        job.progress(done / len(by_path))
        # One track's edit can clear the way for another that was left.
        if any(map(job.is_left, tracks.values())):
            job.needs_another_pass.update(tracks)


def _is_spared(job: Job, track: Track, blend: Blend, tracks: dict[TrackId, Track]) -> bool:
    """Its finding may be on either side."""
    sides = track, partner_of(track, blend, tracks)
    ignored = (f for side in sides if side for f in ignored_findings(job, side, [BLEND_FLIP]))
    return any(finding.scene_frame == sum(blend.scene_frames) / 2 for finding in ignored)


def _ties(job: Job, tracks: dict[TrackId, Track]) -> list[_Tie]:
    """One for each blend. Only here is it decided which of them are to be shortened."""
    blends = [
        (track, blend)
        for track in tracks.values()
        for blend in track.context.blends(track)
        if not blend.has_direction or blend.on_top or blend.partner not in tracks
    ]
    ways = iter(long_ways(paired(t, blend, tracks) for t, blend in blends if blend.has_direction))
    ties = []
    for track, blend in blends:
        way = next(ways) if blend.has_direction else None
        if way and _is_spared(job, track, blend, tracks):
            way = None
        ties.append(_Tie(track, blend, way and tuple(zip(way.scale, way.offset, strict=True))))
    return ties


def _align(job: Job, tracks: dict[TrackId, Track]) -> None:
    ties = sorted(_ties(job, tracks), key=lambda tie: tie.wanted is not None)
    if not any(tie.wanted for tie in ties):
        return
    turning = full_turns(tracks.values())
    layered = {tie.track for tie in ties if tie.blend.mixing is Mixing.LAYER}
    swaps = {name: possible_swaps(t) if t in turning else [] for name, t in tracks.items()}
    refusals: dict[TrackId, str] = {}
    edits: dict[TrackId, Track] = {}
    unmet = [tie for tie in ties if tie.wanted]
    # A track that refuses joins what cannot change, and the others are solved again around it.
    while len(edits) < len(swaps):
        edits = {}
        groups, unmet = _solve(ties, swaps)
        for name in list(swaps):
            track = tracks[name]
            try:
                edits[name] = _transformed(track, swaps[name], groups, layered=track in layered)
                if edits[name] is track or not _why_fixed(job, track):
                    continue
                # All of its kind at once: a stack of linked actions would be solved once for each.
                refusals |= {n: why for n in swaps if (why := _why_fixed(job, tracks[n]))}
            except RefusalError as refusal:
                refusals[name] = str(refusal)
            swaps = {each: own for each, own in swaps.items() if each not in refusals}
            edits, unmet = {}, [tie for tie in ties if tie.wanted]
            break
    fixes = [BLEND_FLIP.noun] * (sum(tie.wanted is not None for tie in ties) - len(unmet))
    for name, edit in edits.items():
        if edit is not tracks[name]:
            job.attempt(tracks[name], lambda track: edits[track.id], fixes)
            fixes = []
    for tie in unmet:
        sides = [tracks[name] for name in (tie.track.id, tie.blend.partner) if name in tracks]
        refused = [side for side in sides if side.id in refusals]
        if refused:
            job.note(refused[0], refusals[refused[0].id])
        elif spinning := [side for side in sides if side in turning]:
            job.note(spinning[0], _NEEDS_A_HOLD)
        else:
            job.note(tie.track, _NEEDS_A_COPY)


def _why_fixed(job: Job, track: Track) -> str:
    """Why the track can take no other numbers at all, if so."""
    original = job.original(track)
    return job.read_only_reason(original) or job.keep_numbers.get(original, "")


def _solve(ties: list[_Tie], swaps: dict[TrackId, list[Swap]]) -> tuple[_Groups, list[_Tie]]:
    def node(name: TrackId | None, times: Array) -> Node:
        if name is None or name not in swaps:
            return None
        return name, sum(swap.precedes(times.min()) for swap in swaps[name])

    groups, unmet = _Groups(ties[0].track.type), []
    for tie in ties:
        own = node(tie.track.id, tie.blend.times)
        if tie.blend.has_direction:
            if not groups.tie(own, node(tie.blend.partner, tie.blend.partner_times), tie.wanted):
                unmet.append(tie)
        elif tie.blend.mixing is Mixing.SUM:
            groups.tie(own, None)
    # The parts of a track are tied last. Where that fails, the track changes its numbers in a hold.
    for name, own_swaps in swaps.items():
        for part in range(len(own_swaps)):
            groups.tie((name, part + 1), (name, part))
    return groups, unmet


def _transformed(track: Track, swaps: list[Swap], groups: _Groups, *, layered: bool) -> Track:
    maps = [groups.maps[track.id, part] for part in range(len(swaps) + 1)]
    if all(_are_alike(part, groups.same) for part in maps):
        return track
    scale, offset = np.array(maps).T
    if layered and track.type is not RotationType.QUATERNION and (scale != 1).any():
        raise RefusalError("another NLA layer adds to its angles, and would give other poses")
    used = [part for part in range(len(swaps)) if not _are_alike(maps[part], maps[part + 1])]
    for part in used:
        track = stepped_at(track, swaps[part])
    before, after = np.array([swaps[part] for part in used]).reshape(-1, 2).T
    runs = [0, *(part + 1 for part in used)]
    transform = KeyTransform(before, after, scale[:, runs], offset[:, runs])
    result = transform_with_cycles(track, transform)
    if used or track.has_modifiers or not track.shared_frames or result is track:
        return result
    return Renumbered(result, track, transform.scale, transform.offset)
