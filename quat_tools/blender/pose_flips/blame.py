"""Which constraint of a stack makes a pose flip, and which controls bring that about."""

from functools import partial
from itertools import chain
from typing import Any

from ..reading import RotationOwner
from ..reading.controls import owners_of_keys
from ..reading.rig_graph import Bend, Input, Link, Node, Stacked
from ..reading.rigging import CHAIN_SOLVERS
from .motion import Motion, turn_between
from .stage import Stage
from .tracing import Root

_NEVER_FLIP = (
    "COPY_LOCATION", "COPY_SCALE", "LIMIT_DISTANCE", "LIMIT_LOCATION", "LIMIT_SCALE",
    "MAINTAIN_VOLUME",
)  # fmt: skip
_CARRYING = ("ARMATURE", "CHILD_OF", "COPY_TRANSFORMS")
# Half of a body may be upstream of an IK limb, and the far end of it does little.
_MOST_CONTROLS = 4


def splits_into_angles(constraint: Any) -> bool:
    """Whether a Copy Rotation or Child Of works on Euler angles, not on the whole rotation."""
    if constraint.type == "CHILD_OF":
        return not all(getattr(constraint, f"use_rotation_{axis}") for axis in "xyz")
    return constraint.type == "COPY_ROTATION" and (
        constraint.mix_mode in ("ADD", "OFFSET")
        or not all(getattr(constraint, f"use_{axis}") for axis in "xyz")
        or any(getattr(constraint, f"invert_{axis}") for axis in "xyz")
    )


def copies_whole_rotation(constraint: Any) -> bool:
    """Whether it copies a rotation as a whole, and so can flip only under partial influence."""
    copies = constraint.type in ("CHILD_OF", "COPY_ROTATION", "COPY_TRANSFORMS")
    return copies and not splits_into_angles(constraint)


def is_partial(motion: Motion, constraint: Any) -> bool:
    return any(0 < motion.influence_at(m, constraint) < 1 for m in (motion.before, motion.after))


def _may_flip(motion: Motion, constraint: Any) -> bool:
    if not motion.influence(constraint) or constraint.type in _NEVER_FLIP:
        return False
    return not copies_whole_rotation(constraint) or is_partial(motion, constraint)


def flipping_constraint(stage: Stage, root: Root) -> Stacked | None:
    """The constraint that makes the flip, if any, found by muting the stack from its end."""
    motion, pose = root.motion, root.pose
    if root.node is not pose or isinstance(pose, Bend):
        return None
    stack = stage.graph.stack(pose.subject)
    suspects = [each for each in stack if _may_flip(motion, each.constraint)]
    while len(suspects) > 1 and _flips_without(stage, root, stack[stack.index(suspects[-1]) :]):
        suspects.pop()
    return suspects[-1] if suspects else None


def _flips_without(stage: Stage, root: Root, muted: list[Stacked]) -> bool:
    matrices = []
    with stage.trying() as changes:
        for each in muted:
            changes.assign(each.constraint, "mute", True)
        for time in root.motion.span:
            stage.go_to(time)
            matrices.append(stage.world_matrix(root.pose))
    return turn_between(*matrices) > root.motion.turn(root.pose) / 2


def controls(frame: Motion, root: Root, constraint: Any) -> list[RotationOwner]:
    """The bones and objects upstream of the root whose keys move in this frame, nearest first.

    One that carries both the root and what it follows moves neither against the other, so it is
    named only if there is no other.
    """
    node = root.node
    if constraint and constraint.type in CHAIN_SOLVERS:
        node = frame.graph.pose(frame.chain(root.pose, constraint)[-1])
    followed: list[Node] = []
    carrying: list[Node] = []
    for each in frame.inputs(node):
        if each.constraint == constraint and each.link is not Link.PARENT:
            followed.append(each.node)
        elif not followed:  # What comes later in the stack has no part in the flip.
            carrying.append(each.node)
    sides = followed[::-1], carrying[::-1]
    first, second = (set(frame.upstream(side, partial(_carries, frame))) for side in sides)

    def keyed(without: set[Node]) -> list[RotationOwner]:
        starts = ([node for node in side if node not in without] for side in sides)
        found = (frame.upstream(side, lambda each: each.node not in without) for side in starts)
        return owners_of_keys(filter(frame.moves, chain.from_iterable(found)))

    return (keyed(without=first & second) or keyed(without=set()))[:_MOST_CONTROLS]


def _carries(motion: Motion, each: Input) -> bool:
    """Whether the node goes wherever this input goes."""
    if each.link is Link.TARGET:
        return each.constraint.type in _CARRYING and not is_partial(motion, each.constraint)
    return each.link is Link.PARENT
