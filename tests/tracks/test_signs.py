import bpy
import numpy as np
import pytest

from quat_tools.blender.operations import repairing
from quat_tools.tracks.checks.finding import describe
from tests.support.rotations import X, Y, random_walk, travel, turn
from tests.support.scenes import (
    add_cycles,
    animate,
    assert_plays,
    between,
    key_counts,
    kinds,
    negate,
    new_action,
    new_object,
    played,
    push_down,
    remove_key,
    set_keys,
    snapshot,
    spaced,
    thing,
    turns,
)

TILT = (1, 2, 3)
KEYS = [1, 11, 21, 31]


def flipped(**settings):
    owner, curves = thing(spaced([turn(angle, TILT) for angle in (10, 50, 90, 130)]), **settings)
    negate(curves, 21)
    return owner, curves


@pytest.mark.parametrize(
    ("keys", "text"),
    [
        ({23: turn(0), 25: -turn(68)}, "Thing, 23–25: turns 292° instead of 68°"),
        ({1: turn(0), 9: turn(212)}, "Thing, 1–9: turns 212°; the short way is 148°"),
        ({1: turn(0), 9: 3 * turn(221)}, "Thing, 1–9: turns 221° instead of 139°"),
        ({1: turn(0), 2: -turn(30)}, "Thing, 1–2: turns 330° instead of 30°, only between frames"),
        ({1: turn(0), 2: turn(190)}, "Thing, 1–2: turns 190° instead of 170°, only between frames"),
    ],
)
def test_findings_read_in_degrees_and_frames(keys, text):
    thing(keys)
    assert any(describe(finding).startswith(text) for finding in repairing.scan("SELECTED"))


def test_flips_that_show_on_whole_frames_rank_first():
    thing({1: turn(0), 2: -turn(1), 10: turn(100), 20: -turn(110)})
    assert [f.start for f in repairing.scan("SELECTED")] == [10, 2, 1]


@pytest.mark.parametrize("handles", ["AUTO_CLAMPED", "AUTO", "VECTOR", "FREE", "ALIGNED"])
@pytest.mark.parametrize("seed", range(3))
def test_negated_runs_come_back_as_the_clean_track(run, handles, seed):
    _, curves = thing(spaced(random_walk(seed, 12, 139)), handles=handles)
    set_keys(curves, slice(3, 4), interpolation="BACK", easing="EASE_IN", type="EXTREME")
    clean = snapshot()
    for curve in curves:
        for index in (2, 3, 4, 7, 10, 11):
            key = curve.keyframe_points[index]
            for point in (key.co, key.handle_left, key.handle_right):
                point.y = -point.y
        if handles != "ALIGNED":
            curve.keyframe_points.handles_recalc()
    assert "Fixed 5 sign flips in 1 track" in run("fix_signs")
    assert snapshot() == clean
    assert "Nothing to fix" in run("fix_signs")
    assert snapshot() == clean


def test_wide_turns_are_kept_until_asked(run):
    owner, _ = thing(spaced([turn(0), -turn(20), -turn(220), -turn(240)]))
    assert "Kept 1 wide turn" in run("fix_signs")
    assert travel(played(owner, between(1, 31))) == pytest.approx(240, abs=3)
    run("fix_signs", wide_turns=True)
    assert kinds() == []


def test_blender_does_not_remember_wide_turns(run):
    run("fix_signs", wide_turns=True)
    thing(turns(0, 200))
    run("fix_signs")
    assert kinds() == ["wide_turn"]


def test_a_stepped_swap_is_a_note_but_a_stepped_flip_is_an_error(run):
    thing(spaced([turn(30), -turn(30), turn(60)]), interpolation="CONSTANT")
    assert [(f.start, f.severity.name) for f in repairing.scan("FILE")] == [
        (11, "ERROR"),
        (1, "NOTE"),
    ]
    run("fix_signs")
    assert [(f.start, f.severity.name) for f in repairing.scan("FILE")] == [(1, "NOTE")]


def test_an_extra_key_on_one_channel_does_not_hide_a_flip(run):
    owner, curves = thing(spaced([turn(angle, TILT) for angle in (40, 60, 80)]))
    for curve in (curves[0], *curves[2:]):
        remove_key(curve, 11)
    clean = snapshot()
    negate(curves, 21)
    assert kinds() == ["sign_flip"]
    run("fix_signs")
    assert snapshot() == clean
    assert travel(played(owner, between(1, 21))) < 45


def test_a_channel_that_holds_across_a_flip_gets_keys_beside_it(run):
    poses = [
        np.array([0.8 * np.cos(a), 0.6 * 0.5, 0.6 * 0.75**0.5, 0.8 * np.sin(a)])
        for a in (0, 0.2, 0.4, 0.6)
    ]
    owner, curves = thing(spaced([*poses[:2], *(pose * (-1, 1, -1, -1) for pose in poses[2:])]))
    for frame in (11, 21):
        remove_key(curves[1], frame)
    before = played(owner, KEYS)
    run("fix_signs")
    assert_plays(owner, KEYS, before)
    assert key_counts(curves) == [4] * 4
    assert kinds() == []


def test_a_spin_keyed_at_each_channels_extremes_is_no_flip():
    owner = new_object()
    animate(owner, {0: turn(0), 20: turn(360), 40: turn(720)}, channels=[0])
    animate(owner, {0: turn(0), 10: turn(180), 30: turn(540), 40: turn(720)}, channels=[3])
    assert "sign_flip" not in kinds()


@pytest.mark.parametrize(("rest", "curve_count"), [(0, 2), (0.3, 3)])
def test_missing_channels(run, rest, curve_count):
    owner = new_object()
    owner.rotation_quaternion.x = rest
    animate(owner, spaced([turn(0), turn(20), -turn(40), -turn(60)]), channels=[0, 3])
    before = played(owner, KEYS)
    run("fix_signs")
    assert_plays(owner, KEYS, before)
    assert (kinds(), len(snapshot())) == ([], curve_count)


def noise(curves, **settings):
    for curve in curves:
        modifier = curve.modifiers.new("NOISE")
        for name, value in {"strength": 0.3, **settings}.items():
            setattr(modifier, name, value)


def driver_reading(owner, _curves):
    driver = new_object("Reader").driver_add("location", 0).driver
    variable, driver.type = driver.variables.new(), "SUM"
    variable.targets[0].id, variable.targets[0].data_path = owner, "rotation_quaternion[3]"


def muted(owner, curves):
    curves[1].mute, owner.rotation_quaternion.x = True, 0.2


def baked(_owner, curves):
    set_keys(curves, interpolation="CONSTANT")
    for curve in curves:
        curve.convert_to_samples(1, 31)


def under(blend_type, **settings):
    def build(owner, _curves):
        push_down(owner)
        animate(owner, {1: turn(20, X), 31: turn(30, X)})
        push_down(owner, blend_type=blend_type, **settings)

    return build


def over(blend_type, **settings):
    def build(owner, _curves):
        action = owner.animation_data.action
        new_action(owner)
        animate(owner, {1: turn(50, TILT), 31: turn(70, TILT)})
        push_down(owner)
        push_down(owner, action=action, blend_type=blend_type, **settings)

    return build


UNSAFE = {
    "partial replace": (lambda o, _: push_down(o, influence=0.5), "NLA"),
    "partial combine": (lambda o, _: push_down(o, influence=0.5, blend_type="COMBINE"), "NLA"),
    "partial multiply": (over("MULTIPLY", influence=0.5), "NLA"),
    "both fades": (lambda o, _: push_down(o, blend_in=12, blend_out=12), "NLA"),
    "add": (lambda o, _: push_down(o, blend_type="ADD"), "NLA"),
    "subtract": (lambda o, _: push_down(o, blend_type="SUBTRACT"), "NLA"),
    "under partial": (under("REPLACE", influence=0.5), "NLA"),
    "under add": (under("ADD"), "NLA"),
    "noise": (lambda _, c: noise(c), "Noise"),
    "limits": (lambda _, c: c[0].modifiers.new("LIMITS"), "Limits"),
    "elastic": (
        lambda _, c: set_keys(c, interpolation="ELASTIC", amplitude=0.8, period=4),
        "Elastic",
    ),
    "driver": (driver_reading, "driver on Reader"),
    "offset cycle": (lambda _, c: add_cycles(c, "REPEAT_OFFSET"), "Repeat with Offset"),
    "one cycling channel": (lambda _, c: add_cycles(c[:1]), "outside its keys"),
    "muted": (muted, "muted"),
    "locked": (lambda _, c: setattr(c[2], "lock", True), "locked"),
    "locked group": (lambda _, c: setattr(c[2].group, "lock", True), "locked"),
    "baked": (baked, "baked"),
}


@pytest.mark.parametrize("case", UNSAFE)
def test_what_cannot_be_repaired_is_left_whole_with_the_reason(run, case):
    build, reason = UNSAFE[case]
    owner, curves = flipped()
    build(owner, curves)
    other, _ = thing(spaced([turn(0), -turn(20)]), name="Other")
    before = snapshot(curves)
    report = run("fix_signs", scope="SCENE")
    assert snapshot(curves) == before
    assert "Thing: " in report
    assert reason in report
    assert travel(played(other, between(1, 11))) == pytest.approx(20, abs=0.01)


def constrained(owner, _curves):
    from quat_tools.blender import compat

    action, owner.animation_data.action = owner.animation_data.action, None
    constraint = owner.constraints.new("ACTION")
    compat.assign(constraint, action, compat.channelbags(action)[0].slot)
    constraint.use_eval_time, constraint.eval_time = True, 1
    constraint.frame_start, constraint.frame_end = 1, 31


SAFE = {
    "full replace": lambda o, _: push_down(o),
    "full combine": lambda o, _: push_down(o, blend_type="COMBINE"),
    "under full combine": under("COMBINE"),
    "under partial combine": under("COMBINE", influence=0.5),
    "fade in": lambda o, _: push_down(o, blend_in=9),
    "fade out": lambda o, _: push_down(o, blend_out=9),
    "multiplied noise": lambda _, c: noise(c, blend_type="MULTIPLY"),
    "late noise": lambda _, c: noise(c, use_restricted_range=True, frame_end=40, frame_start=22),
    "plain elastic": lambda _, c: set_keys(c, interpolation="ELASTIC", amplitude=0, period=4),
    "repeat": lambda _, c: add_cycles(c),
    "mirror": lambda _, c: add_cycles(c, "MIRROR"),
    "action constraint": constrained,
}


@pytest.mark.parametrize("case", SAFE)
def test_what_can_be_repaired_keeps_its_poses(run, case):
    owner, curves = flipped(interpolation="LINEAR")
    SAFE[case](owner, curves)
    times = [1, 4, 8, 11, 21, 24, 28, 31, 41, 51, -9]
    before = played(owner, times)
    assert "Fixed 1 sign flip" in run("fix_signs", scope="SCENE")
    assert_plays(owner, times, before)
    assert "sign_flip" not in kinds()


@pytest.mark.parametrize("mode", ["REPEAT", "REPEAT_OFFSET"])
def test_a_cyclic_full_turn_keeps_turning_after_the_fix(run, mode):
    owner, curves = thing(turns(0, 90, 180, 270, 0))
    add_cycles(curves, mode)
    times = between(-79, 121, 10)
    before = played(owner, times)
    run("fix_signs")
    assert_plays(owner, times, before)
    assert travel(played(owner, [40, 41, 42])) == pytest.approx(18, abs=1)
    assert kinds() == []


def test_fix_all_may_shorten_a_blend_that_fix_signs_must_keep(run):
    owner, _ = thing(spaced([turn(10), -turn(50)]))
    push_down(owner, influence=0.5)
    assert "would turn Thing by 180° at frame 11" in run("fix_signs", scope="SCENE")
    run("fix_all", scope="SCENE")
    assert_plays(owner, [1, 11], [turn(5), turn(25)])


@pytest.mark.parametrize("bad", [0, np.nan, np.inf])
def test_a_bad_key_never_spreads(run, bad):
    owner, curves = thing(spaced([turn(0), turn(20), turn(40), -turn(60), -turn(80), turn(100)]))
    for curve in curves:
        curve.keyframe_points[2].co.y = bad
    assert sorted(kinds()) == ["invalid_key", "sign_flip", "sign_flip"]
    run("fix_signs")
    assert kinds() == ["invalid_key"]
    assert travel(played(owner, between(1, 11))) < 25
    assert travel(played(owner, between(31, 51))) < 45


def test_only_lengths_that_bend_the_motion_are_reported():
    thing(spaced([turn(0), 0.8 * turn(40, Y), 1.1 * turn(80, Y), 3 * turn(81, Y)]))
    assert kinds() == []
    new_action(bpy.context.object)
    animate(bpy.context.object, spaced([turn(0), 3 * turn(120)]))
    assert kinds() == ["non_unit"]
