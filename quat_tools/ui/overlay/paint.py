"""Lines, triangles and text, through built-in shaders only, so any GPU backend can draw them."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Final, NamedTuple, TypeAlias

import blf
import bpy
import gpu
import numpy as np
from gpu.types import GPUBatch, GPUVertBuf, GPUVertFormat

from ...core.arrays import Array
from ...tracks.analysis.compare import Route

Color: TypeAlias = tuple[float, float, float, float]


class Palette(NamedTuple):
    """Hues from Okabe and Ito's set, which stay apart for color-blind eyes."""

    routes: dict[Route, Color]
    fault: Color
    warning: Color
    ink: Color
    paper: Color


_ON_DARK = Palette(
    {
        Route.PLAYED: (0.94, 0.89, 0.26, 1),
        Route.SLERP: (0.34, 0.71, 0.91, 1),
        Route.EULER: (0.9, 0.55, 0.75, 1),
    },
    fault=(0.95, 0.33, 0.05, 1),
    warning=(0.94, 0.89, 0.26, 1),
    ink=(0.95, 0.95, 0.95, 1),
    paper=(0.08, 0.08, 0.08, 0.75),
)
_ON_LIGHT = Palette(
    {
        Route.PLAYED: (0.1, 0.08, 0.02, 1),
        Route.SLERP: (0, 0.36, 0.7, 1),
        Route.EULER: (0.62, 0.15, 0.45, 1),
    },
    fault=(0.84, 0.3, 0, 1),
    warning=(0.75, 0.6, 0, 1),
    ink=(0.03, 0.03, 0.03, 1),
    paper=(0.96, 0.96, 0.96, 0.8),
)
# Each path differs in width or dashes as well as in color.
WIDTHS = {Route.PLAYED: 5.0, Route.SLERP: 2.0, Route.EULER: 2.0}
DASHED = Route.EULER
_TEXT_SIZE = 12
# The level at which `blf.shadow` draws an outline.
_OUTLINE = 6


def palette(background: Sequence[float]) -> Palette:
    return _ON_LIGHT if sum(background[:3]) > 1.5 else _ON_DARK


def faded(color: Color, alpha: float) -> Color:
    return (*color[:3], alpha)


def ui_scale() -> float:
    preferences = bpy.context.preferences
    return (preferences and preferences.system.ui_scale) or 1.0


class Shape:
    """Pairs of points as lines if it has a width, else triples as triangles."""

    def __init__(self, points: Array, color: Color, width: float = 0) -> None:
        self.points = np.ascontiguousarray(points, np.float32).reshape(-1, 3)
        self.color, self.width = color, width
        self._batch: GPUBatch | None = None

    def draw(self) -> None:
        if not len(self.points):
            return
        if self._batch is None:
            layout = GPUVertFormat()
            layout.attr_add(id="pos", comp_type="F32", len=3, fetch_mode="FLOAT")
            buffer = GPUVertBuf(layout, len(self.points))
            points: Any = self.points
            buffer.attr_fill("pos", points)
            self._batch = GPUBatch(type="LINES" if self.width else "TRIS", buf=buffer)
        name: Final = "POLYLINE_UNIFORM_COLOR" if self.width else "UNIFORM_COLOR"
        shader = gpu.shader.from_builtin(name)
        shader.bind()
        if self.width:
            shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
            shader.uniform_float("lineWidth", self.width * ui_scale())
        shader.uniform_float("color", self.color)
        self._batch.draw(shader)


@contextmanager
def painting() -> Iterator[None]:
    blend: Any = gpu.state.blend_get()
    depth: Any = gpu.state.depth_test_get()
    gpu.state.blend_set("ALPHA")
    gpu.state.depth_test_set("NONE")
    try:
        yield
    finally:
        gpu.state.blend_set(blend)
        gpu.state.depth_test_set(depth)


def polyline(points: Array) -> Array:
    """Line segments through ``(..., points, 3)``."""
    return np.stack([points[..., :-1, :], points[..., 1:, :]], axis=-2)


def flat(x: Array, y: Array) -> Array:
    return np.stack(np.broadcast_arrays(x, y, 0.0), axis=-1)


def rectangles(left: Any, right: Any, bottom: Any, top: Any) -> Array:
    x = np.stack(np.broadcast_arrays(left, right, right, left, right, left), axis=-1)
    y = np.stack(np.broadcast_arrays(bottom, bottom, top, bottom, top, top), axis=-1)
    return flat(x, y)


class Text(NamedTuple):
    """Words on a point in pixels, with an outline that sets them off from any background."""

    x: float
    y: float
    words: str
    color: Color
    outline: Color
    centered: bool = True

    @property
    def width(self) -> float:
        blf.size(0, _TEXT_SIZE * ui_scale())
        return blf.dimensions(0, self.words)[0]

    def draw(self) -> None:
        left = self.x - self.centered * self.width / 2
        blf.position(0, round(left), round(self.y - _TEXT_SIZE * ui_scale() / 3), 0)
        blf.color(0, *self.color)
        blf.enable(0, blf.SHADOW)
        blf.shadow(0, _OUTLINE, *self.outline)
        blf.shadow_offset(0, 0, 0)
        blf.draw(0, self.words)
        blf.disable(0, blf.SHADOW)


def spaced_out(texts: Iterable[Text]) -> list[Text]:
    """Centered texts, each moved down by as much as it takes to clear the earlier ones."""
    line, margin = (_TEXT_SIZE + 2) * ui_scale(), 2 * ui_scale()
    placed: list[tuple[Text, float]] = []
    for text in texts:
        reach, y = text.width / 2 + margin, text.y
        beside = (
            other.y for other, its_reach in placed if abs(other.x - text.x) < reach + its_reach
        )
        for taken in sorted(beside, reverse=True):
            if abs(taken - y) < line:
                y = taken - line
        placed.append((text._replace(y=y), reach))
    return [text for text, _ in placed]


class Legend:
    """The three paths' names beside samples of their lines, on a card."""

    def __init__(
        self, x: float, y: float, colors: Palette, labels: Sequence[str], flagged: bool
    ) -> None:
        scale = ui_scale()
        routes = zip(labels, Route, strict=True)
        entries = [(label, colors.routes[r], WIDTHS[r], r is DASHED) for label, r in routes]
        entries += [("Flagged", colors.fault, 11.0, False)] * flagged
        blf.size(0, _TEXT_SIZE * scale)
        width = max(blf.dimensions(0, entry[0])[0] for entry in entries) + 56 * scale
        top = y + (len(entries) * 19 + 10) * scale
        self._shapes = [Shape(rectangles(x, x + width, y, top), colors.paper)]
        self._texts = []
        for index, (label, color, line_width, dashed) in enumerate(entries):
            height = top - (index * 19 + 15) * scale
            stops = np.linspace(10, 38, 6 if dashed else 2) * scale + x
            self._shapes.append(Shape(flat(stops, np.array(height)), color, line_width))
            inks = colors.ink, faded(colors.paper, 0.8)
            self._texts.append(Text(x + 46 * scale, height, label, *inks, centered=False))

    def draw(self) -> None:
        for shape in self._shapes:
            shape.draw()
        for text in self._texts:
            text.draw()
