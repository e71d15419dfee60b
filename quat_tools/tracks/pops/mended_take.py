"""One track's poses while its pops are being mended."""

from collections import Counter
from functools import cached_property

import numpy as np

from ... import core
from ...core.arrays import Array, Indices, Mask, Quaternions
from ..model import SAME_POSE, Track
from ..model.batch import key_batches
from ..model.curve import among, at_or_before
from .grouping import Pop
from .jumps import glitchy_tracks
from .motion import Motion, motion_of
from .search import find_pops


class MendedTake:
    def __init__(self, track: Track, sensitivity: float) -> None:
        self.track, self._sensitivity = track, sensitivity
        self._found = motion_of(next(key_batches([track])), np.ones(1, bool))
        self.times = self._found.times
        self.poses: Quaternions = self._found.poses.copy()
        self.mended: Counter[str] = Counter()
        motion = self._found
        self.stepped = track.stepped(self.times[:-1])
        # No easing reaches across unkeyed frames, a stepped key or a kept turn.
        barriers = ~motion.close | motion.kept_turns | self.stepped
        self._run_starts: Indices = np.flatnonzero(np.concatenate([[True], barriers, [True]]))

    @cached_property
    def _glitchy(self) -> Mask:
        return glitchy_tracks(self._found, self._sensitivity)

    def pops(self) -> list[Pop]:
        """The pops that are left."""
        found = self._found
        motion = Motion(found.tracks, self.times, self.poses, found.owner, found.kept_turns)
        return find_pops(motion, self._sensitivity, self._glitchy).get(self.track, [])

    def run_around(self, pop: Pop) -> range:
        """The rows that mending it may change."""
        starts = self._run_starts
        first, last = starts.searchsorted([pop.first, pop.last], "right")
        return range(starts[first - 1], starts[last])

    def rows_on(self, frames: Array) -> Indices | None:
        """The row of each frame. None unless it has a pose on all of them."""
        return at_or_before(self.times, frames) if among(frames, self.times).all() else None

    def at(self, frames: Array) -> Quaternions:
        """The poses at any frames, interpolated along the arc where it has no key."""
        before = at_or_before(self.times, frames)
        after = np.minimum(before + 1, len(self.times) - 1)
        gaps = np.where(after > before, self.times[after] - self.times[before], np.inf)
        shares = np.clip((frames - self.times[before]) / gaps, 0, 1)
        return core.nlerp(self.poses[before], self.poses[after], shares)

    def changes(self) -> Array:
        """Per row, how far its pose has been turned; 0 if too little to count."""
        angles = core.angle_between(self._found.poses, self.poses)
        return np.where(angles > SAME_POSE, angles, 0)
