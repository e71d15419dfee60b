"""A flip in the played pose: the axes just before and after it, and the line that was crossed."""

import numpy as np
from bpy.types import Context
from mathutils import Matrix, Vector

from ...blender.operations.navigation import is_playing
from ...blender.pose_flips.flip import PoseFlip
from ...core.arrays import Array
from ...tracks.analysis.compare import Route
from .. import played
from ..settings import settings
from . import shapes
from .paint import Palette, Shape
from .picture import Label, Picture
from .screen_size import pixel_sizes

# Further from the flip, the character has left the place where it is drawn.
_FRAMES_AROUND = 3
# The axes after the flip are shorter, so that one which does not turn still shows twice.
_PIXELS = (120, 80)
_LINE_PIXELS, _LABEL_PIXELS = 340, 24


def flip_to_draw(context: Context) -> PoseFlip | None:
    flip, scene = played.shown(), context.scene
    if flip is None or scene is None:
        return None
    frame = scene.frame_current_final
    is_near = flip.start - _FRAMES_AROUND <= frame <= flip.end + _FRAMES_AROUND
    return flip if is_near and is_playing(flip) else None


def add_flip(picture: Picture, context: Context, flip: PoseFlip, colors: Palette) -> None:
    """At a fixed size on screen, since a finger and a crane must both be legible."""
    figure = flip.figure
    point, direction = figure.line
    reach = direction * (_LINE_PIXELS * _pixel_size(context, point))
    picture.groups.append(
        (Matrix(), [Shape(np.array([point - reach, point + reach]), colors.fault, 3)])
    )
    picture.labels.append(Label(_vector(point + 1.05 * reach), figure.line_label, colors.fault))
    pixel = _pixel_size(context, figure.place)
    styles = ("before", colors.routes[Route.SLERP]), ("after", colors.routes[Route.PLAYED])
    for axes, length, (moment, color) in zip(figure.axes, _PIXELS, styles, strict=True):
        rows = np.column_stack([axes.T * (length * pixel), figure.place]).tolist()
        picture.groups.append((Matrix([*rows, (0, 0, 0, 1)]), shapes.tripod(color)))
        for letter, axis in zip("XYZ", axes, strict=True):
            tip = _vector(figure.place + axis * ((length + _LABEL_PIXELS) * pixel))
            picture.labels.append(Label(tip, f"{letter} {moment}", color))


def _pixel_size(context: Context, place: Array) -> float:
    return float(pixel_sizes(context, place)) * settings(context).overlay_size


def _vector(point: Array) -> Vector:
    return Vector(point.tolist())
