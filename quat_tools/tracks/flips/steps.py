"""What the classifiers of the three rotation types all answer with."""

from typing import NamedTuple

from ...core.arrays import Array, Indices, Mask
from ..model import KeyBatch


class LongSteps(NamedTuple):
    """Pairs of keys that go the long way round. Each array has the pairs on its last axis.

    A step is a flip, which is a mistake; a cut; or else a wide turn, which may be meant.
    """

    batch: KeyBatch
    pairs: Indices
    flip: Mask
    cut: Mask
    """No flip repair touches these, even when asked to shorten wide turns."""
    keyed_as_spin: Mask
    """The numbers leave the range that a conversion gives, so someone chose them."""
    travel: Array
    short: Array
    """The angles that it turns, and that it would turn the short way."""
    mirrored: Mask
    """The later key has the other sign, the other Euler solution or the reversed axis."""
    wrapped: Mask
    """``(angles, pairs)``: this angle is off by whole turns, by mistake."""
    wide: Mask
    """``(angles, pairs)``: this angle changes by over 180°, perhaps on purpose."""

    def take(self, chosen: Mask) -> "LongSteps":
        columns: tuple[Array, ...] = self[1:]
        return LongSteps(self.batch, *(column[..., chosen] for column in columns))
