"""How much of a turn each input of a node can account for."""

import math
from collections.abc import Iterable

from mathutils import Vector

from ..reading.channels import Channel
from ..reading.rig_graph import Input, Link, Node, Pose
from ..reading.rigging import rest_length
from . import euler_readings
from .euler_readings import MAPPING_CONSTRAINTS, EulerReading
from .motion import Motion, Snapshot, axis_of

SWITCH_SETTINGS = ("influence", "mute", "enabled", "weight")
AIMING = ("DAMPED_TRACK", "LOCKED_TRACK", "STRETCH_TO", "TRACK_TO")
_ALONG_A_PATH = ("FOLLOW_PATH", "SPLINE_IK")
_ANGLE_SETTINGS = ("pole_angle", "bbone_roll", "min_", "max_")


def effect(motion: Motion, each: Input, node: Node) -> float:
    """How far an input can have turned the node, in radians. Infinite if by any amount."""
    source, constraint = each.node, each.constraint
    kind = constraint.type if constraint else ""
    if isinstance(node, Channel):
        return _mapped(motion, source, euler_readings.of_driver(motion.graph, node))
    if kind in MAPPING_CONSTRAINTS:
        return _mapped(motion, source, euler_readings.of_constraint(motion.graph, constraint, node))
    if kind in _ALONG_A_PATH and each.link is not Link.SETTING:
        heading = getattr(constraint, "forward_axis", "Y")
        return motion.swing(lambda snapshot: axis_of(snapshot.world[node], heading))
    if each.link is Link.GEOMETRY:
        return _mapped(motion, source, [])
    if isinstance(source, Channel):
        return _of_channel(motion, each.link, source, node)
    if kind in (*AIMING, "IK"):
        return _of_aim(motion, each, source, node)
    # A constraint in local space sees its target's own turn.
    return max(motion.turn(source), motion.own_turn(source) if each.link is Link.TARGET else 0)


def _mapped(motion: Motion, source: Node, readings: Iterable[EulerReading]) -> float:
    """The effect through a driver, or a constraint that maps one channel to another.

    The mapping may have any gain, so any motion explains any turn, unless an angle wraps.
    """
    for reading in readings:
        if reading.source is source and reading.wraps(motion):
            return motion.turn(reading.source)
    return math.inf if motion.moves(source) else 0.0


def _of_channel(motion: Motion, link: Link, channel: Channel, pose: Pose) -> float:
    change, name = motion.change(channel), channel.property.name
    if link is Link.OWN_CHANNEL:
        return motion.own_turn(pose) if change else 0.0
    if name in SWITCH_SETTINGS:
        return change * math.pi
    return change if name.startswith(_ANGLE_SETTINGS) else 0.0


def _of_aim(motion: Motion, each: Input, target: Pose, pose: Pose) -> float:
    constraint, origin, reach = each.constraint, pose, math.inf
    if constraint.type == "IK":
        chain = motion.chain(pose, constraint)
        origin = motion.graph.pose(chain[-1])
        scale = motion.before.world[origin].median_scale
        reach = rest_length(chain) * scale or math.inf

    def line(snapshot: Snapshot) -> Vector:
        return snapshot.world[target].translation - snapshot.world[origin].translation

    if each.link is Link.POLE:
        return motion.swing(line)
    # A limb bends by about twice the share of its length by which its end comes closer.
    bending = 2 * abs(line(motion.after).length - line(motion.before).length) / reach
    turns_with_it = any(getattr(constraint, n, False) for n in ("use_rotation", "use_target_z"))
    return max(motion.swing(line), bending, motion.turn(target) if turns_with_it else 0)
