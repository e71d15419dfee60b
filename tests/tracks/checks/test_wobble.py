import bpy
import numpy as np
import pytest
from mathutils import Euler

from quat_tools.core import EULER_ORDERS
from tests.support.layouts import settled
from tests.support.rotations import X, Y, Z, as_values, degrees_apart, rotation, turn
from tests.support.scenes import (
    add_noise,
    animate,
    between,
    findings,
    kinds,
    new_object,
    new_rig,
    played,
    remove_key,
    spaced,
    thing,
)

TILT = rotation(turn(45, X))
ASKEW = rotation(turn(40, (1, 2, 3)))
TIMES = between(1, 25, 0.25)


def keys(*poses, order="XYZ", step=24):
    quaternions = np.roll([pose.as_quat() for pose in poses], 1, axis=1)
    return spaced(as_values(quaternions, order), step)


def tilted_spin(degrees=170, axis=Z, **options):
    return keys(TILT, TILT * rotation(turn(degrees, axis)), **options)


def tipping(poses, own_axis):
    """How far an axis of the object moves, in degrees."""
    directions = rotation(poses).apply(own_axis)
    return np.degrees(np.arccos(np.minimum(directions @ directions[0], 1))).max()


def assert_wobbles(subject, own_axis, words):
    (finding,) = findings()
    assert (finding.kind, finding.severity, finding.frames) == ("wobble", "WARNING", (1, 25))
    assert finding.degrees == pytest.approx(tipping(played(subject, TIMES), own_axis), rel=0.02)
    assert finding.sentence.endswith(f"off its turn about {words} axis")


def test_a_tilted_spin_is_measured_and_straightened():
    disc, _ = thing(tilted_spin(), "XYZ")
    assert_wobbles(disc, Z, "its own Z")
    assert "wobbles 41°" in findings()[0].sentence
    poses = played(disc, [1, 25])
    settled("Findings").click("Straighten")
    assert tipping(played(disc, TIMES), Z) < 0.05
    assert degrees_apart(poses, played(disc, [1, 25])).max() < 0.01
    assert kinds() == []


@pytest.mark.parametrize("order", EULER_ORDERS)
def test_every_order_wobbles_about_its_last_axis(order):
    first, _, last = (np.eye(3)["XYZ".index(letter)] for letter in order)
    tilt = rotation(turn(30, first))
    disc, _ = thing(keys(tilt, tilt * rotation(turn(120, last)), order=order), order)
    assert_wobbles(disc, last, f"its own {order[2]}")


@pytest.mark.parametrize("parented", [False, True])
def test_a_turn_about_an_axis_of_the_parent_or_else_the_world(parented):
    child, _ = thing(keys(ASKEW, rotation(turn(120, X)) * ASKEW), "XYZ")
    if parented:
        child.parent = new_object("Parent", "XYZ")
        child.parent.rotation_euler = (0.3, 0.5, 0.7)
        bpy.context.view_layer.update()
    assert_wobbles(child, ASKEW.inv().apply(X), "its parent's X" if parented else "the world's X")


def child_of_an_object():
    child = new_object(mode="XYZ")
    child.parent = new_object("Parent", "XYZ")
    child.parent.rotation_euler, child.parent.scale = (0.3, 0.5, 0.7), (2, 2, 2)
    child.matrix_parent_inverse = Euler((0.4, 0, 0.2)).to_matrix().to_4x4()
    return child, lambda: child.matrix_world


def child_of_a_bone():
    rig, child = new_rig(), new_object(mode="XYZ")
    child.parent, child.parent_type, child.parent_bone = rig, "BONE", "Lower"
    return child, lambda: child.matrix_world


def bone_of_a_turned_rig():
    rig = new_rig(mode="XYZ")
    rig.rotation_quaternion = turn(50, (1, 1, 0))
    return rig.pose.bones[1], lambda: rig.matrix_world @ rig.pose.bones[1].matrix


@pytest.mark.parametrize("build", [child_of_an_object, child_of_a_bone, bone_of_a_turned_rig])
def test_the_worlds_axes_are_followed_into_the_space_of_the_keys(build):
    subject, world_matrix = build()
    bpy.context.view_layer.update()
    space, start = rotation(world_matrix().to_quaternion()), rotation(turn(-45, Y))
    end = space.inv() * rotation(turn(100, Z)) * space * start
    animate(subject, keys(start, end))
    assert_wobbles(subject, (space * start).inv().apply(Z), "the world's Z")


@pytest.mark.parametrize(("off", "expected"), [(0.8, ["wobble"]), (1.5, [])])
def test_the_axis_may_be_a_degree_off(off, expected):
    thing(tilted_spin(axis=rotation(turn(off, Y)).apply(Z)), "XYZ")
    assert kinds() == expected


@pytest.mark.parametrize("degrees", [30, 38, 42, 60])
def test_it_takes_three_degrees(degrees):
    disc, _ = thing(tilted_spin(degrees), "XYZ")
    assert kinds() == ["wobble"] * int(tipping(played(disc, TIMES), Z) > 3)


def test_stepped_dense_and_long_steps_are_no_wobbles():
    thing(tilted_spin(), "XYZ", interpolation="CONSTANT")
    thing(tilted_spin(80, step=1), "XYZ")
    assert kinds() == []
    thing(tilted_spin(step=1.5), "XYZ")
    assert kinds() == ["pop"]
    start, end = tilted_spin().values()
    thing({1: start, 25: end - (0, 0, 360)}, "XYZ")
    assert sorted(kinds(["WARNING", "NOTE"])) == ["pop", "wide_turn"]


def test_a_key_on_one_channel_shapes_the_path_on_purpose():
    start, end = tilted_spin().values()
    _, curves = thing({1: start, 13: (0, 10, 0), 25: end}, "XYZ")
    for curve in curves[::2]:
        remove_key(curve, 13)
    assert kinds() == []


def test_noise_is_no_wobble_and_hides_none():
    _, curves = thing(tilted_spin(20), "XYZ")
    add_noise(curves, 0.5)
    assert kinds() == []
    add_noise(thing(tilted_spin(), "XYZ")[1], 0.5)
    assert [round(finding.degrees) for finding in findings()] == [41]


def test_the_gimbal_row_wins_on_its_own_pair_only():
    steep = rotation(turn(75, X))
    poses = [steep * rotation(turn(degrees)) for degrees in (-30, 85, 150)]
    thing(keys(*poses), "XYZ")
    rows = [(finding.kind, finding.frames) for finding in findings()]
    assert rows == [("gimbal_lock", (1, 25)), ("wobble", (25, 49))]
