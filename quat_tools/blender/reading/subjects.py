"""The rotation of an object or pose bone as it stands, and what controls it."""

from collections.abc import Iterator
from math import cos, sin
from typing import Any, NamedTuple, TypeAlias

from bpy.types import Object, PoseBone, ViewLayer
from mathutils import Euler, Matrix, Quaternion, Vector

from ...tracks.model import RotationType

Subject: TypeAlias = Object | PoseBone

_ROTATING = {
    "ACTION", "ARMATURE", "CHILD_OF", "COPY_ROTATION", "COPY_TRANSFORMS", "DAMPED_TRACK",
    "FOLLOW_PATH", "LIMIT_ROTATION", "LOCKED_TRACK", "STRETCH_TO", "TRACK_TO", "TRANSFORM",
}  # fmt: skip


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


class Control(NamedTuple):
    """A constraint that has a say in the rotation, and its target if it has one."""

    label: str
    target: Object | None
    bone: str


def _constraints(subject: Subject) -> Iterator[Any]:
    yield from (c for c in subject.constraints if c.type in _ROTATING)
    pose = owner_of(subject).pose
    if pose is None or not isinstance(subject, PoseBone):
        return
    # An IK constraint sits on the tip of its chain, and reaches `chain_count` bones up.
    for tip in pose.bones:
        for constraint in tip.constraints:
            if constraint.type in ("IK", "SPLINE_IK"):
                settings: Any = constraint
                chain = [tip, *tip.parent_recursive][not getattr(settings, "use_tail", True) :]
                if subject in chain[: settings.chain_count or None]:
                    yield constraint


def control_of(subject: Subject) -> Control | None:
    for constraint in _constraints(subject):
        if constraint.enabled and constraint.influence > 0:
            label = "IK" if constraint.type == "IK" else constraint.name
            target = getattr(constraint, "target", None)
            return Control(label, target, getattr(constraint, "subtarget", ""))
    return None
