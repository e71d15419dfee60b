"""The scenes of the manual's pictures, run inside Blender."""

import sys
from pathlib import Path

import bpy
from mathutils import Euler

sys.path.insert(0, str(Path(__file__).parent))
import driver
from driver import area, inside, module, screenshot, settings, show_sidebar, wait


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


def aircraft():
    yield from driver.add_example()
    yield from fill_window()
    look()
    yield from show_sidebar()


def overview():
    yield from aircraft()
    yield from screenshot("overview")
    area().spaces.active.show_region_ui = False
    look(center=(0, 0, 0), distance=6)
    settings().show_ghosts = settings().show_axis = False
    for state in ("before", "after"):
        for frame in range(1, 26):
            bpy.context.scene.frame_set(min(frame, 24), subframe=0.99 * (frame == 25))
            yield from screenshot(f"{state}_{frame:02}")
        with inside():
            bpy.ops.quat_tools.fix_all()
        yield from wait(8)


def compare(theme="", scale=1.0):
    driver.open_panels("Compare", "Euler Orders", closed=["Rotation", "Findings"])
    bpy.context.preferences.view.ui_scale = scale
    if theme:
        preset = bpy.utils.preset_find(theme, "interface_theme", ext=".xml")
        bpy.ops.script.execute_preset(
            filepath=preset, menu_idname="USERPREF_MT_interface_theme_presets"
        )
        bpy.context.preferences.themes[0].view_3d.space.gradients.high_gradient = (0.8, 0.8, 0.8)
    yield from aircraft()
    with inside():
        bpy.ops.quat_tools.fix_all()
    settings().compare_range = "ACTION"
    yield from screenshot(sys.argv[-1])


def compare_light():
    yield from compare("Blender_Light", 2.0)


def findings():
    driver.open_panels(closed=["Rotation"])
    for each in list(bpy.data.objects):
        bpy.data.objects.remove(each)
    module("cli.demo").build(bpy.context.scene)
    bpy.context.scene.frame_set(12)
    yield from fill_window()
    look(18, (4, 0, 0), (1.05, 0, 0.1))
    settings().scope = "SCENE"
    yield from show_sidebar()
    yield from screenshot("findings")


def gimbal():
    driver.open_panels("Overlay", closed=["Rotation"])
    yield from aircraft()
    owner = bpy.context.view_layer.objects.active
    owner.animation_data_clear()
    owner.rotation_mode = "XYZ"
    module("blender.operations.aircraft").key_rotation(
        owner, {1: (0, 1.05, 0), 25: (1.4, 2.1, 0.2)}
    )
    bpy.context.scene.frame_set(10)
    settings().show_rings, settings().show_ghosts, settings().show_axis = True, False, False
    settings().trace_axis = "X"
    look(6)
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
    yield from driver.click("quat_tools.go_to_flip", 0.2)
    yield from screenshot("pose_flip")


def graph_editor():
    driver.open_panels("Single Repairs", "Rebuild as Slerp", "Direction and Mode", "Display")
    yield from driver.add_example()
    area().ui_type = "FCURVES"
    yield from fill_window("GRAPH_EDITOR")
    settings().show_speed = True
    yield from show_sidebar("GRAPH_EDITOR")
    with inside("GRAPH_EDITOR"):
        bpy.ops.graph.select_all(action="DESELECT")
        bpy.ops.graph.view_all()
        bpy.ops.view2d.zoom_out(zoomfacx=0, zoomfacy=-0.35)
        bpy.ops.view2d.pan(deltay=-130)
    yield from screenshot("graph_editor")


def rebuild():
    driver.open_panels("Rebuild as Slerp", closed=["Rotation"])
    yield from aircraft()
    settings().show_overlay = False
    yield from driver.click("timing='KEEP_EASING'")
    # Open the redo panel.
    corner = driver.region(part="HUD").x + 60, driver.region(part="HUD").y + 14
    yield from driver.move(*corner)
    yield from driver.press("LEFTMOUSE", *corner)
    yield from wait(12)
    yield from screenshot("rebuild")


driver.start(globals()[sys.argv[-1]])
