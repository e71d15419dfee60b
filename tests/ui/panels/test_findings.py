import bpy
import pytest

from quat_tools.ui.panels.layout import shortened
from tests.support.examples import FLIP, flipped_rig
from tests.support.layouts import settled
from tests.support.rotations import travel, turn
from tests.support.scenes import (
    animate,
    assign,
    between,
    kinds,
    new_action,
    new_object,
    new_rig,
    open_real,
    played,
    pose_mode,
    push_down,
    snapshot,
    spaced,
    thing,
    turns,
)


def test_the_states_say_what_they_are():
    assert "Nothing is selected" in settled("Findings").texts
    owner = new_object()
    assert "No rotation keys" in settled("Findings").texts
    animate(owner, turns(0, 30))
    assert "Action is clean" in settled("Findings").texts


def test_the_knight_is_never_just_clean():
    open_real("quaternius_knight.blend")
    rig = bpy.context.view_layer.objects.active = bpy.data.objects["HumanArmature"]
    rig.select_set(True)
    idle = rig.animation_data.action
    idle.use_fake_user = False
    layout = settled("Findings")
    assert "The keys of Idle are clean; 4 flips in 2 other actions" in layout.texts
    layout.click("Show Them")
    layout = settled("Findings")
    assert layout.lines == [
        f"{foot} {action} flip {degrees}° 23"
        for foot, degrees in (("Foot.L", 317), ("Foot.R", 292))
        for action in ("Roll", "Roll_sword")
    ]
    assert "Foot.L, 23–25: turns 317° instead of 43°" in layout.texts
    layout.click("Show Action")
    assert idle.users == 1
    assert travel(played(rig.pose.bones["Foot.L"], between(23, 25))) > 300
    settled("Findings").click("Fix All")
    assert kinds() == []


def test_a_row_goes_to_its_moment_in_scene_time_and_keeps_the_list():
    rig = flipped_rig()
    push_down(rig, 101, scale=2)
    settled("Findings").click("Show Them")
    settled("Findings").click("Odd")
    assert (bpy.context.scene.frame_current, rig.mode) == (131, "POSE")
    assert [bone.name[:3] for bone in bpy.context.selected_pose_bones] == ["Odd"]
    selected = {
        (path[12:15], key[0][:3])
        for (_, path, _), (keys, *_) in snapshot().items()
        for key in keys
        if key[-3]
    }
    assert selected == {("Odd", "(11"), ("Odd", "(21")}
    assert any(line.startswith("Upper flip") for line in settled("Findings").lines)


def test_hidden_flips_are_grouped_and_the_list_filters_and_pages():
    rig = new_rig([f"Bone {n}" for n in range(15)])
    for bone in rig.pose.bones:
        animate(bone, spaced([turn(n) * (-1) ** n for n in range(20)], 1))
    layout, chosen = settled("Findings"), bpy.context.window_manager.quat_tools
    assert (len(layout.lines), layout.text.count("1–20: 19 times")) == (12, 1)
    next(button for button in layout.buttons if button.idname.endswith("turn_page")).click()
    layout = settled("Findings")
    assert (len(layout.lines), "13–15 of 15" in layout.texts) == (3, True)
    chosen.filter_text = "bone 6"
    next(button for button in settled("Findings").buttons if button.text == "Fix").click()
    assert len(kinds()) == 14 * 19
    assert "No finding matches the filter" in settled("Findings").texts


def test_a_remedy_that_several_rows_offer_gets_one_button():
    def shared():
        return [b.text for b in settled("Findings").buttons if b.idname.endswith("fix_every")]

    rig = new_rig(["A", "B", "Still"], "XYZ")
    first, second, still = rig.pose.bones
    animate(first, turns(0, 30), "rotation_quaternion")
    animate(still, turns(0, 0), "rotation_quaternion")
    assert shared() == []
    animate(second, turns(0, 30), "rotation_quaternion")
    rig.animation_data.action.update_tag()
    assert shared() == ["Switch Mode: 2 Tracks", "Convert Curves: 2 Tracks"]
    settled("Findings").click("Switch Mode: 2")
    assert [bone.rotation_mode for bone in rig.pose.bones] == ["QUATERNION", "QUATERNION", "XYZ"]
    assert shared() == []


def labels():
    return [button.text for button in settled("Findings").buttons]


def test_fix_all_is_offered_only_where_it_has_work(run):
    _, curves = thing(turns(0, 200))
    assert (kinds(), "Fix All" in labels()) == (["wide_turn"], False)
    assert not run("fix_all").changed
    _, curves = thing(FLIP)
    assert "Fix All" in labels()
    curves[0].lock = True
    curves[0].id_data.update_tag()
    assert "Fix All" not in labels()
    assert not run("fix_all").changed


@pytest.mark.parametrize("panel", ["Findings", "Compare"])
def test_the_example_is_offered_only_in_a_file_without_animation(panel):
    assert "Add Example Aircraft" in [button.text for button in settled(panel).buttons]
    owner, _ = thing(turns(0, 30))
    owner.select_set(False)
    bpy.context.view_layer.objects.active = None
    assert "Add Example Aircraft" not in [button.text for button in settled(panel).buttons]


def test_the_game_toggle_lists_an_unkeyed_bone_and_its_row_leads_there():
    rig = new_rig(["Leg", "Arm"])
    leg, arm = rig.pose.bones
    animate(arm, turns(0, 80))
    rig.animation_data.action.use_fake_user = True
    new_action(rig, "Walk")
    animate(leg, turns(0, 30))
    assert settled("Findings").lines == []
    bpy.context.window_manager.quat_tools.game = True
    assert settled("Findings").lines == ["Arm unkeyed 80° 1"]
    settled("Findings").click("Arm")
    assert bpy.context.active_pose_bone.name == "Arm"
    settled("Findings").click("Ignore")
    assert settled("Findings").lines == []
    bpy.context.window_manager.quat_tools.show_ignored = True
    settled("Findings").click("Stop Ignoring")
    settled("Findings").click("Key at Rest")
    assert settled("Findings").lines == []


def test_a_rig_that_plays_only_strips_is_pointed_to_them(said):
    rig = new_rig()
    animate(rig.pose.bones[0], turns(0, 200))
    push_down(rig)
    pose_mode(rig)
    assert "set the scope to All Actions" in said("denoise")
    layout = settled("Findings")
    assert "No rotation keys in the active action" in layout.texts
    layout.click("Check All Actions")
    assert len(settled("Findings").lines) == 1
    new_action(rig, "Second")
    animate(rig.pose.bones[0], turns(0, 50))
    assert "2 tracks in 2 actions" in said("rebuild_slerp", scope="RIG")


def test_check_playback_adds_the_drift_of_the_played_pose_until_an_edit(said):
    open_real("quaternius_knight.blend")
    rig = bpy.data.objects["HumanArmature"]
    assign(rig.animation_data, bpy.data.actions["Run"])
    pose_mode(rig)
    assert "drift" not in said("scan", scope="ACTION")
    assert "flip or drift" in said("scan", scope="ACTION", game=True)
    layout = settled("Findings")
    assert (layout.lines[0], "off its keys" in layout.text) == ("Foot.L drift 15° 18", True)
    layout.click("Check Playback")
    assert "off its played pose" in settled("Findings").text
    said("next_finding")
    assert "off its played pose" in settled("Findings").text
    rig.animation_data.action.update_tag()
    assert "off its keys" in settled("Findings").text


def test_a_long_name_keeps_the_end_that_tells_left_from_right():
    assert shortened("DEF-forearm.L", 10) == "…orearm.L"
    assert shortened("DEF-hand.L", 10) == "DEF-hand.L"
