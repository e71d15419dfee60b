"""What the window tests do inside Blender. The scenario's name follows ``--``."""

import json
import sys
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).parent))
import driver
from driver import (
    add_example,
    build,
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
    yield from driver.open_knight()
    yield from show_sidebar()
    yield from until(lambda: summary() == "The keys of Idle are clean; 4 flips in 2 other actions")
    yield from click("scan(scope='RIG')")
    yield from click("then='ASSIGN'")
    rig = bpy.data.objects["HumanArmature"]
    assert (rig.animation_data.action.name[:4], bpy.context.scene.frame_current) == ("Roll", 24)
    assert rig.data.bones.active.name == "Foot.L"
    flipped = values()
    yield from click("quat_tools.fix_signs")
    assert not errors()
    yield from undo()
    assert values() == flipped


def wrong_mode():
    driver.open_panels(closed=["Rotation"])
    yield from driver.open_knight()

    def modes():
        return [bone.rotation_mode for bone in bpy.data.objects["HumanArmature"].pose.bones]

    rig = bpy.data.objects["HumanArmature"]
    for bone in rig.pose.bones:
        bone.rotation_mode = "XYZ"
    with inside():
        bpy.ops.ed.undo_push()
    yield from show_sidebar()
    yield from until(lambda: "errors" in summary())
    yield from screenshot("wrong_mode")
    ignored = [
        f.target for f in module("blender.operations.scanning").scan("ACTION") if not f.severity
    ]
    yield from click("quat_tools.fix_every")
    assert modes().count("QUATERNION") == len(ignored) > 1
    yield from until(lambda: "errors" not in summary().partition(";")[0])
    yield from undo()
    assert set(modes()) == {"XYZ"}


def watch_panels():
    """What each panel last drew for each view layer. Asking the add-on would start its work."""
    drawn = {}

    def watch(panel):
        real = panel.paragraph

        def paragraph(layout, context, text, *rest):
            key = panel.__name__.rpartition(".")[2], context.scene.name, context.view_layer.name
            if text != "Speeds are per frame":
                drawn[key] = text
            real(layout, context, text, *rest)

        panel.paragraph = paragraph

    def draw_counts(layout, results, scope):
        drawn["findings", bpy.context.scene.name, bpy.context.view_layer.name] = results.summary
        real_counts(layout, results, scope)

    findings = module("ui.panels.findings")
    real_counts, findings._draw_counts = findings._draw_counts, draw_counts
    watch(findings)
    watch(module("ui.panels.compare"))
    return drawn


def second_window():
    driver.open_panels("Compare", closed=["Rotation"])
    drawn = watch_panels()
    yield from add_example()
    settings().show_overlay = False
    yield from show_sidebar()
    scene = yield from driver.open_second_window()

    def shows(panel, text, scene="Second", layer="ViewLayer"):
        yield from until(lambda: text in drawn.get((panel, scene, layer), ""))

    with driver.in_window(1):
        yield from show_sidebar()
        yield from shows("findings", "Nothing is selected")
        with inside():
            bpy.ops.object.empty_add()
        prop = scene.objects[0]
        prop.name = "Prop"
        for frame, angle in ((3, 0), (17, 1)):
            prop.rotation_euler.z = angle
            prop.keyframe_insert("rotation_euler", frame=frame)
        yield from shows("findings", "PropAction is clean")
        yield from shows("compare", "Prop, 3–17")
        prop.rotation_euler.z = 4
        prop.keyframe_insert("rotation_euler", frame=17)
        yield from shows("findings", "PropAction: 1 note")
        settings().show_overlay = True
        yield from screenshot("second_window")
        settings().show_overlay = False
    assert "1 error" in drawn["findings", "Scene", "ViewLayer"]
    assert drawn["compare", "Scene", "ViewLayer"].startswith(
        driver.window().view_layer.objects.active.name
    )

    # The same scene through another view layer, which has a selection of its own.
    with driver.in_window(1):
        first = driver.window().scene = bpy.data.scenes["Scene"]
        yield from wait()
        other = driver.window().view_layer = first.view_layers.new("Other")
        for each in first.objects:
            each.select_set(False, view_layer=other)
        yield from shows("findings", "Nothing is selected", "Scene", "Other")
        assert "1 error" in drawn["findings", "Scene", "ViewLayer"]
        driver.area().spaces.active.show_region_ui = False
        yield from wait(12)

    # Its last redraw is still owed one refresh. After that, a closed sidebar costs nothing.
    refresh, scanned = module("ui.refresh"), []
    refresh.invalidate()
    yield from until(lambda: not bpy.app.timers.is_registered(refresh.tick))
    real = refresh.ResultsBuilder

    def builder(cache, view_layer, *settings):
        scanned.append(view_layer.name)
        return real(cache, view_layer, *settings)

    refresh.ResultsBuilder = builder
    with inside():
        bpy.ops.quat_tools.fix_all("EXEC_DEFAULT", True)
    yield from shows("findings", "is clean", "Scene")
    yield from wait(8)
    assert set(scanned) == {"ViewLayer"}
    with driver.in_window(1), inside():
        bpy.ops.wm.window_close()
    yield from wait()
    with inside():
        bpy.ops.ed.undo()
    yield from shows("findings", "1 error", "Scene")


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


def flips():
    return module("ui.played").flips()


def check_playback():
    yield from click("quat_tools.check_playback")
    yield from until(lambda: module("ui.played").progress() is None)
    yield from wait()


def verdict():
    return module("ui.played").verdict(bpy.context, settings().scope, frozenset()).text


def pose_flips():
    """Each scene is checked from the panel, and its first row is clicked."""
    driver.open_panels(closed=["Rotation"])
    for name, rows in json.loads((driver.WORK / "rows.json").read_text()).items():
        yield from build(name)
        yield from check_playback()
        assert sorted([f.target.name, f.start, f.cause.type] for f in flips()) == rows, name
        yield from screenshot(f"{name}_listed")
        yield from click("quat_tools.go_to_finding", 0.2)
        assert bpy.context.scene.frame_current == flips()[0].start
        assert "out of date" not in verdict()
        yield from screenshot(name)


def cure_and_undo():
    driver.open_panels(closed=["Rotation"])
    yield from build("camera_passes_overhead")
    yield from check_playback()

    def stack():
        return [(each.type, each.mute) for each in bpy.data.objects["Camera"].constraints]

    yield from click("quat_tools.cure_flip")
    assert (stack(), flips()) == ([("TRACK_TO", True), ("DAMPED_TRACK", False)], [])
    yield from undo()
    assert stack() == [("TRACK_TO", False)]
    yield from check_playback()
    assert len(flips()) == 1
    bpy.data.objects["Target"].location.x = 1
    yield from until(lambda: "out of date" in verdict())

    # Far more than any machine could finish before the key is pressed.
    bpy.context.scene.frame_end = 1_000_000
    for _ in range(300):
        copy = bpy.data.objects["Camera"].copy()
        bpy.context.scene.collection.objects.link(copy)
        copy.select_set(True)
    yield from wait(8)
    yield from click("quat_tools.check_playback")
    yield from until(lambda: 0 < module("ui.played").progress() < 1)
    yield from screenshot("running")
    yield from driver.press("ESC", 300, 300)
    yield from until(lambda: module("ui.played").progress() is None)
    assert ("out of date" in verdict(), len(bpy.data.scenes)) == (True, 1)


driver.start(globals()[sys.argv[-1]])
