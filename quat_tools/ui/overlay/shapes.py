"""The overlay's geometry, as arrays of points. Paths are in the space of the rotation itself."""

from typing import NamedTuple

import numpy as np

from ... import core
from ...core.arrays import Array, Indices, cross, perpendicular
from ...tracks.analysis.compare import Comparison, Route
from .paint import DASHED, WIDTHS, Palette, Shape, faded, polyline

_MOST_POINTS = 4000
_MOST_DOTS = 600
_DASH = np.radians(2.5)
_WIDEST_CHORD, _ARC_STEPS = np.radians(15), np.linspace(0, 1, 13)


def _ball() -> Array:
    """The twenty triangles of an icosahedron."""
    golden = (1 + 5**0.5) / 2
    rectangle = [(0, a, b) for a in (1, -1) for b in (golden, -golden)]
    corners = np.array([np.roll(corner, shift) for corner in rectangle for shift in range(3)])
    near = np.linalg.norm(corners[:, None] - corners, axis=2) < 2.1
    triples = [(a, b, c) for a in range(12) for b in range(a) for c in range(b)]
    faces = [(a, b, c) for a, b, c in triples if near[a, b] & near[a, c] & near[b, c]]
    return np.asarray(corners[np.array(faces).ravel()] / np.hypot(1, golden), np.float32)


_BALL = _ball()


def balls(centers: Array, radius: float) -> Array:
    return np.asarray(centers[:, None] + _BALL * radius)


class Trace(NamedTuple):
    """One path, as the tip of a unit axis draws it."""

    line: Array
    travelled: Array
    """The angle so far, at each point of `line`."""
    dots: Array
    twists: Array
    """The end of a short stroke from each dot, along the next local axis."""


class Traces:
    """Everything that depends only on the curves and the traced axis."""

    def __init__(self, comparison: Comparison, axis: int) -> None:
        self.comparison, self._axis = comparison, axis
        first, last = np.ceil(comparison.key_times[0]), np.floor(comparison.key_times[-1])
        self.frames = np.arange(first, last + 1, (last - first) // 100_000 + 1)
        self.keys = core.to_matrix(comparison.key_poses)[..., axis]
        self.routes = {}
        for route, poses in comparison.poses.items():
            on_frames = core.to_matrix(comparison.at(route, self.frames)).astype(np.float32)
            dots = on_frames[..., axis]
            self.routes[route] = Trace(
                core.to_matrix(poses)[..., axis].astype(np.float32),
                np.append(0, comparison.steps[route].cumsum()),
                dots,
                dots + 0.085 * on_frames[..., (axis + 1) % 3],
            )

    def shapes(self, frames: tuple[float, float], flagged: Array, colors: Palette) -> list[Shape]:
        """`flagged` holds rows of (from, to)."""
        samples = self.comparison.samples_between(*frames)
        shapes = [Shape(self._flagged(samples, flagged), colors.fault, 11)]
        dots = _within(self.frames, frames)
        for route, trace in self.routes.items():
            color = colors.routes[route]
            index = thinned(trace.travelled, samples)
            lines = (
                self._played_arcs(index[:-1], index[1:])
                if route is Route.PLAYED
                else polyline(trace.line[index])
            )
            if route is DASHED:
                lines = lines[trace.travelled[index[:-1]] // _DASH % 3 != 2]
            strokes = np.stack([trace.dots[dots], trace.twists[dots]], axis=1)
            beads = balls(trace.dots[dots], 0.022 if route is Route.PLAYED else 0.017)
            shapes.append(Shape(lines, color, WIDTHS[route]))
            shapes += [Shape(strokes, faded(color, 0.8), 1), Shape(beads, color)]
        keys = self.keys[_within(self.comparison.key_times, frames)]
        return [*shapes, Shape(balls(keys, 0.04 if len(keys) < 50 else 0.02), colors.ink)]

    def _flagged(self, samples: slice, flagged: Array) -> Array:
        """Never thinned."""
        times = self.comparison.times[samples]
        starts, ends = (np.sort(edge).searchsorted(times[:-1] + 1e-6) for edge in flagged.T)
        first = samples.start + np.flatnonzero(starts > ends)
        return self._played_arcs(first, first + 1)

    def _played_arcs(self, first: Indices, last: Indices) -> Array:
        """Lines between these samples. A flip is too fast for them, and would be drawn angular."""
        trace, poses = self.routes[Route.PLAYED], self.comparison.poses[Route.PLAYED]
        is_wide = trace.travelled[last] - trace.travelled[first] > _WIDEST_CHORD
        chords = np.stack([trace.line[first[~is_wide]], trace.line[last[~is_wide]]], axis=1)
        if not is_wide.any():
            return chords
        on_arcs = core.slerp(poses[first[is_wide], None], poses[last[is_wide], None], _ARC_STEPS)
        arcs = polyline(core.to_matrix(on_arcs)[..., self._axis])
        return np.concatenate([chords, arcs.reshape(-1, 2, 3)])


def _within(times: Array, frames: tuple[float, float]) -> slice:
    first, last = times.searchsorted((frames[0] - 1e-6, frames[1] + 1e-6)).tolist()
    return slice(first, last, (last - first) // _MOST_DOTS + 1)


def thinned(travelled: Array, samples: slice) -> Array:
    """Samples spaced by angle rather than by time, so that a one-frame whip keeps its shape."""
    index = np.arange(samples.start, samples.stop)
    if len(index) <= _MOST_POINTS:
        return index
    spacing = np.clip(np.ptp(travelled[samples]) / _MOST_POINTS, 1e-9, np.radians(6))
    moved = np.diff(travelled[samples] // spacing, prepend=-1) > 0
    moved[-1] = True
    return np.asarray(index[moved])


def _arrow() -> tuple[Array, Array]:
    around = np.linspace(0, 2 * np.pi, 9)
    rim = np.column_stack([0.035 * np.cos(around), 0.035 * np.sin(around), np.full(9, 0.72)])
    head = np.stack([rim[:-1], rim[1:], np.tile((0, 0, 0.85), (8, 1))], axis=1)
    return np.array([(0, 0, -0.3), (0, 0, 0.72)]), head.reshape(-1, 3)


_SHAFT, _HEAD = _arrow()
_ARC = np.linspace(-1, 0, 25, dtype=np.float32)
_FAN = np.array([(0, i, i + 1) for i in range(1, len(_ARC))]).ravel()
_RIM = np.array([(i, (i + 1) % (len(_ARC) + 1)) for i in range(len(_ARC) + 1)]).ravel()


def axes_and_angles(matrices: Array, poses: Array, sizes: Array, colors: Palette) -> list[Shape]:
    """For each posed matrix, an arrow along its axis and a fan through the angle it has turned."""
    axes, angles = core.to_axis_angle(poses)
    turned = np.abs(poses[:, 0]) < 1 - 1e-9
    matrices, axes, angles = matrices[turned], axes[turned], angles[turned]
    across = perpendicular(axes)
    # A rotation leaves its own axis where it is, so the posed matrix shows it as well as any.
    basis = np.stack([across, cross(axes, across), axes], axis=1)
    basis = basis @ matrices[:, :3, :3].swapaxes(1, 2)
    basis, origins = (
        (basis * sizes[turned, None, None]).astype(np.float32),
        matrices[:, None, :3, 3].astype(np.float32),
    )
    sweep = angles[:, None].astype(np.float32) * _ARC
    fan = np.zeros((len(axes), len(_ARC) + 1, 3), np.float32)
    fan[:, 1:, 0], fan[:, 1:, 1] = 0.4 * np.cos(sweep), 0.4 * np.sin(sweep)
    fan = fan @ basis + origins
    lines = np.concatenate([_SHAFT @ basis + origins, fan.take(_RIM, axis=1)], axis=1)
    return [
        Shape(fan.take(_FAN, axis=1), faded(colors.ink, 0.16)),
        Shape(lines, faded(colors.ink, 0.85), 1.5),
        Shape(_HEAD @ basis + origins, colors.ink),
    ]


def tripod(color: tuple[float, float, float, float]) -> list[Shape]:
    """Three axes, and a dart on the XY plane that points along Y."""
    dart = np.array([(0, 0.75, 0), (-0.3, -0.1, 0), (0.3, -0.1, 0)])
    return [
        Shape(dart, faded(color, 0.3)),
        Shape(np.stack([np.zeros((3, 3)), np.eye(3)], axis=1), color, 2.5),
        Shape(balls(np.eye(3), 0.05), color),
    ]


def gimbal_rings(euler: Array, order: str) -> list[tuple[int, Array]]:
    """For each axis from the outermost in: its index, and the lines of its ring and axle."""
    around = np.linspace(0, 2 * np.pi, 65)
    circle = polyline(np.column_stack([np.zeros(65), np.cos(around), np.sin(around)]))
    ring = np.concatenate([circle, [[(-1, 0, 0), (1, 0, 0)]]])
    rings, turned = [], np.zeros(3)
    for depth, letter in enumerate(reversed(order)):
        axis = "XYZ".index(letter)
        carried = core.to_matrix(core.from_euler(turned, order))
        rings.append((axis, np.roll(ring, axis, axis=-1) @ carried.T * (0.88 - 0.06 * depth)))
        turned[axis] = euler[axis]
    return rings
