"""Turn a 3D Viewport to the active bone or object."""

from typing import Any

from bpy.types import Context, PoseBone

from ..reading import active_subject
from ..reading.placement import size_of
from ..reading.subjects import owner_of, world_matrix

# The distance from which a thing is seen, in its own radii.
_RADII = 7
# A toe is seen with some of the leg: the distance is at least this many radii of the whole rig.
_RIG_RADII = 1


def frame_active(context: Context) -> None:
    """Not with Frame Selected, which fills the view with one bone, and moves a locked camera."""
    subject = context.view_layer and active_subject(context.view_layer)
    areas = [a for a in (context.screen.areas if context.screen else ()) if a.type == "VIEW_3D"]
    if not (subject and areas):
        return
    area = max(areas, key=lambda each: (each == context.area, each.width * each.height))
    matrix = world_matrix(subject)
    distance = _RADII * size_of(subject) * matrix.median_scale
    if isinstance(subject, PoseBone):
        rig = owner_of(subject)
        whole = size_of(rig) * rig.matrix_world.median_scale
        distance = max(distance, _RIG_RADII * whole)
    space: Any = area.spaces.active
    view = space.region_3d
    if view.view_perspective == "CAMERA":
        view.view_perspective = "PERSP"
    view.view_location, view.view_distance = matrix.translation, distance or view.view_distance
