"""The demo: a small scene with typical faults, checked and fixed."""

from collections.abc import Iterator
from os.path import lexists
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Object, Scene

from .. import core
from ..blender import compat
from ..blender.files import blend_file
from ..blender.operations import repairing, scanning
from ..blender.operations.aircraft import add_example, key_rotation, new_aircraft
from ..blender.playing.sampler import set_time
from ..blender.reading.users import animation_of
from ..core import Array
from ..tracks.model import RefusalError
from ..tracks.repairs import fix_all

_LAST_FRAME = 49


def _yaw(degrees: float) -> Array:
    return core.from_axis_angle((0, 0, 1), np.radians(degrees))


def build(scene: Scene) -> list[Object]:
    collection = scene.collection
    compass = new_aircraft(collection, "Compass", "XYZ")
    headings = {1: 170, 25: -170, 49: -150}
    key_rotation(compass, {frame: np.radians((0, 0, z)) for frame, z in headings.items()})
    backflip = new_aircraft(collection, "Wide Turn")
    key_rotation(backflip, {1: _yaw(0), 49: _yaw(200)})
    fan = new_aircraft(collection, "Fan")
    key_rotation(fan, {1 + 6 * quarter: _yaw(90 * quarter) for quarter in range(5)})
    for fcurve in compat.channelbags(animation_of(fan).action)[0].fcurves:
        cycles = fcurve.modifiers.new("CYCLES")
        cycles.mode_before = cycles.mode_after = "REPEAT_OFFSET"
    aircraft = add_example(collection)
    objects = [aircraft, compass, backflip, fan]
    for place, each in zip((0, -4, 4, 8), objects, strict=True):
        each.location = (place, 0, 0)
    scene.frame_end = _LAST_FRAME
    view_layer = scene.view_layers[0]
    view_layer.update()
    aircraft.select_set(True)
    view_layer.objects.active = aircraft
    return objects


def _played_degrees(scene: Scene, objects: list[Object]) -> Array:
    matrices = []
    for frame in np.arange(1, _LAST_FRAME + 0.01, 0.125).tolist():
        set_time(scene, frame)
        matrices.append([np.array(each.matrix_world) for each in objects])
    scene.frame_set(1)
    poses = core.from_matrix(matrices)
    return np.asarray(np.degrees(core.angle_between(poses[:-1], poses[1:]).sum(axis=0)))


def run(folder: Path) -> Iterator[str]:
    faulty, fixed = folder / "demo.blend", folder / "demo_fixed.blend"
    if lexists(faulty) or lexists(fixed):
        raise RefusalError("it already holds a demo: choose another folder")
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scene = bpy.data.scenes[0]
    objects = build(scene)
    before = _played_degrees(scene, objects)
    blend_file.save_as(faulty)
    yield f"Saved a scene with typical faults as {faulty}"
    yield ""
    for finding in scanning.scan("FILE"):
        yield f"  {finding.severity.name.lower():8}{finding.describe()}"

    report = repairing.repair(repairing.in_scope("FILE"), fix_all)
    after = _played_degrees(scene, objects)
    blend_file.save_as(fixed)
    yield ""
    yield f"{report.summary()}, and saved the result as {fixed}"
    yield ""
    yield f"  {'Rotation as Blender plays it':30}{'before':>8}{'after':>8}"
    for each, old, new in zip(objects, before, after, strict=True):
        yield f"  {each.name:30}{old:7.0f}°{new:7.0f}°"
    yield ""
    yield "The wide turn may be deliberate, so it was kept. The fan no longer drifts to a halt."
