"""What the window tests do inside Blender. The scenario's name follows ``--``."""

import sys
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).parent))
import driver
from driver import (
    add_example,
    click,
    inside,
    module,
    screenshot,
    settings,
    show_sidebar,
    undo,
    until,
    wait,
)


def values():
    channelbags = module("blender.compat").channelbags
    curves = [
        curve
        for action in bpy.data.actions
        for channelbag in channelbags(action)
        for curve in channelbag.fcurves
    ]
    return [
        (k.co[:], k.handle_left[:], k.handle_right[:]) for c in curves for k in c.keyframe_points
    ]


def summary():
    results = module("ui.refresh").findings(bpy.context)
    return results.summary if results else ""


def errors():
    return [f for f in module("blender.operations.scanning").scan("FILE") if f.severity == 0]


def fix_and_undo():
    driver.open_panels("Single Repairs", closed=["Rotation"])
    yield from add_example()
    yield from show_sidebar()
    yield from until(lambda: "1 error" in summary())
    flipped = values()
    for button in ("fix_signs", "fix_finding"):
        yield from click(f"quat_tools.{button}", 0.15)
        assert values() != flipped
        assert not errors()
        yield from until(lambda: "is clean" in summary())
        yield from undo()
        assert values() == flipped
        yield from until(lambda: "1 error" in summary())


def knight():
    driver.open_panels("Single Repairs", closed=["Rotation"])
    yield from driver.open_file(driver.WORK / "quaternius_knight.blend")
    rig = bpy.data.objects["HumanArmature"]
    with inside():
        module("blender.operations.navigation").select(
            bpy.context.view_layer, rig, None, alone=True
        )
    yield from show_sidebar()
    yield from until(lambda: summary() == "The keys of Idle are clean; 4 flips in 2 other actions")
    yield from click("scan(scope='RIG')")
    yield from click("assign=True", 0.7)
    rig = bpy.data.objects["HumanArmature"]
    assert (rig.animation_data.action.name[:4], bpy.context.scene.frame_current) == ("Roll", 24)
    assert rig.data.bones.active.name == "Foot.L"
    flipped = values()
    yield from click("quat_tools.fix_signs")
    assert not errors()
    yield from undo()
    assert values() == flipped


def overlay():
    yield from add_example()
    settings().show_overlay = False
    yield from screenshot("off")
    settings().show_overlay = True
    yield from screenshot("on")
    with inside():
        bpy.context.scene.frame_set(1)
    yield from screenshot("before_edit")
    # A later key, so that the object itself stays where it is.
    (channelbag,) = module("blender.compat").channelbags(bpy.data.actions[0])
    channelbag.fcurves[1].keyframe_points[1].co_ui.y = 0.9
    yield from wait(8)
    yield from screenshot("after_edit")
    with inside():
        bpy.ops.preferences.addon_disable(module=driver.PACKAGE)
    yield from screenshot("disabled")


def hard_use():
    driver.open_panels(
        "Compare", "Euler Orders", "Overlay", "Display", "Rebuild as Slerp", "Direction and Mode"
    )
    driver.area("DOPESHEET_EDITOR").ui_type = "FCURVES"
    yield from add_example()
    settings().show_rings = settings().show_speed = True
    yield from show_sidebar()
    yield from show_sidebar("GRAPH_EDITOR")
    flipped = values()
    with inside():
        bpy.ops.quat_tools.rebuild_slerp("EXEC_DEFAULT", True)
    rebuilt = values()
    for _ in range(50):
        for operator, expected in ((bpy.ops.ed.undo, flipped), (bpy.ops.ed.redo, rebuilt)):
            with inside():
                operator()
            yield from wait(1)
            assert values() == expected
    for operator in (
        bpy.ops.object.editmode_toggle,
        bpy.ops.object.editmode_toggle,
        bpy.ops.object.delete,
        bpy.ops.ed.undo,
    ):
        with inside():
            operator("EXEC_DEFAULT", True)
        yield from wait()
    with inside():
        bpy.ops.wm.save_as_mainfile(filepath=str(driver.WORK / "saved.blend"))
    yield from driver.open_file(driver.WORK / "saved.blend")
    yield from until(lambda: "is clean" in summary())


driver.start(globals()[sys.argv[-1]])
