"""The three ways in which Blender stores a rotation."""

from enum import Enum

import numpy as np

from ... import core
from ...core.arrays import Array, Channels, Mask, Quaternions, components_last

# Poses closer than this are the same pose.
SAME_POSE = float(np.radians(0.01))
TURN = 2 * np.pi
# Values of about 1 that are closer than this differ only by rounding to 32 bits.
SAME_VALUE = 1e-6
# A key must be shorter than this, or its square overflows in 32 bits.
_LONGEST_KEY = 1e18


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


def to_quaternions(values: Channels, mode: str) -> Quaternions:
    """At unit length, with the sign that the values play."""
    numbers = components_last(values)
    if mode == "QUATERNION":
        return core.normalize(numbers)
    if mode == "AXIS_ANGLE":
        return core.from_axis_angle(numbers[..., 1:], numbers[..., 0])
    return core.from_euler(numbers, mode)


def key_lengths(values: Channels) -> Array:
    with np.errstate(invalid="ignore", over="ignore"):
        return np.asarray(np.sqrt(np.einsum("cn,cn->n", values, values)))


def is_number(lengths: Array) -> Mask:
    """From `key_lengths`: False for a key with NaN, infinity or a value too large to work with."""
    return lengths < _LONGEST_KEY


def is_valid(lengths: Array, rotation_type: RotationType) -> Mask:
    """Like `is_number`, and False as well for a quaternion of zeros, which is no rotation."""
    may_be_zero = rotation_type is not RotationType.QUATERNION
    return is_number(lengths) & (may_be_zero | (lengths > SAME_VALUE))


def unit_keys(values: Channels) -> Channels:
    """Quaternions at unit length, as Blender will store them.

    Working from the stored numbers makes a second run of a repair give the very same bits.
    """
    lengths = key_lengths(values)
    off = (np.abs(lengths - 1) > SAME_VALUE) & (lengths > 0)
    if not off.any():
        return values
    rounded: Array = (values / np.where(off, lengths, 1)).astype(np.float32)
    return rounded.astype(float)


def from_quaternions(poses: Quaternions, mode: str) -> Channels:
    """The values that a plain conversion gives, with no regard to the keys around them."""
    if mode == "AXIS_ANGLE":
        axis, angle = core.to_axis_angle(poses)
        return np.concatenate([angle[None], np.moveaxis(axis, -1, 0)])
    values = core.normalize(poses) if mode == "QUATERNION" else core.to_euler(poses, mode)
    return np.moveaxis(values, -1, 0)
