"""The checks called directly. What Blender plays for such keys is tested beside this file."""

import numpy as np
import pytest

from quat_tools.blender.operations.remedies import REMEDIES
from quat_tools.tracks.checks import KINDS, findings_in
from quat_tools.tracks.checks.finding import Severity
from quat_tools.tracks.repairs import fix_all
from quat_tools.tracks.repairs.job import Job
from tests.support.arrays import array_track
from tests.support.rotations import degrees_apart, turn

ERROR, WARNING, NOTE = Severity
Q = "QUATERNION"
FAULTS = {
    "sign flip": ({1: turn(0), 9: -turn(30)}, Q, "sign_flip", ERROR, 330, "FLIP KEEP"),
    "wide turn": ({1: turn(0), 9: turn(200)}, Q, "wide_turn", WARNING, 200, "SHORTEN KEEP"),
    "turn back": (
        {1: turn(0), 9: turn(180), 17: turn(0)},
        Q,
        "wide_turn",
        WARNING,
        180,
        "FULL_TURN",
    ),
    "zeros": ({1: turn(0), 9: (0, 0, 0, 0)}, Q, "invalid_key", ERROR, 180, ""),
    "pop": ({1: turn(0), 2: turn(120)}, Q, "pop", WARNING, 120, ""),
    "wrap": ({1: (0, 0, 170), 9: (0, 0, -170)}, "XYZ", "euler_flip", ERROR, 340, "FLIP KEEP"),
    "second solution": (
        {1: (20, 30, 20), 9: (-155, 145, -155)},
        "XYZ",
        "euler_flip",
        ERROR,
        175,
        "FLIP KEEP",
    ),
    "uneven wrap": (
        {1: (0, 0, 170), 5: (9, 0, None), 9: (0, 0, -170)},
        "XYZ",
        "euler_flip",
        ERROR,
        340,
        "FLIP KEEP",
    ),
    "spin": ({1: (0, 0, 0), 9: (0, 0, 720)}, "XYZ", "wide_turn", NOTE, 720, "SHORTEN KEEP"),
    "reversed axis": (
        {1: (0.5, 0, 0, 1), 9: (-0.5, 0, 0, -1)},
        "AXIS_ANGLE",
        "euler_flip",
        ERROR,
        57.3,
        "FLIP KEEP",
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_gives_one_finding_with_its_remedies(fault):
    keys, mode, kind, severity, degrees, remedies = FAULTS[fault]
    clean = array_track({1: turn(100), 9: turn(130)}, action="Clean")
    (found,) = findings_in([clean, array_track(keys, mode), clean])
    assert (found.track.action, found.kind.name, found.severity) == ("Action", kind, severity)
    assert found.degrees == pytest.approx(degrees, abs=0.01)
    assert [remedy.name for remedy in found.verdict.remedies] == remedies.split()
    assert found.kind in KINDS
    assert set(found.verdict.remedies) <= REMEDIES.keys()


@pytest.mark.parametrize("fault", ["sign flip", "wrap", "second solution", "reversed axis"])
def test_fix_all_gives_a_clean_track_with_the_same_poses_and_identity(fault):
    track = array_track(*FAULTS[fault][:2])
    job = Job([track])
    fix_all(job)
    fixed, times = job.edits[track], np.array([1.0, 9.0])
    assert (list(findings_in([fixed])), fixed.id) == ([], track.id)
    assert degrees_apart(track.poses(times), fixed.poses(times)).max() < 0.01
    assert len(list(findings_in([track]))) == 1


@pytest.mark.parametrize(("middle", "kinds"), [(85, ["gimbal_lock"]), (5, [])])
def test_the_same_euler_steps_are_reported_only_near_lock(middle, kinds):
    track = array_track({1: (0, middle - 30, 0), 9: (80, middle + 30, 10)}, "XYZ")
    assert [found.kind.name for found in findings_in([track])] == kinds


def test_unequal_lengths_are_measured_at_the_halfway_pose():
    track = array_track({1: turn(0), 9: 4 * turn(120)})
    (found,) = findings_in([track])
    assert found.degrees == pytest.approx(
        degrees_apart(track.poses(np.array([5.0])), turn(60))[0], abs=0.01
    )


def test_curves_of_another_mode_are_ignored():
    (found,) = findings_in([array_track({1: turn(0), 9: turn(50)}, object_mode="XYZ")])
    assert (found.kind.name, found.severity, round(found.degrees)) == ("ignored_curves", ERROR, 50)


def test_names_of_kinds_and_remedies_are_unique():
    for things in (KINDS, REMEDIES):
        assert len({each.name for each in things}) == len(things)
