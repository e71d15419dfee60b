import bpy

from quat_tools.blender.operations import navigation, scanning
from tests.support.examples import FLIP
from tests.support.scenes import thing


def test_going_to_a_finding_respects_time_stretching():
    thing(FLIP)
    bpy.context.scene.render.frame_map_new = 200
    (finding,) = scanning.scan("FILE")
    navigation.go_to(bpy.context.view_layer, finding, assign=False, alone=True)
    assert bpy.context.scene.frame_current == 12
