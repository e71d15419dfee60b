"""The frames of a range that are looked at one by one."""

import numpy as np

from ...core.arrays import Array

# Beyond this many, whole frames are thinned out. Every key still counts.
_MOST_WHOLE_FRAMES = 10_000


def whole_frames(start: float, end: float, most: float = _MOST_WHOLE_FRAMES) -> Array:
    """All from `start` to `end`, or `most` of them, evenly spread."""
    if not np.isfinite(end - start):
        return np.empty(0)
    first, last = np.ceil(start), np.floor(end)
    return np.linspace(first, last, int(min(last - first + 1, most))).round()
