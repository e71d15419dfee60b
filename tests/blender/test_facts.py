"""How Blender behaves, where the code depends on it."""

import bpy
import numpy as np
import pytest

from quat_tools.blender import users
from quat_tools.blender.library import Library
from quat_tools.blender.scope import tracks_in
from quat_tools.blender.slots import MODES
from quat_tools.tracks import curve
from quat_tools.tracks.segments import Segments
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
    for field, names in {
        "interpolation": "CONSTANT LINEAR BEZIER ELASTIC",
        "handle_left_type": "FREE AUTO VECTOR ALIGNED AUTO_CLAMPED",
        "type": "KEYFRAME BREAKDOWN",
    }.items():
        for name in names.split():
            assert properties[field].enum_items[name].value == getattr(curve, name)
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
    with Library() as library:
        segments = Segments(list(tracks_in(library, "FILE")))
        assert not segments.rough.any()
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
