import numpy as np
import pytest

from quat_tools.blender.operations.repairing import in_scope, repair
from quat_tools.tracks.editing.poses import numbers_for, with_values
from tests.support.arrays import array_track
from tests.support.noise import sway, take, turned
from tests.support.reports import assert_done, assert_refused
from tests.support.rotations import X, Y, degrees_apart, turn
from tests.support.scenes import key_counts, played, remove_key, snapshot, thing, yaws

FRAMES = np.arange(1, 41)


def repose(rows, poses):
    def edit(track):
        return with_values(track, rows, numbers_for(track, poses, track.keys.values[:, rows]))

    return repair(in_scope("FILE"), lambda job: job.attempt(job.tracks[0], edit))


@pytest.mark.parametrize(
    ("mode", "near", "pose", "expected"),
    [
        ("QUATERNION", -2 * turn(10), turn(20), -2 * turn(20)),
        ("XYZ", np.radians([0, 0, 730]), turn(20), np.radians([0, 0, 740])),
        ("XYZ", np.radians([180, 170, 180]), turn(20, Y), np.radians([180, 160, 180])),
        ("XYZ", np.radians([30, 89, 30]), turn(90, Y), np.radians([30, 90, 30])),
        ("AXIS_ANGLE", [-0.1, -3, 0, 0], turn(20, X), [-np.radians(20), -3, 0, 0]),
        ("AXIS_ANGLE", [0.1, 1, 0, 0], turn(0), [0, 1, 0, 0]),
        ("AXIS_ANGLE", [0, 0, 0, 0], turn(20, X), [np.radians(20), 1, 0, 0]),
    ],
)
def test_the_numbers_follow_the_old_ones(mode, near, pose, expected):
    track = array_track({1: near}, mode)
    numbers = numbers_for(track, pose[None], np.array(near, float)[:, None])
    assert numbers[:, 0] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("mode", ["QUATERNION", "ZYX", "AXIS_ANGLE"])
@pytest.mark.parametrize("interpolation", ["LINEAR", "BEZIER"])
def test_only_the_chosen_poses_change_on_uneven_channels(mode, interpolation):
    owner, curves = take(sway(40, 4), mode, interpolation=interpolation)
    for frame in (5, 6, 7, 19, 20, 21, 23, 24, 25, 33):
        remove_key(curves[1], frame)
    expected, rows = played(owner, FRAMES), np.array([19])
    expected[rows] = turned(expected[rows], 15)
    assert_done(repose(rows, expected[rows]))
    assert degrees_apart(played(owner, FRAMES), expected).max() < 0.001
    assert key_counts(curves)[:3] == [40, 33, 40]


def test_handles_move_with_their_keys():
    _, curves = thing(yaws(0, 10, 30), "XYZ", handles="FREE")
    key, others = curves[2].keyframe_points[1], snapshot(curves[:2])
    reach = key.handle_right - key.co
    repose(np.array([1]), turn(20)[None])
    assert key.co.y == pytest.approx(np.radians(20))
    assert (key.handle_right - key.co)[:] == pytest.approx(reach[:], abs=1e-6)
    assert snapshot(curves[:2]) == others


def test_a_channel_with_no_curve_gets_one():
    owner, _ = thing(yaws(0, 10, 30), "XYZ", channels=[2])
    assert_done(repose(np.array([1]), turn(20, X)[None]))
    expected = [turn(0), turn(20, X), turn(30)]
    assert degrees_apart(played(owner, [1, 11, 21]), expected).max() < 0.001


def test_a_muted_channel_is_not_written():
    _, curves = thing(yaws(0, 10, 30), "XYZ")
    curves[0].mute = True
    assert_refused(repose(np.array([1]), turn(20, X)[None]), "muted")
