"""Which long steps between keys are flips, and how keys get other values for the same poses."""

from collections.abc import Iterator

from ..model import KeyBatch, RotationType
from . import axis_angle, euler, signs
from .steps import LongSteps


def long_steps(batch: KeyBatch) -> Iterator[LongSteps]:
    """Those of the batch's own pairs first. Only uneven Euler tracks give more after that."""
    if batch.type is RotationType.QUATERNION:
        yield signs.classify(batch)[0]
    elif batch.type is RotationType.AXIS_ANGLE:
        yield axis_angle.classify(batch)
    else:
        yield from euler.classify(batch)
