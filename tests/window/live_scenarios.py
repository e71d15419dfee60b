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


def smooth_camera():
    driver.open_panels("Rebuild as Slerp", closed=["Rotation"])
    yield from driver.build("camera_move")
    yield from click("timing='SMOOTH'")
    assert len(curves()[0].keyframe_points) > len(POSES)


def middle(kind):
    return region(kind).x + region(kind).width // 3, region(kind).y + region(kind).height // 2


def typed(kind, *names):
    for name in names:
        text = {"ONE": "1", "TWO": "2", "FIVE": "5"}.get(name)
        yield from press(name, *middle(kind), **({"unicode": text} if text else {}))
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
    assert (edited != rebuilt, poses(), 3 < fastest() < 4) == (True, POSES, True)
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
        bpy.ops.ed.undo_redo()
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
        bpy.ops.ed.undo_redo()
    yield from wait()
    assert keys() == smooth
    select_frame(49)
    yield from move(*middle("DOPESHEET_EDITOR"))
    yield from typed("DOPESHEET_EDITOR", "G", "ONE", "TWO", "RET")
    yield from until(lambda: "1 warning" in module("ui.refresh").findings(bpy.context).summary)
    yield from screenshot("stale")
    yield from click("remedy='UPDATE'")
    assert_up_to_date()


driver.start(globals()[sys.argv[-1]])
