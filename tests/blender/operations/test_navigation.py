import bpy

from quat_tools.blender.operations import navigation
from tests.support.examples import FLIP
from tests.support.scenes import findings, thing


def test_going_to_a_finding_respects_time_stretching():
    thing(FLIP)
    bpy.context.scene.render.frame_map_new = 200
    (finding,) = findings()
    navigation.go_to(bpy.context.view_layer, finding.track, (1, 11), None, assign=False, alone=True)
    assert bpy.context.scene.frame_current == 12
