"""A raw take, cleaned from the Clean Up panel. The take's file name follows ``--``."""

import sys
from pathlib import Path

import bpy
from mathutils import Euler

sys.path.insert(0, str(Path(__file__).parent))
import driver
from driver import click, inside, module, refreshed, screenshot, undo, wait


def rotation_keys():
    (channelbag,) = module("blender.compat").channelbags(bpy.data.actions[0])
    return sum(len(c.keyframe_points) for c in channelbag.fcurves if "rotation" in c.data_path)


def faults():
    findings = module("blender.operations.scanning").scan("FILE")
    return sorted({finding.kind.name for finding in findings if finding.severity.name != "NOTE"})


def frame_the_figure(rig):
    points = [rig.matrix_world @ bone.head for bone in rig.pose.bones]
    low, high = (
        [pick(point[axis] for point in points) for axis in range(3)] for pick in (min, max)
    )
    space = driver.area().spaces.active
    space.show_region_toolbar = space.show_region_tool_header = space.show_gizmo = False
    space.overlay.show_cursor = space.overlay.show_text = False
    view, height = space.region_3d, high[2] - low[2]
    view.view_location = [(a + b) / 2 for a, b in zip(low, high, strict=True)]
    view.view_location.x += height / 4
    view.view_distance, view.view_rotation = 2.2 * height, Euler((1.4, 0, 0.2)).to_quaternion()


def clean_up():
    driver.open_panels("Clean Up", closed=["Rotation"])
    rig = driver.import_take(sys.argv[-1])
    with inside():
        bpy.context.scene.frame_set(int(sum(bpy.data.actions[0].frame_range) / 2))
        frame_the_figure(rig)
        bpy.ops.ed.undo_push()
        bpy.ops.screen.screen_full_area()
    yield from driver.show_sidebar()
    yield from refreshed()
    raw_keys, raw_faults = rotation_keys(), faults()
    assert raw_faults
    yield from screenshot("raw")
    for operator in ("fix_all", "fix_pops", "denoise", "reduce_keys"):
        # With no rows on show, the steps are in view.
        driver.settings().filter_text = "no such bone"
        yield from wait()
        before = rotation_keys()
        yield from click(f"quat_tools.{operator}")
        yield from refreshed()
    driver.settings().filter_text = ""
    assert faults() == [], faults()
    assert rotation_keys() < raw_keys / 5, (raw_keys, rotation_keys())
    yield from screenshot("clean_up")
    yield from undo()
    assert rotation_keys() == before


driver.start(clean_up)
