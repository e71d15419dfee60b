"""Three paths through the same keys: as the curves play, slerp, and linear Euler angles."""

from enum import Enum
from typing import NamedTuple

import numpy as np

from ... import core
from ...core.arrays import Array, Channels, Indices, Quaternions
from ..model import Interpolation, RefusalError, RotationType, Track, to_quaternions
from ..model.curve import SAME_FRAME
from .arcs import Arcs
from .guards import require_sane_spin
from .orders import unwrapped
from .segments import Segments

_SAMPLE_BUDGET, _MOST_SAMPLES = 40_000, 2_000_000
# Samples for each segment, while the budget lasts. Bounce has corners, which fewer would cut.
_SMOOTH_SAMPLES, _EASED_SAMPLES = 64, 512
_WIDEST_SAMPLE = np.radians(6)
_NUDGE = 1e-9  # frames, or a fraction of a segment: enough to settle on which side a sample lies


class Route(Enum):
    PLAYED = "As Played"
    SLERP = "Slerp"
    EULER = "Euler"


class Figures(NamedTuple):
    """Radians, and radians per frame."""

    travel: float
    fastest: float
    slowest: float
    deviation: float
    deviation_frame: float


class Comparison:
    """Samples Blender once, when made, and holds nothing of Blender's afterwards."""

    def __init__(self, track: Track, order: str = "XYZ", *, unwrap: bool = False) -> None:
        """`order` and `unwrap` are for tracks that are not Euler tracks themselves."""
        self.key_times, values, _ = track.keys
        if len(self.key_times) < 2:
            raise RefusalError("it has one key only")
        if not track.keys.are_numbers:
            raise RefusalError("it has an invalid key")
        require_sane_spin(np.diff(values))
        self.key_poses = to_quaternions(values, track.mode)
        self._arcs = Arcs.between(self.key_poses[:-1], self.key_poses[1:])
        if track.type is RotationType.EULER:
            self.order, self._euler = track.mode, values
        else:
            self.order, self._euler = order, core.to_euler(self.key_poses, order).T
            if unwrap:
                self._euler = unwrapped(self._euler, order)

        segments = Segments([track])
        eased = max(max(c.interpolations) for c in track.playing.values()) > Interpolation.BEZIER
        segment, u = self._sampling(values, _EASED_SAMPLES if eased else _SMOOTH_SAMPLES)
        self.times: Array = np.append(segments.times_at(segment, u[:, None]), self.key_times[-1])
        """The sample frames. They include every key."""
        # Off the exact middle, where a flip between equal poses passes through zero.
        played = segments.poses(segment, u[:, None] * (1 - _NUDGE))[:, 0]
        self.poses = {Route.PLAYED: np.vstack([played, track.poses(self.key_times[-1:])])}
        self.poses |= {route: self.at(route, self.times) for route in (Route.SLERP, Route.EULER)}
        self._cuts = segments.stepped[segment]
        self.steps = {r: core.angle_between(q[:-1], q[1:]) for r, q in self.poses.items()}
        """The angle from each sample to the next."""
        self.speeds = {r: steps / np.diff(self.times) for r, steps in self.steps.items()}
        # A stepped key's jump is a cut, and has no speed.
        self.speeds[Route.PLAYED][self._cuts] = 0
        slerp = self.poses[Route.SLERP]
        self.deviations = {r: core.angle_between(q, slerp) for r, q in self.poses.items()}

    def _sampling(self, values: Channels, most: int) -> tuple[Indices, Array]:
        """A sample for every few degrees, and many more when the keys are few."""
        angles, numbers = (np.abs(np.diff(each)).sum(axis=0) for each in (self._euler, values))
        size = np.maximum(angles, 2 * numbers)
        fewest = np.clip(_SAMPLE_BUDGET // len(size), 2, most)
        frames = np.minimum(np.diff(self.key_times), _SAMPLE_BUDGET // len(size))
        counts = np.maximum(np.maximum(size / _WIDEST_SAMPLE, frames), fewest)
        counts *= min(1, _MOST_SAMPLES / counts.sum())
        counts = 2 * np.ceil(counts / 2).astype(int)
        segment = np.repeat(np.arange(len(counts)), counts)
        place = np.arange(len(segment)) - (counts.cumsum() - counts)[segment]
        return segment, place / counts[segment]

    def segment_at(self, times: Array) -> Indices:
        return np.asarray(self.key_times[1:-1].searchsorted(times + SAME_FRAME / 100, "right"))

    def at(self, route: Route, times: Array) -> Quaternions:
        """The pose of a path at any frames; outside the keys it holds."""
        if route is Route.PLAYED:
            after = self.times.searchsorted(times + _NUDGE, "right").clip(1, len(self.times) - 1)
            u = (times - self.times[after - 1]) / (self.times[after] - self.times[after - 1])
            u = np.where(self._cuts[after - 1], u >= 1, np.clip(u, 0, 1))
            return core.slerp(self.poses[route][after - 1], self.poses[route][after], u)
        if route is Route.SLERP:
            segment, u = self._places(times)
            return self._arcs.take(segment).at(u[:, None])[:, 0]
        return to_quaternions(self.euler_at(times), self.order)

    def euler_at(self, times: Array) -> Channels:
        segment, u = self._places(times)
        first, last = self._euler[:, segment], self._euler[:, segment + 1]
        return np.asarray(first + (last - first) * u)

    def _places(self, times: Array) -> tuple[Indices, Array]:
        segment = self.segment_at(times)
        start, end = self.key_times[segment], self.key_times[segment + 1]
        return segment, ((times - start) / (end - start)).clip(0, 1)

    def samples_between(self, start: float, end: float) -> slice:
        first, last = self.times.searchsorted(np.array([start, end]) - _NUDGE).tolist()
        return slice(first, last + 1)

    def figures(self, route: Route, frames: tuple[float, float] | None = None) -> Figures:
        """Over the whole track, or from one key's frame to another's."""
        samples = self.samples_between(*(frames or self.key_times[[0, -1]]))
        steps = slice(samples.start, samples.stop - 1)
        speed, deviation = self.speeds[route][steps], self.deviations[route][samples]
        travel, worst = self.steps[route][steps].sum(), self.times[samples][deviation.argmax()]
        return Figures(*map(float, (travel, speed.max(), speed.min(), deviation.max(), worst)))
