import bpy
import numpy as np

from tests.support.rotations import X, turn
from tests.support.scenes import animate, kinds, new_object, new_rig, spaced, yaws


def test_ignored_curves_are_found_both_ways():
    animate(new_object(mode="XYZ"), spaced([turn(0), turn(80, X)]), "rotation_quaternion")
    animate(new_object(), yaws(0, 90), "rotation_euler")
    assert kinds(["ERROR"]) == ["ignored_curves"] * 2
    animate(bpy.context.object, {1: np.array(turn(0))})
    assert kinds(["ERROR"]) == ["ignored_curves"]


def test_an_ignored_curve_that_a_generator_makes_is_found():
    (curve,) = animate(new_object(), yaws(0), "rotation_euler", channels=[2])
    curve.keyframe_points.clear()
    assert kinds() == []
    curve.modifiers.new("GENERATOR").coefficients = (0, 0.1)
    assert kinds() == ["ignored_curves"]


def test_a_pose_asset_suits_any_mode_from_5_3():
    rig = new_rig()
    animate(rig.pose.bones[0], yaws(40), "rotation_euler")
    rig.animation_data.action.asset_mark()
    rig.animation_data.action = None
    assert kinds() == ["ignored_curves"] * (bpy.app.version < (5, 3))
