"""A flip in the played pose: the axes just before and after it, and the line that was crossed."""

import numpy as np
from bpy.types import Context
from mathutils import Matrix, Vector

from ...blender.operations.navigation import is_playing
from ...blender.pose_flips.flip import PoseFlip
from ...core.arrays import Array
from ...tracks.analysis.compare import Route
from .. import played
from . import shapes
from .paint import Palette, Shape
from .picture import Label, Picture

# Further from the flip, the character has left the place where it is drawn.
_FRAMES_AROUND = 3
# The axes after the flip are shorter, so that one which does not turn still shows twice.
_LENGTHS = (1.0, 0.72)
_LABEL_GAP = 1.14


def flip_to_draw(context: Context) -> PoseFlip | None:
    flip, scene = played.shown(), context.scene
    if flip is None or scene is None:
        return None
    frame = scene.frame_current_final
    is_near = flip.start - _FRAMES_AROUND <= frame <= flip.end + _FRAMES_AROUND
    return flip if is_near and is_playing(flip) else None


def add_flip(picture: Picture, flip: PoseFlip, size: float, colors: Palette) -> None:
    figure = flip.figure
    picture.groups.append((Matrix(), [Shape(figure.line, colors.fault, 3)]))
    picture.labels.append(Label(_vector(figure.line[1]), figure.line_label, colors.fault))
    styles = ("before", colors.routes[Route.SLERP]), ("after", colors.routes[Route.PLAYED])
    for axes, length, (moment, color) in zip(figure.axes, _LENGTHS, styles, strict=True):
        arms = axes * (figure.size * size * length)
        rows = np.column_stack([arms.T, figure.place]).tolist()
        picture.groups.append((Matrix([*rows, (0, 0, 0, 1)]), shapes.tripod(color)))
        for letter, arm in zip("XYZ", arms, strict=True):
            tip = _vector(figure.place + _LABEL_GAP * arm)
            picture.labels.append(Label(tip, f"{letter} {moment}", color))


def _vector(point: Array) -> Vector:
    return Vector(point.tolist())
