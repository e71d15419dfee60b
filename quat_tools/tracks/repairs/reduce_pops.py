"""Even a change within the tolerance can bring out a pop, or hide a baked spin."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...core.arrays import Array, Indices
from ..model import Track
from ..model.batch import key_batches
from ..pops.jumps import REACH, SMALLEST_JUMP, find_jumps
from ..pops.motion import Motion, is_sampled, suspect_motion
from ..pops.spins import find_spins

# Of the smallest jump. No tolerance that is of any use makes a pop of a smaller step.
_NEAR_A_JUMP = 0.75
# A spin's ends are told from this many steps beside it.
_BESIDE_A_SPIN = 2


def baked_spin_ranges(tracks: Sequence[Track]) -> Iterator[tuple[Track, float, float]]:
    """Each baked spin's track, and the frames whose exact ease tells it from a meant turn."""
    for motion in filter(None, map(suspect_motion, key_batches(tracks))):
        for spin in find_spins(motion):
            owner = motion.owner[spin.first]
            start, end = motion.owner.searchsorted([owner, owner + 1])
            first = max(spin.first - _BESIDE_A_SPIN, start)
            last = min(spin.last + _BESIDE_A_SPIN, end - 1)
            yield motion.tracks[owner], motion.times[first], motion.times[last]


def frames_near_new_pops(source: Track, reduced: Track, sensitivity: float) -> Array:
    """The first frames of the steps around each pop in `reduced`; none if `source` had pops too."""
    before = suspect_motion(next(key_batches([source]))) if is_sampled(source) else None
    if before is None or before.angles.max() < _NEAR_A_JUMP * SMALLEST_JUMP / sensitivity:
        return np.empty(0)
    poses = reduced.without_value_modifiers().poses(before.times)
    after = Motion(before.tracks, before.times, poses, before.owner, before.kept_turns)
    jumps = _jumps(after, sensitivity)
    if not len(jumps) or len(_jumps(before, sensitivity)):
        return np.empty(0)
    near = (jumps[:, None] + np.arange(-REACH, REACH + 1)).clip(0, len(before.times) - 1)
    return np.asarray(before.times[np.unique(near)])


def _jumps(motion: Motion, sensitivity: float) -> Indices:
    """The pairs that jump, except the first, which may leave a T-pose."""
    pairs = find_jumps(motion, sensitivity).pairs
    return pairs[pairs > 0]
