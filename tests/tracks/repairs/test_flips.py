import numpy as np
import pytest

from quat_tools.core import EULER_ORDERS
from tests.support.reports import assert_done, assert_idle
from tests.support.rotations import random_walk, travel, turn
from tests.support.scenes import (
    assert_plays,
    between,
    kinds,
    played,
    remove_key,
    set_keys,
    snapshot,
    spaced,
    thing,
    yaws,
)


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
    assert kinds() == ["sign_flip"] * 5
    assert_done(run("fix_signs"))
    assert snapshot() == clean
    assert_idle(run("fix_signs"))
    assert snapshot() == clean


def test_wide_turns_are_kept_until_asked(run):
    owner, _ = thing(spaced([turn(0), -turn(20), -turn(220), -turn(240)]))
    assert run("fix_signs").wide_turns_kept == 1
    assert travel(played(owner, between(1, 31))) == pytest.approx(240, abs=3)
    run("fix_signs", wide_turns=True)
    assert kinds() == []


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


def test_a_wrap_travels_the_short_way(run):
    owner, _ = thing(yaws(170, -170, -150), "XYZ")
    assert kinds() == ["euler_flip"]
    assert_done(run("fix_euler"))
    assert travel(played(owner, between(1, 21))) == pytest.approx(40, abs=0.01)
    assert kinds() == []


def test_a_wide_turn_waits_for_the_user(run):
    owner, _ = thing(yaws(-100, 100), "XYZ")
    assert kinds() == ["wide_turn"]
    assert run("fix_euler").wide_turns_kept == 1
    run("shorten_wide_turns")
    assert travel(played(owner, between(1, 11))) == pytest.approx(160, abs=0.01)


def test_a_wrap_leaves_a_spin_on_another_axis(run):
    _, curves = thing(spaced([(0, 0, 170), (720, 0, -170)]), "XYZ")
    run("fix_euler")
    assert np.degrees([curve.evaluate(11) for curve in curves]) == pytest.approx(
        [720, 0, 190], abs=1e-3
    )


@pytest.mark.parametrize("missing", [None, "middle", "outer"])
@pytest.mark.parametrize("order", EULER_ORDERS)
def test_second_solutions_are_mended(run, order, missing):
    first, middle, last = ("XYZ".index(axis) for axis in order)
    clean = np.zeros((5, 3))
    clean[:, first], clean[:, middle], clean[:, last] = (
        (5, 10, 15, 20, 25),
        (60, 75, 100, 110, 115),
        20,
    )
    keyed = clean.copy()
    keyed[2:, [first, last]] -= 180
    keyed[2:, middle] = 180 - keyed[2:, middle]
    owner, curves = thing(spaced(keyed), order, interpolation="LINEAR")
    if missing:
        remove_key(curves[middle if missing == "middle" else last], 21)
    poses = [1, 11, 31, 41] if missing else [1, 11, 21, 31, 41]
    before = played(owner, poses)
    assert "euler_flip" in kinds()
    run("fix_euler")
    assert_plays(owner, poses, before)
    assert travel(played(owner, between(1, 41))) < 65
    assert "euler_flip" not in kinds()
