"""Play a stretch of frames, a few at a time, and diagnose the steps that stand out."""

import math
from collections.abc import Iterator
from functools import cache, cached_property
from time import perf_counter
from typing import NamedTuple

import numpy as np
from bpy.types import Constraint, ConstraintTargetBone

from ...core.arrays import Array, Mask
from ...tracks.analysis.jumps import SMALLEST_JUMP, Steps, stand_out_from_parents
from ..reading import AnimationCache
from ..reading.channels import Channel
from ..reading.drivers import is_script
from ..reading.ids import BlockId, block_id
from ..reading.rig_graph import Bend, Pose
from .diagnosis import FrameDiagnosis
from .effects import SWITCH_SETTINGS
from .flip import PoseFlip
from .plays import Play
from .stage import Stage, staged
from .tracing import SMALLEST_SWITCH

# Frames in memory at a time.
_BATCH = 128
# A step is compared with the steps beside it, so each batch repeats this many frames of the last.
_OVERLAP = 3


class DeadDriver(NamedTuple):
    """A driver that Blender could not run."""

    block: BlockId
    path: str
    channel: int
    is_script: bool


class Stretch(NamedTuple):
    """What was found from some frame to `end`."""

    end: int
    flips: list[PoseFlip]
    dead_drivers: set[DeadDriver]
    rotations: list[Array]
    """If asked for: batches of ``(frames, watched, 3, 3)``, for the frames before `end`."""


def search(
    cache: AnimationCache,
    play: Play,
    start: int,
    deadline: float = math.inf,
    *,
    keep_rotations: bool = False,
) -> Stretch:
    """From `start` to the play's end, or until `perf_counter` passes the deadline."""
    with staged(cache, play, start - 1) as stage:
        if not stage.watched:
            return Stretch(play.end, [], set(), [])
        searcher, kept = _Searcher(stage, play, deadline), []
        flips: list[PoseFlip] = []
        for first, rotations, switches in searcher.batches(start):
            flips += searcher.flips(first, rotations, switches)
            kept += [rotations[1:-2]] if keep_rotations else []
        return Stretch(searcher.reached, flips, set(_dead_drivers(stage)), kept)


class _Searcher:
    def __init__(self, stage: Stage, play: Play, deadline: float) -> None:
        self._stage, self._play, self._deadline = stage, play, deadline
        self._switches = list(filter(_is_switch, stage.channels))
        self._is_rigged = cache(stage.graph.is_rigged)
        self._watched_parent = cache(self._nearest_watched_parent)
        self._columns = {pose: column for column, pose in enumerate(stage.watched)}
        self.reached = play.start

    def batches(self, start: int) -> Iterator[tuple[int, Array, Array]]:
        """The frame of the first step to judge, with the rotations and the switches' values from
        the frame before it on."""
        self.reached = start
        rotations, switches = self._read(range(start - 1, start - 1 + _OVERLAP))
        while self.reached < self._play.end:
            first = self.reached
            last = min(first + _BATCH, self._play.end)
            more = self._read(range(first + _OVERLAP - 1, last + _OVERLAP - 1), may_stop=True)
            rotations = np.concatenate([rotations[-_OVERLAP:], more[0]])
            switches = np.concatenate([switches[-_OVERLAP:], more[1]])
            self.reached += len(more[0])
            yield first, rotations, switches
            if perf_counter() > self._deadline:
                return

    def _read(self, frames: range, *, may_stop: bool = False) -> tuple[Array, Array]:
        stage, values = self._stage, []

        def played() -> Iterator[int]:
            stage.go_to(frames[0])
            getters = [stage.getter(channel) for channel in self._switches]
            for frame in frames:
                yield frame
                values.append([get() for get in getters])
                if may_stop and perf_counter() > self._deadline:
                    return

        return stage.rotations(played()), np.array(values, np.float32)

    def flips(self, first: int, rotations: Array, switches: Array) -> Iterator[PoseFlip]:
        steps, watched = Steps.through(rotations), self._stage.watched
        switching = np.any(np.abs(np.diff(switches[1:-1], axis=0)) >= SMALLEST_SWITCH, axis=1)
        suspects = self._own_suspects(rotations, steps.suspect)
        suspects |= switching[:, None] & (steps.spike >= SMALLEST_JUMP)
        for row in np.flatnonzero(suspects.any(axis=1)).tolist():
            columns = np.flatnonzero(suspects[row]).tolist()
            if rigged := [column for column in columns if self._is_rigged(watched[column])]:
                step, ends = Steps(*(each[row] for each in steps)), rotations[row + 1 : row + 3]
                diagnosis = FrameDiagnosis(self._stage, self._play, first + row, ends, step)
                is_stepped = self._only_steps([watched[column] for column in rigged])
                yield from diagnosis.flips(np.array(rigged), switching[row], is_stepped)

    def _only_steps(self, poses: list[Pose]) -> bool:
        """Whether stepped keys are all that moves them, so that halving can show nothing."""
        stepped, others = self._stepped_and_others
        return bool(stepped) and (
            not others or others.isdisjoint(self._stage.graph.upstream(poses))
        )

    @cached_property
    def _stepped_and_others(self) -> tuple[set[Channel], set[Channel]]:
        sources = {channel for channel in self._stage.channels if channel.follows_time()}
        stepped = {channel for channel in sources if channel.is_stepped()}
        return stepped, sources - stepped

    def _own_suspects(self, rotations: Array, suspects: Mask) -> Mask:
        """Without those that only follow a watched parent, which is a suspect itself."""
        rows, columns = suspects.nonzero()
        parents = np.array([self._watched_parent(column) for column in columns.tolist()], int)
        rows, columns, parents = (each[parents >= 0] for each in (rows, columns, parents))
        frames = rows + np.arange(_OVERLAP + 1)[:, None]
        own = suspects.copy()
        own[rows, columns] = stand_out_from_parents(
            rotations[frames, columns], rotations[frames, parents]
        )
        return own

    def _nearest_watched_parent(self, column: int) -> int:
        """Its column, or -1."""
        graph, pose = self._stage.graph, self._stage.watched[column]
        parent = graph.pose(pose.subject) if isinstance(pose, Bend) else graph.parent(pose.subject)
        while parent and parent not in self._columns:
            parent = graph.parent(parent.subject)
        return self._columns[parent] if parent else -1


def _is_switch(channel: Channel) -> bool:
    struct, name, _ = channel.property
    return name in SWITCH_SETTINGS and isinstance(struct, Constraint | ConstraintTargetBone)


def _dead_drivers(stage: Stage) -> Iterator[DeadDriver]:
    """Those that a watched pose depends on."""
    stage.go_to(stage.time if math.isfinite(stage.time) else 0)
    dead = set()
    for block in {channel.block for channel in stage.channels if channel.driver_curve}:
        curves = stage.evaluated(block).animation_data.drivers
        dead |= {(block, c.data_path, c.array_index) for c in curves if not c.driver.is_valid}
    for node in stage.graph.upstream(stage.watched) if dead else ():
        if isinstance(node, Channel) and (node.block, node.path, node.index) in dead:
            driver = node.driver_curve.driver
            yield DeadDriver(block_id(node.block), node.path, node.index, is_script(driver))
