import numpy as np
import pytest

from tests.support.examples import REPAIRS
from tests.support.reports import assert_refused
from tests.support.rotations import random_walk, travel, turn
from tests.support.scenes import (
    all_curves,
    assert_plays,
    between,
    key_counts,
    kinds,
    played,
    snapshot,
    spaced,
    thing,
    turns,
    yaws,
)


@pytest.mark.parametrize(
    "frames", [[1_000_000, 1_000_004, 1_000_010], [1, 1.005, 10], [-20.5, -10.25, 0]]
)
@pytest.mark.parametrize(("name", "options"), REPAIRS)
def test_odd_frames_lose_no_key(run, name, options, frames):
    poses = random_walk(1, 3, 40) * [[1], [-1], [1]]
    owner, _ = thing(dict(zip(frames, poses, strict=True)))
    report = run(name, **options)
    if name == "convert_mode" and report.skipped:
        # Following a flip takes more keys than fit between these frames.
        assert_refused(report, "it is a flip")
        run("fix_all")
        report = run(name, **options)
    if name == "convert_mode" and frames[1] == 1.005:
        # No key fits between the first two, and Euler angles need some to follow the turn.
        assert_refused(report, "1–1.005 cannot be kept")
    else:
        assert (report.changed, report.skipped) == (True, ())
    assert kinds(["ERROR"]) == []
    assert min(key_counts(all_curves())) >= 3
    assert_plays(owner, frames, poses)


def test_keys_doubled_on_one_frame_are_checked_fixed_and_kept(run):
    owner, curves = thing(spaced([turn(0), turn(20), turn(20), -turn(40)]))
    for curve in curves:
        curve.keyframe_points[2].co.x = 11
    run("fix_signs")
    assert (kinds(), key_counts(curves)) == ([], [4] * 4)
    assert travel(played(owner, between(11, 31))) < 25
    assert_refused(run("rebuild_slerp"), "doubled or out of order at frame 11")


@pytest.mark.parametrize("state", ["muted", "empty", "no frame", "unsorted"])
@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ", "AXIS_ANGLE"])
@pytest.mark.parametrize(("name", "options"), REPAIRS)
def test_broken_curves_lose_nothing(run, name, options, mode, state):
    _, curves = thing(yaws(0, 20, 40) if mode == "XYZ" else turns(10, 20, 40), mode)
    for curve in curves:
        if state == "muted":
            curve.mute = True
        elif state == "empty":
            curve.keyframe_points.clear()
        else:
            curve.keyframe_points[1].co.x = np.nan if state == "no frame" else 50
    before = repr(snapshot())
    assert kinds() == ["invalid_key"] * (state == "no frame")
    run(name, **options)
    assert repr(snapshot()) == before
