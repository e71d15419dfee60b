"""Live rebuilds, edited with Blender's own tools. The scenario's name follows ``--``."""

import sys
from itertools import pairwise
from pathlib import Path

import bpy
import numpy as np
from mathutils import Euler

sys.path.insert(0, str(Path(__file__).parent))
import driver
from driver import click, inside, module, move, press, region, screenshot, undo, until, wait

POSES = [1, 25, 49, 73]


def curves():
    action = bpy.data.objects["Camera"].animation_data.action
    return module("blender.compat").channelbags(action)[0].fcurves


def keys():
    return [
        (key.co[:], key.handle_left[:], key.handle_right[:], key.type)
        for curve in curves()
        if curve.data_path == "rotation_euler"
        for key in curve.keyframe_points
    ]


def poses():
    return [key.co.x for key in curves()[0].keyframe_points if key.type != "GENERATED"]


def fastest():
    """Degrees in a frame."""
    played = [Euler([c.evaluate(f) for c in curves()[:3]]).to_quaternion() for f in range(1, 74)]
    return max(np.degrees(a.rotation_difference(b).angle) for a, b in pairwise(played))


def assert_up_to_date():
    assert [f.describe() for f in module("blender.operations.scanning").scan("FILE")] == []


def assert_followed(rebuilt):
    """Turned by 25° on frame 25, the camera eases up to 4.5° a frame. Unfollowed, it jumps 27°."""
    assert keys() != rebuilt
    assert poses() == POSES, poses()
    assert 4 < fastest() < 5, fastest()


def smooth_camera():
    driver.open_panels("Rebuild as Slerp", closed=["Rotation"])
    yield from driver.build("camera_move")
    yield from click("timing='SMOOTH'")
    assert len(curves()[0].keyframe_points) > len(POSES)


def middle(kind):
    return region(kind).x + region(kind).width // 3, region(kind).y + region(kind).height // 2


def typed(kind, *names):
    for name in names:
        x, y = middle(kind)
        digit = {"ONE": "1", "TWO": "2", "FIVE": "5"}.get(name)
        driver.window().event_simulate(
            name, "PRESS", x=x, y=y, **({"unicode": digit} if digit else {})
        )
        driver.window().event_simulate(name, "RELEASE", x=x, y=y)
        yield from wait(1)


def select_frame(frame):
    for curve in curves():
        for key in curve.keyframe_points:
            chosen = key.co.x == frame
            key.select_control_point = key.select_left_handle = key.select_right_handle = chosen
    with inside():
        bpy.ops.ed.undo_push()


def auto_keying():
    yield from smooth_camera()
    with inside():
        bpy.context.scene.tool_settings.use_keyframe_insert_auto = True
        bpy.context.scene.frame_set(25)
        bpy.ops.ed.undo_push()
    driver.area().spaces.active.show_region_ui = False
    rebuilt = keys()

    yield from move(*middle("VIEW_3D"))
    yield from typed("VIEW_3D", "R", "Z", "TWO", "FIVE", "RET")
    yield from wait()
    edited = keys()
    assert_followed(rebuilt)
    assert_up_to_date()
    yield from undo()
    assert keys() == rebuilt
    yield from undo(shift=True)
    assert keys() == edited
    yield from driver.show_sidebar()
    yield from screenshot("live")


def dope_sheet():
    yield from smooth_camera()
    select_frame(49)
    rebuilt = keys()
    yield from move(*middle("DOPESHEET_EDITOR"))
    yield from typed("DOPESHEET_EDITOR", "G", "ONE", "TWO")
    yield from wait(8)
    assert len(keys()) == len(rebuilt), "nothing may change under a running tool"
    yield from typed("DOPESHEET_EDITOR", "RET")
    yield from until(lambda: not module("ui.live").is_waiting())
    first = keys()
    assert poses() == [1, 25, 61, 73]
    assert_up_to_date()

    yield from typed("DOPESHEET_EDITOR", "G", "FIVE", "ESC")
    yield from wait()
    assert keys() == first
    yield from typed("DOPESHEET_EDITOR", "G", "TWO", "RET")
    yield from wait()
    assert poses() == [1, 25, 63, 73]

    # This is what the redo panel runs once a value in it has changed.
    bpy.context.window_manager.operators[-1].properties.value = (-20, 0, 0, 0)
    with inside("DOPESHEET_EDITOR"):
        bpy.ops.ed.undo_redo("EXEC_DEFAULT", True)
    yield from wait()
    assert poses() == [1, 25, 41, 73]
    assert_up_to_date()
    for expected in (first, rebuilt):
        yield from undo()
        assert keys() == expected


def rebuild_redo_panel():
    yield from smooth_camera()
    smooth = keys()
    bpy.context.window_manager.operators[-1].properties.live = False
    with inside():
        bpy.ops.ed.undo_redo("EXEC_DEFAULT", True)
    yield from wait()
    assert keys() == smooth
    select_frame(49)
    yield from move(*middle("DOPESHEET_EDITOR"))
    yield from typed("DOPESHEET_EDITOR", "G", "ONE", "TWO", "RET")
    yield from until(lambda: "1 warning" in module("ui.refresh").findings(bpy.context).summary)
    yield from screenshot("stale")
    yield from click("remedy='UPDATE'")
    assert_up_to_date()


def second_window():
    """The camera is in the second window's scene alone, where timers cannot see it."""
    driver.open_panels("Rebuild as Slerp", closed=["Rotation"])
    yield from driver.build("camera_move")
    camera, first = bpy.data.objects["Camera"], driver.window().scene
    camera.keyframe_insert("location", frame=1)
    second = yield from driver.open_second_window()
    second.collection.objects.link(camera)
    first.collection.objects.unlink(camera)
    with driver.in_window(1):
        camera.select_set(True, view_layer=driver.window().view_layer)
        driver.window().view_layer.objects.active = camera
        yield from driver.show_sidebar()
        yield from click("timing='SMOOTH'")
        with inside():
            second.frame_set(25)
            bpy.ops.ed.undo_push()
        rebuilt = keys()
        yield from move(*middle("VIEW_3D"))
        yield from typed("VIEW_3D", "G", "X", "FIVE", "RET", "R", "Z", "TWO", "FIVE", "RET")
        with inside():
            bpy.ops.anim.keyframe_insert_by_name("EXEC_DEFAULT", True, type="Rotation")
        yield from wait(8)
        edited = keys()
        assert_followed(rebuilt)
        assert bpy.data.objects["Camera"].location.x == 5, "the unkeyed move has to stay"
        yield from undo()
        assert keys() == rebuilt
        yield from undo(shift=True)
        assert keys() == edited

        select_frame(49)
        yield from move(*middle("DOPESHEET_EDITOR"))
        yield from typed("DOPESHEET_EDITOR", "G", "ONE", "TWO", "RET")
        yield from until(lambda: not module("ui.live").is_waiting())
        assert poses() == [1, 25, 61, 73]
        assert_up_to_date()


def key_slider():
    """Dragging a value in the Graph Editor's sidebar is an edit that no operator runs."""
    yield from smooth_camera()
    driver.area().ui_type = "FCURVES"
    yield from wait()
    kind = "GRAPH_EDITOR"
    with inside(kind):
        bpy.ops.graph.select_all(action="DESELECT")
        bpy.ops.graph.view_all()
    yield from wait()
    x, y = region(kind).view2d.view_to_region(25, 50)
    yield from move(region(kind).x + x, region(kind).y + y)
    yield from press("LEFTMOUSE", region(kind).x + x, region(kind).y + y)
    driver.area(kind).spaces.active.show_region_ui = True
    yield from wait()
    region(kind, "UI").active_panel_category = "F-Curve"
    yield from wait(6)

    sidebar, manager = region(kind, "UI"), bpy.context.window_manager
    x, y = sidebar.x + int(sidebar.width * 0.62), sidebar.y + sidebar.height
    while manager.clipboard != "50°":
        # Ctrl+C copies the field under the mouse.
        y -= 10
        assert y > sidebar.y, manager.clipboard
        yield from move(x, y)
        yield from press("C", x, y, ctrl=True)
    values = []
    driver.window().event_simulate("LEFTMOUSE", "PRESS", x=x, y=y)
    for _ in range(14):
        x -= 3
        yield from move(x, y)
        yield from wait(3)
        values.append(curves()[2].evaluate(25))
    driver.window().event_simulate("LEFTMOUSE", "RELEASE", x=x, y=y)
    yield from move(*middle(kind))
    yield from wait(8)
    assert (np.diff(values[3:]) < 0).all(), values
    assert poses() == POSES
    assert_up_to_date()


def knight():
    """The whole character is posed and keyed at once, as animators do."""
    driver.open_panels("Rebuild as Slerp", closed=["Rotation"])
    yield from driver.open_knight()
    with inside():
        bpy.ops.object.mode_set(mode="POSE")
        bpy.ops.pose.select_all(action="SELECT")
        bpy.context.scene.frame_set(7)
    yield from driver.show_sidebar()
    yield from click("timing='CONSTANT_SPEED'")
    yield from move(*middle("VIEW_3D"))
    yield from typed("VIEW_3D", "R", "X", "ONE", "FIVE", "RET")
    posed = [bone.matrix.copy() for bone in bpy.data.objects["HumanArmature"].pose.bones]
    with inside():
        bpy.ops.anim.keyframe_insert_by_name("EXEC_DEFAULT", True, type="Rotation")
    yield from wait(8)
    bones = bpy.data.objects["HumanArmature"].pose.bones
    assert np.allclose([bone.matrix for bone in bones], posed, atol=1e-4)
    assert "stale_slerp" not in {
        f.kind.name for f in module("blender.operations.scanning").scan("ACTION")
    }
    assert len(module("ui.refresh").findings(bpy.context).rebuilt) > 8
    yield from screenshot("knight")


driver.start(globals()[sys.argv[-1]])
