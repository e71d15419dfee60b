"""Three paths through the same keys, sampled for many tracks at once."""

from collections.abc import Iterator, Sequence
from enum import Enum
from typing import NamedTuple

import numpy as np

from ... import core
from ...core.algebra import unit_angle
from ...core.arrays import Array, Channels, Indices, Mask, Quaternions
from ..model import Interpolation, RefusalError, RotationType, Track, to_quaternions
from ..model.batch import ranges, runs
from .arcs import Arcs
from .guards import require_sane_spin
from .orders import unwrapped
from .solved_segments import SolvedSegments

_SAMPLE_BUDGET, _MOST_SAMPLES = 40_000, 2_000_000  # for one track
# Samples for each segment, while the budget lasts. Bounce has corners, which fewer would cut.
_SMOOTH_SAMPLES, _EASED_SAMPLES, _FEWEST_SAMPLES = 64, 512, 2
_WIDEST_SAMPLE = np.radians(6)
# Tracks are measured about this many samples at a time, which stay in the processor's cache.
_BATCH_SAMPLES = 12_000
NUDGE = 1e-9  # frames, or a fraction of a segment: enough to settle on which side a sample lies
# Radians. Deviations this near to each other differ only by rounding, and the first counts.
_EQUAL = 1e-12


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


class Samples(NamedTuple):
    """Some tracks end to end. Each has a sample on every key."""

    times: Array
    poses: dict[Route, Quaternions]
    deviations: dict[Route, Array]
    """The angle from slerp."""
    steps: dict[Route, Array]
    """The angle from each sample to the next. This and the rest have one entry fewer."""
    speeds: dict[Route, Array]
    cuts: Mask
    """Whether the played pose holds until the next sample."""

    def figures(self, route: Route, firsts: Indices, lasts: Indices) -> list[Figures]:
        """For each range from a first sample to a later last one. They follow on without a gap."""
        start, end = firsts[0], lasts[-1]
        # Every other range is the step from one track to the next.
        bounds = np.column_stack([firsts, lasts]).ravel()[:-1]
        steps, speeds = self.steps[route][:end], self.speeds[route][:end]
        deviations = self.deviations[route][: end + 1]
        largest = np.maximum.reduceat(deviations, firsts)
        near_largest = np.repeat(largest - _EQUAL, lasts - firsts + 1)
        peaks = start + np.flatnonzero(~(deviations[start:] < near_largest))
        columns = (
            np.add.reduceat(steps, bounds)[::2],
            np.maximum.reduceat(speeds, bounds)[::2],
            np.minimum.reduceat(speeds, bounds)[::2],
            largest,
            self.times[peaks[peaks.searchsorted(firsts)]],
        )
        return list(map(Figures._make, np.column_stack(columns).tolist()))


def require_comparable(track: Track) -> None:
    if len(track.keys.times) < 2:
        raise RefusalError("it has one key only")
    # Nearly every track is this tame, and then passes what follows.
    if np.abs(track.keys.values).max() < np.pi:
        return
    if not track.keys.are_numbers:
        raise RefusalError("it has an invalid key")
    require_sane_spin(np.diff(track.keys.values))


class Routes:
    """For tracks in one rotation mode that have passed `require_comparable`."""

    def __init__(self, tracks: Sequence[Track], order: str, *, unwrap: bool) -> None:
        """`order` and `unwrap` are for tracks that are not Euler tracks themselves."""
        self.segments = segments = SolvedSegments(tracks)
        self.key_poses = to_quaternions(segments.keys.values, segments.mode)
        start, end = segments.ends(self.key_poses.T)
        self.arcs = Arcs.between(start.T, end.T)
        self.euler: Channels
        if segments.type is RotationType.EULER:
            self.order, self.euler = segments.mode, segments.keys.values
        else:
            self.order, self.euler = order, core.to_euler(self.key_poses, order).T
            if unwrap:
                self.euler = unwrapped(self.euler, order)
        self._counts = self._sample_counts()

    def _sample_counts(self) -> Indices:
        """For each segment: a sample for every few degrees, and many more when the keys are few."""
        segments, owner = self.segments, self.segments.owner
        angles, numbers = (
            np.abs(np.diff(each)).sum(axis=0)[segments.first]
            for each in (self.euler, segments.keys.values)
        )
        size: Array = np.maximum(angles, 2 * numbers)
        share: Array = _SAMPLE_BUDGET // np.bincount(owner)
        most: Array = np.where(
            list(map(_is_eased, segments.tracks)), _EASED_SAMPLES, _SMOOTH_SAMPLES
        )
        fewest: Array = np.clip(share, _FEWEST_SAMPLES, most)[owner]
        frames: Array = np.minimum(segments.span, share[owner])
        counts: Array = np.max([size / _WIDEST_SAMPLE, frames, fewest], axis=0)
        room: Array = _MOST_SAMPLES / np.bincount(owner, counts)
        counts *= room.clip(max=1)[owner]
        counts[segments.held] = _FEWEST_SAMPLES
        return np.asarray(2 * np.ceil(counts / 2).astype(int))

    def sample(self, tracks: slice) -> tuple[Samples, Indices]:
        """The samples of a range of the tracks, and the number of each track's last."""
        segments = self.segments
        chosen = np.arange(*segments.owner.searchsorted([tracks.start, tracks.stop]))
        is_last = np.diff(segments.owner[chosen], append=-1) != 0
        # A track's last segment also has a sample at its end.
        sizes = self._counts[chosen] + is_last
        segment, ends = np.repeat(chosen, sizes), sizes.cumsum()
        counts, lasts = self._counts[segment], ends[is_last] - 1
        u = ranges(np.zeros_like(sizes), sizes) / counts
        times = segments.times_at(segment, u[:, None])[:, 0]
        times[lasts] = segments.end[segment[lasts]]

        # Off the exact middle, where a flip between equal poses passes through zero.
        values = segments.play(segment, u[:, None] * (1 - NUDGE))[..., 0]
        values[:, lasts] = segments.keys.values[:, segments.first[segment[lasts]] + 1]
        for track, last in zip(segments.tracks[tracks], lasts.tolist(), strict=True):
            if track.has_modifiers or not track.shared_frames:
                values[:, last] = track.sample(times[last : last + 1])[:, 0]
        first, second = (each.repeat(sizes, axis=1) for each in self._euler_ends(chosen))
        slerp = self.arcs.take(segment).at(u[:, None])[:, 0]
        poses = {
            Route.PLAYED: to_quaternions(values, segments.mode),
            Route.SLERP: slerp,
            Route.EULER: to_quaternions(first + (second - first) * u, self.order),
        }

        # Slerp needs no measuring: it turns evenly, and is what the others deviate from.
        steps = dict.fromkeys(Route, (self.arcs.angle[segment] / counts)[:-1])
        deviations: dict[Route, Array] = dict.fromkeys(Route, np.zeros(len(times)))
        for route in (Route.PLAYED, Route.EULER):
            steps[route] = unit_angle(poses[route][:-1], poses[route][1:])
            deviations[route] = unit_angle(poses[route], slerp)
        gaps = (segments.span[segment] / counts)[:-1]
        speeds = {route: angles / gaps for route, angles in steps.items()}
        # A stepped key's jump is a cut, and has no speed.
        cuts = segments.stepped[segment[:-1]]
        speeds[Route.PLAYED][cuts] = 0
        return Samples(times, poses, deviations, steps, speeds, cuts), lasts

    def _euler_ends(self, chosen: Indices) -> tuple[Channels, Channels]:
        rows = self.segments.first[chosen]
        return self.euler[:, rows], self.euler[:, rows + 1]

    def figures(self) -> Iterator[dict[Route, Figures]]:
        """Over the whole of each track."""
        totals = np.bincount(self.segments.owner, self._counts).astype(int)
        for _, tracks in runs(totals.cumsum() // _BATCH_SAMPLES):
            samples, lasts = self.sample(tracks)
            firsts = np.append(0, lasts[:-1] + 1)
            for each in zip(*(samples.figures(r, firsts, lasts) for r in Route), strict=True):
                yield dict(zip(Route, each, strict=True))


def _is_eased(track: Track) -> bool:
    return max(max(c.interpolations) for c in track.playing.values()) > Interpolation.BEZIER
