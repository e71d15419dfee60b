import bpy

from tests.support.examples import flipped_rig
from tests.support.layouts import settled
from tests.support.rotations import travel, turn
from tests.support.scenes import (
    animate,
    between,
    kinds,
    new_object,
    new_rig,
    open_real,
    played,
    push_down,
    snapshot,
    spaced,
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
    assert "Foot.R, 23–25: turns 292° instead of 68°" in layout.texts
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
    assert "Upper, 11–21" in settled("Findings").text


def test_hidden_flips_are_grouped_and_the_list_filters_and_pages():
    rig = new_rig([f"Bone {n}" for n in range(8)])
    for bone in rig.pose.bones:
        animate(bone, spaced([turn(n) * (-1) ** n for n in range(20)], 1))
    layout, chosen = settled("Findings"), bpy.context.window_manager.quat_tools
    assert layout.text.count("1–20: 19 times") == 5
    chosen.page = 2
    assert settled("Findings").text.count("19 times") == 3
    chosen.filter_text = "bone 6"
    settled("Findings").buttons[-1].click()
    assert len(kinds()) == 7 * 19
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
