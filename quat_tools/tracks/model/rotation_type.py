"""The three ways in which Blender stores a rotation."""

from enum import Enum

import numpy as np

from ... import core
from ...core import Array
from ...core.arrays import components_last

# Poses closer than this are the same pose.
SAME_POSE = float(np.radians(0.01))
TURN = 2 * np.pi


class RotationType(Enum):
    """The value is the property's name and its default."""

    QUATERNION = "rotation_quaternion", (1.0, 0.0, 0.0, 0.0)
    EULER = "rotation_euler", (0.0, 0.0, 0.0)
    AXIS_ANGLE = "rotation_axis_angle", (0.0, 0.0, 1.0, 0.0)

    def __init__(self, property_name: str, default: tuple[float, ...]) -> None:
        self.property_name = property_name
        self.default = default
        self.size = len(default)

    @staticmethod
    def of(mode: str) -> "RotationType":
        return _TYPE_OF_MODE[mode]

    @property
    def label(self) -> str:
        return "Euler" if self is RotationType.EULER else self.name.lower().replace("_", "-")


_TYPE_OF_MODE = {
    "QUATERNION": RotationType.QUATERNION,
    "AXIS_ANGLE": RotationType.AXIS_ANGLE,
    **dict.fromkeys(core.EULER_ORDERS, RotationType.EULER),
}


def to_quaternions(values: Array, mode: str) -> Array:
    """Unit quaternions ``(..., 4)`` from channels-first values, with the sign that they play."""
    values = components_last(values)
    if mode == "QUATERNION":
        return core.normalize(values)
    if mode == "AXIS_ANGLE":
        return core.from_axis_angle(values[..., 1:], values[..., 0])
    return core.from_euler(values, mode)


def unit_keys(values: Array) -> Array:
    """Channels-first quaternions at unit length, as Blender will store them.

    Working from the stored numbers makes a second run of a repair give the very same bits.
    """
    lengths = np.sqrt(np.einsum("cn,cn->n", values, values))
    off = (np.abs(lengths - 1) > 1e-6) & (lengths > 0)
    return (
        (values / np.where(off, lengths, 1)).astype(np.float32).astype(float)
        if off.any()
        else values
    )


def from_quaternions(poses: Array, mode: str) -> Array:
    """Channels-first values for ``(..., 4)`` quaternions, as a plain conversion gives them."""
    if mode == "AXIS_ANGLE":
        axis, angle = core.to_axis_angle(poses)
        return np.concatenate([angle[None], np.moveaxis(axis, -1, 0)])
    values = core.normalize(poses) if mode == "QUATERNION" else core.to_euler(poses, mode)
    return np.moveaxis(values, -1, 0)
