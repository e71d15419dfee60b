"""Play objects off to the side, in a temporary scene.

Stepping the user's own scene would move the playhead, throw away unkeyed posing and evaluate every
mesh. The temporary scene's depsgraph is never the active one, so it writes nothing back.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.app import handlers
from bpy.types import Depsgraph, Object, Scene

from ...core.arrays import Array
from .. import compat
from ..reading import Driver, Property, RotationOwner
from ..reading.channels import curves_at
from ..reading.nla_stack import slot_key

_SCENE_NAME = ".Quat Tools Playback"
_FRAME_HANDLERS: tuple[Any, ...] = (handlers.frame_change_pre, handlers.frame_change_post)
_PLAYHEAD = ("frame_current", "frame_current_final", "frame_float")
# Blender's own limit on a scene's frame.
LAST_FRAME = 1_048_574


class Samples(NamedTuple):
    subjects: list[RotationOwner]
    """Every object, then every bone."""
    local: Array
    """``(frames, subjects, 4, 4)``: the transform channels, after the NLA and drivers."""
    final: Array
    """The same after parents and constraints: in world space, or a bone's in its rig's."""
    values: Array
    """``(frames, drivers)``: the properties that the drivers set."""
    unplayed: list[Driver]
    """Drivers that Blender could not run, such as scripts while scripts are off."""


def sample(objects: Sequence[Object], frames: Array, drivers: Sequence[Driver] = ()) -> Samples:
    """What Blender plays at these frames, in the order given.

    Frames are in the animation's own time, before Time Stretching. There must be at least one.
    """
    frames = np.clip(frames, -LAST_FRAME, LAST_FRAME)
    with side_scene(objects, drivers, bpy.context.scene) as scene:
        for row, frame in enumerate(frames.tolist()):
            set_time(scene, frame)
            if row == 0:
                reader = _Reader(scene, drivers, len(frames))
            reader.read(row)
        return reader.samples()


def set_time(scene: Scene, frame: float) -> None:
    scene.frame_set(int(frame // 1), subframe=frame % 1)


@contextmanager
def side_scene(
    objects: Sequence[Object], drivers: Sequence[Driver], model: Scene | None
) -> Iterator[Scene]:
    """A temporary scene that plays these objects and drivers as `model` would."""
    with ExitStack() as restore:
        # Other add-ons' handlers would take these frames for the user's, and edit the file.
        for callbacks in _FRAME_HANDLERS:
            restore.callback(callbacks.extend, list(callbacks))
            callbacks.clear()
        scene = bpy.data.scenes.new(_SCENE_NAME)
        restore.callback(bpy.data.scenes.remove, scene)
        if model is not None:
            _copy_what_drivers_read(model, scene)
        for each in objects:
            scene.collection.objects.link(each)
            # Blender does not evaluate an object that is disabled in viewports, yet it renders.
            for curve in curves_at(each, "hide_viewport"):
                restore.callback(setattr, curve, "mute", False)
                curve.mute = True
            if each.hide_viewport:
                restore.callback(setattr, each, "hide_viewport", True)
                each.hide_viewport = False
        # A pointer brings a material or a set of shape keys into the depsgraph without its mesh.
        for number, block in enumerate({driver.block: None for driver in drivers}):
            scene[f"{_SCENE_NAME} {number}"] = block
        restore.enter_context(drivers_on_loan(drivers, model, scene))
        yield scene


@contextmanager
def drivers_on_loan(drivers: Sequence[Driver], model: Scene | None, side: Scene) -> Iterator[None]:
    """Lets the user's drivers run in the side scene, and gives them back as they were."""
    with ExitStack() as restore:
        for settings in (driver.fcurve.driver for driver in drivers):
            # A script that fails marks the user's own driver as invalid.
            if settings.is_valid and not settings.is_simple_expression:
                restore.callback(_keep_valid, settings)
            for source in (variable.targets[0] for variable in settings.variables):
                # The playhead of the user's scene stands still.
                if source.data_path in _PLAYHEAD and model is not None and source.id == model:
                    restore.callback(setattr, source, "id", model)
                    source.id = side
        yield


def _keep_valid(settings: Any) -> None:
    if not settings.is_valid:
        settings.is_valid = True


def _copy_what_drivers_read(model: Any, scene: Any) -> None:
    """`Scene.copy` would share the rigid bodies of the original, and free them with the copy."""
    for name in ("camera", "world", "frame_start", "frame_end"):
        setattr(scene, name, getattr(model, name))
    scene.render.fps, scene.render.fps_base = model.render.fps, model.render.fps_base
    for name, value in model.items():
        scene[name] = value
    for marker in model.timeline_markers:
        scene.timeline_markers.new(marker.name, frame=marker.frame).camera = marker.camera
    if model.animation_data:
        animation = scene.animation_data_create()
        if key := slot_key(model.animation_data):
            compat.assign(animation, *key)
        for fcurve in model.animation_data.drivers:
            animation.drivers.from_existing(src_driver=fcurve)


class _Reader:
    """Finds the evaluated copies once. They stay in place from frame to frame."""

    def __init__(self, scene: Scene, drivers: Sequence[Driver], frame_count: int) -> None:
        depsgraph: Any = scene.view_layers[0].depsgraph
        objects = depsgraph.view_layer_eval.objects
        self._subjects = [RotationOwner(each.original, None) for each in objects]
        self._groups = [(objects, "matrix_world", slice(len(objects)))]
        for rig in objects:
            if rig.pose:
                first, bones, original = len(self._subjects), rig.pose.bones, rig.original
                self._subjects += [RotationOwner(original, name) for name in bones.keys()]  # noqa: SIM118
                self._groups.append((bones, "matrix", slice(first, len(self._subjects))))
        self._local, self._final = np.empty((2, frame_count, len(self._subjects), 16), np.float32)
        self._drivers = drivers
        self._holders = [_evaluated_holder(driver, depsgraph) for driver in drivers]
        self._getters = list(map(_getter, drivers, self._holders))
        self._values = np.zeros((frame_count, len(drivers)))

    def read(self, row: int) -> None:
        for items, final_name, columns in self._groups:
            items.foreach_get("matrix_basis", self._local[row, columns].ravel())
            items.foreach_get(final_name, self._final[row, columns].ravel())
        self._values[row] = [get() if get else 0 for get in self._getters]

    def samples(self) -> Samples:
        # Blender stores a matrix column by column.
        shape = len(self._local), -1, 4, 4
        local, final = (each.reshape(shape).swapaxes(2, 3) for each in (self._local, self._final))
        unplayed = [
            driver
            for driver, holder, get in zip(self._drivers, self._holders, self._getters, strict=True)
            if get is None or not holder.animation_data.drivers[driver.number].driver.is_valid
        ]
        return Samples(self._subjects, local, final, self._values, unplayed)


def _evaluated_holder(driver: Driver, depsgraph: Depsgraph) -> Any:
    """None if this depsgraph does not run the driver. Of scenes, it runs only its own."""
    if isinstance(driver.block, Scene):
        return depsgraph.scene_eval if driver.holder == bpy.context.scene else None
    holder = driver.holder.evaluated_get(depsgraph)
    return holder if holder.is_evaluated else None


def _getter(driver: Driver, holder: Any) -> Callable[[], float] | None:
    driven = holder and Property.at(holder, driver.fcurve.data_path)
    return driven.number_getter(driver.fcurve.array_index) if driven else None
