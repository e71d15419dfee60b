"""One play, set up in the sampler's temporary scene: the rotations that show, at any moment."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Armature, Object, PoseBone, Scene
from mathutils import Matrix

from ... import core
from ...core.arrays import Array
from ...tracks.analysis.jumps import without_scale
from ..playing.sampler import drivers_on_loan, set_time, side_scene
from ..reading import AnimationCache, Property
from ..reading.channels import Channel
from ..reading.ids import find_blocks, gone
from ..reading.rig_graph import Bend, Pose, RigGraph
from ..reading.rigging import is_bendy
from ..reading.subjects import owner_of
from ..writing.trial import Trial, trial
from .plays import Play

_IDENTITY = Matrix()


class Stage:
    def __init__(
        self, scene: Scene, graph: RigGraph, watched: list[Pose], animated: list[ID], time: float
    ) -> None:
        """`animated` holds all of the file's data-blocks that have keys or drivers."""
        self.graph, self.watched = graph, watched
        self._scene, self._animated = scene, animated
        self._reader: _Reader | None = None
        self._copies: dict[Any, Any] = {}
        self._getters: dict[Channel, Callable[[], float]] = {}
        self.time = time
        set_time(scene, time)
        self.depsgraph: Any = scene.view_layers[0].depsgraph

    def go_to(self, time: float) -> None:
        if time != self.time:
            self.time = time
            set_time(self._scene, time)

    def rotations(self, times: Iterable[float]) -> Array:
        """``(times, watched, 3, 3)``, in world space, with the axes as rows."""
        rows = []
        for time in times:
            self.go_to(time)
            self._reader = self._reader or _Reader(self)
            rows.append(self._reader.read())
        assert self._reader is not None
        return self._reader.rotations(rows)

    def evaluated(self, original: Any) -> Any:
        """The playing copy of a data-block or a pose bone. It holds until the next `trying`."""
        if original not in self._copies:
            if isinstance(original, PoseBone):
                copy = self.evaluated(original.id_data).pose.bones[original.name]
            elif isinstance(original, Scene):
                copy = self.depsgraph.scene_eval
            else:
                copy = original.evaluated_get(self.depsgraph)
            self._copies[original] = copy
        return self._copies[original]

    def getter(self, channel: Channel) -> Callable[[], float]:
        """Reads the number as it plays. For an object or a rig, it holds until `trying`."""
        if getter := self._getters.get(channel):
            return getter
        found = Property.at(self.evaluated(channel.block), channel.path)
        getter = (found and found.number_getter(channel.index)) or float
        # The points of a mesh or a curve may be somewhere else in memory on the next frame.
        if isinstance(channel.block, Object | Armature):
            self._getters[channel] = getter
        return getter

    @cached_property
    def channels(self) -> list[Channel]:
        """All that is keyed or driven in what plays."""
        # `depsgraph.ids` would leave out targets, which play without being in the scene.
        animated = (each for each in self._animated if self.evaluated(each).is_evaluated)
        return [channel for block in animated for channel in self.graph.channels.in_block(block)]

    def world_matrix(self, pose: Pose) -> Matrix:
        copy = self.evaluated(pose.subject)
        if not isinstance(copy, PoseBone):
            world: Matrix = copy.matrix_world.copy()
            return world
        world = owner_of(copy).matrix_world @ copy.matrix
        return world @ _segment(copy, _middle(copy)) if isinstance(pose, Bend) else world

    @contextmanager
    def trying(self) -> Iterator[Trial]:
        """For changes to the rig. Blender then makes new copies, so the old must not be touched."""
        try:
            with trial() as changes:
                self._forget_copies()
                yield changes
        finally:
            self._forget_copies()

    def _forget_copies(self) -> None:
        self._reader, self._copies, self._getters = None, {}, {}
        self.time = math.nan


def _middle(bone: PoseBone) -> int:
    """When an end's twist wraps by a whole turn, this segment shows it best."""
    return bone.bone.bbone_segments // 2


def _segment(bone: Any, index: int) -> Matrix:
    try:
        matrix: Matrix = bone.bbone_segment_matrix(index)
    except RuntimeError:
        # A driver has taken its segments away.
        return _IDENTITY
    return matrix


class _Reader:
    """Reads all bones in bulk on each frame, and leaves the arithmetic until there are many."""

    def __init__(self, stage: Stage) -> None:
        objects = stage.depsgraph.view_layer_eval.objects
        self._groups = [(objects, "matrix_world", slice(len(objects)))]
        rows: dict[tuple[Object, str | None], int]
        rows = {(each.original, None): row for row, each in enumerate(objects)}
        for rig in objects:
            if rig.pose:
                first, names, original = len(rows), rig.pose.bones.keys(), rig.original
                rows |= {(original, name): row for row, name in enumerate(names, first)}
                self._groups.append((rig.pose.bones, "matrix", slice(first, len(rows))))
        owners = [pose.owner for pose in stage.watched]
        self._matrices = np.empty((len(rows), 4, 4), np.float32)
        self._watched_rows = np.array([rows[owner] for owner in owners])
        self._rig_columns: dict[int, list[int]] = {}
        for column, owner in enumerate(owners):
            if owner.bone is not None:
                self._rig_columns.setdefault(rows[owner.object, None], []).append(column)
        self._rows = np.append(self._watched_rows, list(self._rig_columns)).astype(int)
        bends = {c: pose for c, pose in enumerate(stage.watched) if isinstance(pose, Bend)}
        self._bend_columns = list(bends)
        self._bends = [(copy := stage.evaluated(b.subject), _middle(copy)) for b in bends.values()]

    def read(self) -> tuple[Array, Array]:
        for items, name, rows in self._groups:
            items.foreach_get(name, self._matrices[rows].ravel())
        segments = [n for bend in self._bends for n in _segment(*bend).to_quaternion()[:]]
        return self._matrices[self._rows], np.array(segments, np.float32)

    def rotations(self, rows: list[tuple[Array, Array]]) -> Array:
        matrices, segments = (np.array(each) for each in zip(*rows, strict=True))
        count = len(self._watched_rows)
        axes, rigs = matrices[:, :count, :3, :3].copy(), matrices[:, count:, :3, :3]
        # A key that is no number is the scan's to report.
        with np.errstate(invalid="ignore", over="ignore"):
            for number, columns in enumerate(self._rig_columns.values()):
                in_rig = axes[:, columns].reshape(len(axes), -1, 3)
                axes[:, columns] = (in_rig @ rigs[:, number]).reshape(len(axes), -1, 3, 3)
            if self._bends:
                in_bone = core.to_matrix(segments.reshape(len(axes), -1, 4)).astype(np.float32)
                axes[:, self._bend_columns] = in_bone.swapaxes(2, 3) @ axes[:, self._bend_columns]
        return without_scale(axes)


@contextmanager
def staged(cache: AnimationCache, play: Play, time: float) -> Iterator[Stage]:
    """Every stage starts from the pose that the user has, so no action shows through the next."""
    (scene,) = find_blocks(bpy.data.scenes, [play.scene])
    objects = find_blocks(bpy.data.objects, play.objects)
    # Asked before an action goes on trial, since the cache outlasts that.
    drivers = cache.drivers
    blocks = (
        block for block, _ in cache.animated if block == scene or not isinstance(block, Scene)
    )
    animated = list(dict.fromkeys([*objects, *blocks]))
    with trial() as arrangement:
        if play.action:
            if (slot := cache.find_slot(play.action)) is None:
                raise gone(play.action.action)
            arrangement.leave_tweak_mode(objects[0])
            arrangement.play_alone(objects[0], slot.key)
        graph = RigGraph()
        watched = list(dict.fromkeys(_what_shows(graph, objects)))
        linked = list(dict.fromkeys(owner_of(pose.subject) for pose in watched))
        for armature in {each.data for each in linked if each.pose}:
            if getattr(armature, "pose_position", None) == "REST":
                arrangement.assign(armature, "pose_position", "POSE")
        with side_scene(linked, (), scene) as side, drivers_on_loan(drivers, scene, side):
            yield Stage(side, graph, watched, animated, time)


def _what_shows(graph: RigGraph, objects: list[Object]) -> Iterator[Pose]:
    """The objects, their deforming bones and B-Bones, and the bones that carry an object."""
    carriers = {(o.parent, o.parent_bone) for o in bpy.data.objects if o.parent_type == "BONE"}
    for owner in objects:
        if carrier := _moved_with(graph, graph.pose(owner)):
            yield carrier
        bones = list(owner.pose.bones) if owner.pose else []
        deforming = [bone for bone in bones if bone.bone.use_deform]
        yield from map(graph.pose, deforming or bones)
        yield from (graph.target(owner, name) for rig, name in carriers if rig == owner)
        yield from (graph.bend(bone) for bone in deforming if is_bendy(bone))


def _moved_with(graph: RigGraph, pose: Pose | None) -> Pose | None:
    """A plain child flips only with its parent. Watching that spares playing a mesh."""
    while pose and isinstance(pose.subject, Object) and not graph.has_rigging(pose):
        pose = graph.parent(pose.subject)
    return pose
