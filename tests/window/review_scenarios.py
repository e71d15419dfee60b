"""Reviewing real characters at 1080p, with all bones selected. The name follows ``--``."""

import json
import sys
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).parent))
import driver
from driver import area, click, inside, module, refreshed, region, screenshot, settings, undo, wait


def rows_in_view():
    """For each row of the list, the height at which the window shows it."""
    heights = {}
    for y, command in (yield from driver.commands(0.2)):
        if "go_to_finding" in command and "then=" not in command:
            heights.setdefault(int(command.rpartition("number=")[2].rstrip(")")), y)
    return heights


def listed():
    return module("ui.listing").listing(bpy.context, module("ui.refresh").findings(bpy.context))


def take():
    yield from driver.pose_all(driver.import_take("cmu_05_06.bvh"))
    settings().show_overlay = settings().frame_bone = True
    yield from driver.show_sidebar()
    yield from refreshed()
    before, count = (yield from rows_in_view()), len(listed().rows)
    assert len(before) >= 10, before
    for _ in range(3):
        yield from click("quat_tools.next_finding", 0.6)
        yield from refreshed()
    finding = listed().rows[2].finding
    assert bpy.context.scene.frame_current == finding.start
    assert bpy.context.view_layer.objects.active.data.bones.active.name == finding.target
    assert (yield from rows_in_view()) == before
    yield from click("quat_tools.ignore_finding")
    yield from refreshed()
    assert len(listed().rows) == count - 1
    yield from undo()
    yield from refreshed()
    assert len(listed().rows) == count


def sheep():
    """Its shortest bone, with the whole animal in view."""
    yield from driver.open_file(driver.WORK / "yofrankie_sheep.blend")
    rig = bpy.data.objects["SheepNoLogic_proxy"]
    rig.animation_data.action = bpy.data.actions["sheepcute_run"]
    yield from driver.pose_all(rig)
    keyed = [b for b in rig.data.bones if any(b.name in c.data_path for c in rotations(rig))]
    rig.data.bones.active = min(keyed, key=lambda bone: bone.length)
    settings().show_overlay = True
    yield from refreshed()
    yield from screenshot("sheep")


def rotations(rig):
    (channelbag,) = module("blender.compat").channelbags(rig.animation_data.action)
    return [curve for curve in channelbag.fcurves if "rotation" in curve.data_path]


def editors():
    rig = yield from driver.open_knight()
    rig.animation_data.action = bpy.data.actions["Roll"]
    yield from driver.pose_all(rig)
    bpy.context.scene.frame_set(0)
    rig.data.bones.active = rig.data.bones["Foot.L"]
    area().ui_type = "FCURVES"
    yield from wait()
    with inside("GRAPH_EDITOR"):
        bpy.ops.graph.select_all(action="SELECT")
        bpy.ops.graph.view_all()
    settings().show_bands = False
    yield from screenshot("plain_graph")
    settings().show_speed = True
    yield from refreshed()
    yield from screenshot("speed_plot")

    area("DOPESHEET_EDITOR").ui_type = "INFO"
    area("GRAPH_EDITOR").ui_type = "DOPESHEET"
    settings().show_bands, feet = True, {}
    for mode in ("DOPESHEET", "ACTION"):
        area("DOPESHEET_EDITOR").spaces.active.mode = mode
        yield from wait()
        with inside("DOPESHEET_EDITOR"):
            bpy.ops.action.view_all()
            bpy.ops.action.select_all(action="DESELECT")
        for curve in rotations(rig):
            curve.select = False
        yield from refreshed()
        yield from screenshot(mode)
        feet[mode] = list(rows_of_feet(rig))
    (driver.WORK / "feet.json").write_text(json.dumps(feet))


def rows_of_feet(rig):
    """Points on the screen within the flip, each with whether Blender has a foot's row there."""
    keys = region("DOPESHEET_EDITOR")
    x = keys.view2d.view_to_region(24.4, 0, clip=False)[0]
    curves = rotations(rig)
    for y in range(keys.height - 50, keys.height - 500, -3):
        with inside("DOPESHEET_EDITOR"):
            bpy.ops.action.select_box(xmin=-keys.width, xmax=keys.width, ymin=y, ymax=y, mode="SET")
        hit = [c.data_path for c in curves if c.keyframe_points[0].select_control_point]
        is_foot = len(hit) == 1 and '"Foot.' in hit[0]
        yield keys.x + x, driver.window().height - 1 - keys.y - y, is_foot


driver.start(globals()[sys.argv[-1]])
