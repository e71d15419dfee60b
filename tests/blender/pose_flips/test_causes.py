"""Each way in which a pose flips gives one row, with the right cause."""

import runpy

import bpy
import numpy as np
import pytest

from tests.support import flipping
from tests.support.examples import scene_state
from tests.support.flipping import (
    FLIPPING,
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
from tests.support.rotations import X, Z, degrees_apart, turn
from tests.support.scenes import all_curves, animate, assign, drive, new_object, push_down, snapshot


def assert_right(found, right):
    assert len(found) == right.count
    for flip in found:
        assert (flip.target.name, flip.severity.name) == (right.subject.name, right.severity)
        assert (flip.cause.type, flip.cause.owner.name) == right.cause
        assert [control.name for control in flip.controls] == right.controls
        assert right.words in flip.describe()
        assert all(name in flip.describe() for name in right.controls)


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


@pytest.mark.parametrize("frames", [(19, 40), (1, 20), (19, 20)])
def test_a_flip_on_the_first_or_last_frame_of_the_scene(frames):
    right = flipping.track_to()
    bpy.context.scene.frame_start, bpy.context.scene.frame_end = frames
    assert_right(flips(), right)


@pytest.mark.parametrize("frames", [(20, 40), (1, 19)])
def test_a_flip_outside_the_scene_is_not_listed(frames):
    flipping.track_to()
    bpy.context.scene.frame_start, bpy.context.scene.frame_end = frames
    assert flips() == []


def test_a_flip_in_an_nla_strip_is_found_in_scene_frames():
    right = flipping.track_to()
    push_down(right.subject, 101)
    for scope in ("SELECTED", "RIG"):
        assert_right(flips(scope), right)
        assert flips(scope)[0].start == 119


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


def test_a_mechanism_bone_counts_only_once_something_shows_it():
    right = flipping.copy_one_angle()
    right.subject.bone.use_deform = False
    assert flips() == []
    watch = new_object("Watch")
    watch.parent, watch.parent_type, watch.parent_bone = right.subject.id_data, "BONE", "Twist"
    assert_right(flips(), right)


def test_a_cause_outside_the_scope_is_named_with_the_first_thing_in_it():
    right = flipping.track_to()
    follower = new_object("Follower")
    constrain(follower, "COPY_TRANSFORMS", right.subject)
    right.subject.select_set(False)
    right.subject.hide_viewport = True
    assert_right(flips("SELECTED"), right._replace(subject=follower))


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


def test_a_rig_in_rest_position_is_played_posed_and_left_at_rest():
    right = flipping.ik_pole()
    right.subject.id_data.data.pose_position = "REST"
    assert_right(flips(), right)
    assert right.subject.id_data.data.pose_position == "REST"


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


# What must not be listed. Each turns something by over 60° in a frame.


def stepped_foot():
    return flipping.ik_pole(interpolation="CONSTANT").subject


def stepped_camera():
    return flipping.track_to(interpolation="CONSTANT").subject


def small_step_far_from_the_origin():
    eye, target = new_object("Eye"), new_object("Target")
    animate(eye, {1: (2000, 0, 0), 40: (2000, 0, 0.01)}, "location")
    animate(
        target, {1: (1999.7, 0.3, 0), 9: (2000.2, 0.3, 0)}, "location", interpolation="CONSTANT"
    )
    constrain(eye, "TRACK_TO", target)
    return eye


def camera_cut_across_the_target():
    camera = new_object("Camera")
    places = {1: (-4, 0, 5), 20: (-3, 0, 5), 21: (3.5, 0, 5), 40: (4, 0, 5)}
    animate(camera, places, "location", interpolation="LINEAR")
    constrain(camera, "TRACK_TO", new_object("Target"))
    return camera


def whip_that_a_constraint_copies():
    twist, hand = pair()
    angles = {1: 0, 10: 0, 11: 20, 12: 150, 13: 170, 30: 170}
    animate(hand, {frame: turn(angle, X) for frame, angle in angles.items()})
    constrain(twist, "COPY_ROTATION", hand)
    return twist


def fly_past():
    eye = new_object("Eye")
    constrain(eye, "TRACK_TO", mover("Jet", (-40, 1, 0), (41, 1, 0)))
    return eye


def driven_propeller():
    propeller = new_object("Propeller", "XYZ")
    driver = read_rotation(propeller, 1, mover("Throttle", (0, 0, 0), (1, 0, 0)), "60 * angle")
    driver.variables[0].targets[0].transform_type = "LOC_X"
    return propeller


def small_step_that_a_driver_multiplies():
    knob, dial = new_object("Knob", "XYZ"), new_object("Dial", "XYZ")
    animate(knob, {1: (0, 0, 0), 9: (0, 0.3, 0)}, interpolation="CONSTANT")
    read_rotation(dial, 1, knob, "400 * angle")
    return dial


def strips_that_cut():
    twist, hand = pair()
    constrain(twist, "COPY_ROTATION", hand, influence=0.8)
    for start, angle in ((1, 0), (21, 150)):
        animate(hand, {1: turn(angle), 21: turn(angle + 10)})
        push_down(hand.id_data, start)
    return twist


def scaled_through_zero():
    _, child = skeleton({"A": ((0, 0, 0), (0, 1, 0), None), "B": ((0, 1, 0), (0, 2, 0), "A")})
    animate(child.parent, {1: (1, 1, 1), 20: (-1.1, 1, 1), 30: (0, 0, 0), 40: (1, 1, 1)}, "scale")
    constrain(child, "LIMIT_ROTATION", owner_space="LOCAL", use_limit_x=True)
    return child


def sign_flip_in_the_keys():
    """The scan of the keys lists this one."""
    twist, hand = pair()
    animate(hand, {1: turn(0), 6: -turn(40, Z)}, interpolation="LINEAR")
    constrain(twist, "COPY_ROTATION", hand)
    return twist


def stepped_action_constraint():
    lid, control = pair("Lid", "Control")
    rig = lid.id_data
    animate(lid, {1: turn(0), 5: turn(120, X), 9: turn(120, X)}, interpolation="CONSTANT")
    blink, rig.animation_data.action = rig.animation_data.action, None
    lid.rotation_quaternion = turn(0)
    animate(control, {1: (0, 0, 0), 40: (1, 0, 0)}, "location")
    play = constrain(lid, "ACTION", control, transform_channel="LOCATION_X", max=1, frame_end=9)
    assign(play, blink)
    return lid


@pytest.mark.parametrize(
    "build",
    [
        stepped_foot, stepped_camera, camera_cut_across_the_target, whip_that_a_constraint_copies,
        fly_past, driven_propeller, small_step_that_a_driver_multiplies, strips_that_cut,
        scaled_through_zero, sign_flip_in_the_keys, stepped_action_constraint,
        small_step_far_from_the_origin,
    ],
)  # fmt: skip
def test_steps_cuts_and_fast_honest_motion_are_no_findings(build):
    assert steps(build()).max() > 60
    assert [flip.describe() for flip in flips()] == []


def test_a_flip_under_keys_stepped_on_every_frame_is_still_a_warning():
    right = flipping.ik_pole()
    for curve in all_curves():
        values = [curve.evaluate(frame) for frame in range(1, 41)]
        for frame, value in enumerate(values, 1):
            curve.keyframe_points.insert(frame, value).interpolation = "CONSTANT"
        for key in curve.keyframe_points:
            key.interpolation = "CONSTANT"
    assert_right(flips(), right._replace(severity="WARNING"))


def test_a_driver_that_ticks_by_itself_is_only_a_warning():
    hand = new_object("Hand", "XYZ")
    hand.driver_add("rotation_euler", 1).driver.expression = "0.5 * floor(frame / 200)"
    assert [(flip.start, flip.severity.name) for flip in flips()] == [(199, "WARNING")]


def test_a_driver_that_reads_the_scenes_frame_sees_the_frames_played():
    camera = flipping.track_to().subject
    camera.animation_data_clear()
    scene = bpy.context.scene
    source = drive(camera, "location", bpy.data.objects["Target"], "", "value - 20.5").driver
    read = source.variables[0].targets[0]
    read.id_type, read.id, read.data_path = "SCENE", scene, "frame_current"
    camera.location.z = 5
    camera.update_tag()
    assert steps(camera).argmax() + 1 == 20
    assert [(flip.start, flip.cause.type) for flip in flips()] == [(20, "TRACK_TO")]
    assert read.id == scene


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


@pytest.mark.parametrize("build", [flipping.ik_pole, flipping.track_to])
@pytest.mark.parametrize("how", ["keyed", "driven", "in a strip"])
def test_hiding_in_the_viewport_neither_hides_a_flip_nor_makes_one(build, how):
    right = build()
    owner = right.subject.id_data
    if how == "driven":
        owner.driver_add("hide_viewport").driver.expression = "5 < frame < 35"
    else:
        key_setting(owner, "hide_viewport", {1: False, 5: True, 35: False})
    if how == "in a strip":
        push_down(owner, 1)
    bpy.context.scene.frame_set(10)
    before = snapshot(), scene_state()
    assert_right(flips(), right)
    assert (snapshot(), scene_state()) == before


def test_a_very_long_chain():
    names = [f"Link {number}" for number in range(1200)]
    parents = dict(zip(names, [None, *names], strict=False))
    links = skeleton({n: ((0, y, 0), (0, y + 1, 0), parents[n]) for y, n in enumerate(names)})
    constrain(links[0], "LOCKED_TRACK", mover("Plane", (0, 6, 5), (0, -7, 5)))
    assert [(flip.target.name, flip.start) for flip in flips()] == [("Link 0", 19)]


def test_a_smooth_target_outside_the_scope_counts_beside_stepped_keys():
    right = flipping.ik_pole()
    twisting(right.subject.id_data.pose.bones["Toe"], 0, 20, interpolation="CONSTANT")
    bpy.data.objects["Foot"].select_set(False)
    assert_right(flips("SELECTED"), right)


def test_a_switch_outside_the_scope_is_found():
    right = flipping.stepped_switch()
    follower = new_object("Follower")
    constrain(follower, "COPY_ROTATION", right.subject)
    right.subject.select_set(False)
    assert_right(flips("SELECTED"), right._replace(subject=follower))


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
