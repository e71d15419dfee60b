"""Whether anything but keys has a say in a pose."""

from collections.abc import Iterator
from typing import Any

from bpy.types import Object, PoseBone

from . import users

CHAIN_SOLVERS = ("IK", "SPLINE_IK")


def follows_geometry(child: Object) -> bool:
    """Whether it is parented to vertices, or travels along its parent's path."""
    parent: Any = child.parent
    if parent is None:
        return False
    return child.parent_type.startswith("VERTEX") or (
        parent.type == "CURVE" and parent.data.use_path
    )


def is_bendy(bone: PoseBone) -> bool:
    return bone.bone.bbone_segments > 1


def has_rigging(owner: Object) -> bool:
    """Whether the object itself has constraints, drivers or B-Bones, or follows geometry."""
    armature: Any = owner.data if owner.pose else None
    animations = (block.animation_data for block in (owner, armature) if block)
    return (
        any(animation and len(animation.drivers) for animation in animations)
        or any(users.constraints(owner))
        or follows_geometry(owner)
        or (armature is not None and any(bone.bbone_segments > 1 for bone in armature.bones))
    )


def with_parents(owner: Object | None) -> Iterator[Object]:
    while owner is not None:
        yield owner
        owner = owner.parent


def is_rigged(owner: Object) -> bool:
    """If not, its keys tell all that there is to know about its rotation."""
    return any(map(has_rigging, with_parents(owner)))


def solved_chain(tip: PoseBone, solver: Any) -> list[PoseBone]:
    """From the tip to the root. An IK constraint sits on the tip, and reaches up its parents."""
    chain = [tip, *tip.parent_recursive][not getattr(solver, "use_tail", True) :]
    return chain[: solver.chain_count or None]


def rest_length(chain: list[PoseBone]) -> float:
    return sum(bone.bone.length for bone in chain)
