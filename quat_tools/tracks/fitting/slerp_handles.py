"""The handles with which four quaternion curves play slerp, with no key added."""

import numpy as np

from ...core.arrays import Array
from ..analysis.arcs import Arcs
from ..analysis.segments import bernstein

# The two times at which the cubic is made to meet slerp; these minimise the error between them.
_MEETING_TIMES = np.array([0.101, 0.28])
# The system is singular for no turn at all. Under this angle, plain tangents are as good.
_SMALL_TURN = 0.08


def slerp_controls(arcs: Arcs) -> Array:
    """Cubics ``(4, 4, arcs)`` that Blender, normalising them, plays as slerp.

    In the arc's plane, with x towards its middle, the two handles mirror each other at
    (x, ±y). Asking for the right angle at two times is a 2×2 linear system in x and y.
    """
    half = arcs.angle / 4
    cosine, sine = np.cos(half), np.sin(half)
    b0, b1, b2, b3 = bernstein(_MEETING_TIMES)[..., None]
    slope = np.tan((2 * _MEETING_TIMES[:, None] - 1) * half)
    (a, c), (b, d) = -(b1 + b2) * slope, b2 - b1
    e, f = (b0 + b3) * cosine * slope - (b3 - b0) * sine
    small = arcs.angle < _SMALL_TURN
    determinant = a * d - b * c + small
    x = np.where(small, cosine + 2 / 3 * half * sine, (e * d - b * f) / determinant)
    y = np.where(small, sine - 2 / 3 * half * cosine, (a * f - e * c) / determinant)
    # Turned back from the middle, each control point is a mix of `start` and `heading`.
    along = (1, x * cosine + y * sine, x * cosine - y * sine, cosine * cosine - sine * sine)
    across = (0, x * sine - y * cosine, x * sine + y * cosine, 2 * cosine * sine)
    controls = np.empty((4, 4, len(half)))
    for point, first, second in zip(controls, along, across, strict=True):
        np.multiply(arcs.start.T, first, out=point)
        point += arcs.heading.T * second
    return controls
