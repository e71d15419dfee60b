"""The data paths of rotation curves."""

import re
from functools import lru_cache
from typing import NamedTuple

import bpy

from ...tracks.model import RotationType

_PATH = re.compile(
    r'(?:pose\.bones\["((?:[^"\\]|\\.)*)"\]\.)?((?:delta_)?rotation_[a-z_]+)(?:\[\d\]|\.[wxyz])?',
    re.DOTALL,
)
_BONE = re.compile(r'(?:pose\.)?bones\["((?:[^"\\]|\\.)*)"\]', re.DOTALL)
ROTATION_TYPES = {prefix + t.property_name: t for t in RotationType for prefix in ("", "delta_")}
TRANSFORM_PROPERTIES = {*ROTATION_TYPES, "location", "scale", "delta_location", "delta_scale"}
MODE_PROPERTY = "rotation_mode"


class RotationPath(NamedTuple):
    bone: str | None
    property_name: str


@lru_cache(maxsize=1 << 16)
def parse(path: str) -> RotationPath | None:
    """None unless the path leads to the rotation, or rotation mode, of an object or pose bone."""
    match = _PATH.fullmatch(path)
    if not match or not (match[2] in ROTATION_TYPES or match[2] == MODE_PROPERTY):
        return None
    bone = match[1] and bpy.utils.unescape_identifier(match[1])
    return RotationPath(bone, match[2])


def bone_in(path: str) -> str | None:
    """The bone to whose property any path leads, from a rig or from its armature."""
    match = _BONE.match(path)
    return bpy.utils.unescape_identifier(match[1]) if match else None


def moves_a_pose(path: str) -> bool:
    """Not so the paths of a camera's lens or an armature's data, which no object can play."""
    return path in TRANSFORM_PROPERTIES or path.startswith(("pose.bones[", "constraints["))


def path_to(bone: str | None, property_name: str) -> str:
    if bone is None:
        return property_name
    return f'pose.bones["{bpy.utils.escape_identifier(bone)}"].{property_name}'
