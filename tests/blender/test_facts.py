"""How Blender behaves, where the code depends on it."""

import bpy
import numpy as np
import pytest

from quat_tools.blender.reading import users
from quat_tools.blender.reading.cache import AnimationCache
from quat_tools.blender.reading.scope import tracks_in
from quat_tools.blender.reading.slots import MODES
from quat_tools.tracks.analysis.segments import Segments
from quat_tools.tracks.model import Handle, Interpolation, KeyType
from tests.support.rotations import X, random_walk, turn
from tests.support.scenes import (
    animate,
    assert_plays,
    key_counts,
    new_object,
    push_down,
    spaced,
    thing,
    turns,
    yaws,
)


def test_the_numbers_of_key_settings_and_modes():
    properties = bpy.types.Keyframe.bl_rna.properties
    groups = {"interpolation": Interpolation, "handle_left_type": Handle, "type": KeyType}
    for field, group in groups.items():
        ours = {name: value for name, value in vars(group).items() if name.isupper()}
        assert ours
        assert ours == {name: properties[field].enum_items[name].value for name in ours}
    assert all(
        MODES[item.value] == item.identifier
        for item in bpy.types.PoseBone.bl_rna.properties["rotation_mode"].enum_items
    )


def test_update_merges_close_keys_but_solving_handles_does_not():
    _, curves = thing({1: turn(0), 1.005: turn(1), 5: turn(9)})
    assert key_counts(curves) == [3] * 4
    curves[0].update()
    assert key_counts(curves)[0] == 2


def test_a_zero_quaternion_and_a_zero_axis():
    assert_plays(thing({1: (0, 0, 0, 0)})[0], [1], turn(180, X))
    assert_plays(thing({1: (1, 0, 0, 0)}, "AXIS_ANGLE")[0], [1], turn(0))


@pytest.mark.parametrize(
    ("mode", "keys", "kept"), [("QUATERNION", turns(0, 0), False), ("XYZ", yaws(0, 0), True)]
)
def test_the_nla_resets_an_unkeyed_channel_only_of_a_quaternion(mode, keys, kept):
    owner = new_object(mode=mode)
    animate(owner, keys, channels=[0, 3] if mode == "QUATERNION" else [2])
    push_down(owner)
    owner.rotation_euler.x = owner.rotation_quaternion.x = np.radians(30)
    assert_plays(owner, [5], turn(30 * kept, X))


@pytest.mark.parametrize("interpolation", ["BEZIER", "LINEAR", "CONSTANT"])
def test_segments_with_automatic_handles_are_polynomials(interpolation):
    _, curves = thing(
        dict(zip((1, 4, 20, 27.5), random_walk(1, 4), strict=True)), interpolation=interpolation
    )
    u = np.array([0.1, 0.5, 0.9])
    with AnimationCache() as cache:
        segments = Segments(list(tracks_in(cache, "FILE")))
        assert not segments.non_polynomial.any()
        times = segments.start[:, None] + segments.span[:, None] * u
        expected = [[list(map(each.evaluate, row)) for row in times] for each in curves]
        assert segments.play(np.arange(3), u) == pytest.approx(np.array(expected), abs=2e-6)


@pytest.mark.parametrize(
    "settings", [{}, {"scale": 2.5}, {"repeat": 2.5}, {"use_reverse": True, "scale": 0.5}]
)
def test_strip_time(settings):
    owner, _ = thing(
        spaced([(np.degrees(1), 0, 0), (np.degrees(11), 0, 0)]), "XYZ", interpolation="LINEAR"
    )
    push_down(owner, 50, **settings)
    (use,) = users.uses(owner)
    for frame in (50, 53, 54, 62, 99):
        bpy.context.scene.frame_set(frame)
        assert use.to_action(np.array([frame], float))[0] == pytest.approx(
            owner.rotation_euler.x, abs=1e-4
        )
    assert use.to_scene(use.to_action(np.array([53.0]))) == pytest.approx([53])


def test_cyclic_strip_time_does_not_add_the_start_back():
    owner, _ = thing(
        {5: (np.degrees(5), 0, 0), 15: (np.degrees(15), 0, 0)}, "XYZ", interpolation="LINEAR"
    )
    strip = push_down(owner, use_animated_time=True, use_animated_time_cyclic=True)
    for key in strip.fcurves.find("strip_time").keyframe_points:
        key.co.y = 23
    strip.strip_time = 23
    bpy.context.scene.frame_set(7)
    (use,) = users.uses(owner)
    assert use.to_action(np.array([7.0]))[0] == pytest.approx(owner.rotation_euler.x) == 8


def test_a_curve_with_no_keys_plays_its_generator():
    owner, curves = thing(yaws(0, 90), "XYZ")
    curves[0].keyframe_points.clear()
    curves[0].modifiers.new("GENERATOR").coefficients = (0, 0.1)
    with AnimationCache() as cache:
        (track,) = tracks_in(cache, "FILE")
        assert_plays(owner, [4, 9], track.poses(np.array([4.0, 9.0])))


@pytest.mark.parametrize(
    ("holds", "expected"), [("HOLD", (1, 250)), ("HOLD_FORWARD", (11, 250)), ("NOTHING", (11, 21))]
)
def test_where_the_active_action_extrapolates_over_a_strip(holds, expected):
    owner, _ = thing(yaws(0, 0), "XYZ")
    push_down(owner)
    animate(owner, {11: (0, 0, 20), 21: (0, 0, 30)}, interpolation="LINEAR")[
        2
    ].extrapolation = "LINEAR"
    owner.animation_data.action_extrapolation = holds
    assert users.active_use(owner).played_range() == expected
    angles = [frame + 9 if expected[0] <= frame <= expected[1] else 0 for frame in (1, 31)]
    assert_plays(owner, [1, 31], list(map(turn, angles)))
