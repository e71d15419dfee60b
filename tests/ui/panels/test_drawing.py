import math

import bpy
import pytest

from quat_tools.ui import menus, panels
from tests.support.examples import edit_mode, flipped_rig
from tests.support.layouts import RecordingLayout, draw, settled
from tests.support.scenes import new_object, pose_mode, snapshot, spaced, thing, turns, yaws


def no_active_object():
    flipped_rig()
    bpy.context.view_layer.objects.active = None


SCENES = {
    "empty": lambda: None,
    "unanimated": new_object,
    "example": lambda: bpy.ops.quat_tools.add_example(),
    "euler": lambda: thing(yaws(170, -170), "XYZ"),
    "one key": lambda: thing(turns(10)),
    "bad keys": lambda: thing(spaced([(0, 0, 0, 0), (math.nan, 0, 0, 0)])),
    "posing": lambda: pose_mode(flipped_rig(), "Upper"),
    "edit mode": edit_mode,
    "no active object": no_active_object,
}


@pytest.mark.parametrize("scene", SCENES)
def test_every_panel_draws_against_real_rna_and_changes_nothing(scene):
    SCENES[scene]()
    before, objects = repr(snapshot()), len(bpy.data.objects)
    for panel in panels.CLASSES:
        layout = settled(panel.bl_label, panel.bl_space_type)
        assert layout.texts or layout.buttons or panel.bl_label == "Display"
    assert len(draw(menus.QUAT_TOOLS_MT_main, RecordingLayout()).buttons) == 17
    assert (repr(snapshot()), len(bpy.data.objects)) == (before, objects)
