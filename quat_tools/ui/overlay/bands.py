"""Bands over the flagged frames of the channels that a Graph Editor or a Dope Sheet shows."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import bpy
import numpy as np
from bpy.types import Context, Region

from ...blender.operations.navigation import is_playing
from ...blender.pose_flips.flip import PoseFlip
from ...blender.reading.data_paths import bone_in
from ...blender.reading.editor_channels import Channel, shown_channels
from ...core.arrays import Array
from ...tracks.checks.finding import Severity
from ...tracks.model import TrackId
from .. import played, refresh
from ..settings import settings
from . import editor_view, paint
from .editor_view import SCRUB_HEIGHT, corners, to_pixels
from .paint import Color, Palette, Shape, faded, rectangles

# Errors get a taller cap than warnings, so the two differ in more than color.
_CAP_HEIGHTS = {Severity.WARNING: 2, Severity.ERROR: 6}
_BAND_ALPHA, _ROW_ALPHA = 0.13, 0.45
# Blender's measures for a Dope Sheet row and the gap above it, in heights of a button.
_ROW_HEIGHT, _ROW_GAP = 0.8, 0.1
_MOST_NAMES = 12
# In an editor with fewer pixels below them, names would hide the keys.
_LEAST_ROOM = 80
Drawing: TypeAlias = Sequence[Shape | paint.Text]


class Marked(NamedTuple):
    """The bands of one bone or object."""

    name: str
    bands: Array
    """``(bands, 3)``: first frame, last frame and severity."""
    rows: frozenset[int]


def marked(
    channels: list[Channel], bands: Mapping[TrackId, Array], flips: Iterable[PoseFlip]
) -> Iterator[Marked]:
    """A pose flip belongs to the channels of its controls."""
    rows: dict[TrackId, set[int]] = defaultdict(set)
    for slot, path, own_rows in channels:
        rows[TrackId(*slot, path)].update(own_rows)
    for track, own in bands.items():
        if track in rows:
            name = bone_in(track.path) or track.slot[2:] or track.action
            yield Marked(name, own, frozenset(rows[track]))
    for flip in flips:
        keyed, bones = flip.assignment and flip.assignment.slot, {c.bone for c in flip.controls}
        shown = [each for each in channels if each.slot == keyed and bone_in(each.path) in bones]
        if shown:
            band = np.array([(flip.start, flip.end, flip.severity)])
            yield Marked(flip.target.name, band, frozenset(r for each in shown for r in each.rows))


def band_edges(pixels: Array, width: int) -> tuple[Array, Array]:
    """Merge rows of (from, to) that touch, so that any number of findings is a few rectangles."""
    pixels = pixels[(pixels[:, 1] >= 0) & (pixels[:, 0] <= width)]
    starts, ends = (pixels + np.array([-0.5, 1.5])).clip(0, width).astype(int).T
    opened, closed = (np.bincount(each, minlength=width + 1) for each in (starts, ends))
    depth = (opened - closed).cumsum()
    edges = np.flatnonzero(np.diff(depth > 0, prepend=False))
    return edges[::2], edges[1::2]


def _edges(region: Region, bands: Array, severity: Severity) -> tuple[Array, Array]:
    return band_edges(to_pixels(region, bands[bands[:, 2] == severity, :2]), region.width)


def _row_spans(context: Context, region: Region, rows: Iterable[int]) -> Array:
    """``(rows, 2)``: the bottom and top of each in pixels, for those that are in view."""
    assert context.preferences is not None
    system, theme = context.preferences.system, context.preferences.themes[0].dopesheet_editor
    button = round(18 * paint.ui_scale()) + 2 * system.pixel_size
    height, gap = _ROW_HEIGHT * theme.keyframe_scale_factor * button, _ROW_GAP * button
    tops = -SCRUB_HEIGHT * paint.ui_scale() - gap - (height + gap) * np.array(list(rows), float)
    (_, bottom), (_, top) = corners(region)
    spans = (np.column_stack([tops - height, tops]) - bottom) * (region.height / (top - bottom))
    return np.asarray(spans[(spans[:, 1] > 0) & (spans[:, 0] < region.height)])


def _styles(colors: Palette) -> tuple[tuple[Severity, Color], ...]:
    return (Severity.WARNING, colors.warning), (Severity.ERROR, colors.fault)


def _shading(context: Context, region: Region, marks: list[Marked], colors: Palette) -> Drawing:
    """The Graph Editor has no rows, so there a band is as tall as the editor."""
    shapes = []
    for severity, color in _styles(colors):
        if _is_graph_editor(context):
            edges = _edges(region, np.concatenate([each.bands for each in marks]), severity)
            shapes.append(Shape(rectangles(*edges, 0, region.height), faded(color, _BAND_ALPHA)))
        for each in marks:
            if len(spans := _row_spans(context, region, each.rows)):
                edges = _edges(region, each.bands, severity)
                on_rows = np.concatenate([rectangles(*edges, *span) for span in spans])
                shapes.append(Shape(on_rows, faded(color, _ROW_ALPHA)))
    return shapes


def _caps(_context: Context, region: Region, marks: list[Marked], colors: Palette) -> Drawing:
    """Along the top, so that they stay in view when their rows are scrolled away."""
    scale, everything = paint.ui_scale(), np.concatenate([each.bands for each in marks])
    top = region.height - SCRUB_HEIGHT * scale
    caps = [
        Shape(rectangles(*_edges(region, everything, s), top - _CAP_HEIGHTS[s] * scale, top), color)
        for s, color in _styles(colors)
    ]
    return [*caps, *_names(region, marks, top - 16 * scale, colors)]


def _names(region: Region, marks: list[Marked], y: float, colors: Palette) -> list[paint.Text]:
    """For bands that have no row to tell whose they are, unless they are too many to read."""
    texts: list[paint.Text] = []
    for each in marks if y > _LEAST_ROOM * paint.ui_scale() else ():
        if not each.rows:
            left, right = band_edges(to_pixels(region, each.bands[:, :2]), region.width)
            texts += (
                paint.Text(x, y, each.name, colors.ink, colors.paper)
                for x in ((left + right) / 2).tolist()
            )
        if len(texts) > _MOST_NAMES:
            return []
    return paint.spaced_out(texts)


def _is_graph_editor(context: Context) -> bool:
    return bool(context.space_data and context.space_data.type == "GRAPH_EDITOR")


def draw_shading() -> None:
    _draw(_shading)


def draw_caps() -> None:
    _draw(_caps)


def _draw(compose: Callable[[Context, Region, list[Marked], Palette], Drawing]) -> None:
    context = bpy.context
    space: Any = context.space_data
    wanted = settings(context).show_bands and space.mode not in ("DRIVERS", "TIMELINE")
    if not (wanted and (region := context.region)):
        return
    results, flips = refresh.findings(context), list(filter(is_playing, played.flips()))
    if not (results and (results.bands or flips)):
        return
    channels, colors = shown_channels(context), editor_view.palette(context)

    def make() -> Drawing:
        marks = list(marked(channels, results.bands, flips))
        return compose(context, region, marks, colors) if marks else []

    view = editor_view.view_state(region), corners(region), colors.ink
    key = view, channels, played.revision(), [flip.start for flip in flips]
    with editor_view.painting_pixels(region):
        for each in results.made.get(f"{space.type} {compose.__name__}", key, make):
            each.draw()
