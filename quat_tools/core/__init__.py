"""Quaternion maths on arrays.

Quaternions are ``(w, x, y, z)`` along the last axis, angles are radians, and every function
broadcasts over leading axes. Rotations need not be unit length unless a function says so.
"""

from .algebra import (
    angle_between,
    conjugate,
    dot,
    from_xyzw,
    inverse,
    multiply,
    normalize,
    rotate_vector,
    to_xyzw,
)
from .arrays import Array
from .axis_angle import (
    from_axis_angle,
    from_rotation_vector,
    swing_twist,
    to_axis_angle,
    to_rotation_vector,
)
from .directions import look_at, rotation_between
from .euler import EULER_ORDERS, from_euler, nearest_euler, to_euler, wrap_angle
from .interpolation import follow, nlerp, rotate_towards, slerp
from .matrix import from_matrix, to_matrix
from .signs import align_signs, mean

__all__ = [
    "EULER_ORDERS",
    "Array",
    "align_signs",
    "angle_between",
    "conjugate",
    "dot",
    "follow",
    "from_axis_angle",
    "from_euler",
    "from_matrix",
    "from_rotation_vector",
    "from_xyzw",
    "inverse",
    "look_at",
    "mean",
    "multiply",
    "nearest_euler",
    "nlerp",
    "normalize",
    "rotate_towards",
    "rotate_vector",
    "rotation_between",
    "slerp",
    "swing_twist",
    "to_axis_angle",
    "to_euler",
    "to_matrix",
    "to_rotation_vector",
    "to_xyzw",
    "wrap_angle",
]
