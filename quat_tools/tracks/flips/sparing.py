"""Adjust a transform so that it does not disturb the NLA blends in which a track takes part."""

import numpy as np

from ...core.arrays import Indices
from ..editing.holds import possible_swaps, stepped_at
from ..model import Blend, KeyTransform, Mixing, Track
from ..model.key_transform import angle_channels
from ..model.rotation_type import SAME_VALUE

# In frames. A stepped key's run lasts until just before the next key.
_JUST_BEFORE = 1e-4


def _runs_in(track: Track, transform: KeyTransform, blend: Blend) -> Indices:
    """The runs that a blend plays. What lies inside a break is the fault, and in no run."""
    low, high = blend.times.min(), blend.times.max()
    starts = np.append(-np.inf, transform.after)
    held = track.stepped(transform.before)
    ends = np.append(np.where(held, transform.after - _JUST_BEFORE, transform.before), np.inf)
    times = track.keys.times
    if (low < times[0] or high > times[-1]) and any(c.modifiers for c in track.playing.values()):
        low, high = -np.inf, np.inf
    return np.flatnonzero((starts <= high) & (ends >= low))


def _is_sensitive(track: Track, transform: KeyTransform, blend: Blend) -> bool:
    if blend.mixing is not Mixing.LAYER:
        return True
    return bool(angle_channels(track.type).any() and (transform.scale != 1).any())


def sparing_blends(
    track: Track, transform: KeyTransform, *, sums_only: bool = False
) -> tuple[Track, KeyTransform] | None:
    """Adjust a transform so that every key that the NLA mixes keeps its numbers.

    That may mean transforming the keys before a break instead of those after it, or returning to
    the old numbers inside a hold. None if neither will do.
    """
    blends = [each for each in track.context.blends(track) if _is_sensitive(track, transform, each)]
    blends = [each for each in blends if not (sums_only and each.has_direction)]
    settled: float | None = None
    for blend in sorted(blends, key=lambda blend: blend.times.min()):
        runs = _runs_in(track, transform, blend)
        if not len(runs):
            continue
        maps = np.vstack([transform.scale - 1, transform.offset])[:, runs]
        if not np.allclose(maps, maps[:, :1], atol=SAME_VALUE):
            return None
        if not np.allclose(maps, 0, atol=SAME_VALUE):
            if settled is None:
                transform = transform.undoing(runs[0])
            else:
                start = blend.times.min()
                swaps = [s for s in possible_swaps(track) if s.time > settled and s.precedes(start)]
                if not swaps:
                    return None
                track, transform = stepped_at(track, swaps[-1]), transform.with_break(*swaps[-1])
                run = _runs_in(track, transform, blend)[-1]
                transform = transform.undoing(run, swaps[-1].time)
        settled = max(float(blend.times.max()), -np.inf if settled is None else settled)
    return track, transform
