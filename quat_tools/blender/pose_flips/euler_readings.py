"""The single Euler angles that drivers and constraints take from a pose, which wrap at ±180°."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from bpy.types import PoseBone
from mathutils import Matrix

from ...core import EULER_ORDERS
from ..reading.channels import Channel
from ..reading.rig_graph import Pose, RigGraph
from .motion import ROUNDING, Motion, Snapshot, turn_between

MAPPING_CONSTRAINTS = ("ACTION", "TRANSFORM")
# Away from gimbal lock, no Euler angle changes by more than this many times the turn.
_MOST_CHANGE = 3


class EulerReading(NamedTuple):
    source: Pose
    axis: str
    order: Any
    is_local: bool
    follows_property: bool = False
    """Whether Blender adds whole turns, to stay near the source's own Euler angles."""

    def wraps(self, motion: Motion) -> bool:
        """Whether the angle changes far more than its source turns."""
        snapshots = motion.before, motion.after
        matrices = [self._matrix(motion.graph, snapshot) for snapshot in snapshots]
        first, second = map(self._angle, snapshots, matrices)
        return abs(second - first) > _MOST_CHANGE * (turn_between(*matrices) + ROUNDING)

    def _angle(self, snapshot: Snapshot, matrix: Matrix) -> float:
        euler = matrix.decompose()[1].to_euler(self.order)
        if self.follows_property:
            euler.make_compatible(snapshot.eulers[self.source])
        return float(getattr(euler, self.axis.lower()))

    def _matrix(self, graph: RigGraph, snapshot: Snapshot) -> Matrix:
        subject, world = self.source.subject, snapshot.world[self.source]
        if not self.is_local:
            return world
        if not graph.stack(subject):
            return snapshot.own[self.source]
        parent = graph.parent(subject)
        base = snapshot.world[parent] if parent else Matrix()
        if isinstance(subject, PoseBone):
            if subject.parent:
                base = base @ subject.parent.bone.matrix_local.inverted_safe()
            base = base @ subject.bone.matrix_local
        return base.inverted_safe() @ world


def reads_rotation(variable: Any) -> bool:
    source = variable.targets[0]
    is_angle = source.transform_type in ("ROT_X", "ROT_Y", "ROT_Z")
    return bool(variable.type == "TRANSFORMS" and source.id and is_angle)


def of_driver(graph: RigGraph, channel: Channel) -> Iterator[EulerReading]:
    for variable in filter(reads_rotation, channel.driver_curve.driver.variables):
        read = variable.targets[0]
        source, axis = graph.target(read.id, read.bone_target), read.transform_type[-1]
        own_mode = source.subject.rotation_mode
        order = _order(read.rotation_mode, axis, own_mode)
        follows = read.rotation_mode == "AUTO" and own_mode in EULER_ORDERS
        yield EulerReading(source, axis, order, read.transform_space != "WORLD_SPACE", follows)


def of_constraint(graph: RigGraph, constraint: Any, owner: Pose) -> Iterator[EulerReading]:
    if constraint.type not in MAPPING_CONSTRAINTS or constraint.target is None:
        return
    source = graph.target(constraint.target, constraint.subtarget)
    is_local = constraint.target_space not in ("WORLD", "POSE")
    if constraint.type == "ACTION":
        kind, _, axis = constraint.transform_channel.partition("_")
        if kind == "ROTATION" and not constraint.use_eval_time:
            yield EulerReading(source, axis, "XYZ", is_local)
    elif constraint.map_from == "ROTATION":
        for axis in dict.fromkeys(getattr(constraint, f"map_to_{each}_from") for each in "xyz"):
            if _range_of(constraint, axis.lower()):
                order = _order(constraint.from_rotation_mode, axis, owner.subject.rotation_mode)
                yield EulerReading(source, axis, order, is_local)


def _range_of(transformation: Any, axis: str) -> float:
    low, high = (getattr(transformation, f"from_{end}_{axis}_rot") for end in ("min", "max"))
    return float(high - low)


def _order(chosen: str, axis: str, own_mode: str) -> str:
    if chosen.startswith("SWING_TWIST"):
        # A twist wraps where the first Euler angle about the same axis does.
        return axis + "XYZ".replace(axis, "")
    return next(each for each in (chosen, own_mode, "XYZ") if each in EULER_ORDERS)
