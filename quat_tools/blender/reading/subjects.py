"""The rotation of an object or pose bone as it stands, and what controls it."""

from math import cos, sin
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from bpy.types import Object, PoseBone, ViewLayer
from mathutils import Euler, Matrix, Quaternion, Vector

from ...core.arrays import Array, unit
from ...tracks.model import RotationType
from ...tracks.model.skeleton import Joint

Subject: TypeAlias = Object | PoseBone


def subject(owner: Object, bone: str | None) -> Subject | None:
    if bone is None:
        return owner
    return owner.pose.bones.get(bone) if owner.pose else None


class RotationOwner(NamedTuple):
    """An object, or one of its bones."""

    object: Object
    bone: str | None

    @property
    def subject(self) -> Subject:
        found = subject(self.object, self.bone)
        assert found is not None
        return found

    @property
    def name(self) -> str:
        return self.bone or self.object.name


def in_pose_mode(view_layer: ViewLayer) -> bool:
    active = view_layer.objects.active
    return active is not None and active.mode == "POSE"


def owner_of(subject: Subject) -> Object:
    owner = subject.id_data
    assert isinstance(owner, Object)
    return owner


def bone_name(subject: Subject) -> str | None:
    return subject.name if isinstance(subject, PoseBone) else None


def active_subject(view_layer: ViewLayer) -> Subject | None:
    active = view_layer.objects.active
    if active is None or active.pose is None or not in_pose_mode(view_layer):
        return active
    armature: Any = active.data
    bone = armature.bones.active
    return None if bone is None else active.pose.bones.get(bone.name)


def _stored_rotation(subject: Subject, prefix: str) -> Quaternion:
    """With the sign and length that the numbers have. This runs in every redraw."""
    mode = subject.rotation_mode
    rotation_type = RotationType.of(mode)
    values = getattr(subject, prefix + rotation_type.property_name, rotation_type.default)
    if rotation_type is RotationType.QUATERNION:
        return Quaternion(values)
    if rotation_type is RotationType.EULER:
        return Euler(values, mode).to_quaternion()
    # Blender's own conversion wraps the angle, which would hide a negative w.
    axis, half = Vector(values[1:]).normalized(), values[0] / 2
    return Quaternion((cos(half), *(axis * sin(half))[:])) if axis.length else Quaternion()


def own_rotation(subject: Subject) -> Quaternion:
    return _stored_rotation(subject, "")


def delta_rotation(subject: Subject) -> Quaternion:
    """Only the delta of the current mode counts, and bones have none."""
    return _stored_rotation(subject, "delta_").normalized()


def world_matrix(subject: Subject) -> Matrix:
    if isinstance(subject, PoseBone):
        return owner_of(subject).matrix_world @ subject.matrix
    return subject.matrix_world


def world_axes(owner: Object, bone: str | None) -> Array:
    """``(3, 3)``: the world's axes as unit rows, in the space in which the object or bone turns.

    An object's parent counts as it stands now, and the bones above a bone as they are at rest.
    """
    space = Matrix()
    if bone is not None:
        posed = subject(owner, bone)
        rest = posed.bone.matrix_local if isinstance(posed, PoseBone) else Matrix()
        space = owner.matrix_world @ rest
    elif owner.parent:
        parent = subject(owner.parent, owner.parent_bone) if owner.parent_type == "BONE" else None
        space = world_matrix(parent or owner.parent) @ owner.matrix_parent_inverse
    return unit(np.array(space.to_3x3().inverted_safe()).T, np.eye(3))


def skeleton_of(rig: Object) -> dict[str, Joint]:
    armature: Any = rig.data
    joints, scale = {}, rig.matrix_world.median_scale
    # Blender lists each bone after its parent.
    for bone in armature.bones:
        parent = bone.parent
        rest = (
            parent.matrix_local.inverted_safe() @ bone.matrix_local if parent else bone.matrix_local
        )
        rest = Matrix.LocRotScale(rest.translation * scale, rest.to_3x3(), None)
        joints[bone.name] = Joint(parent and parent.name, np.array(rest), bone.length * scale)
    return joints
