"""The Graph Editor's plot of angular speed. It lies under the curves, and has no backdrop."""

from collections.abc import Callable, Sequence
from functools import partial
from math import degrees
from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Region

from ...core.arrays import Array
from ..settings import angle_format, settings
from ..showing import Showing, showing
from . import editor_view, paint
from .paint import Palette, Shape, faded, rectangles

_LEGEND_MARGIN = 36


def peaks(pixels: Array, values: Array, width: int) -> tuple[Array, Array]:
    """At most one point per pixel column, and that the highest, so no spike is lost."""
    order = slice(None, None, 1 if pixels[0] <= pixels[-1] else -1)
    pixels, values = pixels[order], values[order]
    first, last = pixels.searchsorted((0, width))
    visible = slice(max(first - 1, 0), last + 1)
    starts = np.flatnonzero(np.diff(pixels[visible] // 1, prepend=-np.inf))
    return pixels[visible][starts], np.maximum.reduceat(values[visible], starts)


def _plot(
    context: Context, shown: Showing, region: Region, colors: Palette
) -> tuple[list[Shape], paint.Legend]:
    scale, times = paint.ui_scale(), shown.comparison.times
    pixels = editor_view.to_pixels(region, shown.use.to_scene((times[:-1] + times[1:]) / 2))
    curves = {r: peaks(pixels, each, region.width) for r, each in shown.comparison.speeds.items()}
    fastest = max(speeds.max() for _, speeds in curves.values())
    floor, height = 22 * scale, max(region.height / 3, 70 * scale)
    shapes = [Shape(rectangles(0, region.width, floor - scale, floor), faded(colors.ink, 0.4))]
    for route, (x, speeds) in curves.items():
        lines = paint.polyline(paint.flat(x, floor + speeds * (height / (fastest or 1))))
        if route is paint.DASHED:
            lines = lines[x[:-1] // (5 * scale) % 3 != 2]
        shapes.append(Shape(lines, colors.routes[route], min(paint.WIDTHS[route], 3)))
    angle = angle_format(context)
    labels = [f"{r.value}: up to {angle(degrees(y.max()))} a frame" for r, (_, y) in curves.items()]
    # Clear of the scale of values.
    place = _LEGEND_MARGIN * scale, floor + 8 * scale
    return shapes, paint.Legend(
        *place, colors._replace(paper=faded(colors.paper, 0)), labels, flagged=False
    )


def draw_curves() -> None:
    _draw(lambda shapes, _: shapes)


def draw_legend() -> None:
    _draw(lambda _, legend: [legend])


def _draw(part: Callable[[list[Shape], paint.Legend], Sequence[Shape | paint.Legend]]) -> None:
    context = bpy.context
    space: Any = context.space_data
    if not settings(context).show_speed or space.mode == "DRIVERS" or not context.region:
        return
    shown = showing(context)
    if isinstance(shown, str):
        return
    region, colors = context.region, editor_view.palette(context)
    key = (editor_view.view_state(region), colors.ink, shown.use.to_scene(np.arange(2.0)).tolist())
    plot = partial(_plot, context, shown, region, colors)
    with editor_view.painting_pixels(region):
        for each in part(*shown.compared.made.get("speeds", key, plot)):
            each.draw()
