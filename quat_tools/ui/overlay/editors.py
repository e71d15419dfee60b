"""Bands over flagged keys and pose flips, and the Graph Editor's plot of angular speed."""

from functools import partial
from math import degrees
from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Region

from ...blender.operations.navigation import is_playing
from ...core.arrays import Array
from ...tracks.checks.finding import Severity
from .. import played, refresh
from ..settings import angle_format, settings
from ..showing import Showing, showing
from . import paint
from .paint import Palette, Shape, faded, rectangles

# The strip of frame numbers along the top, before the interface scale.
_SCRUB_HEIGHT = 23


def _palette(context: Context) -> Palette:
    assert context.preferences is not None
    return paint.palette(context.preferences.themes[0].graph_editor.space.back[:])


def _visible_frames(region: Region) -> tuple[float, float]:
    view: Any = region.view2d
    return view.region_to_view(0, 0)[0], view.region_to_view(region.width, 0)[0]


def _to_pixels(region: Region, frames: Array) -> Array:
    left, right = _visible_frames(region)
    return np.asarray((frames - left) * (region.width / (right - left)))


def band_edges(pixels: Array, width: int) -> tuple[Array, Array]:
    """Merge rows of (from, to) that touch, so that any number of findings is a few rectangles."""
    pixels = pixels[(pixels[:, 1] >= 0) & (pixels[:, 0] <= width)]
    starts, ends = (pixels + np.array([-0.5, 1.5])).clip(0, width).astype(int).T
    opened, closed = (np.bincount(each, minlength=width + 1) for each in (starts, ends))
    depth = (opened - closed).cumsum()
    edges = np.flatnonzero(np.diff(depth > 0, prepend=False))
    return edges[::2], edges[1::2]


def _bands(bands: Array, region: Region, colors: Palette) -> list[Shape]:
    top, shapes = region.height - _SCRUB_HEIGHT * paint.ui_scale(), []
    # Errors get a taller cap than warnings, so the two differ in more than color.
    styles = (Severity.WARNING, colors.warning, 2), (Severity.ERROR, colors.fault, 6)
    for severity, color, cap in styles:
        pixels = _to_pixels(region, bands[bands[:, 2] == severity, :2])
        left, right = band_edges(pixels, region.width)
        shapes.append(Shape(rectangles(left, right, 0, top), faded(color, 0.13)))
        shapes.append(Shape(rectangles(left, right, top - cap * paint.ui_scale(), top), color))
    return shapes


def _view(region: Region) -> tuple[object, ...]:
    return _visible_frames(region), region.width, region.height, paint.ui_scale()


def draw_bands() -> None:
    context = bpy.context
    space: Any = context.space_data
    wanted = settings(context).show_bands and space.mode not in ("DRIVERS", "TIMELINE")
    if not (wanted and context.region):
        return
    results = refresh.findings(context)
    flips = tuple((f.start, f.end, f.severity) for f in played.flips() if is_playing(f))
    if results and (len(results.bands) or flips):
        region, colors = context.region, _palette(context)

        def make() -> list[Shape]:
            return _bands(np.vstack([results.bands, *flips]), region, colors)

        with paint.painting():
            for shape in results.made.get(space.type, (_view(region), colors.ink, flips), make):
                shape.draw()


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
    pixels = _to_pixels(region, shown.use.to_scene((times[:-1] + times[1:]) / 2))
    curves = {r: peaks(pixels, each, region.width) for r, each in shown.comparison.speeds.items()}
    fastest = max(speeds.max() for _, speeds in curves.values())
    floor, height = 22 * scale, max(region.height / 3, 70 * scale)
    shapes = [Shape(rectangles(0, region.width, 0, floor + height + 8 * scale), colors.paper)]
    for route, (x, speeds) in curves.items():
        lines = paint.polyline(paint.flat(x, floor + speeds * (height / (fastest or 1))))
        if route is paint.DASHED:
            lines = lines[x[:-1] // (5 * scale) % 3 != 2]
        shapes.append(Shape(lines, colors.routes[route], min(paint.WIDTHS[route], 3)))
    angle = angle_format(context)
    labels = [f"{r.value}: up to {angle(degrees(y.max()))} a frame" for r, (_, y) in curves.items()]
    return shapes, paint.Legend(8 * scale, floor + height + 14 * scale, colors, labels, False)


def draw_speeds() -> None:
    context = bpy.context
    space: Any = context.space_data
    if not settings(context).show_speed or space.mode == "DRIVERS" or not context.region:
        return
    shown = showing(context)
    if isinstance(shown, str):
        return
    region, colors = context.region, _palette(context)
    key = (_view(region), colors.ink, shown.use.to_scene(np.arange(2.0)).tolist())
    plot = partial(_plot, context, shown, region, colors)
    shapes, legend = shown.compared.made.get("speeds", key, plot)
    with paint.painting():
        for shape in shapes:
            shape.draw()
        legend.draw()
