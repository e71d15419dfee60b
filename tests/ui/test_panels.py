import math

import bpy
import pytest

import quat_tools
from quat_tools.ui import menus, panels, refresh
from tests.support.layouts import RecordingLayout, draw, settled
from tests.support.rotations import X, travel, turn
from tests.support.scenes import (
    add_cycles,
    animate,
    assert_plays,
    between,
    kinds,
    negate,
    new_action,
    new_object,
    new_rig,
    open_real,
    played,
    push_down,
    snapshot,
    spaced,
    thing,
    turns,
    yaws,
)


def pose_mode(rig, active):
    bpy.ops.object.mode_set(mode="POSE")
    bpy.ops.pose.select_all(action="SELECT")
    rig.data.bones.active = rig.data.bones[active]


def flipped_rig():
    rig = new_rig(("Upper", 'Odd "name" {0} \\'))
    for bone in rig.pose.bones:
        negate(animate(bone, turns(0, 30, 60)), 21)
    return rig


def edit_mode():
    flipped_rig()
    bpy.ops.object.mode_set(mode="EDIT")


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
    assert len(draw(menus.QUAT_TOOLS_MT_main, RecordingLayout()).buttons) == 11
    assert (repr(snapshot()), len(bpy.data.objects)) == (before, objects)


@pytest.mark.parametrize(
    ("mode", "name", "value"),
    [
        ("QUATERNION", "rotation_quaternion", turn(350)),
        ("ZXY", "rotation_euler", (0, 0, math.radians(350))),
        ("AXIS_ANGLE", "rotation_axis_angle", (math.radians(350), 0, 0, 2)),
    ],
)
def test_the_readout_speaks_plainly(mode, name, value):
    owner = new_object(mode=mode)
    assert "no axis" in settled("Rotation").text
    setattr(owner, name, value)
    assert {"350.0°", "0.000, 0.000, 1.000", "-0.996", "350°, or 10° the short way"} <= set(
        settled("Rotation").texts
    )
    bpy.context.scene.unit_settings.system_rotation = "RADIANS"
    assert "6.109 rad" in settled("Rotation").texts


def test_world_includes_constraints_and_offers_the_control(run):
    control = new_object("Control")
    control.rotation_quaternion = turn(40, X)
    owner = new_object()
    owner.constraints.new("COPY_ROTATION").target = control
    bpy.context.window_manager.quat_tools.space = "WORLD"
    layout = settled("Rotation")
    assert {"40.0°", "Driven by Copy Rotation"} <= set(layout.texts)
    assert "[0.939693, 0.34202, 0, 0]" in run("copy_quaternion")
    assert "[0.34202, 0, 0, 0.939693]" in run("copy_quaternion", order="GLTF")
    layout.click("Select Control")
    assert bpy.context.selected_objects == [control]


def test_500_bones_do_not_flood_the_panel():
    pose_mode(new_rig([f"Bone {n}" for n in range(500)], chained=False), "Bone 250")
    layout = settled("Rotation")
    assert len(layout.texts) < 40
    assert "and 494 others selected" in layout.texts


def test_the_states_say_what_they_are():
    assert "Nothing is selected" in settled("Findings").texts
    owner = new_object()
    assert "No rotation keys" in settled("Findings").texts
    animate(owner, turns(0, 30))
    assert "Action is clean" in settled("Findings").texts


def test_findings_follow_an_edit_an_undo_and_a_load(run, tmp_path):
    _, curves = thing(turns(0, 30))
    assert "Action is clean" in settled("Findings").texts
    negate(curves, 11)
    bpy.context.scene.frame_set(5)
    assert "Thing, 1–11: turns 330° instead of 30°" in settled("Findings").texts
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "flipped.blend"))
    bpy.ops.ed.undo_push()
    run("fix_all")
    assert "Action is clean" in settled("Findings").texts
    bpy.ops.ed.undo()
    assert "Action: 1 error" in settled("Findings").texts
    run("fix_all")
    settled("Findings")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "flipped.blend"))
    assert "Action: 1 error" in settled("Findings").texts
    bpy.context.object.rotation_mode = "XYZ"
    assert "do nothing in Euler mode" in settled("Findings").text


def test_playing_and_posing_recompute_nothing():
    owner, _ = thing(turns(0, 30))
    settled("Findings"), settled("Compare")
    results, compared = refresh.findings(bpy.context), refresh.compare_now(bpy.context)
    owner.location.x = 1
    settled("Findings")
    assert refresh.findings(bpy.context) is results
    bpy.context.scene.frame_set(5)
    assert refresh.tick() is not None
    assert refresh.findings(bpy.context) is results
    settled("Compare")
    assert refresh.compare_now(bpy.context) is compared


def test_the_knight_is_never_just_clean():
    open_real("quaternius_knight.blend")
    rig = bpy.context.view_layer.objects.active = bpy.data.objects["HumanArmature"]
    rig.select_set(True)
    idle = rig.animation_data.action
    idle.use_fake_user = False
    layout = settled("Findings")
    assert "Idle is clean; 4 flips in 2 other actions" in layout.texts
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


def two_strips():
    owner, _ = thing(turns(10, 10))
    push_down(owner)
    animate(owner, spaced([-turn(30)] * 2))
    push_down(owner, blend_in=5)


REMEDIES = [
    (lambda: thing(turns(0, 300)), "Fix"),
    (lambda: thing(turns(0, 300)), "Keep This Turn"),
    (lambda: thing(turns(0, 200)), "Shorten"),
    (lambda: thing(yaws(170, -170), "XYZ"), "Fix"),
    (lambda: thing(yaws(170, -170), "XYZ"), "Keep This Turn"),
    (lambda: thing(turns(0, 180, 0)), "Make Full Turn"),
    (lambda: thing(spaced([turn(0), 3 * turn(120)])), "Even Out"),
    (lambda: add_cycles(thing(turns(0, 120, 240, 360))[1]), "Fix"),
    (two_strips, "Fix"),
    (lambda: thing(spaced([(0, 60, 0), (40, 120, 10)]), "XYZ"), "Use Quaternions"),
]


def click_remedy(label):
    bpy.context.window_manager.quat_tools.scope = "SCENE"
    next(button for button in settled("Findings").buttons if button.text == label).click()


@pytest.mark.parametrize(("build", "label"), REMEDIES)
def test_each_rows_remedy_ends_its_finding(build, label):
    build()
    assert len(kinds()) == 1
    click_remedy(label)
    assert kinds() == []


@pytest.mark.parametrize(
    ("label", "mode"), [("Switch Mode", "QUATERNION"), ("Convert Curves", "XYZ")]
)
def test_ignored_curves_are_turned_on(label, mode):
    owner = new_object(mode="XYZ")
    animate(owner, turns(20, 80), "rotation_quaternion")
    click_remedy(label)
    assert owner.rotation_mode == mode
    assert_plays(owner, [1, 6, 11], [turn(20), turn(50), turn(80)], 0.05)


def test_switching_mode_never_silences_another_action():
    owner, _ = thing(yaws(0, 90), "XYZ")
    push_down(owner).mute = True
    new_action(owner)
    animate(owner, turns(20, 80), "rotation_quaternion")
    with pytest.raises(RuntimeError, match="would then be ignored"):
        click_remedy("Switch Mode")


@pytest.mark.parametrize("label", ["Upper", "Fix"])
@pytest.mark.parametrize("change", ["rename", "delete"])
def test_a_row_outlives_its_bone(label, change):
    rig = flipped_rig()
    layout = settled("Findings")
    if change == "rename":
        rig.data.bones["Upper"].name = "Renamed"
    else:
        bpy.data.actions.remove(rig.animation_data.action)
    with pytest.raises(RuntimeError, match="renamed or deleted"):
        next(b for b in layout.buttons if b.text.startswith(label) and "row" in b.options).click()


def test_repairs_wait_for_edit_mode_to_end():
    edit_mode()
    with pytest.raises(RuntimeError, match="Object Mode or Pose Mode"):
        bpy.ops.quat_tools.fix_signs()


def test_compare_shows_the_figures_and_goes_to_the_worst_frame():
    thing(spaced([(0, 0, 0), (90, 90, 90)]), "XYZ")
    layout = settled("Compare")
    assert {"116.4°", "90.0°", "33.7°"} <= set(layout.texts)
    layout.click("Euler Is Furthest Off")
    assert bpy.context.scene.frame_current == 6
    assert "suits this action best" in settled("Euler Orders").text


def traces():
    handlers = [getattr(bpy.app.handlers, name) for name in dir(bpy.app.handlers)]
    callbacks = [f for h in handlers if isinstance(h, list) for f in h]
    callbacks += (
        bpy.types.GRAPH_MT_key._dyn_ui_initialize() + bpy.types.VIEW3D_MT_pose._dyn_ui_initialize()
    )
    return (
        [name for name in dir(bpy.types) if name.startswith("QUAT_TOOLS")]
        + [f for f in callbacks if f.__module__.startswith("quat_tools")]
        + [name for name in dir(bpy.types.WindowManager) if name == "quat_tools"]
        + [refresh.tick] * bpy.app.timers.is_registered(refresh.tick)
    )


def test_disabling_leaves_nothing_behind():
    refresh.findings(bpy.context)
    for _ in range(2):
        assert traces()
        quat_tools.unregister()
        left = traces()
        quat_tools.register()
        assert left == []
