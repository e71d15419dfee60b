"""Each way in which a pose flips gives one row, with the right cause."""

import runpy

import bpy
import numpy as np
import pytest

from tests.support import flipping
from tests.support.flipping import (
    FLIPPING,
    assert_right,
    constrain,
    flips,
    key_setting,
    mover,
    pair,
    read_rotation,
    seen,
    skeleton,
    steps,
    twisting,
)
from tests.support.rotations import X, degrees_apart, turn
from tests.support.scenes import all_curves, animate, new_object


@pytest.mark.parametrize("build", FLIPPING)
def test_one_row_with_the_cause_on_the_frame_where_blender_flips(build):
    right = build()
    found = flips()
    assert_right(found, right)
    played = steps(right.subject)
    assert any(flip.start <= played.argmax() + 1 < flip.end for flip in found)
    for flip in found:
        ends = seen(right.subject, (flip.start, flip.end))
        largest = max(degrees_apart(*ends), *played[flip.start - 1 : flip.end - 1])
        assert flip.degrees == pytest.approx(largest, abs=0.5)


@pytest.mark.parametrize("name", flipping.SHARED_ROWS)
def test_the_scenes_from_animators_reports(name):
    runpy.run_path(str(flipping.shared_scenes()))[name]()
    rows = sorted([flip.target.name, flip.start, flip.cause.type] for flip in flips("SELECTED"))
    assert rows == flipping.SHARED_ROWS[name]


@pytest.mark.parametrize("build", [flipping.ik_pole, flipping.partial_influence, flipping.gear])
def test_the_same_late_in_a_long_shot_on_a_tilted_and_scaled_rig(build):
    right = build()
    starts = {flip.start + 200_000 for flip in flips()}
    world = new_object("World", "XYZ")
    world.location, world.scale = (300, -200, 10), (20, 20, 20)
    world.rotation_euler = (0, 0, 0) if build is flipping.gear else (0.5, 0.2, 2)
    for each in bpy.data.objects:
        each.parent = None if each == world else world
    for curve in all_curves():
        for key in curve.keyframe_points:
            for point in (key.co, key.handle_left, key.handle_right):
                point.x += 200_000
    scene = bpy.context.scene
    scene.frame_end, scene.frame_start = 200_048, 200_001
    assert_right(flips(), right)
    assert {flip.start for flip in flips()} == starts


@pytest.mark.parametrize("speed", [0, 2, -2, 15, -15, -30, 60])
@pytest.mark.parametrize(("jump", "count"), [(15, 1), (40, 1), (10, 0)])
def test_a_jump_counts_from_15_degrees_whatever_motion_it_rides_on(speed, jump, count):
    slider, dial = mover("Slider", (0, 0, 0), (39, 0, 0), interpolation="LINEAR"), new_object()
    dial.rotation_mode = "XYZ"
    driver = read_rotation(dial, 2, slider, f"radians({speed} * angle + {jump} * (angle > 20.3))")
    driver.variables[0].targets[0].transform_type = "LOC_X"
    found = flips()
    assert [(f.start, f.severity.name, f.cause.type) for f in found] == [
        (21, "ERROR", "DRIVER")
    ] * count
    assert all(flip.degrees == pytest.approx(jump, rel=0.25) for flip in found)


def test_two_causes_on_one_frame_are_two_rows():
    flipping.track_to()
    flipping.locked_track()
    assert sorted((f.target.name, f.start) for f in flips()) == [("Camera", 19), ("Turret", 19)]


def test_what_follows_a_flip_shares_its_row():
    right = flipping.ik_pole()
    shoe = new_object("Shoe", data=bpy.data.meshes.new("Shoe"))
    shoe.parent, shoe.parent_type, shoe.parent_bone = right.subject.id_data, "BONE", "Toe"
    constrain(new_object("Shadow"), "COPY_ROTATION", shoe)
    constrain(new_object("Watcher"), "DAMPED_TRACK", right.subject, head_tail=1)
    read_rotation(new_object("Dial", "XYZ"), 0, shoe, "angle", "Z")
    assert_right(flips(), right)


def test_a_driver_is_traced_through_custom_properties():
    right = flipping.gear()
    big = right.subject
    driver_curve = big.animation_data.drivers[0]
    big["angle"] = 0.0
    driver_curve.data_path, driver_curve.array_index = '["angle"]', 0
    second = read_rotation(big, 1, big, "angle").variables[0]
    second.type, second.targets[0].data_path = "SINGLE_PROP", '["angle"]'
    assert_right(flips(), right)


def test_a_jump_in_place_upstream_is_traced_to_what_makes_it():
    right = flipping.child_of_switch(degrees=0)
    bpy.data.objects["Right"].location = 4, 0, 0
    eye = new_object("Eye")
    eye.location = 0, -3, 0
    constrain(eye, "DAMPED_TRACK", right.subject)
    assert_right(flips(), right._replace(subject=eye))


@pytest.mark.parametrize("interpolation", ["CONSTANT", "BEZIER"])
def test_an_ik_fk_switch_is_one_warning_if_the_poses_differ(interpolation):
    bones = flipping.rigify().pose.bones
    key_setting(bones["upper_arm_parent.L"], '["IK_FK"]', {9: 0.0, 10: 1.0}, interpolation)
    assert flips() == []
    for name in ("upper_arm_fk.L", "forearm_fk.L", "hand_fk.L"):
        bones[name].rotation_quaternion = turn(50, X)
    (flip,) = flips()
    assert (flip.severity.name, flip.start, flip.target.name) == ("WARNING", 9, "DEF-upper_arm.L")
    assert '"IK_FK" on upper_arm_parent.L switches' in flip.reason
    assert [control.name for control in flip.controls] == ["upper_arm_parent.L"]


def test_a_switch_that_the_keys_make_up_for_is_no_finding():
    prop = flipping.child_of_switch(100, "CONSTANT").subject
    curves = animate(prop, {23: turn(0), 24: turn(-100, X)}, interpolation="CONSTANT")
    assert flips() == []
    curves[0].keyframe_points[1].co.y = 2
    assert [flip.cause.type for flip in flips()] == ["CHILD_OF"]


def test_an_unknown_cause_still_names_what_flips_first():
    mesh = bpy.data.meshes.new("Triangle")
    mesh.from_pydata([(0, 0, 0), (1, 0, 0), (0, 1, 0)], [], [(0, 1, 2)])
    sheet, rivet = new_object("Sheet", data=mesh), new_object("Rivet")
    key_setting(mesh.vertices[2], "co", {1: (0, 1, 0), 40: (0, -1.1, 0)})
    rivet.parent, rivet.parent_type, rivet.parent_vertices = sheet, "VERTEX_3", (0, 1, 2)
    (flip,) = flips()
    assert (flip.target.name, flip.cause.type) == ("Rivet", "UNKNOWN")
    assert "could not be told" in flip.reason
    assert [control.name for control in flip.controls] == ["Sheet"]


def test_odd_names_stay_text():
    name = 'Odd "{0}" \\ %s'
    twist, hand = pair(name, f"{name} hand")
    twisting(hand, 0, 110, 230)
    constraint = constrain(twist, "COPY_ROTATION", hand, name=name)
    key_setting(constraint, "influence", {1: 0.4})
    (flip,) = flips()
    assert (flip.target.name, flip.cause.name) == (name, name)
    assert f"follows {name} hand by 40%" in flip.describe()


def test_the_figure_has_the_axes_on_both_frames_and_the_line_to_the_pole():
    right = flipping.ik_pole()
    (flip,) = flips()
    for axes, frame in zip(flip.figure.axes, (flip.start, flip.end), strict=True):
        bpy.context.scene.frame_set(frame)
        assert axes == pytest.approx(np.array(right.subject.matrix.to_3x3()).T, abs=1e-4)
    start, direction = flip.figure.line
    assert np.linalg.norm(direction) == pytest.approx(1)
    for point in (right.subject.head, bpy.data.objects["Pole"].location):
        assert np.cross(direction, np.array(point) - start) == pytest.approx(0, abs=1e-4)


def test_a_rigify_kick_past_the_pole_names_the_controls_and_not_the_mechanism():
    rig = flipping.rigify()
    bones = rig.pose.bones
    bones["thigh_parent.L"]["pole_vector"] = True
    foot, hip, pole = (bones[n].bone for n in ("foot_ik.L", "DEF-thigh.L", "thigh_ik_target.L"))
    kick = hip.head_local.lerp(pole.head_local, 0.75) - foot.head_local
    kick = foot.matrix_local.to_3x3().inverted() @ (1.3 * kick)
    animate(bones["foot_ik.L"], {1: (0, 0, 0), 24: kick[:]}, "location")
    (flip,) = (flip for flip in flips() if flip.cause.type == "IK")
    assert flip.reason.endswith("pole target. Move thigh_ik_target.L, or foot_ik.L.")
    assert (flip.degrees > 150, flip.target.name[:4]) == (True, "DEF-")


def test_a_very_long_chain():
    names = [f"Link {number}" for number in range(1200)]
    parents = dict(zip(names, [None, *names], strict=False))
    links = skeleton({n: ((0, y, 0), (0, y + 1, 0), parents[n]) for y, n in enumerate(names)})
    constrain(links[0], "LOCKED_TRACK", mover("Plane", (0, 6, 5), (0, -7, 5)))
    assert [(flip.target.name, flip.start) for flip in flips()] == [("Link 0", 19)]


@pytest.mark.parametrize("mode", ["ANIMATION", "SIMULATION"])
@pytest.mark.parametrize(("kick", "flipped"), [((0, -0.5, 1), False), ((0, -1.4, 1.6), True)])
def test_the_itasc_solver_is_judged_on_whole_frames(mode, kick, flipped):
    thigh = flipping.ik_pole().subject
    pose, foot = thigh.id_data.pose, bpy.data.objects["Foot"]
    pose.ik_solver = "ITASC"
    pose.ik_param.mode = mode
    foot.animation_data_clear()
    animate(foot, {1: (0, 0, 0.3), 6: kick, 12: (0, 0.5, 0.5)}, "location")
    bpy.context.scene.frame_set(1)
    assert (steps(thigh).max() > 90) == flipped
    found = {(flip.severity.name, flip.cause.type) for flip in flips("SELECTED")}
    assert found == ({("WARNING", "IK")} if flipped else set())
