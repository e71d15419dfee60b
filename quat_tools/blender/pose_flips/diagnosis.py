"""From the sudden turns of one frame to one flip for each cause."""

import math
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ...core.arrays import Array, Indices
from ...tracks.analysis import jumps
from ...tracks.analysis.jumps import SMALLEST_JUMP, SMALLEST_SWING, Steps, Window
from ...tracks.checks.finding import Severity
from ..reading import RotationOwner
from ..reading.channels import Channel
from ..reading.controls import owners_of_keys
from ..reading.ids import owner_id
from ..reading.rig_graph import Bend, Node, Pose, Stacked
from ..reading.subjects import bone_name, owner_of
from . import blame, explaining, tracing
from .explaining import Explanation
from .flip import Assignment, Cause, Figure, PoseFlip, assignment_of
from .motion import Motion, Motions, axis_of, rotation_of
from .plays import Play
from .stage import Stage
from .tracing import Root, TurnType

# The turn from frame to frame is what the animator can check. It is given as the size of a jump
# unless more than this share of it is ordinary motion.
_SMOOTH_SHARE = 0.25
# A bone that turns by less than this share of the largest turn does not stand for the flip.
_WHOLE_FLIP = 0.6


class _Detection(NamedTuple):
    """A watched pose that turns suddenly, and where that turn begins."""

    root: Root
    column: int
    angle: float

    def rank(self) -> tuple[bool, int, int, int]:
        """Sorts a bone before a B-Bone's middle, then down the limb, then nearest first."""
        root = self.root
        return isinstance(root.shown, Bend), _depth(root.pose), len(root.path), _depth(root.shown)


def _depth(pose: Pose) -> int:
    return len(getattr(pose.subject, "parent_recursive", ()))


class _Diagnosis(NamedTuple):
    cause: Cause
    explanation: Explanation
    controls: list[RotationOwner]


class FrameDiagnosis:
    """Finds the flips between `frame` and the next. `ends` has the watched rotations on both."""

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

    def flips(self, suspects: Indices, has_switch: bool, is_stepped: bool) -> list[PoseFlip]:
        self._suspects = suspects
        detections = list(self._switches(suspects)) if has_switch else []
        if not is_stepped and len(columns := _undetected(suspects, detections)):
            detections += self._jumps(columns)
        columns = _undetected(suspects, detections)
        if len(columns := columns[self._step.turn[columns] > SMALLEST_SWING]):
            whole = Window(self._span, columns, self._step.turn[columns])
            narrowed = jumps.swings(self._rotations_at, self._span, columns)
            detections += self._swings([whole] if is_stepped else narrowed)

        by_root: dict[Node, list[_Detection]] = {}
        for detection in sorted(detections, key=_Detection.rank):
            by_root.setdefault(detection.root.node, []).append(detection)
        # The first root stands for its cause.
        by_cause: dict[object, PoseFlip] = {}
        for detection in map(_representative, by_root.values()):
            if diagnosis := self._diagnosis(detection.root):
                is_switch = detection.root.turn_type is TurnType.SWITCH
                same = diagnosis.explanation.reason if is_switch else diagnosis.cause
                by_cause.setdefault(same, self._flip(detection, diagnosis))
        return list(by_cause.values())

    def _switches(self, columns: Indices) -> Iterator[_Detection]:
        motion, step = self._over_frame(), self._step
        columns = columns[np.minimum(step.turn, step.spike)[columns] >= SMALLEST_JUMP]
        popping = set(tracing.popping_switches(motion, self._poses(columns)))
        for column, pose in zip(columns.tolist(), self._poses(columns), strict=True):
            upstream = motion.upstream([pose]) if popping else []
            if causes := [n for n in reversed(upstream) if isinstance(n, Pose) and n in popping]:
                path: list[Node] = list(dict.fromkeys([pose, min(causes, key=_depth)]))
                root = Root(TurnType.SWITCH, path, motion)
                yield _Detection(root, column, float(step.turn[column]))

    def _jumps(self, columns: Indices) -> Iterator[_Detection]:
        for window in jumps.true_jumps(self._rotations_at, self._span, columns):
            assert window.baseline is not None
            motion, baseline = self._motions.over(window.span), self._motions.over(window.baseline)
            for column, jump in zip(window.columns.tolist(), window.turns.tolist(), strict=True):
                turn, spike = float(self._step.turn[column]), float(self._step.spike[column])
                # One that is over again by the next frame is not seen.
                if (seen := max(turn, spike)) < min(jump / 2, 2 * SMALLEST_JUMP):
                    continue
                root = tracing.trace_jump(motion, baseline, self._stage.watched[column])
                if root and _uses_itasc(root):
                    # Halving plays time out of order, so only the whole frames are evidence.
                    if turn > SMALLEST_SWING:
                        yield _Detection(root._replace(turn_type=TurnType.SWING), column, turn)
                elif root:
                    is_all_flip = abs(turn - spike) <= _SMOOTH_SHARE * spike
                    yield _Detection(root, column, turn if is_all_flip else min(jump, seen))

    def _swings(self, windows: Iterable[Window]) -> Iterator[_Detection]:
        for window in windows:
            motion = self._motions.over(window.span)
            for column in window.columns.tolist():
                if root := tracing.trace_swing(motion, self._stage.watched[column]):
                    yield _Detection(root, column, float(self._step.turn[column]))

    def _diagnosis(self, root: Root) -> _Diagnosis | None:
        if root.turn_type is TurnType.SWITCH:
            return _switch_diagnosis(root)
        if tracing.is_cut(root, self._over_frame):
            return None
        frame, node, owner = self._over_frame(), root.node, owner_id(root.pose.owner)
        stacked = blame.flipping_constraint(self._stage, root)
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
        return _Diagnosis(cause, explanation, controls) if explanation else None

    def _assignment(self, owners: list[Object]) -> Assignment | None:
        """The action on trial, or else the first active action among these objects."""
        if self._play.action:
            return Assignment(self._play.objects[0], self._play.action)
        return next(filter(None, map(assignment_of, owners)), None)

    def _flip(self, detection: _Detection, diagnosis: _Diagnosis) -> PoseFlip:
        pose, explanation = self._stage.watched[detection.column], diagnosis.explanation
        severity = Severity.ERROR if detection.root.turn_type is TurnType.JUMP else Severity.WARNING
        owners = [each.object for each in (pose.owner, *diagnosis.controls)]
        return PoseFlip(
            max(severity, explanation.at_most),
            owner_id(pose.owner),
            self._frame,
            self._frame + 1,
            math.degrees(detection.angle),
            diagnosis.cause,
            explanation.reason,
            tuple(map(owner_id, diagnosis.controls)),
            _figure(self._over_frame(), pose, explanation),
            self._play,
            self._assignment(owners),
        )


def _uses_itasc(root: Root) -> bool:
    """Whether the pose is solved by iTaSC, whose result depends on the frames played before."""
    stack = root.motion.graph.stack(root.pose.subject)
    solved = (each.holder.id_data.pose for each in stack if each.constraint.type == "IK")
    return any(pose.ik_solver == "ITASC" for pose in solved)


def _representative(detections: list[_Detection]) -> _Detection:
    """The one to report: the first, unless it is a twist bone with only a share of the flip."""
    first = detections[0].root.shown
    alike = [
        each
        for each in detections
        if type(pose := each.root.shown) is type(first)
        and pose.subject.id_data == first.subject.id_data
    ]
    largest = max(each.angle for each in alike)
    return next(each for each in alike if each.angle >= _WHOLE_FLIP * largest)


def _undetected(columns: Indices, detections: list[_Detection]) -> Indices:
    return columns[~np.isin(columns, [each.column for each in detections])]


def _constraint_cause(stacked: Stacked) -> Cause:
    constraint, holder = stacked
    owner = owner_id(RotationOwner(owner_of(holder), bone_name(holder)))
    return Cause(constraint.type, constraint.name, owner, constraint.path_from_id())


def _switch_diagnosis(root: Root) -> _Diagnosis:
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
    return _Diagnosis(_constraint_cause(blamed), explanation, owners_of_keys(keys))


def _figure(frame: Motion, pose: Pose, explanation: Explanation) -> Figure:
    before, after = frame.before.world[pose], frame.after.world[pose]
    own_axis = (rotation_of(after) @ rotation_of(before).conjugated()).axis
    point, direction = explanation.line or (before.translation, own_axis)
    axes = [[axis_of(matrix, letter)[:] for letter in "XYZ"] for matrix in (before, after)]
    line = np.array([point[:], direction.normalized()[:]])
    return Figure(np.array(before.translation[:]), np.array(axes), line, explanation.line_label)
