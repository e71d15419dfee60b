import bpy
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from tests.support.layouts import settled
from tests.support.rotations import turn
from tests.support.scenes import (
    all_curves,
    findings,
    key_counts,
    kinds,
    negate,
    new_rig,
    seeds,
    set_keys,
    spaced,
    thing,
    yaws,
)
from tests.support.takes import MODES, click, key_take, pop_rows, swaying, take, thrown_off, yawing


@pytest.mark.parametrize("mode", ["XYZ", "QUATERNION"])
@pytest.mark.parametrize(
    ("angles", "interpolation", "count"),
    [
        ((0, 2, 122, 124), "LINEAR", 1),
        ((0, 2, 122, 124), "CONSTANT", 0),
        ((0, 120, 240, 360), "LINEAR", 0),
        ((0, 80, 82), "LINEAR", 0),
    ],
)
def test_pops(mode, angles, interpolation, count):
    keys = yaws(*angles, step=1) if mode == "XYZ" else spaced(map(turn, angles), 1)
    thing(keys, mode, interpolation=interpolation)
    assert kinds() == ["pop"] * count


def test_a_pop_with_a_flip_in_a_dense_take_is_one_row(run):
    thing(spaced([turn(0), turn(2), -turn(122), -turn(124)], 1))
    assert kinds() == ["sign_flip"]
    run("fix_all")
    assert kinds() == ["pop"]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("first", "last", "degrees"), [(40, 40, 60), (40, 41, 177), (40, 49, 180), (40, 99, 45)]
)
def test_a_jump_out_and_its_jump_back_are_one_row(mode, first, last, degrees):
    take(thrown_off(swaying(), first, last, degrees), mode)
    assert pop_rows() == [(first - 1, last + 1)]


def test_two_half_turns_one_way_are_no_spin():
    take(yawing([0] * 20 + [176] + [355] * 20))
    assert pop_rows() == [(20, 22)]


def test_the_sound_frames_between_two_stretches_are_no_stretch():
    take(thrown_off(thrown_off(swaying(), 20, 50, 180), 60, 90, 180))
    assert pop_rows() == [(19, 51), (59, 91)]


@pytest.mark.parametrize("seed", seeds(10))
def test_spikes_stand_out_from_noise(seed):
    noise = np.random.default_rng(seed).normal(0, 3, (60, 3))
    noise[[19, 44], 1] += 60, 75
    take(yawing(np.arange(60) / 2) * Rotation.from_euler("xyz", noise, degrees=True))
    assert pop_rows() == [(19, 21), (44, 46)]


def test_a_spike_in_a_fast_spin():
    take(thrown_off(yawing(np.arange(60) * 50), 30, 30, 60))
    assert pop_rows() == [(29, 31)]


def test_a_spike_between_sparse_keys():
    thing({1: turn(0), 20: turn(10), 21: turn(70), 22: turn(11), 40: turn(20)})
    assert pop_rows() == [(20, 22)]


@pytest.mark.parametrize(
    ("rate", "step", "count"), [(12, 1, 0), (24, 1, 1), (60, 2, 1), (24, 2, 0)]
)
def test_speed_is_in_degrees_a_second(rate, step, count):
    bpy.context.scene.render.fps = rate
    take(thrown_off(swaying(), 40, 40, 45), step=step)
    assert len(pop_rows()) == count


STILL = [0] * 15
FAST_ACTION = {
    "snap": [*STILL, 70, 30, 10, 3, *STILL],
    "two frames": [*STILL, 45, 45, *STILL],
    "strike": [*STILL, 8, 25, 80, *STILL],
    "whip": [*STILL, 40, 140, 340, 160, 40, *STILL],
    "spin": [100] * 30,
    "half a turn a frame": [179, 181] * 15,
    "spin from rest": [*STILL, *[120] * 15],
    "propeller": np.arange(0, 700, 14),
    "on twos": [0, 40] * 15,
}


@pytest.mark.parametrize("name", FAST_ACTION)
def test_baked_fast_action_is_no_pop(name):
    take(yawing(np.cumsum(FAST_ACTION[name])))
    assert {"pop", "baked_spin"}.isdisjoint(kinds())


def test_a_breakdown_hides_no_pop():
    _, curves = take(thrown_off(swaying(), 40, 40, 120))
    set_keys(curves, slice(38, 41), type="BREAKDOWN")
    assert pop_rows() == [(39, 41)]


@pytest.mark.parametrize(("old", "new"), [("XYZ", "QUATERNION"), ("QUATERNION", "ZXY")])
def test_converting_hides_no_pop(run, old, new):
    owner, _ = take(thrown_off(swaying(), 40, 49, 170, (1, 2, 1)), old)
    run("convert_mode", mode=new)
    assert max(key_counts(all_curves())) > 120
    assert (owner.rotation_mode, pop_rows()) == (new, [(39, 50)])


def test_a_converted_flip_hides_no_pop(run):
    _, curves = take(thrown_off(swaying(), 40, 120, 150))
    negate(curves, 40)
    assert run("convert_mode", mode="XYZ").changed
    assert pop_rows() == [(39, 40)]


@pytest.mark.parametrize("dense", [False, True])
def test_a_kept_turn_is_no_pop(dense):
    frames = range(1, 41) if dense else (19, 20, 21, 22)
    thing({frame: turn(0 if frame <= 20 else 250) for frame in frames})
    click("Keep This Turn")
    assert kinds() == []


def test_a_live_rebuild_hides_no_pop(run):
    take(thrown_off(swaying(), 40, 40, 85, (1, 1, 1)), "XYZ")
    run("rebuild_slerp")
    assert max(key_counts(all_curves())) > 120
    assert pop_rows() == [(39, 41)]


def test_a_t_pose_is_one_note():
    rig = new_rig("ABCD")
    for seed, bone in enumerate(rig.pose.bones):
        key_take(bone, thrown_off(swaying(40, seed), 1, 1, 50 + 10 * seed))
    (found,) = findings()
    assert (found.severity, found.frames, "T-pose" in found.sentence) == ("NOTE", (1, 2), True)


def test_the_sidebar_follows_the_sensitivity(run):
    take(thrown_off(swaying(), 40, 40, 20))
    chosen = bpy.context.window_manager.quat_tools

    def is_listed():
        return "Fix Pop" in [button.text for button in settled("Findings").buttons]

    assert not is_listed()
    assert not run("fix_pops").changed
    chosen.pop_sensitivity = 2
    assert is_listed()
    assert pop_rows() == []
    click("Fix Pop")
    assert not is_listed()
