import bpy
import pytest
from mathutils import Vector

from tests.support.examples import TIMINGS
from tests.support.reports import assert_idle, unfitted
from tests.support.rotations import as_values, random_walk, turn
from tests.support.scenes import seeds, select_keys, set_keys, snapshot, spaced, thing, turns, yaws


def walk(seed, mode, count=6):
    return thing(spaced(as_values(random_walk(seed, count, 50, 25), mode)), mode)[1]


def free_handles(curves):
    return {
        (key.co.x, side)
        for curve in curves
        for key in curve.keyframe_points
        for side in ("left", "right")
        if getattr(key, f"handle_{side}_type") == "FREE"
    }


def key_at(curve, frame):
    return next(key for key in curve.keyframe_points if key.co.x == frame)


@pytest.mark.parametrize("seed", seeds(3))
@pytest.mark.parametrize("timing", TIMINGS)
@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ"])
def test_it_frees_a_rebuilt_track(run, mode, timing, seed):
    curves = walk(seed, mode)
    report = run("rebuild_slerp", timing=timing)
    rebuilt = free_handles(curves)
    run("auto_handles")
    # Near gimbal lock a segment may be left, held by Free handles that look hand-made.
    left = free_handles(curves)
    assert left < rebuilt
    assert all(frame % 10 == 1 for frame, _ in left)
    assert len(left) <= 2 * unfitted(report)[1]
    assert_idle(run("auto_handles"))


@pytest.mark.parametrize("count", [2, 3, 6])
@pytest.mark.parametrize("timing", TIMINGS)
def test_it_frees_one_that_was_posed_again(run, timing, count):
    curves = walk(1, "QUATERNION", count)
    run("rebuild_slerp", timing="CONSTANT_SPEED")
    run("rebuild_slerp", timing=timing)
    for curve, value in zip(curves, turn(50, (3, 1, 2)), strict=True):
        curve.keyframe_points.insert(11, value)
    bpy.context.view_layer.update()
    run("auto_handles")
    assert not free_handles(curves)


@pytest.mark.parametrize("shift", [(0, 0), (0, 0.2), (1, 0.2)])
@pytest.mark.parametrize("track", ["QUATERNION", "XYZ", "one axis", "one channel"])
def test_a_track_that_was_never_rebuilt_stays(run, track, shift):
    if track == "one axis":
        _, curves = thing(turns(0, 40, 50, 120))
    elif track == "one channel":
        _, curves = thing(yaws(0, 40, 50, 120), "XYZ", channels=[2])
    else:
        curves = walk(2, track)
    set_keys(curves, handles="FREE")
    for curve in curves:
        key_at(curve, 11).handle_right += Vector(shift)
    before = snapshot()
    assert_idle(run("auto_handles"))
    assert snapshot() == before


@pytest.mark.parametrize("shift", [(0, 0.2), (1, 0.2), (1, 0)])
@pytest.mark.parametrize("timing", TIMINGS)
def test_a_handle_dragged_after_the_rebuild_stays(run, timing, shift):
    curves = walk(3, "QUATERNION")
    run("rebuild_slerp", timing=timing)
    key_at(curves[1], 21).handle_right += Vector(shift)
    dragged = key_at(curves[1], 21).handle_right[:]
    run("auto_handles")
    assert free_handles(curves) == {(21, "right")}
    assert key_at(curves[1], 21).handle_right[:] == dragged


def test_hand_made_handles_beside_a_rebuilt_stretch_stay(run):
    curves = walk(4, "QUATERNION")
    set_keys(curves, slice(3, None), "FREE")
    for curve in curves:
        key_at(curve, 41).handle_left.y += 0.1
    select_keys(curves, 1, 11)
    hand_made = free_handles(curves)
    run("rebuild_slerp", only_selected_keys=True)
    assert free_handles(curves) >= {(1, "right"), (11, "left")}
    run("auto_handles")
    assert free_handles(curves) >= hand_made
    assert free_handles(curves).isdisjoint({(1, "right"), (11, "left")})
