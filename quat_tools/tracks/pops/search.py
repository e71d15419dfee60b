"""All the pops and baked spins of some tracks. The check and the repair both go by this."""

from collections import defaultdict

import numpy as np

from ... import core
from ...core.arrays import Array, Mask, Quaternions
from ..analysis.t_pose import steps_out_of_t_pose
from ..model import Track
from ..model.batch import runs
from .grouping import Pop, Shape, group_jumps
from .jumps import Jumps, find_jumps
from .motion import Motion
from .spins import find_spins

# Fewer bones that jump together may be a pop, and a child that makes up for it.
_T_POSE_BONES = 3
_AT_REST, _NO_ROTATION = np.radians(1), (1, 0, 0, 0)


def find_pops(
    motion: Motion, sensitivity: float, glitchy: Mask | None = None
) -> dict[Track, list[Pop]]:
    """Their rows are those of the motion. Give `glitchy` for tracks that are partly mended."""
    found: dict[Track, list[Pop]] = defaultdict(list)
    if not motion.close.any():
        return found
    spinning = np.zeros(len(motion.times), bool)
    for spin in find_spins(motion):
        found[motion.tracks[motion.owner[spin.first]]].append(spin)
        spinning[spin.first : spin.last] = True
    jumps = find_jumps(motion, sensitivity, glitchy)
    jumps = jumps.take(~spinning[jumps.pairs])
    t_poses: dict[object, str] = {}
    for owner, share in runs(motion.owner[jumps.pairs]):
        start, end = motion.owner.searchsorted([owner, owner + 1]).tolist()
        own = jumps.take(share)
        own = own._replace(pairs=own.pairs - start)
        for pop in _pops_of(motion, slice(start, end), own, t_poses):
            moved = pop._replace(first=pop.first + start, last=pop.last + start)
            found[motion.tracks[owner]].append(moved)
    return found


def _pops_of(motion: Motion, rows: slice, jumps: Jumps, t_poses: dict[object, str]) -> list[Pop]:
    """In one track's own rows. `t_poses` keeps the answer for the other bones of its rig."""
    track = motion.tracks[motion.owner[rows.start]]
    times, poses = motion.times[rows], motion.poses[rows]
    pops = []
    if jumps.pairs[0] == 0 and not jumps.by_hand[0]:
        start = track.context, times[0]
        if bone := t_poses.get(start) or _t_pose_bone(track, times, poses[0]):
            jumps = jumps.take(slice(1, None))
            if bone == track.bone:
                pops.append(Pop(Shape.T_POSE, 0, 1, float(motion.angles[rows.start])))
            else:
                t_poses[start] = bone
    if len(jumps.pairs):
        pops += group_jumps(times, poses, jumps, motion.frames_per_second)
    if pops and track.context.turns_a_camera(track):
        return [cut for pop in pops for cut in _as_cuts(pop, motion, rows.start)]
    return pops


def _t_pose_bone(track: Track, times: Array, first_pose: Quaternions) -> str | None:
    """If a track that jumps from its first key starts in a T-pose, the bone to list it under."""
    if track.bone is None:
        return None
    leaving = steps_out_of_t_pose(track, times)
    if len(leaving) >= _T_POSE_BONES:
        return max(leaving, key=leaving.__getitem__)
    return track.bone if core.angle_between(first_pose, _NO_ROTATION) < _AT_REST else None


def _as_cuts(pop: Pop, motion: Motion, start: int) -> list[Pop]:
    """A camera that jumps and stays there has cut to another shot, even if it is baked."""
    if pop.shape is Shape.STRETCH:
        pairs = pop.first, pop.last - 1
        return [Pop(Shape.CUT, p, p + 1, float(motion.angles[start + p])) for p in pairs]
    return [pop._replace(shape=Shape.CUT) if pop.shape is Shape.JUMP else pop]
