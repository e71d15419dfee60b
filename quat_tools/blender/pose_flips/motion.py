"""How the nodes of a rig move between two moments."""

import math
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, NamedTuple

from bpy.types import ConstraintTargetBone, PoseBone
from mathutils import Euler, Matrix, Quaternion, Vector

from ...tracks.analysis.jumps import Span
from ..reading.channels import Channel
from ..reading.rig_graph import Input, Node, Pose, present_influence
from ..reading.rigging import solved_chain
from .stage import Stage

ROUNDING = math.radians(0.1)
_STILL = 1e-5


def rotation_of(matrix: Matrix) -> Quaternion:
    """The rotation that keeps the Y axis. Blender's own conversion jumps on a sheared matrix."""
    axes: Any = matrix.to_3x3().transposed()
    y = axes[1].normalized()
    z = axes[0].cross(y).normalized()
    return Matrix((y.cross(z), y, z)).transposed().to_quaternion()


def turn_between(a: Matrix, b: Matrix) -> float:
    cosine = abs(rotation_of(a).normalized().dot(rotation_of(b).normalized()))
    return 2 * math.acos(min(cosine, 1))


def axis_of(matrix: Matrix, name: str) -> Vector:
    """The matrix's unit axis for a constraint's axis name, such as TRACK_NEGATIVE_Z."""
    axis: Vector = matrix.to_3x3().transposed()["XYZ".index(name[-1])].normalized()
    return -axis if "NEGATIVE" in name else axis


class Snapshot(NamedTuple):
    world: dict[Pose, Matrix]
    own: dict[Pose, Matrix]
    """The transform channels, before parents and constraints."""
    eulers: dict[Pose, Euler]
    values: dict[Channel, float]

    @staticmethod
    def of(stage: Stage, nodes: Iterable[Node], time: float) -> "Snapshot":
        stage.go_to(time)
        snapshot = Snapshot({}, {}, {}, {})
        for node in nodes:
            if isinstance(node, Channel):
                snapshot.values[node] = stage.getter(node)()
            else:
                copy = stage.evaluated(node.subject)
                snapshot.world[node] = stage.world_matrix(node)
                snapshot.own[node] = copy.matrix_basis.copy()
                snapshot.eulers[node] = copy.rotation_euler.copy()
        return snapshot


class Motion:
    def __init__(self, stage: Stage, span: Span, before: Snapshot, after: Snapshot) -> None:
        self.graph, self.span, self.before, self.after = stage.graph, span, before, after
        self.influence = cache(self._influence)
        self.turn = cache(self._turn)

    def _influence(self, constraint: Any) -> float:
        return max(self.influence_at(each, constraint) for each in (self.before, self.after))

    def influence_at(self, snapshot: Snapshot, constraint: Any) -> float:
        played = {c.property.name: snapshot.values[c] for c in self.graph.channels.on(constraint)}
        if not played or not getattr(constraint, "is_valid", True):
            return present_influence(constraint)
        if isinstance(constraint, ConstraintTargetBone):
            return played["weight"]
        is_on = played.get("enabled", not played.get("mute", constraint.mute))
        return float(played.get("influence", constraint.influence)) if is_on else 0.0

    def upstream(
        self, nodes: Iterable[Node], through: Callable[[Input], bool] | None = None
    ) -> list[Node]:
        return self.graph.upstream(nodes, self.influence, through)

    def inputs(self, node: Node) -> list[Input]:
        return self.graph.inputs(node, self.influence)

    def _turn(self, pose: Pose) -> float:
        return turn_between(self.before.world[pose], self.after.world[pose])

    def own_turn(self, pose: Pose) -> float:
        return turn_between(self.before.own[pose], self.after.own[pose])

    def shift(self, pose: Pose) -> float:
        return (self.after.world[pose].translation - self.before.world[pose].translation).length

    def change(self, channel: Channel) -> float:
        return abs(self.after.values[channel] - self.before.values[channel])

    def moves(self, node: Node) -> bool:
        if isinstance(node, Channel):
            return self.change(node) > _STILL
        return self.turn(node) > ROUNDING or self.shift(node) > _STILL

    def chain(self, pose: Pose, solver: Any) -> list[PoseBone]:
        tip = next(s.holder for s in self.graph.stack(pose.subject) if s.constraint == solver)
        return solved_chain(tip, solver)

    def swing(self, direction: Callable[[Snapshot], Vector]) -> float:
        """The angle by which a direction turns; a half turn if it has no length at one end."""
        before, after = direction(self.before), direction(self.after)
        return float(before.angle(after, math.pi if before.length or after.length else 0.0))


class Motions:
    """The `Motion` of all that some poses are made from, over any span. Each time plays once."""

    def __init__(self, stage: Stage, poses: Iterable[Pose]) -> None:
        self._stage = stage
        nodes = stage.graph.upstream(poses)
        # Only the tip of a chain shows whether its solver reached the target.
        subjects = (node.subject for node in nodes if isinstance(node, Pose))
        tips = {each.holder for subject in subjects for each in stage.graph.stack(subject)}
        self._nodes = stage.graph.upstream([*nodes, *map(stage.graph.pose, tips)])
        self._snapshots: dict[float, Snapshot] = {}
        self._motions: dict[Span, Motion] = {}

    def over(self, span: Span) -> Motion:
        if span not in self._motions:
            for time in span:
                if time not in self._snapshots:
                    self._snapshots[time] = Snapshot.of(self._stage, self._nodes, time)
            before, after = (self._snapshots[time] for time in span)
            self._motions[span] = Motion(self._stage, span, before, after)
        return self._motions[span]
