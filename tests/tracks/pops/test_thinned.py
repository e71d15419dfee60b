"""Pops in takes that have been through Reduce Keys."""

import numpy as np
import pytest

from tests.support.reports import assert_done
from tests.support.rotations import degrees_apart, turn
from tests.support.scenes import between, key_counts, kinds, open_real, played, thing
from tests.support.takes import MODES, pop_rows, swaying, take, thrown_off

FRAMES = np.arange(1, 121)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("last", [40, 80])
def test_a_pop_stays_listed_and_can_still_be_mended(run, mode, last):
    truth = swaying()
    owner, curves = take(thrown_off(truth, 40, last, 60), mode)
    assert_done(run("reduce_keys"))
    assert max(key_counts(curves)) < 25
    assert pop_rows() == [(39, last + 1)]

    away = np.r_[between(1, 39), between(last + 1, 120)]
    before = played(owner, away)
    assert_done(run("fix_pops"))
    assert degrees_apart(played(owner, FRAMES), truth).max() < 1.5
    assert degrees_apart(played(owner, away), before).max() < 1e-3
    assert kinds() == []


@pytest.mark.parametrize("mode", MODES)
def test_a_lone_jump_is_eased_over_frames_that_had_lost_their_keys(run, mode):
    owner, _ = take(thrown_off(swaying(), 60, 120, 70), mode)
    run("reduce_keys")
    assert_done(run("fix_pops"))
    poses = played(owner, between(1, 120, 0.5))
    assert degrees_apart(poses[:-1], poses[1:]).max() < 8
    assert kinds() == []


def test_it_stays_listed_after_an_edit_elsewhere(run):
    _, curves = take(thrown_off(swaying(), 60, 120, 60))
    run("reduce_keys")
    curves[1].keyframe_points[0].co.y += 0.01
    assert pop_rows() == [(59, 60)]


def test_a_snap_that_was_keyed_by_hand_does_not_become_a_pop(run):
    keys = {1: 0, 5: 8, 9: 16, 13: 24, 17: 32, 18: 80, 22: 88, 26: 96, 30: 104}
    thing({frame: turn(degrees) for frame, degrees in keys.items()}, interpolation="LINEAR")
    assert_done(run("reduce_keys"))
    assert kinds() == []


@pytest.mark.parametrize("mode", ["QUATERNION", "NATIVE"])
@pytest.mark.parametrize("degrees", [0.5, 2])
def test_reducing_a_rough_capture_brings_out_no_pops(run, mode, degrees):
    open_real("kinect_sample01.bvh", mode)
    run("fix_all", scope="FILE")
    assert_done(run("fix_pops", scope="FILE"))
    assert run("reduce_keys", scope="FILE", tolerance=np.radians(degrees)).changed
    assert pop_rows() == []


def test_a_sign_flip_that_is_keyed_later_is_no_baked_spin(run):
    _, curves = take(thrown_off(swaying(), 100, 100, 60))
    run("reduce_keys")
    for curve in curves:
        for key in curve.keyframe_points[2:]:
            for point in (key.co, key.handle_left, key.handle_right):
                point.y *= -1
    assert kinds() == ["sign_flip", "pop"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("axis", "value", "kind"), [("y", np.nan, "invalid_key"), ("x", 200, "pop")]
)
def test_a_take_with_a_broken_key_is_listed_and_left(run, mode, axis, value, kind):
    _, curves = take(thrown_off(swaying(), 60, 120, 60), mode)
    run("reduce_keys")
    setattr(curves[1].keyframe_points[2].co, axis, value)
    assert kind in kinds()
    assert not run("fix_pops").changed
