"""Motion beyond the keys stays wherever it can play."""

import bpy
import pytest

from tests.support.examples import TIMINGS
from tests.support.reports import assert_done, assert_warned
from tests.support.rotations import X, Y, travel, turn
from tests.support.scenes import (
    add_cycles,
    all_curves,
    assert_plays,
    between,
    key_counts,
    played,
    push_down,
    set_keys,
    snapshot,
    thing,
)

KEYS = {
    "XYZ": {11: (0, 0, 0), 35: (30, 0, 90), 50: (40, 20, 100)},
    "QUATERNION": {11: 1.2 * turn(0), 35: turn(70, (1, 0, 3)), 50: 0.9 * turn(80, (1, 1, 3))},
}
OUTSIDE = [*range(1, 12), *range(50, 101)]


def extrapolated(mode, interpolation="LINEAR", channels=slice(None)):
    bpy.context.scene.frame_end = 100
    owner, curves = thing(KEYS[mode], mode, interpolation=interpolation)
    for curve in curves[channels]:
        curve.extrapolation = "LINEAR"
    set_keys(curves)
    return owner, curves


@pytest.mark.parametrize("timing", TIMINGS)
@pytest.mark.parametrize("interpolation", ["LINEAR", "BEZIER"])
@pytest.mark.parametrize("mode", KEYS)
def test_a_rebuild_keeps_it(run, mode, interpolation, timing):
    owner, _ = extrapolated(mode, interpolation)
    before = played(owner, OUTSIDE)
    assert_done(run("rebuild_slerp", timing=timing))
    assert_plays(owner, OUTSIDE, before)
    rebuilt = snapshot()
    run("rebuild_slerp", timing=timing)
    assert snapshot() == rebuilt


def test_setting_a_direction_keeps_it(run):
    owner, _ = extrapolated("XYZ")
    before = played(owner, OUTSIDE)
    bpy.context.scene.frame_set(40)
    short = travel(played(owner, [35, 50]))
    assert_done(run("set_direction", direction="LONG"))
    assert travel(played(owner, between(35, 50))) == pytest.approx(360 - short, abs=0.1)
    assert_plays(owner, OUTSIDE, before)


@pytest.mark.parametrize("channels", [slice(None), slice(2, 3)])
@pytest.mark.parametrize("stretched", [False, True])
@pytest.mark.parametrize(
    ("old", "new"), [("XYZ", "QUATERNION"), ("XYZ", "ZXY"), ("QUATERNION", "XZY")]
)
def test_a_conversion_keeps_it_over_the_scenes_range(run, old, new, stretched, channels):
    owner, _ = extrapolated(old, channels=channels)
    bpy.context.scene.render.frame_map_old = 150 if stretched else 100
    before = played(owner, between(1, 100, 0.5))
    run("convert_mode", mode=new)
    assert owner.rotation_mode == new
    assert_plays(owner, between(1, 100, 0.5), before, 0.05)


@pytest.mark.parametrize("use", ["strip", "spare"])
def test_a_clip_that_never_plays_it_is_converted_with_a_word(run, use):
    owner, _ = extrapolated("XYZ")
    if use == "strip":
        push_down(owner)
    else:
        owner.animation_data.action.name, owner.animation_data.action = "ThingAction", None
    report = run("convert_mode", mode="QUATERNION")
    assert owner.rotation_mode == "QUATERNION"
    assert {curve.data_path for curve in all_curves()} == {"rotation_quaternion"}
    assert_warned(report, "Beyond the keys")
    assert bpy.data.actions[0].frame_range[:] == (11, 50)


def test_a_strip_that_runs_past_its_keys_keeps_it(run):
    owner, _ = extrapolated("XYZ")
    push_down(owner).action_frame_end = 80
    before = played(owner, between(11, 80))
    run("convert_mode", mode="QUATERNION")
    assert owner.rotation_mode == "QUATERNION"
    assert_plays(owner, between(11, 80), before, 0.05)


def test_a_turn_on_one_axis_needs_no_keys_for_it(run):
    owner, curves = thing({1: (0, 0, 0), 11: (0, 0, 20)}, "XYZ", interpolation="LINEAR")
    curves[2].extrapolation = "LINEAR"
    assert_done(run("convert_mode", mode="ZYX"))
    assert owner.rotation_mode == "ZYX"
    assert key_counts(all_curves()) == [2] * 3
    assert_plays(owner, [241], [turn(480)], 0.05)


def test_cycles_that_never_play_are_no_obstacle(run):
    owner, curves = thing({1: turn(0), 11: turn(40, X), 21: turn(50, Y)})
    add_cycles(curves, "REPEAT_OFFSET")
    push_down(owner).action_frame_end = 21
    assert_warned(run("convert_mode", mode="XYZ"), "Beyond the keys")
    assert owner.rotation_mode == "XYZ"
