import bpy
import numpy as np
import pytest

from quat_tools.blender.reading.nla_stack import layers
from tests.support.rotations import degrees_apart, travel, turn
from tests.support.scenes import (
    add_cycles,
    all_curves,
    animate,
    assert_plays,
    between,
    kinds,
    new_action,
    new_object,
    nla_operator,
    open_real,
    played,
    push_down,
    snapshot,
    spaced,
    strip_modifier,
    thing,
    turns,
)


def held(owner, value, start, **settings):
    new_action(owner)
    animate(owner, {0: value, 20: value})
    return push_down(owner, start, **settings)


def assert_fixed(run, owner, end, degrees, operator="fix_blends"):
    assert "blend_flip" in kinds()
    run(operator)
    assert travel(played(owner, between(0, end, 0.25))) == pytest.approx(degrees, abs=0.05)
    assert kinds() == []
    fixed = snapshot()
    run(operator)
    assert snapshot() == fixed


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


@pytest.mark.parametrize("scope", ["SELECTED", "ACTION", "RIG", "SCENE", "FILE"])
def test_every_scope_reaches_the_strips(run, scope):
    owner = new_object()
    held(owner, -turn(10), 0, blend_out=10)
    run("fix_blends", scope=scope)
    assert travel(played(owner, between(0, 25))) == pytest.approx(10, abs=0.05)


def below_the_active_action():
    owner = new_object()
    held(owner, turn(10), 0)
    animate(owner, {10: -turn(30), 20: -turn(30)})
    return owner, owner.animation_data


def test_a_keyed_influence_is_a_fade():
    owner, animation = below_the_active_action()
    assert kinds() == []
    for frame, animation.action_influence in ((10, 0.01), (20, 1)):
        owner.keyframe_insert("animation_data.action_influence", frame=frame)
    assert kinds() == ["blend_flip"]


def test_over_muted_tracks_the_influence_is_ignored():
    owner, animation = below_the_active_action()
    animation.action_influence = 0.5
    assert "blend_flip" in kinds()
    animation.nla_tracks[0].mute = True
    assert_plays(owner, [15], [turn(30)])
    assert kinds() == []


@pytest.mark.parametrize("cycles", [False, True])
def test_the_active_action_spans_its_keys_and_modifiers(cycles):
    owner, animation = below_the_active_action()
    animation.action_extrapolation, animation.action_influence = "NOTHING", 0.5
    action = animation.action
    action.use_frame_range, action.frame_start, action.frame_end = True, 0, 5
    if cycles:
        add_cycles(all_curves(action))
    clip = layers(owner)[-1][0]
    for frame in (3, 15, 40):
        shows = degrees_apart(played(owner, [frame]), turn(10))[0] > 1
        assert shows == (cycles or frame == 15) == (clip.shown_from <= frame <= clip.shown_until)


def test_a_strips_modifier_counts_in_the_finding():
    owner = new_object(mode="XYZ")
    held(owner, (0, 0, 170), 0)
    strip = held(owner, (0, 0, -170), 10, blend_in=10)
    assert kinds() == ["blend_flip"]
    limits = strip_modifier(owner, strip, "LIMITS")
    limits.use_min_y, limits.min_y = True, 0
    assert travel(played(owner, between(0, 30))) == pytest.approx(170, abs=0.05)
    assert kinds() == []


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
    assert "no one choice suits all" in run("fix_blends")
    assert snapshot() == before


def test_a_steady_half_of_a_spin_is_no_fault():
    owner, _ = thing(turns(0, 90, 180, 270, 360))
    push_down(owner, influence=0.5)
    assert kinds() == []


def test_a_wholly_negated_track_takes_its_noise_along(run):
    owner, curves = thing(spaced([-turn(10), -turn(30)], 20))
    for curve in curves:
        curve.modifiers.new("NOISE").strength = 0.2
    push_down(owner, blend_out=3)
    before = played(owner, between(1, 18))
    run("fix_blends")
    assert_plays(owner, between(1, 18), before)
    assert kinds() == []


@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ"])
@pytest.mark.parametrize("fade", [4, 10])
def test_a_full_turn_swaps_its_spelling_in_a_hold(run, mode, fade):
    angles = (0, 0, 90, 180, 270, 360, 360, 360)
    keys = [turn(a) if mode == "QUATERNION" else (0, 0, a) for a in angles]
    owner, _ = thing(spaced(keys, 5), mode)
    push_down(owner, blend_in=4, blend_out=fade)
    before = played(owner, between(6, 26))
    assert_fixed(run, owner, 40, 360)
    assert_plays(owner, between(6, 26), before)


def test_a_full_turn_without_a_hold_is_reported(run):
    owner, _ = thing(turns(0, 90, 180, 270, 360))
    push_down(owner, blend_in=4, blend_out=4)
    assert "full turn" in run("fix_blends")
    assert kinds() == ["blend_flip"]


@pytest.mark.parametrize("operators", [["fix_all"], ["fix_signs", "fix_blends"]])
@pytest.mark.parametrize("fade", [2, 5])
@pytest.mark.parametrize("fix_first", [False, True])
def test_the_knight_rolls_between_two_idles(run, operators, fade, fix_first):
    open_real("quaternius_knight.blend")
    if fix_first:
        run("fix_signs", scope="FILE")
    rig, actions = bpy.data.objects["HumanArmature"], bpy.data.actions
    push_down(rig, 0, actions["Idle"])
    push_down(rig, 70, actions["Roll"], blend_in=fade)
    push_down(rig, 100 - fade, actions["Idle"], blend_in=fade)
    report = "".join(run(name, scope="SCENE") for name in operators)
    for foot in ("Foot.L", "Foot.R"):
        bone = rig.pose.bones[foot]
        assert travel(played(bone, between(93, 95))) < 80
        assert travel(played(bone, between(95, 105))) < 1
    assert travel(played(rig.pose.bones["Foot.R"], between(65, 75))) < 1
    assert "Body: it makes a full turn" in report


@pytest.mark.parametrize("mode", ["REPEAT", "REPEAT_OFFSET"])
def test_a_fan_keeps_turning_evenly(run, mode):
    owner, curves = thing(turns(0, 90, 180, 270, 360))
    add_cycles(curves, mode)
    assert kinds() == ["loop_seam"]
    run("fix_loops")
    times = between(-39, 121, 1)
    assert_plays(owner, times, [turn(9 * (time - 1)) for time in times], 1.5)
    assert_plays(owner, times[::10], [turn(9 * (time - 1)) for time in times[::10]])
    assert kinds() == []


@pytest.mark.parametrize(
    ("mode", "cycle", "last", "found"),
    [
        ("QUATERNION", "REPEAT", 40, 1),
        ("QUATERNION", "REPEAT_OFFSET", 40, 1),
        ("QUATERNION", "MIRROR", 40, 0),
        ("QUATERNION", "REPEAT", 0, 0),
        ("XYZ", "REPEAT", 40, 1),
        ("XYZ", "REPEAT_OFFSET", 40, 0),
    ],
)
def test_a_loop_whose_ends_differ(mode, cycle, last, found):
    _, curves = thing(
        spaced([turn(a) if mode == "QUATERNION" else (0, 0, a) for a in (0, 90, last)]), mode
    )
    add_cycles(curves, cycle)
    assert kinds() == ["loop_seam"] * found


def test_the_other_side_changes_when_one_is_locked(run):
    owner = new_object()
    held(owner, turn(10), 0)
    locked = held(owner, -turn(30), 10, blend_in=10).action
    all_curves(locked)[0].lock = True
    before = snapshot(all_curves(locked))
    assert_fixed(run, owner, 30, 20)
    assert snapshot(all_curves(locked)) == before
