"""Fix Blends: transform whole tracks so that the NLA blends between them go the short way.

A node is a track, or the part of one between two holds, and each blend ties two nodes. Blends
that are short already are tied first, so that no repair can make one long.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

import numpy as np

from ...core.arrays import Array
from ..analysis.blends import blend_values, partner_of, wanted_correction
from ..checks.blends import BLEND_FLIP, makes_full_turn
from ..checks.ignored import is_ignored
from ..editing.holds import Swap, possible_swaps, stepped_at
from ..flips.transform import transform_with_cycles
from ..model import Blend, KeyTransform, Mixing, RefusalError, RotationType, Track, TrackId
from ..model.rotation_type import SAME_VALUE
from .job import Job

# None stands for all that cannot change: the rest pose, and tracks that may not be edited.
Node: TypeAlias = tuple[TrackId, int] | None
Map: TypeAlias = tuple[Array, Array]

_NEEDS_A_HOLD = "it makes a full turn, so one of its blends must spin: key a hold between them"
_NEEDS_A_COPY = "no one choice suits all of its blends: give this strip a copy of the action"


class _Tie(NamedTuple):
    track: Track
    blend: Blend
    wanted: Map | None


class _Groups:
    """Nodes whose numbers are fixed relative to each other, each with its scale and offset."""

    def __init__(self, rotation_type: RotationType) -> None:
        self.same: Map = (np.ones((rotation_type.size, 1)), np.zeros((rotation_type.size, 1)))
        self.maps: dict[Node, Map] = defaultdict(lambda: self.same)
        self._members: dict[Node, list[Node]] = {}

    def tie(self, node: Node, other: Node, wanted: Map | None = None) -> bool:
        """Make `node` differ from `other` by `wanted`; False if earlier ties rule that out."""
        scale, offset = wanted or self.same
        other_scale, other_offset = self.maps[other]
        goal = (other_scale * scale, other_scale * offset + other_offset)
        change = goal[0] / self.maps[node][0]
        shift = goal[1] - change * self.maps[node][1]
        moved, kept = (self._members.setdefault(n, [n]) for n in (node, other))
        if moved is kept:
            return bool((change == 1).all() and np.allclose(shift, 0, atol=SAME_VALUE))
        if None in moved or (None not in kept and len(moved) > len(kept)):
            moved, kept, change, shift = kept, moved, 1 / change, -shift / change
        for member in moved:
            old_scale, old_offset = self.maps[member]
            self.maps[member] = (change * old_scale, (change * old_offset + shift).round(9))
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


def _ties(tracks: dict[TrackId, Track]) -> Iterator[_Tie]:
    for track in tracks.values():
        for blend in track.context.blends(track):
            if not blend.has_direction:
                yield _Tie(track, blend, None)
            elif blend.on_top or blend.partner not in tracks:
                values = blend_values(track, partner_of(track, blend, tracks), blend)
                yield _Tie(track, blend, wanted_correction(track.mode, blend.mixing, *values))


def _align(job: Job, tracks: dict[TrackId, Track]) -> None:
    ties = sorted(_ties(tracks), key=lambda tie: tie.wanted is not None)
    if not any(tie.wanted for tie in ties):
        return
    swaps = {name: possible_swaps(t) if makes_full_turn(t) else [] for name, t in tracks.items()}
    refusals: dict[TrackId, RefusalError] = {}
    edits: dict[TrackId, Track] = {}
    unmet = [tie for tie in ties if tie.wanted]
    # A track that refuses joins what cannot change, and the others are solved again around it.
    while len(edits) < len(swaps):
        edits = {}
        groups, unmet = _solve(ties, swaps)
        for name in list(swaps):
            try:
                edits[name] = _transformed(tracks[name], swaps[name], groups, ties)
                original = job.original(tracks[name])
                why = job.read_only_reason(original) or job.keep_numbers.get(original)
                if why and edits[name] is not tracks[name]:
                    raise RefusalError(why)
            except RefusalError as refusal:
                refusals[name] = refusal
                del swaps[name]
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
            job.note(refused[0], str(refusals[refused[0].id]))
        elif turning := list(filter(makes_full_turn, sides)):
            job.note(turning[0], _NEEDS_A_HOLD)
        else:
            job.note(tie.track, _NEEDS_A_COPY)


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


def _transformed(track: Track, swaps: list[Swap], groups: _Groups, ties: list[_Tie]) -> Track:
    maps = [np.vstack(groups.maps[track.id, part]) for part in range(len(swaps) + 1)]
    if all(np.allclose(part, np.vstack(groups.same)) for part in maps):
        return track
    layered = any(tie.track is track and tie.blend.mixing is Mixing.LAYER for tie in ties)
    scale, offset = np.split(np.hstack(maps), 2)
    if layered and track.type is not RotationType.QUATERNION and (scale != 1).any():
        raise RefusalError("another NLA layer adds to its angles, and would give other poses")
    used = [part for part in range(len(swaps)) if not np.allclose(maps[part], maps[part + 1])]
    for part in used:
        track = stepped_at(track, swaps[part])
    before, after = np.array([swaps[part] for part in used]).reshape(-1, 2).T
    runs = [0, *(part + 1 for part in used)]
    transform = KeyTransform(before, after, scale[:, runs], offset[:, runs])
    return transform_with_cycles(track, transform)
