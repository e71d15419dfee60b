"""The stretches between each curve's own keys, for many curves end to end."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ...core.arrays import Array
from ..model import Curve, Handle, Interpolation


class CurveSpans:
    """A curve has one span fewer than it has keys. Points are ``(spans, 2)``: frame and value."""

    def __init__(self, curves: Sequence[Curve]) -> None:
        self._curves = curves
        self.interpolation: Array = np.concatenate([c["interpolation"][:-1] for c in curves])

    @cached_property
    def keys(self) -> tuple[Array, Array]:
        """The key at the start of each span, and that at its end."""
        return _inner_ends([(curve.co, curve.co) for curve in self._curves])

    @cached_property
    def handles(self) -> tuple[Array, Array]:
        """The handle that leaves the first key, and that which arrives at the second.

        They mean something only for Bézier spans.
        """
        return _inner_ends(list(map(_handles, self._curves)))


def _inner_ends(sides: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    """From the points on the left and on the right of each curve's keys."""
    starts = np.concatenate([right[:-1] for _, right in sides])
    return starts, np.concatenate([left[1:] for left, _ in sides])


def _handles(curve: Curve) -> tuple[Array, Array]:
    if Interpolation.BEZIER not in curve.interpolations[:-1]:
        return curve.co, curve.co
    # Free handles are never solved, so an edit that has only those needs no preview.
    if not curve.has_placed_handles and curve.handle_types.strip(bytes([Handle.FREE])):
        curve = curve.solved()
    return curve["handle_left"], curve["handle_right"]
