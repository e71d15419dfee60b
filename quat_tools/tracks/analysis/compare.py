"""One track's three paths, for the sidebar and the overlay to look up at any frame."""

import numpy as np

from ... import core
from ...core.arrays import Array, Channels, Indices, Quaternions
from ..model import Track, to_quaternions
from ..model.curve import SAME_FRAME
from .routes import NUDGE, Routes, require_comparable
from .routes import Figures as Figures
from .routes import Route as Route


class Comparison:
    """Samples Blender once, when made, and holds nothing of Blender's afterwards."""

    def __init__(self, track: Track, order: str = "XYZ", *, unwrap: bool = False) -> None:
        """`order` and `unwrap` are for tracks that are not Euler tracks themselves."""
        require_comparable(track)
        routes = Routes([track], order, unwrap=unwrap)
        self.key_times, self.key_poses = track.keys.times, routes.key_poses
        self.order, self._euler, self._arcs = routes.order, routes.euler, routes.arcs
        self._samples, _ = routes.sample(slice(0, 1))
        self.times, self.poses, self.deviations, self.steps, self.speeds, self._cuts = self._samples

    def segment_at(self, times: Array) -> Indices:
        return np.asarray(self.key_times[1:-1].searchsorted(times + SAME_FRAME / 100, "right"))

    def at(self, route: Route, times: Array) -> Quaternions:
        """The pose of a path at any frames; outside the keys it holds."""
        if route is Route.PLAYED:
            after = self.times.searchsorted(times + NUDGE, "right").clip(1, len(self.times) - 1)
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
        first, last = self.times.searchsorted(np.array([start, end]) - NUDGE).tolist()
        return slice(first, last + 1)

    def figures(self, route: Route, frames: tuple[float, float] | None = None) -> Figures:
        """Over the whole track, or from one key's frame to another's."""
        samples = self.samples_between(*(frames or self.key_times[[0, -1]]))
        first, last = np.array([[samples.start], [min(samples.stop, len(self.times)) - 1]])
        return self._samples.figures(route, first, last)[0]
