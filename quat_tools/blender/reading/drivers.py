"""Every driver in the file."""

from typing import Any, NamedTuple

from bpy.types import ID, Object, PoseBone

from ..compat import data_blocks
from .data_paths import TRANSFORM_PROPERTIES
from .properties import Property
from .subjects import RotationOwner


def is_script(driver: Any) -> bool:
    """Whether the driver needs Python, and so does not run while scripts are off."""
    return bool(driver.type == "SCRIPTED" and not driver.is_simple_expression)


class Driver(NamedTuple):
    block: ID
    holder: Any
    """What has the animation data: `block`, or the node tree embedded in it."""
    fcurve: Any
    number: int
    """Its place among the holder's drivers."""

    @property
    def moves(self) -> RotationOwner | None:
        """The bone or object whose location, rotation or scale it sets, if it sets one."""
        driven = Property.at(self.holder, self.fcurve.data_path)
        if driven and not driven.custom and driven.name in TRANSFORM_PROPERTIES:
            if isinstance(driven.struct, PoseBone):
                return RotationOwner(self.holder, driven.struct.name)
            if isinstance(driven.struct, Object):
                return RotationOwner(driven.struct, None)
        return None

    @property
    def can_reach_anything(self) -> bool:
        """Whether it may read data-blocks that it has no pointer to."""
        driver = self.fcurve.driver
        return is_script(driver) or any(each.type == "CONTEXT_PROP" for each in driver.variables)


def find_animated() -> list[tuple[ID, Any]]:
    """Each data-block with what has its animation data, as in `Driver`."""
    return [
        (block, holder)
        for block in data_blocks()
        for holder in (block, getattr(block, "node_tree", None))
        if getattr(holder, "animation_data", None)
    ]


def drivers_of(animated: list[tuple[ID, Any]]) -> list[Driver]:
    return [
        Driver(block, holder, fcurve, number)
        for block, holder in animated
        for number, fcurve in enumerate(holder.animation_data.drivers)
    ]
