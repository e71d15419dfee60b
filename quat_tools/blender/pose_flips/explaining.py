"""Why it flips and what to do, in an animator's words, with the line to draw."""

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from bpy.types import PoseBone
from mathutils import Vector

from ...tracks.checks.finding import Severity
from ..reading.channels import Channel
from ..reading.rig_graph import Bend, Link, Pose, Stacked, is_keyed
from ..reading.rigging import rest_length
from . import euler_readings
from .blame import copies_whole_rotation, is_partial, splits_into_angles
from .euler_readings import EulerReading
from .motion import Motion, axis_of
from .tracing import Root, has_moving_input

# How near a line a target must come for that line to be the reason.
_NEAR_THE_LINE = math.radians(25)
_STRAIGHT = math.radians(1)
_LIKE_A_BLEND = math.radians(15)
# Shares of an IK chain's length.
_FOLDED, _MISSED = 0.7, 0.05
_UP = Vector((0, 0, 1))


class Explanation(NamedTuple):
    reason: str
    line: tuple[Vector, Vector] | None = None
    """A point and a direction, or None for the axis of the flip itself."""
    line_label: str = "Axis of the flip"
    at_most: Severity = Severity.ERROR


class _ConstraintFlip:
    """One constraint at the moment of its flip."""

    def __init__(self, root: Root, stacked: Stacked) -> None:
        self.motion, self.pose, self.constraint = root.motion, root.pose, stacked.constraint
        self.label = f'"{stacked.constraint.name}" on {stacked.holder.name}'
        self.matrix = root.motion.before.world[root.pose]
        self.place = self.matrix.translation

    def linked(self, link: Link) -> Pose | None:
        inputs = (each for each in self.motion.inputs(self.pose) if each.link is link)
        nodes = (each.node for each in inputs if each.constraint == self.constraint)
        return next((node for node in nodes if isinstance(node, Pose)), None)

    def name(self, link: Link = Link.TARGET) -> str:
        pose = self.linked(link)
        return _control_name(self.motion, pose) if pose else "its target"

    def lines(self, origin: Pose, link: Link = Link.TARGET) -> list[Vector]:
        """From the origin to the target, before and after."""
        target = self.linked(link) or origin
        worlds = (self.motion.before.world, self.motion.after.world)
        return [world[target].translation - world[origin].translation for world in worlds]

    def passes_through(self, origin: Pose) -> bool:
        before, after = self.lines(origin)
        return before.dot(after) < 0


def _control_name(motion: Motion, pose: Pose) -> str:
    """In a rig whose controls have shapes, the control that stands for a hidden mechanism."""
    rig: Any = pose.subject.id_data
    if not isinstance(pose.subject, PoseBone) or not any(b.custom_shape for b in rig.pose.bones):
        return str(pose.subject.name)
    poses = [node for node in motion.upstream([pose]) if isinstance(node, Pose)]
    keyed = [each for each in poses if any(is_keyed(i.node) for i in motion.inputs(each))]
    shaped = [each for each in poses if getattr(each.subject, "custom_shape", None)]
    controls = [pose] if pose in shaped else [*keyed, *shaped, pose]
    return str(controls[0].subject.name)


def _ik(case: _ConstraintFlip) -> Explanation:
    chain = case.motion.chain(case.pose, case.constraint)
    top, target = case.motion.graph.pose(chain[-1]), case.name()
    origin, to_target = case.motion.before.world[top].translation, case.lines(top)
    if case.passes_through(top):
        return Explanation(f"{target} passes through the top of the IK chain. Move it round.")
    line, label = (origin, to_target[0]), f"Line to {target}"
    if _misses_reachable_target(case, chain, to_target):
        reason = f"{target} comes so near the top of the IK chain that the IK loses it."
        return Explanation(f"{reason} Move {target} further out.", line, label)
    has_pole, pole = case.linked(Link.POLE), case.name(Link.POLE)
    to_pole = case.lines(top, Link.POLE)
    aim, towards = (sum((v.normalized() for v in each), Vector()) for each in (to_target, to_pole))
    if has_pole and abs(aim.angle(towards, 0.0) - math.pi / 2) > math.pi / 2 - _NEAR_THE_LINE:
        reason = f"{target} passes the line to the IK's pole target. Move {pole}, or {target}."
        return Explanation(reason, (origin, to_pole[0]), f"Line to {pole}")
    rest = [bone.bone.tail_local - bone.bone.head_local for bone in chain]
    if rest[1:] and all(each.angle(rest[0], 0.0) < _STRAIGHT for each in rest):
        reason = "its IK chain is straight at rest, so it can bend either way."
        return Explanation(f"{reason} Give the joint a slight bend in Edit Mode.", line, label)
    advice = f"Move {pole}, or {target}" if has_pole else f"Move {target}, or add a pole target"
    return Explanation(f"{case.label} finds another way to reach. {advice}.", line, label)


def _misses_reachable_target(
    case: _ConstraintFlip, chain: list[PoseBone], to_target: list[Vector]
) -> bool:
    """Whether the solver misses a target that is well within the chain's length."""
    tip, top = (case.motion.graph.pose(bone) for bone in (chain[0], chain[-1]))
    reach = rest_length(chain) * case.matrix.median_scale
    for snapshot, line in zip((case.motion.before, case.motion.after), to_target, strict=True):
        if case.motion.influence_at(snapshot, case.constraint) < 1:
            return False
        end = snapshot.world[tip] @ Vector((0, tip.subject.bone.length, 0))
        miss = end - snapshot.world[top].translation - line
        if line.length < _FOLDED * reach and miss.length > _MISSED * reach:
            return True
    return False


def _aim(case: _ConstraintFlip) -> Explanation:
    constraint, target, aim = case.constraint, case.name(), case.lines(case.pose)[0]
    if case.passes_through(case.pose):
        reason = f"{target}, which {case.label} aims at, passes through it. Keep the two apart."
        return Explanation(reason, (case.place, aim), f"Aim at {target}")
    if constraint.type == "TRACK_TO":
        where, label, axis = "passes straight up or down", "Up axis", _UP
        if constraint.use_target_z and (pose := case.linked(Link.TARGET)):
            where, axis = "passes its up axis", axis_of(case.motion.before.world[pose], "Z")
    elif constraint.type == "LOCKED_TRACK":
        axis, label = axis_of(case.matrix, constraint.lock_axis), "Locked axis"
        where = f"passes the locked {constraint.lock_axis[-1]} axis"
    elif getattr(constraint, "keep_axis", "").startswith("PLANE"):
        letter = constraint.keep_axis[-1]
        where, label, axis = f"passes its own {letter} axis", f"Own {letter} axis", aim
    else:
        where, label, axis = "passes straight behind it", "Straight behind", aim
    reason = f"{case.label} aims at {target}, and that aim {where}. Keep {target} off that line."
    return Explanation(reason, (case.place, axis), label)


def _euler_copy(case: _ConstraintFlip) -> Explanation | None:
    if not splits_into_angles(case.constraint):
        return None
    return Explanation(
        f"{case.label} takes single Euler angles from {case.name()}, and they jump in this pose. "
        f"Turn {case.name()} less, or change the Euler order."
    )


def _limit(case: _ConstraintFlip) -> Explanation:
    if getattr(case.constraint, "use_legacy_behavior", False):
        reason = "jumps from one limit to the other, as Legacy Behavior does at 180°"
    else:
        reason = "jumps from one limit to the other, on the far side of its range"
    return Explanation(f"{case.label} {reason}. Keep the turn nearer to the range.")


def _path(case: _ConstraintFlip) -> Explanation | None:
    path = case.constraint.target
    if case.constraint.use_curve_follow and path.data.twist_mode == "Z_UP":
        heading = axis_of(case.matrix, case.constraint.forward_axis)
        up = axis_of(case.motion.before.world[case.motion.graph.pose(path)], "Z")
        if abs(heading.dot(up)) > math.cos(2 * _NEAR_THE_LINE):
            reason = f"the path {path.name} goes through vertical, and its twist method is Z-Up."
            return Explanation(f"{reason} Use Minimum twist.", (case.place, up), "Vertical")
    return None


def _mapping(case: _ConstraintFlip) -> Explanation | None:
    readings = euler_readings.of_constraint(case.motion.graph, case.constraint, case.pose)
    return _wrapped(case.motion, readings, case.label)


def _wrapped(motion: Motion, readings: Iterable[EulerReading], reader: str) -> Explanation | None:
    for reading in readings:
        if reading.wraps(motion):
            name, matrix = reading.source.subject.name, motion.before.world[reading.source]
            reason = (
                f"{reader} reads the {reading.axis} rotation of {name}, and that reading wraps "
                f"round. Turn {name} less, or use a driver that reads its Euler property."
            )
            line = matrix.translation, axis_of(matrix, reading.axis)
            return Explanation(reason, line, f"{reading.axis} axis of {name}")
    return None


def _partial(case: _ConstraintFlip) -> Explanation | None:
    """For partial influence, which blends the short way and at 180° jumps by its share of 360°."""
    share = case.motion.influence(case.constraint)
    expected = 2 * math.pi * min(share, 1 - share)
    fits = abs(case.motion.turn(case.pose) - expected) < _LIKE_A_BLEND
    has_no_other_way = copies_whole_rotation(case.constraint)
    if not (is_partial(case.motion, case.constraint) and (fits or has_no_other_way)):
        return None
    return Explanation(
        f"{case.label} follows {case.name()} by {share:.0%}, and changes sides as that turns "
        "past 180°. Keep the turn under 180°."
    )


_BY_TYPE: dict[str, Callable[[_ConstraintFlip], Explanation | None]] = {
    "ACTION": _mapping,
    "CHILD_OF": _euler_copy,
    "COPY_ROTATION": _euler_copy,
    "DAMPED_TRACK": _aim,
    "FOLLOW_PATH": _path,
    "IK": _ik,
    "LIMIT_ROTATION": _limit,
    "LOCKED_TRACK": _aim,
    "STRETCH_TO": _aim,
    "TRACK_TO": _aim,
    "TRANSFORM": _mapping,
}


def of_constraint(root: Root, stacked: Stacked) -> Explanation | None:
    """None if it is no fault: an Action constraint may play stepped keys."""
    case = _ConstraintFlip(root, stacked)
    explain = _BY_TYPE.get(case.constraint.type, lambda _: None)
    if found := _partial(case) or explain(case):
        return found
    if case.constraint.type == "ACTION":
        return None
    return Explanation(f"{case.label} jumps here, though all that it follows moves smoothly.")


def of_driver(root: Root, channel: Channel) -> Explanation | None:
    """None if it is no fault: the driver's own curve may have stepped keys."""
    motion, curve = root.motion, channel.driver_curve
    reader = f"the driver on {root.pose.subject.name}"
    if found := _wrapped(motion, euler_readings.of_driver(motion.graph, channel), reader):
        return found
    stepped_keys = any(key.interpolation == "CONSTANT" for key in curve.keyframe_points[:-1])
    if stepped_keys or any(each.type == "STEPPED" and not each.mute for each in curve.modifiers):
        return None
    if has_moving_input(motion, channel):
        return Explanation(f"{reader} jumps, though what it reads is smooth. Check its expression.")
    return Explanation(f"{reader} jumps by itself, which may be meant.", at_most=Severity.WARNING)


def of_bend(root: Root, bend: Bend) -> Explanation:
    matrix = root.motion.before.world[bend]
    reason = "one end of this B-Bone twists past 180°, so its middle goes round the other way."
    line = matrix.translation, axis_of(matrix, "Y")
    return Explanation(f"{reason} Twist it less, or share the twist.", line, "Twist axis")


def of_switch(keys: list[Channel], off: list[str], on: list[str], holder: str) -> Explanation:
    """`off` and `on` are the names of the constraints that switch."""
    if custom := [channel.property for channel in keys if channel.property.custom]:
        what = f'"{custom[0].name}" on {custom[0].struct.name} switches'
    elif off and on:
        what = f'{holder} switches from "{off[0]}" to "{on[0]}"'
    else:
        what = f'"{(off or on)[0]}" on {holder} switches {"on" if on else "off"}'
    reason = f"{what}, and the two poses differ. Match them on the frame of the switch."
    return Explanation(reason, at_most=Severity.WARNING)


def of_unknown(root: Root) -> Explanation:
    name = root.pose.subject.name
    return Explanation(f"the cause could not be told. {name} is the first to flip.")
