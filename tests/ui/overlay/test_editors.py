import bpy
import numpy as np
import pytest

from quat_tools.blender import compat
from quat_tools.blender.reading.editor_channels import shown_channels
from quat_tools.ui import played, refresh
from quat_tools.ui.overlay import bands, speed_plot
from tests.support import flipping
from tests.support.examples import FLIP
from tests.support.scenes import all_curves, animate, new_rig, pose_mode, thing, turns


def marked(editor, only_selected=True):
    """What that editor would mark. Blender gives its rows no height without a window."""
    window = bpy.context.window_manager.windows[0]
    area = window.screen.areas[0]
    area.ui_type = editor
    filters = area.spaces.active.dopesheet
    filters.show_only_selected = only_selected
    filters.show_summary = filters.show_expanded_summary = True
    results = refresh.scan_now(bpy.context, lambda _: None)
    with bpy.context.temp_override(window=window, area=area):
        marks = bands.marked(shown_channels(bpy.context), results.bands, played.flips())
        return {each.name: (each.bands.tolist(), sorted(each.rows)) for each in marks}


@pytest.mark.parametrize("editor", ["FCURVES", "DOPESHEET"])
def test_only_the_channels_on_show_are_marked(editor):
    rig = new_rig(["Left", "Right", "Sound"])
    for bone, keys in zip(rig.pose.bones, (FLIP, turns(0, 10, 310), turns(0, 10)), strict=True):
        animate(bone, keys)
    pose_mode(rig)
    assert {name: own for name, (own, _) in marked(editor).items()} == {
        "Left": [[1, 11, 0]],
        "Right": [[11, 21, 0]],
    }
    compat.select_only(rig, "Right")
    assert list(marked(editor)) == ["Right"]
    for curve in all_curves():
        curve.hide = True
    assert list(marked(editor)) == ([] if editor == "FCURVES" else ["Right"])


def test_rows_are_counted_for_the_first_object_only():
    rig = new_rig(["Sound", "Left"])
    for bone in rig.pose.bones:
        for frame, pose in (FLIP if bone.name == "Left" else turns(0, 10)).items():
            bone.rotation_quaternion = pose
            bone.keyframe_insert("rotation_quaternion", frame=frame, group=bone.name)
    thing(FLIP)
    bpy.context.window_manager.quat_tools.scope = "SCENE"

    def rows():
        return [own for _, own in marked("DOPESHEET", only_selected=False).values()]

    assert sorted(rows()) == [[], [4]]
    for curve in all_curves(rig.animation_data.action):
        curve.group.show_expanded = True
    assert sorted(rows()) == [[], [8, 9, 10, 11, 12]]


def test_a_pose_flip_is_marked_on_the_channels_of_its_control(said):
    flipping.ik_pole()
    said("check_playback", scope="SCENE")
    for each in bpy.data.objects:
        each.select_set(each.name != "Foot")
    assert marked("FCURVES") == {}
    bpy.data.objects["Foot"].select_set(True)
    assert list(marked("FCURVES")) == ["Thigh"]


def test_bands_and_the_speed_plot_lose_nothing():
    left, right = bands.band_edges(
        np.array([(-50, -9), (10, 20), (15, 30), (60, 60), (90, 500.0)]), 100
    )
    assert (left.tolist(), right.tolist()) == ([9, 59, 89], [31, 61, 100])
    speeds = np.zeros(10_000)
    speeds[1234] = 5
    x, y = speed_plot.peaks(np.linspace(0, 100, 10_000), speeds, 100)
    assert (len(x) <= 101, y.max()) == (True, 5)
