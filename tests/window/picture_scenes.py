"""The scenes of the manual's pictures, run inside Blender."""

import sys
from pathlib import Path

import bpy
from mathutils import Euler

sys.path.insert(0, str(Path(__file__).parent))
import driver
from driver import area, inside, module, refreshed, screenshot, settings, show_sidebar, wait


def look(distance=7.5, center=(0.55, 0.3, 0), turn=(1.2, 0, 0.55)):
    space = area().spaces.active
    space.show_region_toolbar = space.show_region_tool_header = space.show_gizmo = False
    space.overlay.show_cursor = space.overlay.show_text = False
    view = space.region_3d
    view.view_distance, view.view_location, view.view_rotation = (
        distance,
        center,
        Euler(turn).to_quaternion(),
    )


def fill_window(kind="VIEW_3D"):
    with inside(kind):
        bpy.ops.screen.screen_full_area()
    yield from wait()


def knight(action, frame, bone="Foot.L", **view):
    rig = yield from driver.open_knight()
    rig.animation_data.action = bpy.data.actions[action]
    yield from driver.pose_all(rig)
    module("blender.compat").select_only(rig, bone)
    bpy.context.scene.frame_set(frame)
    yield from fill_window()
    look(**{"distance": 9, "center": (0, 0.5, 1.6), "turn": (1.35, 0, 1.2), **view})
    settings().scope, settings().show_overlay = "RIG", True
    yield from show_sidebar()
    yield from refreshed()
    return rig


def overview():
    driver.open_panels(closed=["Rotation"])
    yield from knight("Roll", 24, center=(0, -0.9, 1.3), distance=10)
    yield from screenshot("overview")
    area().spaces.active.show_region_ui = False
    area().spaces.active.overlay.show_bones = False
    look(8.5, (0, -1.1, 1.6), (1.45, 0, 1.45))
    settings().show_ghosts = settings().show_axis = False
    for state in ("before", "after"):
        for number in range(25):
            module("blender.playing.sampler").set_time(bpy.context.scene, 23 + number / 12.1)
            yield from screenshot(f"{state}_{number + 1:02}")
        with inside():
            bpy.ops.quat_tools.fix_all()
        yield from refreshed()


def game():
    driver.open_panels(closed=["Rotation"])
    yield from knight("Run", 18, center=(0, 0.9, 2.4), distance=11)
    with inside():
        bpy.ops.quat_tools.fix_all(scope="RIG")
    settings().game, settings().show_overlay = True, False
    yield from refreshed()
    yield from screenshot("game")


def compare():
    driver.open_panels("Compare", "Euler Orders", closed=["Rotation", "Findings"])
    yield from knight("Run", 6, "UpperArm.L", center=(0, 0.3, 3.3), distance=8, turn=(1.3, 0, 1.3))
    settings().show_axis = False
    yield from screenshot("compare")


def gimbal():
    driver.open_panels(closed=["Rotation"])
    rig = yield from knight("Idle", 10, "UpperArm.R", center=(0, -0.4, 3.6), turn=(1.3, 0, -0.9))
    arm = rig.pose.bones["UpperArm.R"]
    rig.animation_data.action, arm.rotation_mode = None, "XYZ"
    for frame, angles in {1: (0, 1.05, 0), 25: (1.4, 2.1, 0.2)}.items():
        arm.rotation_euler = angles
        arm.keyframe_insert("rotation_euler", frame=frame)
    rig.animation_data.action.name = "Reach"
    bpy.context.scene.frame_set(10)
    settings().show_rings, settings().show_ghosts, settings().show_axis = True, False, False
    settings().scope, settings().trace_axis = "ACTION", "X"
    yield from refreshed()
    yield from screenshot("gimbal")


def pose_flip():
    driver.open_panels(closed=["Rotation"])
    for each in list(bpy.data.objects):
        bpy.data.objects.remove(each)
    with inside():
        bpy.ops.preferences.addon_enable(module="rigify")
        bpy.ops.object.armature_basic_human_metarig_add()
        bpy.ops.pose.rigify_generate()
    bpy.data.objects.remove(bpy.data.objects["metarig"])
    rig = bpy.data.objects["rig"]
    for collection in rig.data.collections_all:
        collection.is_visible = collection.name in ("DEF", "Leg.L (IK)")
    rig.pose.bones["thigh_parent.L"]["pole_vector"] = True
    foot, pole = rig.pose.bones["foot_ik.L"], rig.pose.bones["thigh_ik_target.L"]
    to_pole = pole.bone.head_local - rig.data.bones["DEF-thigh.L"].head_local
    kick = pole.bone.head_local - 0.25 * to_pole - foot.bone.head_local
    for frame, share in ((1, 0), (24, 1.3)):
        foot.location = foot.bone.matrix_local.to_3x3().inverted() @ (share * kick)
        foot.keyframe_insert("location", frame=frame)
    rig.animation_data.action.name = "Kick"
    yield from fill_window()
    look(2.9, (0, 0.1, 0.95), (1.4, 0, 1.15))
    yield from show_sidebar()
    with inside():
        bpy.ops.quat_tools.check_playback()
    yield from wait(8)
    yield from driver.click("quat_tools.go_to_finding", 0.2)
    yield from screenshot("pose_flip")


def editors():
    driver.open_panels("Display", closed=["Findings"])
    rig = yield from driver.open_knight()
    rig.animation_data.action = bpy.data.actions["Roll"]
    yield from driver.pose_all(rig)
    module("blender.compat").select_only(rig, "Foot.L")
    bpy.context.scene.frame_set(12)
    with inside():
        bpy.ops.screen.area_split(direction="HORIZONTAL", factor=0.5)
    yield from wait()
    views = (each for each in driver.window().screen.areas if each.type == "VIEW_3D")
    lower, upper = sorted(views, key=lambda each: each.y)
    area("DOPESHEET_EDITOR").ui_type = "NLA_EDITOR"
    lower.ui_type, upper.ui_type = "DOPESHEET", "FCURVES"
    lower.spaces.active.show_region_ui = False
    settings().show_speed = True
    yield from show_sidebar("GRAPH_EDITOR")
    with inside("GRAPH_EDITOR"):
        for curve in bpy.context.visible_fcurves:
            curve.select = "rotation" in curve.data_path
            curve.hide = not curve.select
        bpy.ops.graph.view_all()
    with inside("DOPESHEET_EDITOR"):
        bpy.ops.action.view_all()
        for curve in bpy.context.visible_fcurves:
            curve.select = False
            for key in curve.keyframe_points:
                key.select_control_point = False
    yield from refreshed()
    yield from screenshot("editors")


def rebuild():
    driver.open_panels("Rebuild as Slerp", closed=["Rotation"])
    rig = yield from knight("Run", 8, center=(0, 0.4, 2.6), distance=12)
    yield from driver.pose_all(rig)
    settings().scope, settings().show_overlay = "ACTION", False
    yield from refreshed()
    yield from driver.click("timing='KEEP_EASING'")
    # Open the redo panel.
    corner = driver.region(part="HUD").x + 60, driver.region(part="HUD").y + 14
    yield from driver.move(*corner)
    yield from driver.press("LEFTMOUSE", *corner)
    yield from wait(12)
    yield from screenshot("rebuild")


driver.start(globals()[sys.argv[-1]])
