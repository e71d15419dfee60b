"""Where in the world an object's or bone's own rotation takes place."""

from typing import Any

import numpy as np
from bpy.types import Object, PoseBone
from mathutils import Matrix, Quaternion, Vector

from ...core.arrays import Array
from ...tracks.model import RotationType, to_quaternions
from .slots import MODES
from .subjects import Subject, delta_rotation, own_rotation, owner_of

_AXES_CYCLED = Matrix(((0, 0, 1, 0), (1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 0, 1)))


def rotation_frame(subject: Subject, *, delta: bool = False) -> tuple[Matrix, Vector]:
    """A matrix and a scale: before constraints, the world matrix is ``matrix @ rotation @ scale``.

    With `delta`, the rotation meant is an object's delta rotation.
    """
    if isinstance(subject, PoseBone):
        frame, scale = _bone_frame(subject)
        return owner_of(subject).matrix_world @ frame, scale
    place = Matrix.Translation((subject.location + subject.delta_location)[:])
    frame = _parent_frame(subject) @ place
    if not delta:
        frame = frame @ delta_rotation(subject).to_matrix().to_4x4()
    return frame, subject.scale * subject.delta_scale


def _parent_frame(child: Object) -> Matrix:
    parent = child.parent
    if parent is None:
        return Matrix()
    if child.parent_type == "OBJECT" and parent.type != "CURVE":
        return parent.matrix_world @ child.matrix_parent_inverse
    # Bones, vertices and paths each have rules of their own, which Blender has already applied.
    return child.matrix_world @ child.matrix_basis.inverted_safe()


def _bone_frame(bone: PoseBone) -> tuple[Matrix, Vector]:
    rest: Any = bone.bone
    parents = {}
    if parent := bone.parent:
        parents = {"parent_matrix": parent.matrix, "parent_matrix_local": rest.parent.matrix_local}
    place = Matrix() if rest.use_connect else Matrix.Translation(bone.location[:])
    frame = rest.convert_local_to_pose(place, rest.matrix_local, **parents)
    if rest.inherit_scale != "ALIGNED":
        return frame, bone.scale
    # The parent's scale then comes after the rotation. Cycling the axes tells it from the rest.
    cycled = rest.convert_local_to_pose(_AXES_CYCLED, rest.matrix_local, **parents)
    after = Vector((1, 1, 1))
    for axis in (1, 2):
        after[axis] = after[axis - 1] * frame.col[axis].length / (cycled.col[axis - 1].length or 1)
    return frame @ Matrix.Diagonal(after.to_4d()[:]).inverted_safe(), bone.scale * after


def played_rotation(subject: Subject) -> Quaternion:
    """The local rotation that would give the constrained pose without the constraints."""
    if isinstance(subject, PoseBone):
        local = owner_of(subject).convert_space(
            pose_bone=subject, matrix=subject.matrix, from_space="POSE", to_space="LOCAL"
        )
        return local.decompose()[1]
    local = subject.matrix_local
    if subject.parent:
        local = subject.matrix_parent_inverse.inverted_safe() @ local
    return delta_rotation(subject).inverted() @ local.decompose()[1]


def size_of(subject: Subject) -> float:
    """A radius that suits the subject, before its own scale."""
    if isinstance(subject, PoseBone):
        return subject.bone.length
    corners = subject.bound_box
    reach: float = max(abs(value) for value in (*corners[0], *corners[6]))
    return 1.3 * reach or subject.empty_display_size


def _bulk(items: Any, name: str, width: int, dtype: type = np.float32) -> Array:
    values: Array = np.empty(len(items) * width, dtype)
    items.foreach_get(name, values)
    return values.reshape(len(items), width)


def posed_bones(rig: Object, names: list[str]) -> tuple[Array, Array]:
    """Like `posed_objects`. Reading every bone in bulk is faster than a few one by one."""
    assert rig.pose is not None
    bones = rig.pose.bones
    numbers = {name: number for number, name in enumerate(bones.keys())}
    index = np.array([numbers[name] for name in names])
    modes = _bulk(bones, "rotation_mode", 1, np.int32)[index, 0]
    poses = np.empty((len(index), 4))
    for number in set(modes.tolist()):
        mode, chosen = MODES[number], modes == number
        rotation_type = RotationType.of(mode)
        values = _bulk(bones, rotation_type.property_name, rotation_type.size)[index[chosen]]
        poses[chosen] = to_quaternions(values.T, mode)
    in_rig = _bulk(bones, "matrix", 16)[index].reshape(-1, 4, 4).swapaxes(1, 2)
    scales, lengths = _bulk(bones, "scale", 3)[index], _bulk(bones, "length", 1)[index]
    return _unscaled(np.array(rig.matrix_world) @ in_rig, scales, lengths), poses


def posed_objects(objects: list[Object]) -> tuple[Array, Array]:
    """World matrices with each one's size in place of its own scale, and the own rotations."""
    matrices = np.array([[o.matrix_world[row][:] for row in range(4)] for o in objects])
    scales = np.array([(o.scale * o.delta_scale)[:] for o in objects])
    sizes = np.array([[size_of(o)] for o in objects])
    poses = to_quaternions(np.array([own_rotation(o)[:] for o in objects]).T, "QUATERNION")
    return _unscaled(matrices, scales, sizes), poses


def _unscaled(matrices: Array, scales: Array, sizes: Array) -> Array:
    factor = sizes * np.abs(scales).max(axis=1, keepdims=True) / np.where(scales == 0, 1, scales)
    matrices[:, :3, :3] *= factor[:, None]
    return matrices
