"""What the fitter is asked to do."""

from collections.abc import Callable
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from ...core.arrays import Array, Channels, Indices, Mask, Quaternions
from ..analysis.segments import Segments

Path: TypeAlias = Callable[[Indices, Array], Quaternions]
"""Unit quaternions ``(segments, samples, 4)`` at fractions of some sorted segments."""

# The error peaks between samples, so the samples have to do better than the tolerance.
_MARGIN = 0.8


class FitRequest(NamedTuple):
    """Masks have one entry for each of `segments`."""

    segments: Segments
    path: Path
    mode: str
    values: Channels
    """The keys that the pieces must meet, in `mode`: one column for each row of `segments`."""
    tolerance: float
    non_polynomial: Mask
    """The path may have corners, so it is sampled more densely and searched more exactly."""
    may_split: Mask
    prefer_linear: Mask
    match_speed: bool = False
    """Each piece leaves and arrives at the path's own speed."""

    @classmethod
    def along(cls, segments: Segments, path: Path, tolerance: float, non_polynomial: Mask) -> Self:
        """Through the segments' own keys, in Bézier pieces that may end anywhere."""
        given = segments, path, segments.mode, segments.keys.values, tolerance, non_polynomial
        always = np.ones(len(segments), bool)
        return cls(*given, may_split=always, prefer_linear=~always)

    @property
    def limit(self) -> float:
        """The largest error that a sample may have."""
        return self.tolerance * _MARGIN
