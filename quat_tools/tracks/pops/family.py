"""Mend a pop together with the bones that made up for it.

A solver that twists a thigh often twists the foot back, to keep it on its markers. Mending only
one of the two would make the foot jump.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from ... import core
from ...core.arrays import Array, Quaternions
from ..analysis.velocity import turn_between
from ..model.curve import SAME_FRAME, at_or_before
from ..model.skeleton import Joint
from .grouping import Pop, Shape
from .jumps import SMALLEST_JUMP
from .mended_take import MendedTake
from .mending import mended
from .offsets import JumpSides

# A bone shares a pop if it jumps this far on each of the same steps. The frames are known, so
# less will do than to find one.
_SHARED_JUMP = np.radians(10)
# It must also be this many times the bone's usual step there, which takes in this many each way.
_TIMES_THE_USUAL, _REACH = 3, 5


class Mend(NamedTuple):
    """Poses that were replaced, kept so that they can be put back."""

    take: MendedTake
    start: int
    old: Quaternions

    def undo(self) -> None:
        self.take.poses[self.start : self.start + len(self.old)] = self.old


class BoneHierarchy:
    """The bones of one rig in one action. `take_of` gives None for a bone with no keys."""

    def __init__(
        self, skeleton: Mapping[str, Joint], take_of: Callable[[str], MendedTake | None]
    ) -> None:
        self._skeleton, self._take_of = skeleton, take_of
        self._rests: dict[str, Array] = {}
        self._children: dict[str | None, list[str]] = {}
        for bone, joint in skeleton.items():
            self._children.setdefault(joint.parent, []).append(bone)

    def _rest(self, bone: str) -> Array:
        if bone not in self._rests:
            self._rests[bone] = core.from_matrix(self._skeleton[bone].rest[:3, :3])
        return self._rests[bone]

    def _local(self, bone: str, frames: Array) -> Array:
        take = self._take_of(bone)
        rest = np.broadcast_to(self._rest(bone), (len(frames), 4))
        return core.multiply(rest, take.at(frames)) if take else rest

    def _ancestors(self, bone: str) -> Iterator[str]:
        while parent := self._skeleton[bone].parent:
            yield (bone := parent)

    def makes_up_for(self, bone: str, take: MendedTake, pop: Pop) -> Iterator[str]:
        """The bones above that jump with this one, if it would jump further in the world alone."""
        frames = take.times[[pop.first, pop.first + 1]]
        above = {each: self._local(each, frames) for each in self._ancestors(bone)}
        jumping = [each for each, poses in above.items() if _step(poses) > SMALLEST_JUMP]
        if jumping:
            parent: Array = np.array([1.0, 0, 0, 0])
            for poses in above.values():
                parent = core.multiply(poses, parent)
            if _step(parent) > _step(core.multiply(parent, self._local(bone, frames))):
                yield from jumping

    def mend(self, bone: str | None, take: MendedTake, pop: Pop) -> list[Mend]:
        """Change the poses of the bone, and of those below it that jump with it."""
        own = _replace(take, *mended(take.times, take.poses, pop, take.run_around(pop)))
        mends = [own]
        if bone is not None and len(own.old):
            rows = slice(own.start, own.start + len(own.old))
            change = core.multiply(core.conjugate(own.old), take.poses[rows])
            steps = _jump_frames(take, own, pop)
            shared = _SharedPop(pop, take.times[[pop.first, pop.last]], steps, take.times[rows])
            self._pass_down(bone, shared, change, mends)
        return mends

    def _pass_down(
        self, parent: str, shared: "_SharedPop", change: Array, mends: list[Mend]
    ) -> None:
        """Mend the children that share the pop. `change` is the parent's turn, in its own axes."""
        for bone in self._children.get(parent, ()):
            old = self._local(bone, shared.frames)
            if (take := self._take_of(bone)) and _shares_pop(take, shared):
                rest = self._rest(bone)
                undo = core.multiply(core.conjugate(core.multiply(change, rest)), rest)
                mends += _mend_with_parent(take, shared, undo)
                new = self._local(bone, shared.frames)
            else:
                new = old
            if bone in self._children:
                own_change = core.multiply(core.conjugate(old), core.multiply(change, new))
                self._pass_down(bone, shared, own_change, mends)


class _SharedPop(NamedTuple):
    """A pop by its frames, since bones need not have the same rows."""

    pop: Pop
    ends: Array
    steps: Array
    """``(2, jumps)``: the frames before and after each of its jumps."""
    frames: Array
    """The frames whose poses were changed."""


def _step(poses: Quaternions) -> float:
    return float(core.angle_between(poses[0], poses[1]))


def _jump_frames(take: MendedTake, mend: Mend, pop: Pop) -> Array:
    """``(2, jumps)``: the frames around the pop's two jumps, or around a spin's fastest step."""
    pairs = np.unique([pop.first, pop.last - 1])
    if pop.shape is Shape.SPIN:
        pairs = np.array([mend.start + core.angle_between(mend.old[:-1], mend.old[1:]).argmax()])
    return np.asarray(take.times[np.stack([pairs, pairs + 1])])


def _replace(take: MendedTake, start: int, poses: Quaternions) -> Mend:
    rows = slice(start, start + len(poses))
    mend = Mend(take, start, take.poses[rows].copy())
    take.poses[rows] = poses
    return mend


def _jump_sizes(take: MendedTake, shared: _SharedPop) -> Array:
    rows = take.rows_on(shared.steps)
    assert rows is not None
    if shared.pop.shape is Shape.SPIN:
        return core.angle_between(take.poses[rows[0]], take.poses[rows[1]])
    return JumpSides.of(take.times, take.poses, rows[0], rows[1]).sizes


def _shares_pop(take: MendedTake, shared: _SharedPop) -> bool:
    if (rows := take.rows_on(shared.steps)) is None or take.stepped[rows[0]].any():
        return False
    if core.angle_between(take.poses[rows[0]], take.poses[rows[1]]).max() < _SHARED_JUMP:
        return False
    near = np.clip(rows[0][:, None] + np.arange(-_REACH, _REACH + 2), 0, len(take.times) - 1)
    steps = turn_between(take.poses[near[:, :-1]], take.poses[near[:, 1:]])
    usual = np.median(np.linalg.norm(steps, axis=-1), axis=1) * (shared.pop.shape is not Shape.SPIN)
    return bool(
        (_jump_sizes(take, shared) > np.maximum(_SHARED_JUMP, _TIMES_THE_USUAL * usual)).all()
    )


def _mend_with_parent(take: MendedTake, shared: _SharedPop, undo: Array) -> Iterator[Mend]:
    """Keep the bone as it was in the world if that jumps less. Mend the rest like its parent."""
    first, last = take.times.searchsorted(shared.frames[[0, -1]] + [-SAME_FRAME, SAME_FRAME])
    before = _jump_sizes(take, shared).sum()
    undo = undo[at_or_before(shared.frames, take.times[first:last])]
    held = _replace(take, first, core.multiply(undo, take.poses[first:last]))
    if _jump_sizes(take, shared).sum() < before:
        yield held
    else:
        held.undo()
    ends = take.rows_on(shared.ends)
    if ends is not None and shared.pop.shape is not Shape.SPIN and _shares_pop(take, shared):
        pop = shared.pop._replace(first=int(ends[0]), last=int(ends[1]))
        yield _replace(take, *mended(take.times, take.poses, pop, take.run_around(pop)))
