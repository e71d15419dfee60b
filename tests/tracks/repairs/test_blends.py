import bpy
import numpy as np
import pytest

from tests.support.examples import assert_fixed, held
from tests.support.rotations import travel, turn
from tests.support.scenes import (
    add_noise,
    all_curves,
    assert_plays,
    between,
    kinds,
    new_object,
    nla_operator,
    played,
    push_down,
    snapshot,
    spaced,
    thing,
)


@pytest.mark.parametrize(
    ("mode", "first", "second"),
    [
        ("QUATERNION", turn(10), -turn(30)),
        ("XYZ", (0, 0, 170), (0, 0, -170)),
        ("XYZ", (0, 80, 0), (180, 80, 180)),
        ("AXIS_ANGLE", (np.radians(170), 0, 0, 1), (np.radians(170), 0, 0, -1)),
    ],
)
def test_a_cross_fade_takes_the_short_way(run, mode, first, second):
    owner = new_object(mode=mode)
    held(owner, first, 0)
    held(owner, second, 10, blend_in=10)
    assert_fixed(run, owner, 30, 20)


def test_a_fade_to_the_rest_pose(run):
    owner = new_object()
    held(owner, -turn(10), 0, blend_out=10)
    assert_fixed(run, owner, 25, 10)


def test_a_chain_of_strips(run):
    owner = new_object()
    for index, sign in enumerate((1, -1, -1, 1)):
        held(owner, sign * turn(20 * index), 15 * index, blend_in=5 * bool(index))
    assert_fixed(run, owner, 70, 60)


@pytest.mark.parametrize("meta", [False, True])
def test_a_transition(run, meta):
    owner = new_object()
    held(owner, turn(10), 0, select=True)
    held(owner, -turn(30), 30, track=owner.animation_data.nla_tracks[0], select=True)
    nla_operator(bpy.ops.nla.transition_add)
    if meta:
        for strip in owner.animation_data.nla_tracks[0].strips:
            strip.select = True
        nla_operator(bpy.ops.nla.meta_add)
    assert_fixed(run, owner, 50, 20)


def test_an_action_used_twice_gets_worse_nowhere(run):
    first, second = new_object("First"), new_object("Second")
    shared = held(first, -turn(30), 0, influence=0.5).action
    held(second, -turn(10), 0)
    push_down(second, 10, shared, blend_in=10)
    run("fix_blends", scope="SCENE")
    assert_plays(first, [5], [turn(15)])
    assert travel(played(second, between(0, 30))) == pytest.approx(20, abs=0.05)


def test_where_no_choice_suits_all_it_says_so(run):
    owner = new_object()
    for index, angle in enumerate((0, 120, 240)):
        held(owner, turn(angle), 15 * index, blend_in=5 * bool(index))
    push_down(owner, 45, bpy.data.actions[0], blend_in=5)
    before = snapshot()
    report = run("fix_blends")
    assert report.skipped
    assert all("no one choice suits all" in skip.reason for skip in report.skipped)
    assert snapshot() == before


def test_a_wholly_negated_track_takes_its_noise_along(run):
    owner, curves = thing(spaced([-turn(10), -turn(30)], 20))
    add_noise(curves, 0.2)
    push_down(owner, blend_out=3)
    before = played(owner, between(1, 18))
    run("fix_blends")
    assert_plays(owner, between(1, 18), before)
    assert kinds() == []


def test_the_other_side_changes_when_one_is_locked(run):
    owner = new_object()
    held(owner, turn(10), 0)
    locked = held(owner, -turn(30), 10, blend_in=10).action
    all_curves(locked)[0].lock = True
    before = snapshot(all_curves(locked))
    assert_fixed(run, owner, 30, 20)
    assert snapshot(all_curves(locked)) == before
