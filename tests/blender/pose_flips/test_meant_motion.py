"""Sudden turns that the keys ask for, and the few of them that are still warnings."""

import pytest

from tests.support import flipping
from tests.support.flipping import (
    assert_right,
    constrain,
    flips,
    mover,
    pair,
    read_rotation,
    skeleton,
    steps,
)
from tests.support.rotations import X, Z, turn
from tests.support.scenes import all_curves, animate, assign, new_object, push_down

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
