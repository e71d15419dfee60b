"""Follow a sudden turn upstream, to the first node that makes it while its inputs do not."""

import math
from collections.abc import Callable, Iterator
from enum import Enum, auto
from functools import partial
from typing import Any, NamedTuple

from ...tracks.analysis.jumps import SMALLEST_JUMP
from ..reading.channels import Channel
from ..reading.rig_graph import Bend, Input, Link, Node, Pose, is_keyed
from .effects import SWITCH_SETTINGS, effect
from .motion import Motion

# A turn of up to this many times the effect of an input is that input's doing.
_MOST_GAIN = 3
# A node that turns by less is not where a swing of over 90° began.
_SMALLEST_SOURCE = math.radians(45)
# A node jumps if it moves this many times as far as it does just beside the jump, and by more than
# rounding and an IK solver's noise.
_SUDDEN = 4
_NOISE_TURN, _NOISE = math.radians(0.5), 1e-3
_ROUNDING_SHARE = 1e-5
# Controls that move by this much in one frame, and little in the frames around it, make a cut.
_SMALLEST_CUT = math.radians(22)
# An eased blend over two frames moves an influence by 0.5 in each.
SMALLEST_SWITCH = 0.6


class TurnType(Enum):
    SWITCH = auto()
    JUMP = auto()
    SWING = auto()


class Root(NamedTuple):
    turn_type: TurnType
    path: list[Node]
    """From the pose that shows the turn, to the node that makes it."""
    motion: Motion

    @property
    def shown(self) -> Pose:
        assert isinstance(self.path[0], Pose)
        return self.path[0]

    @property
    def node(self) -> Node:
        return self.path[-1]

    @property
    def pose(self) -> Pose:
        """The node itself, or what its driver turns."""
        return next(node for node in reversed(self.path) if isinstance(node, Pose))


def _walk(motion: Motion, start: Pose, weight: Callable[[Input, list[Node]], float]) -> list[Node]:
    """The path upstream that takes the input of most weight each time, until none has any."""
    path: list[Node] = [start]
    while True:
        unseen = (each for each in motion.inputs(path[-1]) if each.node not in path)
        # A driver goes before keys of the same weight, which would end the walk.
        ranked = [(weight(each, path), not is_keyed(each.node), each.node) for each in unseen]
        most, _, source = max(ranked, key=lambda entry: entry[:2], default=(0, False, start))
        if not most:
            return path
        path.append(source)


def _noise_beside(value: float) -> float:
    return _NOISE + _ROUNDING_SHARE * abs(value)


def jump_size(motion: Motion, baseline: Motion, node: Node) -> float:
    """The node's jump: 0 unless it moves far more over `motion` than over `baseline`."""
    if isinstance(node, Channel):
        noise = _noise_beside(motion.before.values[node])
        return math.pi if motion.change(node) > _SUDDEN * baseline.change(node) + noise else 0
    if motion.turn(node) > _SUDDEN * baseline.turn(node) + _NOISE_TURN:
        return motion.turn(node)
    noise = _noise_beside(motion.before.world[node].translation.length)
    return _NOISE_TURN if motion.shift(node) > _SUDDEN * baseline.shift(node) + noise else 0


def trace_jump(motion: Motion, baseline: Motion, pose: Pose) -> Root | None:
    """The root of a true jump. None if keys jump too, as stepped keys and strip edges do."""
    path = _walk(motion, pose, lambda each, _: jump_size(motion, baseline, each.node))
    root = Root(TurnType.JUMP, path, motion)
    if any(is_keyed(n) and jump_size(motion, baseline, n) for n in motion.upstream([root.node])):
        return None
    turns_by_itself = motion.own_turn(root.pose) > SMALLEST_JUMP
    if isinstance(root.node, Channel):
        # A driver that reads nothing that moves, such as the whole frame, is like stepped keys.
        return root if turns_by_itself or has_moving_input(motion, root.node) else None
    # Smooth keys make a jump of their own where a scale or a quaternion passes through zero.
    return None if turns_by_itself and not isinstance(root.node, Bend) else root


def has_moving_input(motion: Motion, node: Node) -> bool:
    return any(motion.moves(each.node) for each in motion.inputs(node))


def trace_swing(motion: Motion, pose: Pose) -> Root | None:
    """The root of a fast swing. None if, link by link, the motion of keys accounts for it."""

    def weight(each: Input, path: list[Node]) -> float:
        turn = motion.turn(Root(TurnType.SWING, path, motion).pose)
        amount = effect(motion, each, path[-1])
        return amount if amount * _MOST_GAIN >= turn >= _SMALLEST_SOURCE else 0

    root = Root(TurnType.SWING, _walk(motion, pose, weight), motion)
    if isinstance(root.node, Channel):
        # With nothing to read but the time, a driver is the animation.
        is_link = has_moving_input(motion, root.node)
    else:
        is_link = isinstance(root.node, Bend) or bool(motion.graph.stack(root.node.subject))
    return root if is_link and motion.turn(root.pose) >= _SMALLEST_SOURCE else None


def is_cut(root: Root, over_frame: Callable[[int], Motion]) -> bool:
    """Whether keys jump, and the root's inputs with them. `over_frame(0)` is the turn's frame."""

    def largest_effect(motion: Motion) -> float:
        effects = (effect(motion, each, root.node) for each in root.motion.inputs(root.node))
        return max((amount for amount in effects if math.isfinite(amount)), default=0)

    def leaps(measure: Callable[[Motion], float]) -> bool:
        return all(measure(over_frame(0)) > _SUDDEN * measure(over_frame(n)) for n in (-1, 1))

    if largest_effect(over_frame(0)) < _SMALLEST_CUT or not leaps(largest_effect):
        return False
    keyed = (n for n in root.motion.upstream([root.node]) if isinstance(n, Channel) and is_keyed(n))
    return any(leaps(partial(Motion.change, channel=channel)) for channel in keyed)


def switched_settings(motion: Motion, pose: Pose) -> Iterator[tuple[Channel, Any]]:
    """Each influence, weight or mute that keys switch over this frame, with its constraint."""
    for node, link, constraint, _ in motion.inputs(pose):
        if link is Link.SETTING and isinstance(node, Channel) and constraint:
            is_switch = node.property.name in SWITCH_SETTINGS
            if is_switch and motion.change(node) >= SMALLEST_SWITCH and switch_keys(motion, node):
                yield node, constraint


def switch_keys(motion: Motion, setting: Channel) -> list[Channel]:
    """The keyed channels that change a setting. None do if its driver follows a pose that moves."""
    moving = [node for node in motion.upstream([setting]) if motion.moves(node)]
    channels = [node for node in moving if isinstance(node, Channel)]
    return list(filter(is_keyed, channels)) if channels == moving else []


def popping_switches(motion: Motion, poses: list[Pose]) -> list[Pose]:
    """Upstream of these poses: those whose constraints switch between poses that differ."""
    upstream = (node for node in motion.upstream(poses) if isinstance(node, Pose))
    return [p for p in upstream if any(switched_settings(motion, p)) and _pops(motion, p)]


def _pops(motion: Motion, pose: Pose) -> bool:
    """Whether the pose turns or moves further than the poses that it follows explain.

    Its own keys explain nothing here: they are meant to make up for the switch.
    """
    sources = [(each, each.node) for each in motion.inputs(pose) if isinstance(each.node, Pose)]
    turns = (effect(motion, each, pose) for each, _ in sources)
    if motion.turn(pose) - max(turns, default=0) >= SMALLEST_JUMP:
        return True
    place = motion.before.world[pose].translation
    carried = (
        motion.shift(source)
        + motion.turn(source) * (motion.before.world[source].translation - place).length
        for _, source in sources
    )
    return motion.shift(pose) > _SUDDEN * max(carried, default=0) + _noise_beside(place.length)
