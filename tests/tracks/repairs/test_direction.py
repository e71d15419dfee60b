import bpy
import pytest

from tests.support.reports import assert_refused
from tests.support.rotations import X, degrees_apart, travel, turn
from tests.support.scenes import (
    assert_plays,
    between,
    key_counts,
    kinds,
    played,
    push_down,
    snapshot,
    spaced,
    thing,
    turns,
    yaws,
)

AXIS = (1, 2, 3)


@pytest.fixture(autouse=True)
def playhead(empty_file):
    bpy.context.scene.frame_set(15)


@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ"])
@pytest.mark.parametrize(
    ("direction", "extra", "degrees"),
    [("SHORT", 0, 60), ("LONG", 0, -300), ("SHORT", 2, 780), ("LONG", 1, -660)],
)
def test_directions(run, mode, direction, extra, degrees):
    owner, _ = thing(
        (turns if mode == "QUATERNION" else yaws)(-20, 0, 60, 100), mode, interpolation="LINEAR"
    )
    outside = [*between(1, 11), *between(21, 31)]
    before = played(owner, outside)
    report = run("set_direction", direction=direction, extra_turns=extra)
    assert (report.changed, report.skipped) == (degrees != 60, ())
    assert travel(played(owner, between(11, 21))) == pytest.approx(abs(degrees), abs=0.1)
    assert_plays(owner, [16], [turn(degrees / 2)], 0.05)
    assert_plays(owner, outside, before, 0.001)
    assert kinds() == []


def test_the_short_way_mends_a_wide_turn(run):
    owner, curves = thing(turns(-20, 0, 200))
    run("set_direction")
    assert travel(played(owner, between(11, 21))) < 165
    assert key_counts(curves) == [3] * 4


@pytest.mark.parametrize(
    ("mode", "keys"),
    [
        ("QUATERNION", spaced([turn(a, AXIS) for a in (-20, 0, 207, 230)])),
        ("QUATERNION", spaced([turn(a, AXIS) for a in (-20, 0, 292, 300)])),
        ("XYZ", yaws(160, 170, -170, -160)),
    ],
)
def test_keeping_a_long_turn_keeps_the_motion_and_ends_the_finding(run, mode, keys):
    owner, curves = thing(keys, mode)
    before = played(owner, between(1, 31))
    run("set_direction", direction="LONG")
    assert_plays(owner, between(1, 31), before, 0.02)
    assert not {"sign_flip", "wide_turn", "euler_flip", "non_unit"} & set(kinds())
    frames = [key.co.x for key in curves[0].keyframe_points]
    poses = played(owner, frames)
    assert degrees_apart(poses[:-1], poses[1:]).sum() == pytest.approx(travel(before), abs=15)
    kept = snapshot()
    run("fix_all", wide_turns=True)
    assert snapshot() == kept


def test_equal_poses_turn_about_the_chosen_axis(run):
    owner, _ = thing({11: turn(0), 21: turn(0)})
    run("set_direction", direction="LONG", axis=X)
    assert_plays(owner, [16, 21], [turn(180, X), turn(0)], 0.05)
    assert travel(played(owner, between(11, 21))) == pytest.approx(360, abs=0.1)


def test_there_and_back_becomes_a_full_turn(run):
    owner, _ = thing(turns(0, 180, 0))
    assert kinds() == ["wide_turn"]
    run("set_direction", direction="LONG")
    assert_plays(owner, [6, 16, 21], [turn(90), turn(270), turn(0)], 10)
    assert kinds() == []


def test_the_playhead_is_mapped_into_a_strip(run):
    owner, _ = thing(turns(0, 20, 220))
    push_down(owner, 101)
    bpy.context.scene.frame_set(115)
    run("set_direction")
    assert kinds() == []


@pytest.mark.parametrize(
    ("keys", "settings", "options", "reason"),
    [
        (turns(0, 90), {}, {}, "not between two"),
        (turns(0, 90, 120), {"interpolation": "CONSTANT"}, {}, "stepped"),
        (turns(0, 90, 120), {}, {"extra_turns": 10**6}, "over 500 turns"),
    ],
)
def test_refusals(run, keys, settings, options, reason):
    thing(keys, **settings)
    before = snapshot()
    assert_refused(run("set_direction", direction="LONG", **options), reason)
    assert snapshot() == before
