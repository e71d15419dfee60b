"""What plays differently in two sets of samples, and how to tell an animator."""

import math
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ... import core
from ...core.arrays import Array
from ...tracks.model import in_degrees
from ..reading import Driver, RotationOwner
from .sampler import Samples

# A bone's own channels: a kept pose may be 0.01° off, and rounding adds a little.
_OWN_TURN = np.radians(0.02)
# After constraints. An IK solver magnifies rounding, and stops short of its exact answer.
_FINAL_TURN = np.radians(0.1)
# Of the size of the rig, or of the value.
_RELATIVE_CHANGE = 1e-3
_ROUNDING = 1e-5


class Movement(NamedTuple):
    """Each array is ``(frames, results)``, and 0 where nothing moved by enough to count.

    The results are each subject's own channels, then each subject's final transform, then each
    driver's value.
    """

    angle: Array
    amount: Array
    """The angle, or else the change in place, scale or value."""

    @staticmethod
    def between(before: Samples, after: Samples) -> "Movement":
        sizes = _sizes(before)
        own = _moved(before.local, after.local, _OWN_TURN, sizes)
        final = _moved(before.final, after.final, _FINAL_TURN, sizes)
        old, new = np.nan_to_num(before.values), np.nan_to_num(after.values)
        change = np.abs(new - old)
        change[change <= _RELATIVE_CHANGE * np.maximum(np.abs(old), 1)] = 0
        return Movement(
            np.hstack([own.angle, final.angle, np.zeros(change.shape, np.float32)]),
            np.hstack([own.amount, final.amount, change.astype(np.float32)]),
        )


def _sizes(samples: Samples) -> Array:
    """For each subject, the size of its rig, so that the scene's units do not matter."""
    reach = np.abs(np.nan_to_num(samples.final[0, :, :3, 3])).max(axis=1).tolist()
    rigs: dict[Object, float] = {}
    for target, distance in zip(samples.subjects, reach, strict=True):
        if target.bone is not None:
            rigs[target.object] = max(rigs.get(target.object, 0), distance)
    return np.array([max(rigs.get(target.object, 0), 1) for target in samples.subjects])


def _moved(before: Array, after: Array, smallest_turn: float, sizes: Array) -> Movement:
    angle, amount = np.zeros((2, *before.shape[:2]), np.float32)
    differs = np.zeros(angle.shape, bool)
    with np.errstate(invalid="ignore", over="ignore"):
        # Frame by frame, because a long take's differences would not fit in memory at once.
        for row, (old, new) in enumerate(zip(before, after, strict=True)):
            if not (same := np.abs(new - old) <= _ROUNDING).all():
                differs[row] = ~same.all(axis=(1, 2))
        if differs.any():
            old, new = (np.nan_to_num(each[differs].astype(float)) for each in (before, after))
            turn = core.angle_between(core.from_matrix(old), core.from_matrix(new))
            turn = np.where(turn > smallest_turn, turn, 0)
            shift = np.linalg.norm(new[:, :3, 3] - old[:, :3, 3], axis=1)
            shift[shift <= _RELATIVE_CHANGE * sizes[differs.nonzero()[1]]] = 0
            old_scale, new_scale = (np.linalg.norm(each[:, :3, :3], axis=1) for each in (old, new))
            stretch = np.abs(new_scale - old_scale).max(axis=1)
            stretch[stretch <= _RELATIVE_CHANGE * old_scale.max(axis=1)] = 0
            angle[differs], amount[differs] = turn, np.where(turn, turn, np.maximum(shift, stretch))
    return Movement(angle, amount)


class Results:
    """What the columns of a `Movement` stand for."""

    def __init__(self, subjects: list[RotationOwner], drivers: list[Driver]) -> None:
        self.subjects, self.drivers = subjects, drivers
        self.own_column = {target: column for column, target in enumerate(subjects)}
        moved = [driver.moves for driver in drivers]
        self.driven = {target for target in moved if target}
        count = len(subjects)
        self.is_final = np.zeros(2 * count + len(drivers), bool)
        self.is_final[count : 2 * count] = True
        # A driven angle that changes by a whole turn moves nothing, so its pose is judged instead.
        self.ignored = np.append(np.zeros(2 * count, bool), [bool(target) for target in moved]) > 0
        own_driven = [target in self.driven for target in subjects]
        self.by_driver = np.concatenate([own_driven, np.zeros(count), np.ones(len(drivers))]) > 0

    def subject(self, column: int) -> RotationOwner | None:
        count = len(self.subjects)
        return self.subjects[column % count] if column < 2 * count else None

    def describe(self, column: int, angle: float, amount: float) -> str:
        target = self.subject(column)
        if target is None:
            driver = self.drivers[column - 2 * len(self.subjects)]
            name = driver.fcurve.data_path
            return f"a driver on {driver.block.name} would change its {name} by {amount:.3g}"
        if self.is_final[column]:
            cause = "a constraint"
        elif target in self.driven:
            cause = f"a driver on {target.object.name}"
        else:
            animation = target.object.animation_data
            stacked = animation and animation.nla_tracks
            cause = f"the NLA of {target.object.name}" if stacked else "this"
        if angle:
            return f"{cause} would turn {target.name} by {in_degrees(math.degrees(angle))}"
        return f"{cause} would move or scale {target.name} by {amount:.3g}"
