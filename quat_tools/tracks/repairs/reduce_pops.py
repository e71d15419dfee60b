"""Even a change within the tolerance can bring out a pop, or hide a baked spin."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...core.arrays import Array
from ..model import Track
from ..model.batch import key_batches
from ..pops.grouping import Shape
from ..pops.jumps import REACH, SMALLEST_JUMP
from ..pops.motion import Motion, is_sampled, suspect_motion
from ..pops.search import find_pops
from ..pops.spins import find_spins

# Of the smallest jump. No tolerance that is of any use makes a pop of a smaller step.
_NEAR_A_JUMP = 0.75
# A spin's ends are told from this many steps beside it.
_BESIDE_A_SPIN = 2


def baked_spin_ranges(tracks: Sequence[Track]) -> Iterator[tuple[Track, float, float]]:
    """The first and last frame by which each is known. Only its exact ease tells it from a turn."""
    for motion in filter(None, map(suspect_motion, key_batches(tracks))):
        for spin in find_spins(motion):
            owner = motion.owner[spin.first]
            start, end = motion.owner.searchsorted([owner, owner + 1])
            rows = np.clip(
                [spin.first - _BESIDE_A_SPIN, spin.last + _BESIDE_A_SPIN], start, end - 1
            )
            yield motion.tracks[owner], *motion.times[rows].tolist()


def frames_near_new_pops(source: Track, reduced: Track, sensitivity: float) -> Array:
    """The first frames of the steps by which those are judged; none if it had pops before."""
    before = suspect_motion(next(key_batches([source]))) if is_sampled(source) else None
    if before is None or before.angles.max() < _NEAR_A_JUMP * SMALLEST_JUMP / sensitivity:
        return np.empty(0)
    poses = reduced.without_value_modifiers().poses(before.times)
    after = Motion(before.tracks, before.times, poses, before.owner, before.kept_turns)
    near = np.zeros(len(before.times), bool)
    if not _pop_rows(before, sensitivity):
        for first, last in _pop_rows(after, sensitivity):
            for step in (first, last - 1):
                near[max(step - REACH, 0) : step + REACH + 1] = True
    return before.times[near]


def _pop_rows(motion: Motion, sensitivity: float) -> list[tuple[int, int]]:
    pops = (pop for found in find_pops(motion, sensitivity).values() for pop in found)
    return [(pop.first, pop.last) for pop in pops if pop.shape is not Shape.T_POSE]
