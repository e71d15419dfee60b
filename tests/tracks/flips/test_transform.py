import numpy as np
import pytest

from tests.support.reports import assert_skipped
from tests.support.rotations import X, travel, turn
from tests.support.scenes import (
    add_cycles,
    add_noise,
    animate,
    assert_plays,
    assign,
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
    yaws,
)

TILT = (1, 2, 3)
KEYS = [1, 11, 21, 31]


def flipped(**settings):
    owner, curves = thing(spaced([turn(angle, TILT) for angle in (10, 50, 90, 130)]), **settings)
    negate(curves, 21)
    return owner, curves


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


@pytest.mark.parametrize(("rest", "curve_count"), [(0, 2), (0.3, 3)])
def test_missing_channels(run, rest, curve_count):
    owner = new_object()
    owner.rotation_quaternion.x = rest
    animate(owner, spaced([turn(0), turn(20), -turn(40), -turn(60)]), channels=[0, 3])
    before = played(owner, KEYS)
    run("fix_signs")
    assert_plays(owner, KEYS, before)
    assert (kinds(), len(snapshot())) == ([], curve_count)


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
    "noise": (lambda _, c: add_noise(c), "Noise"),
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
    assert_skipped(report, reason)
    assert travel(played(other, between(1, 11))) == pytest.approx(20, abs=0.01)


def constrained(owner, _curves):
    action, owner.animation_data.action = owner.animation_data.action, None
    constraint = owner.constraints.new("ACTION")
    assign(constraint, action)
    constraint.use_eval_time, constraint.eval_time = True, 1
    constraint.frame_start, constraint.frame_end = 1, 31


SAFE = {
    "full replace": lambda o, _: push_down(o),
    "full combine": lambda o, _: push_down(o, blend_type="COMBINE"),
    "under full combine": under("COMBINE"),
    "under partial combine": under("COMBINE", influence=0.5),
    "fade in": lambda o, _: push_down(o, blend_in=9),
    "fade out": lambda o, _: push_down(o, blend_out=9),
    "multiplied noise": lambda _, c: add_noise(c, blend_type="MULTIPLY"),
    "late noise": lambda _, c: add_noise(
        c, use_restricted_range=True, frame_end=40, frame_start=22
    ),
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
    assert kinds().count("sign_flip") == 1
    report = run("fix_signs", scope="SCENE")
    assert (report.changed, report.skipped) == (True, ())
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


def test_cycles_keep_their_poses(run):
    owner, curves = thing(yaws(0, 90, 170, -170, -90, 0), "XYZ")
    add_cycles(curves, "REPEAT_OFFSET")
    times = between(-49, 151, 10)
    before = played(owner, times)
    run("fix_euler")
    assert_plays(owner, times, before)
    assert kinds() == []
