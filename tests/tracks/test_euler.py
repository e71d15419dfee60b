import numpy as np
import pytest

from quat_tools.blender.operations import repairing
from quat_tools.core import EULER_ORDERS
from quat_tools.tracks.checks.finding import describe
from tests.support.rotations import travel, turn
from tests.support.scenes import (
    add_cycles,
    animate,
    assert_plays,
    between,
    kinds,
    new_object,
    played,
    remove_key,
    snapshot,
    spaced,
    thing,
    yaws,
)


def test_a_wrap_travels_the_short_way(run):
    owner, _ = thing(yaws(170, -170, -150), "XYZ")
    assert kinds() == ["euler_flip"]
    assert "Fixed 1 Euler flip" in run("fix_euler")
    assert travel(played(owner, between(1, 21))) == pytest.approx(40, abs=0.01)
    assert kinds() == []


@pytest.mark.parametrize(
    ("keys", "settings"),
    [
        *((yaws(*ends), {}) for ends in ((0, 360), (0, 359), (0, 720), (-180, 180), (376, 132))),
        (yaws(*range(-600, 601, 200), step=1), {}),
        (yaws(-450, -150, 150, 450, step=1), {}),
        (yaws(170, -170), {"interpolation": "CONSTANT"}),
        (spaced([(0, 0, 0), (180, 10, 180)], 1), {"interpolation": "CONSTANT"}),
    ],
)
def test_spins_and_cuts_stay(run, keys, settings):
    thing(keys, "XYZ", **settings)
    before = snapshot()
    assert kinds() == []
    run("fix_all")
    assert snapshot() == before


def test_a_wide_turn_waits_for_the_user(run):
    owner, _ = thing(yaws(-100, 100), "XYZ")
    assert kinds() == ["wide_turn"]
    assert "Kept 1 wide turn" in run("fix_euler")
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


def test_a_wrap_is_found_between_one_channels_own_keys(run):
    owner = new_object(mode="XYZ")
    animate(owner, spaced([(0, 0, 0)] * 5, 5), channels=[0])
    animate(owner, yaws(170, -170, step=20), channels=[2])
    assert kinds() == ["euler_flip"]
    run("fix_euler")
    assert travel(played(owner, between(1, 21))) == pytest.approx(20, abs=0.01)
    assert [len(keys) for keys, *_ in snapshot().values()] == [5, 2]


def test_cycles_keep_their_poses(run):
    owner, curves = thing(yaws(0, 90, 170, -170, -90, 0), "XYZ")
    add_cycles(curves, "REPEAT_OFFSET")
    times = between(-49, 151, 10)
    before = played(owner, times)
    run("fix_euler")
    assert_plays(owner, times, before)
    assert kinds() == []


@pytest.mark.parametrize(
    ("keys", "degrees"),
    [
        ([(170, 1), (170, -1)], 20),
        ([(30, 1), (30, -1)], 60),
        ([(350, 1), (10, 1)], 20),
        ([(170, 1), (-170, 1)], 20),
        ([(0, 1), (720, 1)], 720),
    ],
)
def test_axis_angle(run, keys, degrees):
    owner, _ = thing(spaced([(np.radians(angle), 0, 0, z) for angle, z in keys]), "AXIS_ANGLE")
    assert kinds() == ["euler_flip"] * (degrees < 720)
    run("fix_euler")
    assert_plays(owner, [1, 11], [turn(angle * z) for angle, z in keys])
    assert travel(played(owner, between(1, 11))) == pytest.approx(degrees, abs=0.05)
    assert kinds() == []


def test_gimbal_lock_is_found_between_keys_and_names_a_cure(run):
    thing(spaced([(0, 60, 0), (40, 120, 10)]), "XYZ")
    (finding,) = repairing.scan("FILE")
    assert finding.kind == "gimbal_lock"
    assert f"{finding.name} order avoids it" in describe(finding)
    run("convert_mode", mode=finding.name)
    assert kinds() == []


@pytest.mark.parametrize(
    "keys", [[(0, 0, 0), (0, 170, 0)], [(20, 0, 30), (20, 360, 30)], [(0, 0, 0), (80, 20, 80)]]
)
def test_gimbal_lock_needs_both_lock_and_distortion(keys):
    thing(spaced(keys), "XYZ")
    assert kinds() == []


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
