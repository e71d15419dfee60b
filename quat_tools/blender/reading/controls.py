"""What turns a bone or an object besides its own keys, and where the keys for that are."""

from collections.abc import Iterable
from typing import NamedTuple

import bpy
from bpy.types import Object

from ...tracks.model import RotationType
from .channels import Channel
from .data_paths import bone_in, path_to
from .rig_graph import Link, Node, Pose, RigGraph, is_keyed, present_influence
from .subjects import RotationOwner, Subject, bone_name, owner_of

_ROTATING = {
    "ACTION", "ARMATURE", "CHILD_OF", "COPY_ROTATION", "COPY_TRANSFORMS", "DAMPED_TRACK",
    "FOLLOW_PATH", "IK", "LIMIT_ROTATION", "LOCKED_TRACK", "SPLINE_IK", "STRETCH_TO", "TRACK_TO",
    "TRANSFORM",
}  # fmt: skip
_FOLLOWED = (Link.TARGET, Link.GEOMETRY, Link.OWN_CHANNEL)


class DrivenBy(NamedTuple):
    label: str
    has_target: bool


def driven_by(subject: Subject) -> DrivenBy | None:
    """The first constraint or driver that turns it. It runs in every redraw, so reads no keys."""
    for constraint, _ in RigGraph().stack(subject):
        if constraint.type in _ROTATING and present_influence(constraint):
            label = "IK" if constraint.type == "IK" else constraint.name
            has_target = getattr(constraint, "target", None) or getattr(constraint, "targets", ())
            return DrivenBy(label, bool(has_target))
    if (animation := owner_of(subject).animation_data) is None:
        return None
    path = path_to(bone_name(subject), RotationType.of(subject.rotation_mode).property_name)
    for index in range(4):
        if (fcurve := animation.drivers.find(path, index=index)) and not fcurve.mute:
            return DrivenBy("a driver", bool(fcurve.driver and fcurve.driver.variables))
    return None


def control_of(subject: Subject) -> RotationOwner | None:
    """What to select to turn it: the nearest input with keys, or with a shape, or the target."""
    graph = RigGraph()
    pose = graph.pose(subject)
    inputs = graph.inputs(pose, present_influence)
    # The last constraint has the last word, and a target matters more than its pole.
    followed = [each.node for each in reversed(inputs) if each.link in _FOLLOWED]
    followed += [each.node for each in inputs if each.link is Link.POLE]
    upstream = graph.upstream(followed, present_influence)
    poses = [node for node in upstream if isinstance(node, Pose) and node is not pose]
    # What carries this bone as well as its target does not turn it.
    parent = graph.parent(subject)
    carrying = set(graph.upstream([parent], present_influence)) if parent else set()
    own_side = [node for node in upstream if node not in carrying]
    shaped = [each.owner for each in poses if getattr(each.subject, "custom_shape", None)]
    ranked = (*owners_of_keys(own_side), *owners_of_keys(upstream), *shaped)
    others = (each for each in (*ranked, *(p.owner for p in poses)) if each != pose.owner)
    return next(others, None)


def owners_of_keys(nodes: Iterable[Node]) -> list[RotationOwner]:
    """What the animator selects to see these channels' keys. A scene's or material's have none."""
    keyed = (node for node in nodes if isinstance(node, Channel) and is_keyed(node))
    return list(dict.fromkeys(filter(None, map(_owner, keyed))))


def _owner(channel: Channel) -> RotationOwner | None:
    block = channel.block
    if not isinstance(block, Object):
        data = getattr(block, "user", block)  # Shape keys belong to a mesh or a curve.
        block = next((each for each in bpy.data.objects if each.data == data), block)
    return RotationOwner(block, bone_in(channel.path)) if isinstance(block, Object) else None
