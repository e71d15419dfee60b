"""The 3D Viewport's overlay."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import bpy
import gpu
import numpy as np
from bpy.types import Context, Object
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Matrix, Quaternion

from ...blender.reading import placement
from ...blender.reading.subjects import owner_of
from ...core.arrays import Array
from ...tracks.analysis.compare import Route
from ...tracks.model import frames_text
from .. import refresh
from ..settings import settings
from ..showing import Showing, showing
from . import paint, shapes
from .frame_range import frames_to_draw
from .paint import Palette, Shape
from .picture import Label, Picture
from .pose_flip import add_flip, flip_to_draw
from .screen_size import legible_scales

_MOST_OBJECTS = 50
_GHOST_SIDES = {Route.SLERP: -1, Route.EULER: 1}
_GHOST_SIZE = 0.42
_NO_FLAGS = np.empty((0, 2))
# The least and the most radius on screen, before the user's own size.
_PATH_PIXELS, _ARROW_PIXELS = (130, 260), (45, 260)


# Handed from the 3D pass of a redraw to its 2D pass, which follows at once.
_pending: list[Picture] = []


def _palette(context: Context) -> Palette:
    assert context.preferences is not None
    theme: Any = context.preferences.themes[0].view_3d
    return paint.palette(theme.space.gradients.high_gradient)


def _selection(context: Context) -> Iterator[tuple[Array, Array]]:
    if context.mode != "POSE":
        if objects := (context.selected_objects or [])[:_MOST_OBJECTS]:
            yield placement.posed_objects(list(objects))
        return
    names: dict[Object, list[str]] = {}
    for bone in context.selected_pose_bones or ():
        names.setdefault(owner_of(bone), []).append(bone.name)
    for rig, own in names.items():
        yield placement.posed_bones(rig, own)


def compose(context: Context, view: Matrix) -> Picture:
    """All that the overlay shows, for a viewer with this view matrix."""
    chosen, colors = settings(context), _palette(context)
    picture = Picture([], [], None)
    if chosen.show_axis:
        for matrices, poses in _selection(context):
            sizes = chosen.overlay_size * legible_scales(context, matrices, _ARROW_PIXELS)
            arrows = shapes.axes_and_angles(matrices, poses, sizes, colors)
            picture.groups.append((Matrix(), arrows))
    if not (chosen.show_paths or chosen.show_ghosts or chosen.show_rings):
        return picture
    shown = showing(context)
    if isinstance(shown, str):
        return picture

    axis = "XYZ".index(chosen.trace_axis)
    frame, scale = placement.rotation_frame(shown.subject, delta=shown.compared.is_delta)
    frame = frame @ Matrix.Scale(placement.size_of(shown.subject) * scale[axis], 4)
    legible = float(legible_scales(context, np.array(frame), _PATH_PIXELS))
    frame = frame @ Matrix.Scale(legible * chosen.overlay_size, 4)
    now = np.array([shown.time])
    poses_now = {r: Quaternion(shown.comparison.at(r, now)[0].tolist()) for r in _GHOST_SIDES}
    if chosen.show_rings:
        picture.groups.append((frame, _rings(context, shown)))
    if chosen.show_ghosts:
        _add_ghosts(picture, shown, frame, view, poses_now, colors)
    if not chosen.show_paths:
        return picture

    store, results = shown.compared.made, refresh.findings(context)
    track = shown.compared.track
    flagged = results.flagged.get(track, _NO_FLAGS) if results and track else _NO_FLAGS
    traces = store.get("traces", axis, lambda: shapes.Traces(shown.comparison, axis))
    frames = frames_to_draw(context, shown, traces)
    key = (axis, frames, flagged.tobytes(), colors.ink)
    paths = store.get("paths", key, lambda: traces.shapes(frames, flagged, colors))
    picture.groups.append((frame, paths))
    is_flagged, zoom = len(paths[0].points) > 0, paint.ui_scale()
    labels = [f"As Played, {frames_text(*frames)}", "Slerp", f"Euler {shown.comparison.order}"]
    # Clear of the toolbar, and of the redo panel below it.
    make = partial(paint.Legend, 70 * zoom, 50 * zoom, colors, labels, is_flagged)
    look = is_flagged, zoom, colors.ink, frames
    return picture._replace(legend=lambda: store.get("legend", look, make))


def _rings(context: Context, shown: Showing) -> list[Shape]:
    assert context.preferences is not None
    theme = context.preferences.themes[0].user_interface
    colors = (theme.axis_x, theme.axis_y, theme.axis_z)
    euler = shown.comparison.euler_at(np.array([shown.time]))[:, 0]
    if shown.compared.own_order and not shown.compared.is_delta:
        euler = np.array(shown.subject.rotation_euler[:])
    rings = shapes.gimbal_rings(euler, shown.comparison.order)
    return [Shape(lines, (colors[i].r, colors[i].g, colors[i].b, 1), 2.5) for i, lines in rings]


def _add_ghosts(
    picture: Picture,
    shown: Showing,
    frame: Matrix,
    view: Matrix,
    poses: dict[Route, Quaternion],
    colors: Palette,
) -> None:
    reach = frame.median_scale
    right, up = view[0].xyz.normalized(), view[1].xyz.normalized()
    for route, side in _GHOST_SIDES.items():
        color = colors.routes[route]
        beside = Matrix.Translation((right * (side * 1.65 * reach))[:]) @ frame
        ghost = beside @ poses[route].to_matrix().to_4x4() @ Matrix.Scale(_GHOST_SIZE, 4)
        tripod = shown.compared.made.get(route.name, color, partial(shapes.tripod, color))
        picture.groups.append((ghost, tripod))
        picture.labels.append(Label(beside.translation - up * (0.65 * reach), route.value, color))
        for axis, letter in enumerate("XYZ"):
            tip = ghost.translation + 1.22 * ghost.transposed()[axis].xyz
            picture.labels.append(Label(tip, letter, color))


def paint_groups(picture: Picture) -> None:
    with paint.painting():
        for matrix, group in picture.groups:
            restored: Any = gpu.matrix.push_pop()
            with restored:
                gpu.matrix.multiply_matrix(matrix)
                for shape in group:
                    shape.draw()


def draw_scene() -> None:
    context = bpy.context
    space: Any = context.space_data
    _pending.clear()
    chosen, flip = settings(context), flip_to_draw(context)
    if not ((chosen.show_overlay or flip) and space.overlay.show_overlays and context.region_data):
        return
    view = context.region_data.view_matrix
    picture = compose(context, view) if chosen.show_overlay else Picture([], [], None)
    if flip:
        add_flip(picture, context, flip, _palette(context))
    _pending.append(picture)
    paint_groups(picture)


def draw_labels() -> None:
    if not _pending:
        return
    context, picture = bpy.context, _pending.pop()
    assert context.region is not None
    assert context.region_data is not None
    texts = [
        paint.Text(pixel.x, pixel.y, words, color, _palette(context).paper)
        for place, words, color in picture.labels
        if (pixel := location_3d_to_region_2d(context.region, context.region_data, place))
    ]
    with paint.painting():
        for text in paint.spaced_out(texts):
            text.draw()
        if picture.legend:
            picture.legend().draw()
