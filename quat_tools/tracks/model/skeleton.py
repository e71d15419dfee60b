"""The bones of a rig, as far as the tracks layer needs them."""

from typing import NamedTuple

from ...core.arrays import Array


class Joint(NamedTuple):
    """Lengths are in the scene's units, with the scale of the rig."""

    parent: str | None
    rest: Array
    """``(4, 4)``: the rest pose, in the parent's rest pose or else in the rig. Y runs along it."""
    length: float
