"""A small aircraft: no two of its sides look alike, so its rotation is plain to see."""

from typing import Literal

import bpy
import numpy as np
from bpy.types import Collection, Object
from numpy.typing import ArrayLike

from ... import core

# Wedges as a flat outline and a thickness vector. The nose points along +Y.
_PARTS = (
    ([(0, 1, 0), (.13, .45, 0), (.07, -.9, 0), (-.07, -.9, 0), (-.13, .45, 0)], (0, 0, .1)),
    ([(0, .4, 0), (.9, -.15, .05), (.9, -.32, .05), (0, -.15, 0)], (0, 0, .02)),
    ([(0, .4, 0), (0, -.15, 0), (-.9, -.32, .05), (-.9, -.15, .05)], (0, 0, .02)),
    ([(0, -.6, 0), (.36, -.88, 0), (.36, -1, 0), (-.36, -1, 0), (-.36, -.88, 0)], (0, 0, .015)),
    ([(0, -.5, 0), (0, -.9, 0), (0, -1, .45), (0, -.85, .45)], (.015, 0, 0)),
    ([(0, .6, .08), (0, .05, .08), (0, .2, .19), (0, .42, .19)], (.05, 0, 0)),
)  # fmt: skip
_FLIGHT = {1: (40, 10, -20), 25: (-30, -70, 140), 49: (0, -10, 100)}


def key_rotation(owner: Object, keys: dict[int, ArrayLike]) -> None:
    """Key the rotation property of the object's mode."""
    name = "rotation_quaternion" if owner.rotation_mode == "QUATERNION" else "rotation_euler"
    for frame, value in keys.items():
        setattr(owner, name, np.asarray(value).tolist())
        owner.keyframe_insert(name, frame=frame)


def new_aircraft(
    collection: Collection, name: str, mode: Literal["QUATERNION", "XYZ"] = "QUATERNION"
) -> Object:
    vertices: list[list[float]] = []
    faces: list[list[int]] = []
    for outline, thickness in _PARTS:
        count = len(outline)
        top = list(range(len(vertices), len(vertices) + count))
        for side in (1, -1):
            vertices += (np.array(outline) + side * np.array(thickness)).tolist()
        faces += [top[::-1], [index + count for index in top]]
        faces += [[a, b, b + count, a + count] for a, b in zip(top, top[1:] + top[:1], strict=True)]
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(vertices, [], faces)
    aircraft = bpy.data.objects.new(name, mesh)
    aircraft.rotation_mode = mode
    collection.objects.link(aircraft)
    return aircraft


def add_example(collection: Collection) -> Object:
    """An aircraft with one sign flip, whose played, slerp and Euler paths lie well apart."""
    aircraft = new_aircraft(collection, "Aircraft")
    poses = core.align_signs(core.from_euler(np.radians(list(_FLIGHT.values()))))
    poses[1:] *= -1
    key_rotation(aircraft, dict(zip(_FLIGHT, poses, strict=True)))
    return aircraft
