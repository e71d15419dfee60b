"""The panel's verdict on the played pose, and the rows of its flips."""

import bpy
import pytest

from quat_tools.blender import compat
from quat_tools.ui.overlay.pose_flip import flip_to_draw
from tests.support import flipping
from tests.support.flipping import constrain, pair, read_rotation, twisting
from tests.support.layouts import settled
from tests.support.scenes import all_curves, new_action, new_object, open_real, pose_mode

NO_FLIPS = "Playback: no flips in frames 1–250"


def calm_rig():
    twist, hand = pair()
    twisting(hand, 0, 40)
    constrain(twist, "COPY_ROTATION", hand)
    return twist


def labels(layout):
    return [button.text for button in layout.buttons]


def add_driver(bone):
    bone.rotation_mode = "XYZ"
    read_rotation(bone, 0, bone.id_data, "angle")


def add_constrained_parent(bone):
    bone.id_data.parent = bpy.data.objects.new("Parent", None)
    constrain(bone.id_data.parent, "TRACK_TO")


RIGGING = {
    "constraint": lambda bone: constrain(bone, "LIMIT_ROTATION"),
    "driver": add_driver,
    "B-Bone": lambda bone: setattr(bone.bone, "bbone_segments", 4),
    "parent": add_constrained_parent,
}


@pytest.mark.parametrize("kind", RIGGING)
def test_keys_alone_never_make_a_rig_clean(said, kind):
    twist, hand = pair()
    twisting(hand, 0, 40)
    layout = settled("Findings")
    assert ("Action is clean" in layout.texts, "Check Playback" in labels(layout)) == (True, False)
    RIGGING[kind](twist)
    layout = settled("Findings")
    assert "The keys of Action are clean" in layout.texts
    assert "use Check Playback" in said("scan")
    layout.click("Check Playback")
    assert NO_FLIPS in settled("Findings").texts


def test_a_camera_with_no_keys_is_offered_the_check():
    camera = flipping.locked_track().subject
    bpy.data.objects["Plane"].select_set(False)
    settled("Findings").click("Check Playback")
    layout = settled("Findings")
    assert f"{camera.name} flips 180° at 19" in layout.text
    assert "Fix All" not in labels(layout)


EDITS = {
    "key": lambda _: setattr(all_curves()[0].keyframe_points[0], "co_ui", (1, 0.9)),
    "constraint": lambda bone: setattr(bone.constraints[0], "influence", 0.5),
    "pose": lambda bone: setattr(bone, "location", (1, 0, 0)),
    "range": lambda _: setattr(bpy.context.scene, "frame_end", 300),
    "rest": lambda bone: setattr(bone.bone, "use_inherit_rotation", False),
}


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("then_scrub", [False, True])
def test_an_edit_makes_the_result_out_of_date(said, edit, then_scrub):
    bone = calm_rig()
    said("check_playback")
    EDITS[edit](bone)
    if then_scrub:
        bpy.context.scene.frame_set(9)
    layout = settled("Findings")
    assert "Playback is out of date" in layout.text
    layout.click("Check Playback")
    assert "out of date" not in settled("Findings").text


def test_scrubbing_and_selecting_do_not(said):
    rig = calm_rig().id_data
    said("check_playback", scope="ACTION")
    for step in (
        lambda: bpy.context.scene.frame_set(9),
        lambda: pose_mode(rig),
        lambda: compat.select_only(rig, "Hand"),
        lambda: bpy.ops.object.mode_set(mode="OBJECT"),
    ):
        step()
        assert NO_FLIPS in settled("Findings").texts


def test_a_result_does_not_speak_for_what_was_not_played(said):
    calm_rig()
    said("check_playback")
    settings = bpy.context.window_manager.quat_tools
    settings.scope = "RIG"
    assert "no flips" not in settled("Findings").text
    settings.scope = "SELECTED"
    assert NO_FLIPS in settled("Findings").texts
    constrain(new_object("Other"), "LIMIT_ROTATION")
    assert "no flips" not in settled("Findings").text


def test_a_row_goes_to_the_flip_and_select_control_to_the_keys(said):
    rig = flipping.rigify_wrist().subject.id_data
    said("check_playback", scope="SCENE")
    assert flip_to_draw(bpy.context) is None
    settled("Findings").click("DEF-forearm.L.001")
    assert (bpy.context.scene.frame_current, rig.data.bones.active.name) == (
        29,
        "DEF-forearm.L.001",
    )
    assert flip_to_draw(bpy.context).start == 29

    readout = settled("Rotation")
    assert "Not rotated" not in readout.text
    assert float(readout.texts[readout.texts.index("Length") + 1].rstrip("°")) > 80
    for layout in (readout, settled("Findings")):
        compat.select_only(rig, "DEF-forearm.L.001")
        bpy.context.view_layer.update()
        layout.click("Select Control")
        assert rig.data.bones.active.name == "hand_fk.L"
    bpy.context.scene.frame_set(100)
    assert flip_to_draw(bpy.context) is None


def test_clicking_a_row_keeps_the_result_up_to_date(said):
    flipping.ik_pole()
    said("check_playback", scope="SCENE")
    for label in ("Thigh", "Thigh", "Select Control"):
        settled("Findings").click(label)
        assert "Playback: 1 error in frames 1–250" in settled("Findings").texts
    assert bpy.context.selected_objects == [bpy.data.objects["Foot"]]


def test_show_action_plays_the_mans_running_jump(said):
    open_real("quaternius_man.blend")
    said("check_playback", scope="FILE")
    bpy.context.window_manager.quat_tools.filter_kind = "POSE_FLIP"
    layout = settled("Findings")
    assert "UpperLeg.L flips" in layout.text
    layout.click("Show Action")
    action = bpy.context.object.animation_data.action
    assert (action.name, bpy.context.scene.frame_current) == ("Man_RunningJump", 6)
    layout = settled("Findings")
    assert ("Show Action" in labels(layout), "out of date" in layout.text) == (False, False)


def test_a_flip_of_the_active_action_can_be_shown_again_and_is_not_drawn_once_edited(said):
    camera = flipping.track_to().subject
    said("check_playback")
    shot = camera.animation_data.action
    new_action(camera, "Other")
    settled("Findings").click("Show Action")
    assert (camera.animation_data.action, flip_to_draw(bpy.context).start) == (shot, 19)
    bpy.data.objects["Target"].location.y = 2
    bpy.context.view_layer.update()
    assert flip_to_draw(bpy.context) is None


def test_flips_and_faults_in_the_keys_share_the_pages_and_the_filter(said):
    for _ in range(7):
        flipping.track_to()
        twisting(new_object("Spinner"), 0, 340)
    said("check_playback", scope="SCENE")
    settings = bpy.context.window_manager.quat_tools

    def rows():
        text = " ".join(settled("Findings").lines)
        return text.count("flip 180°"), text.count("Spinner")

    assert rows() == (7, 5)
    settings.page = 2
    assert rows() == (0, 2)
    settings.filter_text = "camera.001"
    assert rows() == (1, 0)


def test_a_renamed_bone_gives_a_clear_error_and_another_file_starts_afresh(said):
    thigh = flipping.ik_pole().subject
    said("check_playback", scope="SCENE")
    thigh.name = "Renamed"
    assert "Thigh was renamed or deleted" in said("next_finding")
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    assert "Playback" not in settled("Findings").text


def test_an_ignored_flip_stays_ignored_until_its_keys_change(said):
    camera = flipping.track_to().subject
    said("check_playback")
    settled("Findings").click("Ignore")
    assert f"{NO_FLIPS}, apart from 1 ignored" in settled("Findings").texts
    assert "Camera flips" not in said("check_playback")
    bpy.ops.ed.undo_push()
    bpy.context.window_manager.quat_tools.show_ignored = True
    settled("Findings").click("Stop Ignoring")
    assert "Playback: 1 error" in settled("Findings").text
    settled("Findings").click("Ignore")
    for key in all_curves(camera.animation_data.action)[1].keyframe_points:
        key.co_ui.y += 0.2
    assert "Camera flips" in said("check_playback")
