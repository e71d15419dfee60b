"""From the sudden turns of one frame to one flip for each cause."""

import math
from collections.abc import Iterator
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ...core.arrays import Array, Indices
from ...tracks.analysis import jumps
from ...tracks.analysis.jumps import SMALLEST_JUMP, SMALLEST_SWING, Steps
from ...tracks.checks.finding import Severity
from ..reading import RotationOwner, users
from ..reading.channels import Channel
from ..reading.controls import owners_of_keys
from ..reading.ids import owner_id
from ..reading.placement import size_of
from ..reading.rig_graph import Bend, Node, Pose, Stacked
from ..reading.subjects import bone_name, owner_of
from . import blame, explaining, tracing
from .explaining import Explanation
from .flip import Cause, Figure, PoseFlip
from .motion import Motion, Motions, axis_of
from .plays import Play
from .stage import Stage
from .tracing import Nature, Root

# The turn from frame to frame is what the animator can check. It is given as the size of a jump
# unless more than this share of it is honest motion.
_HONEST_SHARE = 0.25
_LINE_LENGTH = 2.5  # times the size of what flips


class _Sighting(NamedTuple):
    """A watched pose that turns suddenly, and where that turn begins."""

    root: Root
    column: int
    angle: float

    def rank(self) -> tuple[bool, int, int, float]:
        """A whole bone before a bend, the top of a limb before its end, then the nearest."""
        depth = len(getattr(self.root.pose.subject, "parent_recursive", ()))
        return isinstance(self.root.path[0], Bend), depth, len(self.root.path), -self.angle


class _Verdict(NamedTuple):
    cause: Cause
    explanation: Explanation
    controls: list[RotationOwner]


class FrameDiagnosis:
    """Of the step from `frame` to the next. `ends` holds the watched rotations on both."""

    def __init__(self, stage: Stage, play: Play, frame: int, ends: Array, step: Steps) -> None:
        self._stage, self._play, self._frame, self._step = stage, play, frame, step
        self._span = float(frame), float(frame + 1)
        known = dict(zip(self._span, ends, strict=True))
        played = cache(lambda time: stage.rotations([time])[0])
        self._rotations_at = lambda time: known[time] if time in known else played(time)
        self._suspects: Indices = np.empty(0, int)

    @cached_property
    def _motions(self) -> Motions:
        return Motions(self._stage, self._poses(self._suspects))

    def _poses(self, columns: Indices) -> list[Pose]:
        return [self._stage.watched[column] for column in columns.tolist()]

    def _over_frame(self, offset: int = 0) -> Motion:
        return self._motions.over((self._span[0] + offset, self._span[1] + offset))

    def flips(self, suspects: Indices, *, has_switch: bool) -> list[PoseFlip]:
        self._suspects = suspects
        sightings = list(self._switches(suspects)) if has_switch else []
        for find in (self._jumps, self._swings):
            unexplained = np.setdiff1d(suspects, [each.column for each in sightings])
            sightings += find(unexplained) if len(unexplained) else ()

        # The first sighting stands for its root, and the first root for its cause.
        sightings.sort(key=_Sighting.rank)
        by_root: dict[Node, _Sighting] = {}
        for sighting in sightings:
            by_root.setdefault(sighting.root.node, sighting)
        by_cause: dict[object, PoseFlip] = {}
        for sighting in by_root.values():
            if verdict := self._verdict(sighting.root):
                is_switch = sighting.root.nature is Nature.SWITCH
                same = verdict.explanation.reason if is_switch else verdict.cause
                by_cause.setdefault(same, self._flip(sighting, verdict))
        return list(by_cause.values())

    def _switches(self, columns: Indices) -> Iterator[_Sighting]:
        motion, step = self._over_frame(), self._step
        columns = columns[np.minimum(step.turn, step.spike)[columns] >= SMALLEST_JUMP]
        popping = set(tracing.popping_switches(motion, self._poses(columns)))
        for column, pose in zip(columns.tolist(), self._poses(columns), strict=True):
            upstream = motion.upstream([pose]) if popping else []
            if places := [place for place, node in enumerate(upstream) if node in popping]:
                # The nearest comes first, so a path is as long as its root is far.
                root = Root(Nature.SWITCH, upstream[: places[-1] + 1], motion)
                yield _Sighting(root, column, float(step.turn[column]))

    def _jumps(self, columns: Indices) -> Iterator[_Sighting]:
        for window in jumps.true_jumps(self._rotations_at, self._span, columns):
            assert window.calm is not None
            motion, calm = self._motions.over(window.span), self._motions.over(window.calm)
            for column, jump in zip(window.columns.tolist(), window.turns.tolist(), strict=True):
                turn, spike = float(self._step.turn[column]), float(self._step.spike[column])
                # One that is over again by the next frame is not seen.
                if max(turn, spike) < jump / 2:
                    continue
                if root := tracing.trace_jump(motion, calm, self._stage.watched[column]):
                    is_all_flip = abs(turn - spike) <= _HONEST_SHARE * spike
                    yield _Sighting(root, column, turn if is_all_flip else jump)

    def _swings(self, columns: Indices) -> Iterator[_Sighting]:
        columns = columns[self._step.turn[columns] > SMALLEST_SWING]
        for window in jumps.swings(self._rotations_at, self._span, columns) if len(columns) else ():
            motion = self._motions.over(window.span)
            for column in window.columns.tolist():
                if root := tracing.trace_swing(motion, self._stage.watched[column]):
                    yield _Sighting(root, column, float(self._step.turn[column]))

    def _verdict(self, root: Root) -> _Verdict | None:
        if root.nature is Nature.SWITCH:
            return _switch_verdict(root)
        if tracing.is_cut(root, self._over_frame):
            return None
        frame, node, owner = self._over_frame(), root.node, owner_id(root.pose.owner)
        stacked = blame.guilty_constraint(self._stage, root)
        if stacked:
            cause, explanation = _constraint_cause(stacked), explaining.of_constraint(root, stacked)
        elif isinstance(node, Channel):
            path = node.path if node.block == root.pose.owner.object else ""
            cause = Cause("DRIVER", f"{node.property.name}[{node.index}]", owner, path, node.index)
            explanation = explaining.of_driver(root, node)
        elif isinstance(node, Bend):
            cause, explanation = Cause("BBONE", owner.name, owner), explaining.of_bend(root, node)
        else:
            cause, explanation = Cause("UNKNOWN", "", owner), explaining.of_unknown(root)
        controls = blame.controls(frame, root, stacked.constraint if stacked else None)
        return _Verdict(cause, explanation, controls) if explanation else None

    def _flip(self, sighting: _Sighting, verdict: _Verdict) -> PoseFlip:
        pose, explanation = self._stage.watched[sighting.column], verdict.explanation
        severity = Severity.ERROR if sighting.root.nature is Nature.JUMP else Severity.WARNING
        owners = [each.object for each in (pose.owner, *verdict.controls)]
        return PoseFlip(
            max(severity, explanation.at_most),
            owner_id(pose.owner),
            self._frame,
            self._frame + 1,
            math.degrees(sighting.angle),
            verdict.cause,
            explanation.reason,
            tuple(map(owner_id, verdict.controls)),
            _figure(self._over_frame(), pose, explanation),
            self._play,
            *_action_and_slot(owners),
        )


def _constraint_cause(stacked: Stacked) -> Cause:
    constraint, holder = stacked
    owner = owner_id(RotationOwner(owner_of(holder), bone_name(holder)))
    return Cause(constraint.type, constraint.name, owner, constraint.path_from_id())


def _switch_verdict(root: Root) -> _Verdict:
    motion = root.motion
    switched = dict(tracing.switched_settings(motion, root.pose))
    keys = [key for setting in switched for key in tracing.switch_keys(motion, setting)]
    stack = [s for s in motion.graph.stack(root.pose.subject) if s.constraint in switched.values()]
    on = [
        each
        for each in stack
        if motion.influence_at(motion.after, each.constraint)
        >= motion.influence_at(motion.before, each.constraint)
    ]
    off = [each for each in stack if each not in on]
    names = ([each.constraint.name for each in group] for group in (off, on))
    blamed = (on or off)[0]
    explanation = explaining.of_switch(keys, next(names), next(names), blamed.holder.name)
    return _Verdict(_constraint_cause(blamed), explanation, owners_of_keys(keys))


def _action_and_slot(owners: list[Object]) -> tuple[str, str]:
    """The first active action among them. The frames of a strip's action would be other ones."""
    use = next(filter(None, map(users.active_use, owners)), None)
    return (use.key.action.name, use.key.slot) if use else ("", "")


def _figure(frame: Motion, pose: Pose, explanation: Explanation) -> Figure:
    before, after = frame.before.world[pose], frame.after.world[pose]
    size = size_of(pose.subject) * before.median_scale
    own_axis = (after.decompose()[1] @ before.decompose()[1].inverted()).axis
    point, direction = explanation.line or (before.translation, own_axis)
    reach = direction.normalized() * max(_LINE_LENGTH * size, direction.length)
    axes = [[axis_of(matrix, letter)[:] for letter in "XYZ"] for matrix in (before, after)]
    line = np.array([(point - reach)[:], (point + reach)[:]])
    return Figure(
        np.array(before.translation[:]), size, np.array(axes), line, explanation.line_label
    )
