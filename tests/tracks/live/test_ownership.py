"""Which keys and segments are the rebuild's, and which the animator's."""

import bpy
import numpy as np
import pytest

from tests.support.examples import TIMINGS
from tests.support.live import (
    EDITS,
    FRAMES,
    curves_of,
    degrees_between,
    frames_of,
    key_at,
    key_pose,
    select_only,
    transform_keys,
    update,
    walker,
)
from tests.support.reports import assert_done
from tests.support.rotations import X, rotation, slerp, turn
from tests.support.scenes import (
    assert_plays,
    between,
    played,
    select_keys,
    set_keys,
    snapshot,
    thing,
)


@pytest.fixture
def live(run):
    """An Euler track that needs added keys between frames 25 and 41."""
    angles = [(80, 0, 0), (50, 25, 40), (95, -15, 90), (20, 40, 170), (20, 30, 120), (0, 0, 90)]
    owner, _ = thing(dict(zip(FRAMES, angles, strict=True)), "XYZ")
    run("rebuild_slerp")
    assert added_between(owner, 25, 41)
    return owner


def added_between(owner, start, end):
    return [frame for frame in frames_of(owner, generated=True) if start < frame < end]


def assert_slerp(owner, frames):
    times = between(frames[0], frames[-1])
    assert_plays(owner, times, slerp(frames, played(owner, frames), times), 0.05)


def nudge(owner, frame):
    key_pose(owner, frame, rotation(played(owner, [frame])[0]) * rotation(turn(15, X)))
    update()


def test_an_added_key_that_is_posed_becomes_a_pose(live):
    frame = added_between(live, 25, 41)[0]
    nudge(live, frame)
    pose = played(live, [frame])
    nudge(live, 25)
    assert frames_of(live, generated=False) == sorted([*FRAMES, frame])
    assert_plays(live, [frame], pose)
    assert_slerp(live, sorted([*FRAMES, frame]))


def test_so_does_one_that_is_keyed_again_as_it_is(live):
    frame = added_between(live, 25, 41)[0]
    bpy.context.scene.frame_set(int(frame))
    live.keyframe_insert("rotation_euler")
    update()
    assert frame in frames_of(live, generated=False)


def test_selecting_added_keys_does_not_make_them_poses(live):
    bpy.context.scene.frame_set(int(added_between(live, 25, 41)[0]))
    select_keys(curves_of(live), 1, 66)
    curves_of(live)[0].update()
    update()
    assert frames_of(live, generated=False) == FRAMES


@pytest.mark.parametrize("edit", ["moved", "given a type"])
def test_an_added_key_that_is_edited_alone_stays(live, edit):
    frame = added_between(live, 25, 41)[0]
    if edit == "moved":
        transform_keys(live, frame, frame, lambda time: time + 0.5)
        frame += 0.5
    else:
        key_at(curves_of(live)[1], frame).type = "BREAKDOWN"
    update()
    assert frames_of(live, generated=False) == sorted([*FRAMES, frame])


def test_shifting_a_whole_channel_takes_the_added_keys_along(live):
    for key in curves_of(live)[2].keyframe_points:
        key.co_ui.y += 0.3
    update()
    assert frames_of(live, generated=False) == FRAMES
    assert_slerp(live, FRAMES)


@pytest.mark.parametrize("key_type", ["BREAKDOWN", "GENERATED"])
@pytest.mark.parametrize("when", ["before", "after"])
def test_breakdowns_and_other_tools_generated_keys_are_poses(run, key_type, when):
    owner = walker(0, "XYZ")

    def add_key():
        owner.rotation_euler = [curve.evaluate(31.5) + 0.2 for curve in curves_of(owner)]
        owner.keyframe_insert("rotation_euler", frame=31.5, keytype=key_type)
        return played(owner, [31.5])

    pose = add_key() if when == "before" else None
    run("rebuild_slerp")
    pose = add_key() if when == "after" else pose
    nudge(owner, 25)
    assert_plays(owner, [31.5], pose)
    assert_slerp(owner, sorted([*FRAMES, 31.5]))
    run("auto_handles")
    assert key_at(curves_of(owner)[0], 31.5).type == key_type


@pytest.mark.parametrize("timing", TIMINGS)
@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ"])
@pytest.mark.parametrize(("frame", "side"), [(25, "handle_right"), (41, "handle_left")])
def test_dragging_a_handle_hands_its_segment_back(run, mode, timing, frame, side):
    owner = walker(0, mode, largest=110)
    run("rebuild_slerp", timing=timing)
    getattr(key_at(curves_of(owner)[1], frame), side).y += 0.2
    dragged = snapshot()
    update()
    assert snapshot() == dragged

    shaped = played(owner, between(25, 41))
    for other in (13, 50):
        nudge(owner, other)
    assert_plays(owner, between(25, 41), shaped, 0.001)
    if timing == "CONSTANT_SPEED":
        assert_slerp(owner, [1, 13, 25])
        assert_slerp(owner, [41, 50, 66])
        assert_done(run("rebuild_slerp"))
        assert_slerp(owner, FRAMES)


def test_dragging_an_added_keys_handle_keeps_that_key(live):
    frame = added_between(live, 25, 41)[0]
    key_at(curves_of(live)[0], frame).handle_right.y += 0.2
    shaped = played(live, between(25, 41))
    nudge(live, 13)
    assert_plays(live, between(frame, 41), shaped[between(25, 41) >= frame], 0.001)
    assert frame in frames_of(live, generated=False)


def test_added_keys_do_not_make_a_handed_back_segment_jump(live):
    key_at(curves_of(live)[1], 25).handle_right.y += 0.05
    update()
    reach = key_at(curves_of(live)[1], 25).handle_right - key_at(curves_of(live)[1], 25).co
    nudge(live, 41)
    assert not added_between(live, 25, 41)
    key = key_at(curves_of(live)[1], 25)
    assert (key.handle_right - key.co)[:] == pytest.approx(reach[:], abs=1e-6)


@pytest.mark.parametrize("interpolation", ["LINEAR", "BOUNCE", "CONSTANT"])
@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ"])
def test_another_interpolation_hands_its_segment_back(run, mode, interpolation):
    twin, owner = walker(0, mode, "Twin", 110), walker(0, mode, largest=110)
    select_only(owner)
    run("rebuild_slerp")
    for each in (owner, twin):
        for curve in curves_of(each):
            key_at(curve, 25).interpolation = interpolation
        update()
        EDITS["retime a stretch"](each, None)
        update()
    assert degrees_between(owner, twin, between(29.25, 41)) < 0.001
    assert_slerp(owner, [1, 17.25, 29.25])


def test_blocking_and_splining_again_stays_slerp(live):
    poses = played(live, FRAMES)
    set_keys(curves_of(live), interpolation="CONSTANT")
    update()
    assert frames_of(live, generated=True) == []
    assert_plays(live, np.array(FRAMES[1:]) - 0.5, poses[:-1])
    set_keys(curves_of(live), interpolation="BEZIER")
    update()
    assert_slerp(live, FRAMES)


def test_each_stretch_keeps_its_own_timing(run):
    owner, twin = walker(1, "XYZ"), walker(1, "XYZ", "Twin")

    def rebuild_in_two_parts(each):
        select_only(each)
        for start, end, timing in ((1, 25, "CONSTANT_SPEED"), (41, 66, "SMOOTH")):
            select_keys(curves_of(each), start, end)
            run("rebuild_slerp", timing=timing, only_selected_keys=True)

    rebuild_in_two_parts(owner)
    for each in (owner, twin):
        nudge(each, 13)
        nudge(each, 50)
    rebuild_in_two_parts(twin)
    assert_slerp(owner, [1, 13, 25])
    assert degrees_between(owner, twin, between(41, 66)) < 0.1
    assert not added_between(owner, 25, 41)


@pytest.mark.parametrize("timing", TIMINGS)
@pytest.mark.parametrize("mode", ["QUATERNION", "YZX", "AXIS_ANGLE"])
@pytest.mark.parametrize("settings", [{}, {"handles": "FREE"}, {"interpolation": "LINEAR"}])
def test_back_to_auto_handles_restores_every_key(run, mode, timing, settings):
    owner = walker(4, mode, **settings)
    if mode == "QUATERNION":
        transform_keys(owner, 25, 25, value=lambda value: value * 1.2)
    run("fix_all")
    before = snapshot()
    assert_done(run("rebuild_slerp", timing=timing))
    assert_done(run("auto_handles"))
    assert snapshot() == before
    assert list(owner.animation_data.action.keys()) == []
    EDITS["retime"](owner, None)
    edited = snapshot()
    update()
    assert snapshot() == edited
