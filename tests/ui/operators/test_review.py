import bpy
import pytest

from tests.support.layouts import settled
from tests.support.rotations import turn
from tests.support.scenes import animate, new_rig, pose_mode, snapshot, spaced, thing, turns


def character(count):
    """Bone n has a flip at frame 10 n + 1, and the lower bones the worse ones."""
    rig = new_rig([f"Bone {n}" for n in range(count)])
    for number, bone in enumerate(rig.pose.bones):
        animate(bone, {10 * number + 1: turn(0), 10 * number + 11: -turn(10 + number)})
    pose_mode(rig)
    return rig


def place():
    return bpy.context.active_pose_bone.name, bpy.context.scene.frame_current


def test_next_and_previous_visit_every_row_and_turn_the_page(said):
    character(14)
    for number in (*range(14), 0):
        said("next_finding")
        assert place() == (f"Bone {number}", 10 * number + 6)
    said("previous_finding")
    layout = settled("Findings")
    assert (place()[0], len(layout.lines)) == ("Bone 13", 2)
    assert "Bone 13, 131–141: turns 337° instead of 23°" in layout.texts


@pytest.mark.parametrize("button", ["Fix", "Ignore"])
def test_next_skips_no_row_after_one_is_dealt_with(said, button):
    character(4)
    before = settled("Findings").lines
    settled("Findings").click("Bone 1")
    layout = settled("Findings")
    assert layout.lines == before
    next(each for each in layout.buttons if each.text == button).click()
    assert len(settled("Findings").lines) == 3
    said("next_finding")
    assert place()[0] == "Bone 2"


def test_with_nothing_listed_next_says_so():
    thing(turns(0, 10))
    with pytest.raises(RuntimeError, match="No finding is listed"):
        bpy.ops.quat_tools.next_finding()


def test_a_grouped_row_goes_to_its_worst_flip():
    steps = [5 * n - 4 * (n > 17) for n in range(30)]
    _, curves = thing(spaced([turn(angle) * (-1) ** n for n, angle in enumerate(steps)], 1))
    layout = settled("Findings")
    assert layout.lines == ["Thing flip 359° 18"]
    layout.click("Thing")
    selected = [key.co.x for key in curves[0].keyframe_points if key.select_control_point]
    assert (bpy.context.scene.frame_current, selected) == (18, [18, 19])


def test_a_hidden_rigs_row_still_gets_its_buttons(said):
    rig = character(2)
    bpy.context.window_manager.quat_tools.scope = "SCENE"
    bpy.ops.object.mode_set(mode="OBJECT")
    rig.hide_set(True)
    said("next_finding")
    assert "Rig is hidden" in said("next_finding")
    assert "Bone 1, 11–21" in settled("Findings").text


def test_frame_bone_moves_the_view_and_never_the_camera(said):
    rig = character(3)
    camera = bpy.context.scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("C"))
    (space,) = (a.spaces.active for a in bpy.context.screen.areas if a.type == "VIEW_3D")
    view, keys = space.region_3d, [curve[0][0][0] for curve in snapshot().values()]
    view.view_perspective, space.lock_camera = "CAMERA", True
    said("next_finding")
    assert view.view_perspective == "CAMERA"
    bpy.context.window_manager.quat_tools.frame_bone = True
    said("next_finding")
    assert view.view_location[:] == pytest.approx(rig.pose.bones[1].head[:])
    assert (view.view_perspective, camera.location.length) == ("PERSP", 0)
    assert [curve[0][0][0] for curve in snapshot().values()] == keys
