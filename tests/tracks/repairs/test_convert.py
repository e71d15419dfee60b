import pytest

from quat_tools.core import EULER_ORDERS
from tests.support.examples import EULER_KEYS, assert_converts
from tests.support.reports import assert_warned
from tests.support.rotations import Y, random_walk, travel, turn
from tests.support.scenes import (
    add_cycles,
    all_curves,
    assert_plays,
    between,
    key_counts,
    kinds,
    played,
    remove_key,
    set_keys,
    snapshot,
    spaced,
    thing,
    turns,
    yaws,
)

MODES = ["QUATERNION", *EULER_ORDERS, "AXIS_ANGLE"]


def source(mode):
    if mode == "QUATERNION":
        return spaced(random_walk(4, 6, 90), 12)
    if mode == "AXIS_ANGLE":
        return spaced(
            [
                (0, 0, 1, 0),
                (1, 0, 1, 0),
                (2, 1, 1, 0),
                (1.5, 1, 0, 1),
                (0.5, 0, 0, 1),
                (1, 0, 1, 1),
            ],
            12,
        )
    return EULER_KEYS


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (old, new)
        for old in ("QUATERNION", "XYZ", "ZXY", "AXIS_ANGLE")
        for new in MODES
        if old != new
    ],
)
def test_the_motion_survives_between_any_two_modes(run, old, new):
    owner, _ = thing(source(old), old)
    assert_converts(run, owner, new, between(1, 61, 1 / 16))
    assert key_counts(all_curves())[0] <= (20 if new == "QUATERNION" else 32)
    assert {curve.group.name for curve in all_curves()} == {"Thing"}
    assert kinds(["ERROR"]) == []
    converted = snapshot()
    run("convert_mode", mode=new)
    assert snapshot() == converted


@pytest.mark.parametrize("mode", ["QUATERNION", "ZYX", "XZY", "AXIS_ANGLE"])
@pytest.mark.parametrize(
    "keys",
    [
        yaws(0, 720),
        yaws(376, 132),
        spaced([(0, 0, 0), (0, 90, 0), (0, 400, 0)]),
        yaws(0, 200, 400, step=1),
    ],
)
def test_spins_survive(run, mode, keys):
    owner, _ = thing(keys, "XYZ")
    assert_converts(run, owner, mode, between(1, max(keys), 1 / 16))
    assert kinds(["ERROR"]) == []


def test_a_key_in_gimbal_lock(run):
    owner, _ = thing(spaced([turn(0), turn(90, Y), turn(170, Y)]))
    assert_converts(run, owner, "XYZ", between(1, 21))


def test_holds_steps_uneven_channels_and_cycles(run):
    owner, curves = thing(
        spaced([(0, 0, 0), (40, 30, 80), (40, 30, 80), (5, 5, 120), (0, 0, 200), (0, 0, 360)]),
        "XYZ",
    )
    set_keys(curves, slice(2, 3), interpolation="CONSTANT")
    remove_key(curves[0], 41)
    add_cycles(curves, "REPEAT_OFFSET")
    assert_converts(run, owner, "QUATERNION", between(-49, 101, 0.25))
    assert travel(played(owner, between(11, 30.5))) < 1e-3


def test_converting_a_flip_keeps_it_and_warns(run):
    owner, _ = thing(turns(0, 300))
    before = played(owner, between(1, 11))
    assert_warned(run("convert_mode", mode="XYZ"), "real spins")
    assert owner.rotation_mode == "XYZ"
    assert_plays(owner, between(1, 11), before, 0.05)
