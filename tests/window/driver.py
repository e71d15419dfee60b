"""Runs inside a windowed Blender, and works it with simulated input.

A scenario is a generator. Each `yield` lets Blender handle its events and redraw.
"""

import os
import sys
import traceback
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

import bpy

PACKAGE = "bl_ext.user_default.quat_tools"
WORK = Path(os.environ["QUAT_TOOLS_WORK"])
_chosen = [0]


def module(name):
    return import_module(f"{PACKAGE}.quat_tools.{name}")


def window():
    return bpy.context.window_manager.windows[_chosen[-1]]


@contextmanager
def in_window(index):
    """Have all the other helpers work on this window instead of the first."""
    _chosen.append(index)
    try:
        yield
    finally:
        _chosen.pop()


def settings():
    return bpy.context.window_manager.quat_tools


def area(kind="VIEW_3D"):
    return next(area for area in window().screen.areas if area.type == kind)


def region(kind="VIEW_3D", part="WINDOW"):
    return next(region for region in area(kind).regions if region.type == part)


def inside(kind="VIEW_3D"):
    return bpy.context.temp_override(window=window(), area=area(kind), region=region(kind))


def wait(redraws=4):
    for _ in range(redraws):
        for each in window().screen.areas:
            each.tag_redraw()
        yield


def until(condition):
    for _ in range(100):
        if condition():
            return
        yield
    raise AssertionError("waited in vain")


def move(x, y):
    for nudge in (1, 0):
        window().event_simulate("MOUSEMOVE", "NOTHING", x=x + nudge, y=y)
        yield


def press(key, x, y, **modifiers):
    for value in ("PRESS", "RELEASE"):
        window().event_simulate(key, value, x=x, y=y, **modifiers)
    yield


def undo(**modifiers):
    spot = region().x + 200, region().y + 200
    yield from move(*spot)
    yield from press("Z", *spot, ctrl=True, **modifiers)
    yield from wait(2)


def commands(across=0.3, kind="VIEW_3D", until_found=None):
    """Give the height and the Python command of the sidebar's buttons, from the top.

    Ctrl+C over a button copies its command, which finds it wherever the layout has put it.
    """
    sidebar, manager, found = region(kind, "UI"), bpy.context.window_manager, []
    x = sidebar.x + int(sidebar.width * across)
    for y in range(sidebar.y + sidebar.height - 30, sidebar.y, -15):
        manager.clipboard = " "
        window().event_simulate("MOUSEMOVE", "NOTHING", x=x + 1, y=y)
        window().event_simulate("MOUSEMOVE", "NOTHING", x=x, y=y)
        yield from press("C", x, y, ctrl=True)
        found.append((y, manager.clipboard))
        if until_found and until_found in manager.clipboard:
            break
    return found


def click(command, across=0.3, kind="VIEW_3D"):
    """Click the first sidebar button whose Python command has this text."""
    *_, (y, found) = yield from commands(across, kind, command)
    assert command in found, f"no button runs {command}"
    sidebar = region(kind, "UI")
    yield from press("LEFTMOUSE", sidebar.x + int(sidebar.width * across), y)
    yield from move(region(kind).x + 200, region(kind).y + 200)
    yield from wait()


def refreshed():
    yield from wait(8)
    yield from until(lambda: module("ui.refresh").scan_progress() is None)


def open_panels(*labels, closed=()):
    """Must come before the sidebar is first drawn, as Blender then remembers each panel."""
    classes = module("ui.panels").CLASSES
    for panel in reversed(classes):
        bpy.utils.unregister_class(panel)
    for panel in classes:
        if panel.bl_label in (*labels, *closed):
            panel.bl_options = {"DEFAULT_CLOSED"} if panel.bl_label in closed else set()
        bpy.utils.register_class(panel)


def show_sidebar(kind="VIEW_3D"):
    area(kind).spaces.active.show_region_ui = True
    yield from wait()
    region(kind, "UI").active_panel_category = "Quat Tools"
    yield from wait(6)


def open_file(path):
    with inside():
        bpy.ops.wm.open_mainfile(filepath=str(path), load_ui=False, use_scripts=False)
    yield from wait()


def open_knight():
    yield from open_file(WORK / "quaternius_knight.blend")
    rig = bpy.data.objects["HumanArmature"]
    with inside():
        module("blender.operations.navigation").select(
            bpy.context.view_layer, rig, None, alone=True
        )
    return rig


def import_take(name):
    path = WORK / name
    for each in list(bpy.data.objects):
        bpy.data.objects.remove(each)
    with inside():
        if path.suffix == ".bvh":
            bpy.ops.import_anim.bvh(
                filepath=str(path), rotate_mode="QUATERNION", update_scene_fps=True
            )
        else:
            bpy.ops.import_scene.fbx(filepath=str(path))
    return bpy.context.view_layer.objects.active


def pose_all(rig):
    with inside():
        module("blender.operations.navigation").select(
            bpy.context.view_layer, rig, rig.pose.bones[0].name, alone=True
        )
        bpy.ops.pose.select_all(action="SELECT")
        bpy.ops.view3d.view_selected()
        bpy.ops.ed.undo_push()
    yield from wait()


def open_second_window(name="Second"):
    """Open another main window on a new, empty scene, and give that scene. See `in_window`."""
    with inside():
        bpy.ops.wm.window_new_main()
    yield from until(lambda: len(bpy.context.window_manager.windows) == 2)
    with in_window(1):
        scene = window().scene = bpy.data.scenes.new(name)
        yield from wait()
    return scene


def add_example():
    for each in list(bpy.data.objects):
        bpy.data.objects.remove(each)
    with inside():
        bpy.ops.quat_tools.add_example("EXEC_DEFAULT", True)
        bpy.context.scene.frame_set(12)
    view = area().spaces.active.region_3d
    view.view_distance, view.view_location = 7.5, (0.4, 0.2, 0)
    yield from wait(8)


def build(name):
    """One of the small failing scenes that lie beside the real files."""
    scenes = import_module("scenes")
    with inside():
        bpy.ops.wm.read_homefile(use_empty=True, load_ui=False)
    yield from wait()
    # Its own way would reset the preferences, and so turn the add-on off.
    scenes.empty_file = lambda: None
    with inside():
        getattr(scenes, name)()
        bpy.ops.view3d.view_selected()
        bpy.ops.ed.undo_push()
    yield from show_sidebar()


def screenshot(name):
    """Blender's own screenshot is black here, so copy the X server's memory."""
    yield from wait(4)
    (WORK / f"{name}.xwd").write_bytes((WORK / "Xvfb_screen0").read_bytes())


def _finish(message):
    print(message, flush=True)
    sys.stderr.flush()
    os._exit(0)


def start(scenario):
    preferences = bpy.context.preferences
    preferences.view.show_splash = preferences.view.show_tooltips = False
    preferences.view.smooth_view = 0

    def whole():
        yield
        with inside():
            bpy.ops.extensions.package_install_files(
                filepath=str(WORK / "quat_tools.zip"), repo="user_default", enable_on_install=True
            )
        yield from until(lambda: hasattr(bpy.types.WindowManager, "quat_tools"))
        yield from scenario()

    steps = whole()

    def step():
        try:
            next(steps)
        except StopIteration:
            _finish("SCENARIO FINISHED")
        except BaseException:
            _finish(traceback.format_exc())
        return 0.03

    bpy.app.timers.register(step, first_interval=0.3, persistent=True)
