"""What each pose is made from: parents, constraints, drivers and keys.

This is our own reading of the rig. It explains what playback has shown, and certifies nothing.
"""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple, TypeAlias

import bpy
from bpy.types import ConstraintTargetBone, Object, PoseBone

from .channels import Channel, ChannelIndex
from .data_paths import TRANSFORM_PROPERTIES
from .properties import Property
from .rigging import CHAIN_SOLVERS, follows_geometry, is_bendy, solved_chain
from .subjects import RotationOwner, bone_name, owner_of

_FOLLOW_GEOMETRY = ("CLAMP_TO", "FOLLOW_PATH", "SHRINKWRAP", "SPLINE_IK")
_POSE_RESULTS = ("matrix", "head", "tail", "x_axis", "y_axis", "z_axis")
# The end of a path that picks one number of an array, as in location[0] or location.x.
_COMPONENT = re.compile(r"(?:\[(\d+)\])+$|\.[wxyz]$")


@dataclass(eq=False)
class Pose:
    """The final transform of an object or bone."""

    subject: Any

    @property
    def owner(self) -> RotationOwner:
        return RotationOwner(owner_of(self.subject), bone_name(self.subject))


@dataclass(eq=False)
class Bend(Pose):
    """The middle segment of a B-Bone."""


Node: TypeAlias = Pose | Channel


def is_keyed(node: Node) -> bool:
    return isinstance(node, Channel) and node.driver_curve is None


class Link(Enum):
    """How an input acts on a node."""

    PARENT = auto()
    OWN_CHANNEL = auto()
    TARGET = auto()
    POLE = auto()
    GEOMETRY = auto()
    SETTING = auto()
    VARIABLE = auto()
    HANDLE = auto()


class Input(NamedTuple):
    node: Node
    link: Link
    constraint: Any = None
    entry: Any = None
    """Which of an Armature constraint's targets it is. Each has a weight of its own."""


class Stacked(NamedTuple):
    """A constraint, and the object or bone whose stack it is in."""

    constraint: Any
    holder: Any


Influence = Callable[[Any], float]
"""Gives a constraint's influence, or an entry's weight, at some moment. 0 if it is off."""


def present_influence(constraint: Any) -> float:
    if isinstance(constraint, ConstraintTargetBone):
        return constraint.weight
    return float(constraint.influence) if constraint.enabled and constraint.is_valid else 0.0


class RigGraph:
    """Nodes are made when they are first asked for, and are told apart by identity."""

    def __init__(self) -> None:
        self.channels = ChannelIndex()
        self._poses: dict[Any, Pose] = {}
        self._bends: dict[Any, Bend] = {}
        self._inputs: dict[Node, list[Input]] = {}
        self._solvers: dict[Object, dict[PoseBone, list[Stacked]]] = {}

    def pose(self, subject: Any) -> Pose:
        return self._poses.get(subject) or self._poses.setdefault(subject, Pose(subject))

    def bend(self, bone: PoseBone) -> Bend:
        return self._bends.get(bone) or self._bends.setdefault(bone, Bend(bone))

    def target(self, owner: Object, bone: str) -> Pose:
        """As constraints and drivers name it. A name that is no bone's means the object."""
        return self.pose((bone and owner.pose and owner.pose.bones.get(bone)) or owner)

    def parent(self, subject: Any) -> Pose | None:
        """A bone with no parent is carried by its rig."""
        if isinstance(subject, PoseBone):
            return self.pose(subject.parent or subject.id_data)
        bone = subject.parent_bone if subject.parent_type == "BONE" else ""
        return self.target(subject.parent, bone) if subject.parent else None

    def stack(self, subject: Any) -> list[Stacked]:
        """The constraints that act on it, in the order in which Blender applies them."""
        own = [Stacked(c, subject) for c in subject.constraints if c.type not in CHAIN_SOLVERS]
        if not isinstance(subject, PoseBone):
            return own
        rig = owner_of(subject)
        if rig not in self._solvers:
            self._solvers[rig] = _solvers_by_bone(rig)
        return own + self._solvers[rig].get(subject, [])

    def has_rigging(self, pose: Pose) -> bool:
        """Whether anything but its parent and its keys has a say."""
        subject = pose.subject
        driven = (each.property.name for each in self.channels.on(subject) if each.driver_curve)
        return bool(
            isinstance(pose, Bend)
            or self.stack(subject)
            or not TRANSFORM_PROPERTIES.isdisjoint(driven)
            or (isinstance(subject, Object) and follows_geometry(subject))
        )

    def is_rigged(self, pose: Pose | None) -> bool:
        """Whether it, or anything that carries it, has rigging."""
        while pose and not self.has_rigging(pose):
            pose = self.parent(pose.subject)
        return pose is not None

    def inputs(self, node: Node, influence: Influence | None = None) -> list[Input]:
        """Given `influence`, only those that have a say at that moment."""
        if node not in self._inputs:
            if isinstance(node, Channel):
                found = self._variables(node)
            elif isinstance(node, Bend):
                found = self._bend_inputs(node.subject)
            else:
                found = self._pose_inputs(node.subject)
            self._inputs[node] = [each for each in found if each.node is not node]
        return self._inputs[node] if influence is None else _live(self._inputs[node], influence)

    def upstream(
        self,
        nodes: Iterable[Node],
        influence: Influence | None = None,
        through: Callable[[Input], bool] | None = None,
    ) -> list[Node]:
        """The nodes and all that they are made from, nearest first."""
        found = dict.fromkeys(nodes)
        waiting = deque(found)
        while waiting:
            # Last in the stack first, because it has the last word.
            for each in reversed(self.inputs(waiting.popleft(), influence)):
                if each.node not in found and (through is None or through(each)):
                    found[each.node] = None
                    waiting.append(each.node)
        return list(found)

    def _pose_inputs(self, subject: Any) -> Iterator[Input]:
        if parent := self.parent(subject):
            yield Input(parent, Link.PARENT)
        if isinstance(subject, Object) and follows_geometry(subject):
            yield from (Input(node, Link.GEOMETRY) for node in self._geometry(subject.parent))
        for channel in self.channels.on(subject):
            if channel.property.name in TRANSFORM_PROPERTIES:
                yield Input(channel, Link.OWN_CHANNEL)
        for constraint, _ in self.stack(subject):
            yield from self._constraint_inputs(constraint)

    def _constraint_inputs(self, constraint: Any) -> Iterator[Input]:
        entries = list(constraint.targets) if constraint.type == "ARMATURE" else []
        for struct in (constraint, *entries):
            yield from (Input(each, Link.SETTING, constraint) for each in self.channels.on(struct))
        if pole := getattr(constraint, "pole_target", None):
            yield Input(self.target(pole, constraint.pole_subtarget), Link.POLE, constraint)
        for entry in entries or [constraint]:
            if (target := getattr(entry, "target", None)) is None:
                continue
            name = getattr(entry, "subtarget", "")
            if constraint.type in _FOLLOW_GEOMETRY or (name and not target.pose):
                yield from (Input(n, Link.GEOMETRY, constraint) for n in self._geometry(target))
            pose = self.target(target, name)
            along_bend = entries or getattr(constraint, "use_bbone_shape", False)
            if along_bend and isinstance(pose.subject, PoseBone) and is_bendy(pose.subject):
                pose = self.bend(pose.subject)
            yield Input(pose, Link.TARGET, constraint, entry if entries else None)

    def _geometry(self, owner: Any) -> Iterator[Node]:
        """What may deform a curve or a mesh."""
        for block in filter(None, (owner.data, getattr(owner.data, "shape_keys", None))):
            yield from self.channels.in_block(block)
        for modifier in owner.modifiers:
            yield from self.channels.on(modifier)
            if (deformer := getattr(modifier, "object", None)) is None:
                continue
            if modifier.type == "ARMATURE" and deformer.pose:
                yield from (self.pose(b) for b in deformer.pose.bones if b.bone.use_deform)
            else:
                yield self.target(deformer, getattr(modifier, "subtarget", ""))

    def _bend_inputs(self, bone: Any) -> Iterator[Input]:
        yield Input(self.pose(bone), Link.PARENT)
        for channel in (*self.channels.on(bone), *self.channels.on(bone.bone)):
            if channel.property.name.startswith("bbone_"):
                yield Input(channel, Link.SETTING)
        yield from (Input(self.pose(handle), Link.HANDLE) for handle in bend_handles(bone))

    def _variables(self, channel: Channel) -> Iterator[Input]:
        for variable in channel.driver_curve.driver.variables if channel.driver_curve else ():
            for source in variable.targets:
                if variable.type.endswith("_PROP"):
                    block = bpy.context.scene if variable.type == "CONTEXT_PROP" else source.id
                    nodes = self._at_path(block, source.data_path) if block else []
                    yield from (Input(node, Link.VARIABLE) for node in nodes)
                elif isinstance(source.id, Object):
                    yield Input(self.target(source.id, source.bone_target), Link.VARIABLE)

    def _at_path(self, block: Any, path: str) -> list[Node]:
        component = _COMPONENT.search(path)
        found = Property.at(block, path[: component.start()] if component else path)
        if found is None or not hasattr(found.struct, "id_data"):
            return []
        is_posed = isinstance(found.struct, Object | PoseBone) and not found.custom
        if is_posed and found.name.startswith(_POSE_RESULTS):
            return [self.pose(found.struct)]
        index = int(component[1]) if component and component[1] else None
        own = (channel for channel in self.channels.on(found.struct) if channel.property == found)
        return [channel for channel in own if index in (None, channel.index)]


def bend_handles(bone: Any) -> list[PoseBone]:
    """The bones that a B-Bone's two ends follow."""
    rest = bone.bone
    start = bone.bbone_custom_handle_start
    if rest.bbone_handle_type_start == "AUTO":
        start = bone.parent if rest.use_connect else None
    end = bone.child if rest.bbone_handle_type_end == "AUTO" else bone.bbone_custom_handle_end
    return [handle for handle in (start, end) if handle]


def _solvers_by_bone(rig: Any) -> dict[PoseBone, list[Stacked]]:
    found: dict[PoseBone, list[Stacked]] = {}
    for tip in rig.pose.bones:
        for constraint in tip.constraints:
            if constraint.type in CHAIN_SOLVERS:
                for bone in solved_chain(tip, constraint):
                    found.setdefault(bone, []).append(Stacked(constraint, tip))
    return found


def _live(inputs: list[Input], influence: Influence) -> list[Input]:
    live: list[Input] = []
    for each in inputs:
        weight = influence(each.constraint) if each.constraint else 1
        if weight == 1 and each.link is Link.TARGET and _replaces_all(each.constraint):
            live = [kept for kept in live if kept.constraint == each.constraint]
        if weight and (each.entry is None or influence(each.entry)):
            live.append(each)
    return live


def _replaces_all(constraint: Any) -> bool:
    return bool(
        constraint.type == "COPY_TRANSFORMS"
        and constraint.mix_mode == "REPLACE"
        and constraint.owner_space == "WORLD"
    )
