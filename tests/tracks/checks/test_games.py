import numpy as np
import pytest

from quat_tools.blender.reading import AnimationCache
from quat_tools.blender.reading.scope import tracks_in
from quat_tools.tracks.analysis.drift_bounds import frames_that_may_drift
from tests.support.examples import game_findings, mark_cyclic
from tests.support.rotations import as_values, degrees_apart, random_walk, slerp, turn
from tests.support.scenes import (
    add_cycles,
    add_noise,
    between,
    findings,
    kinds,
    negate,
    played,
    remove_key,
    seeds,
    set_keys,
    spaced,
    thing,
    turns,
    yaws,
)


def rows():
    return [(f.kind.name, f.start, f.end, round(f.degrees)) for f in game_findings()]


def test_a_propeller_has_one_row_for_the_frames_on_which_it_strobes():
    _, curves = thing({1: (0, 0, 0), 100: (0, 67680, 0)}, "XYZ")
    steps = np.diff(np.degrees([curves[1].evaluate(frame) for frame in range(1, 101)]))
    fast = np.flatnonzero(steps > 180) + 1
    assert rows() == [("strobe", fast[0], fast[-1] + 1, round(steps.max()))]
    assert [found.kind for found in findings()] == ["wide_turn"]


@pytest.mark.parametrize(("step", "strobes"), [(170, False), (200, True)])
@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ", "AXIS_ANGLE"])
def test_a_spin_keyed_on_every_frame_strobes_beyond_half_a_turn(mode, step, strobes):
    value = {
        "QUATERNION": turn,
        "XYZ": lambda angle: (0, 0, angle),
        "AXIS_ANGLE": lambda angle: (np.radians(angle), 0, 0, 1),
    }[mode]
    thing(spaced([value(step * frame) for frame in range(20)], 1), mode, interpolation="LINEAR")
    if strobes:
        assert rows() == [("strobe", 1, 20, step)]
    else:
        assert game_findings("strobe") == []


def test_extrapolated_frames_count_if_the_clip_has_them():
    owner, curves = thing(yaws(0, 800, step=2), "XYZ", interpolation="LINEAR")
    curves[2].extrapolation = "LINEAR"
    mark_cyclic(owner, -8, 10)
    assert rows() == [("strobe", -8, 10, 400)]


def test_a_jump_by_whole_turns_is_no_strobe():
    thing(yaws(0, 720, 0), "XYZ", "Stepped", interpolation="CONSTANT")
    owner, curves = thing(yaws(0, 360), "XYZ", "Fan", interpolation="LINEAR")
    add_cycles(curves)
    mark_cyclic(owner, 1, 31)
    assert [found for found in game_findings() if found.severity.name != "NOTE"] == []


def test_angles_that_cancel_in_gimbal_lock_are_no_strobe():
    thing(spaced([(0, 90, 0), (3000, 90, 3000)]), "XYZ")
    assert game_findings("strobe") == []


def test_a_flip_between_frames_is_listed_once():
    negate(thing(spaced([turn(5 * frame) for frame in range(20)], 1))[1], 10)
    assert [found.kind.name for found in game_findings()] == ["sign_flip"]


def test_frames_outside_a_manual_range_are_not_exported():
    owner, _ = thing({1: turn(0), 3: turn(120), 20: turn(130)})
    assert [row[:3] for row in rows()] == [("export_drift", 1, 3)]
    action = owner.animation_data.action
    action.use_frame_range, action.frame_start, action.frame_end = True, 3, 20
    assert rows() == []


@pytest.mark.parametrize(("axis", "value"), [(1, np.nan), (1, np.inf), (1, 1e30), (0, np.nan)])
def test_an_invalid_key_brings_no_game_findings(axis, value):
    _, curves = thing(turns(0, 90, 170))
    curves[0].keyframe_points[1].co[axis] = value
    assert "invalid_key" in kinds()
    assert [found.kind.name for found in game_findings()] == kinds()


@pytest.mark.parametrize("seed", seeds(12))
def test_no_drift_is_missed_whatever_the_keys(seed):
    random, mode = np.random.default_rng(seed), ["QUATERNION", "ZXY", "AXIS_ANGLE"][seed % 3]
    frames = np.cumsum(random.choice([1, 1.5, 2, 3, 6], 6))
    values = as_values(random_walk(seed, 6, random.choice([25, 70])), mode)
    owner, curves = thing(dict(zip(frames, values, strict=True)), mode)
    easing = random.choice(["LINEAR", "BACK", "ELASTIC", "EXPO", "BEZIER"])
    set_keys(curves, slice(2, 3), interpolation=easing, back=1.7, period=4.1)
    remove_key(curves[1], frames[random.integers(6)])
    if seed % 4 == 0:
        add_noise(curves[:1], scale=2)
    whole = between(int(frames[0]), int(frames[-1]), 1)
    times = between(whole[0], whole[-1], 1 / 32)
    off = degrees_apart(played(owner, times), slerp(whole, played(owner, whole), times))
    for other in findings():
        if other.severity != "NOTE" and ("flip" in other.kind or other.kind == "pop"):
            off[(times > np.floor(other.frames[0])) & (times < np.ceil(other.frames[1]))] = 0
    reported = [found.degrees for found in game_findings("export_drift")]
    assert reported == pytest.approx([off.max()] if off.max() > 5 else [], abs=0.01)


@pytest.mark.parametrize("seed", seeds(30))
def test_the_handles_never_rule_out_a_frame_that_drifts(seed):
    random, mode = np.random.default_rng(seed), ["QUATERNION", "ZXY", "AXIS_ANGLE"][seed % 3]
    frames = np.cumsum(random.choice([1, 2, 3, 6, 12, 1.5 if seed % 2 else 4], 60))
    values = as_values(random_walk(seed, 60, random.choice([20, 60, 170])), mode)
    if mode == "QUATERNION":
        values *= random.choice([1, 1, 1, 0.7], (60, 1))
    _, curves = thing(dict(zip(frames, values, strict=True)), mode)
    for curve in curves:
        for key in curve.keyframe_points:
            key.interpolation = "LINEAR" if random.random() < 0.2 else "BEZIER"
            if random.random() < 0.1:
                key.handle_left_type = key.handle_right_type = "FREE"
                key.handle_right = np.add(key.co, random.uniform((0, -0.3), (5, 0.3)))
    whole = between(int(frames[0]), int(frames[-1]), 1)
    times = (whole[:-1, None] + np.arange(16) / 16).ravel()
    with AnimationCache() as cache:
        (track,) = tracks_in(cache, "FILE")
        off = degrees_apart(track.poses(times), slerp(whole, track.poses(whole), times))
        for limit in (1, 5):
            ((_, suspects),) = frames_that_may_drift(
                [track], np.radians(limit), whole[None, [0, -1]]
            )
            assert set(np.floor(times[off > limit])) <= set(suspects)


def test_only_the_snap_of_a_smooth_track_is_played():
    thing({1: turn(0), 11: turn(90), 21: turn(0), 23: turn(120), 60: turn(100)})
    with AnimationCache() as cache:
        tracks = list(tracks_in(cache, "FILE"))
        ((_, suspects),) = frames_that_may_drift(tracks, np.radians(5), np.array([[1, 60]]))
    assert suspects.tolist() == [21, 22]
