"""The settings that may cure each cause. None is offered before it has been played."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from bpy.types import ID, Object

from ...core import EULER_ORDERS
from ..reading import path_to
from ..reading.channels import ChannelIndex
from ..reading.ids import find_owner, gone
from ..reading.subjects import subject
from ..writing.transaction import Transaction
from .euler_readings import reads_rotation
from .flip import Cause


class Cure(NamedTuple):
    label: str
    apply: Callable[[Transaction], None]
    edited: Object


def cures_for(cause: Cause) -> list[Cure]:
    if not cause.path:
        return []
    owner = find_owner(cause.owner)
    if cause.type == "DRIVER":
        animation = owner.object.animation_data
        curve = animation and animation.drivers.find(cause.path, index=cause.channel)
        found = _for_driver(curve.driver, owner.object) if curve else iter(())
    elif constraint := owner.subject.constraints.get(cause.name):
        found = _for_constraint(constraint, owner.subject)
    else:
        raise gone(cause.name)
    return [cure for cure in found if _is_local(cure.edited)]


def _is_local(block: ID) -> bool:
    """False for linked and overridden data, whose changes may be lost on saving."""
    return not (block.library or block.override_library)


def _setting(label: str, holder: Any, name: str, value: Any) -> Iterator[Cure]:
    if getattr(holder, name) != value:
        yield Cure(label, lambda changes: changes.assign(holder, name, value), holder.id_data)


def _for_constraint(constraint: Any, holder: Any) -> Iterator[Cure]:
    kind = constraint.type
    # Keys and drivers on the old constraint would not reach the new one.
    if kind in ("TRACK_TO", "LOCKED_TRACK") and not ChannelIndex().on(constraint):
        yield Cure(
            "Use Damped Track", partial(_use_damped_track, constraint, holder), holder.id_data
        )
    if kind == "STRETCH_TO":
        yield from _setting("Use Swing Rotation", constraint, "keep_axis", "SWING_Y")
    if kind == "LIMIT_ROTATION":
        yield from _setting("Turn Off Legacy Behavior", constraint, "use_legacy_behavior", False)
    if kind in ("COPY_ROTATION", "LIMIT_ROTATION", "TRANSFORM"):
        name = "from_rotation_mode" if kind == "TRANSFORM" else "euler_order"
        # The first angle of an order is a true twist, which no swing disturbs.
        copied = [axis for axis in "XYZ" if getattr(constraint, f"use_{axis.lower()}", True)]
        for order in (each for each in EULER_ORDERS if copied[1:] or each[0] in copied):
            yield from _setting(f"Use Order {order}", constraint, name, order)
    if kind == "FOLLOW_PATH" and constraint.target and _is_local(constraint.target.data):
        for cure in _setting("Use Minimum Twist", constraint.target.data, "twist_mode", "MINIMUM"):
            yield cure._replace(edited=constraint.target)


def _use_damped_track(old: Any, holder: Any, changes: Transaction) -> None:
    """Add a Damped Track after the old constraint, which stays in the stack, muted."""
    new = changes.add_constraint(holder, "DAMPED_TRACK", holder.constraints.find(old.name) + 1)
    for name in ("target", "subtarget", "track_axis", "influence", "head_tail"):
        if hasattr(old, name):
            setattr(new, name, getattr(old, name))
    changes.assign(old, "mute", True)


def _for_driver(driver: Any, owner: Object) -> Iterator[Cure]:
    variables = [variable for variable in driver.variables if _euler_path(variable)]

    def read_properties(changes: Transaction) -> None:
        for variable in variables:
            changes.assign(variable.targets[0], "data_path", _euler_path(variable))
            changes.assign(variable, "type", "SINGLE_PROP")

    if variables:
        yield Cure("Read the Euler Angle", read_properties, owner)


def _euler_path(variable: Any) -> str:
    """The data path of the Euler angle that a variable reads; empty if no property holds it."""
    if not reads_rotation(variable):
        return ""
    read = variable.targets[0]
    bone = (read.id.pose and read.bone_target) or None
    source = subject(read.id, bone)
    if source is None or source.rotation_mode not in EULER_ORDERS:
        return ""
    return f"{path_to(bone, 'rotation_euler')}[{'XYZ'.index(read.transform_type[-1])}]"
