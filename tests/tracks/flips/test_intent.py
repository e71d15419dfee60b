"""Flip, or meant?"""

import numpy as np
import pytest

from tests.support.examples import TIMINGS
from tests.support.reports import assert_done
from tests.support.rotations import rotation, travel, turn
from tests.support.scenes import (
    assert_plays,
    between,
    kinds,
    played,
    snapshot,
    spaced,
    thing,
    turns,
    yaws,
)


def axis_angles(*degrees):
    return spaced([(np.radians(angle), 0, 0, 1) for angle in degrees])


MEANT = {
    "turntable": ("XYZ", yaws(-180, 176.25, step=95)),
    "turntable backwards": ("ZYX", yaws(180, -175, step=40)),
    "knob": ("XYZ", yaws(-150, 150, -150, step=24)),
    "knob from the middle": ("XYZ", yaws(0, -150, 150, 0)),
    "look left and right": ("XYZ", yaws(0, 120, -120, 0)),
    "wind up and spin": ("XYZ", yaws(0, -20, 380, 360)),
    "spin between holds": ("XYZ", yaws(0, 0, 350, 350)),
    "steady spin": ("QUATERNION", turns(0, 270, 540, 810)),
    "tilted spin that speeds up": (
        "QUATERNION",
        spaced([turn(angle, (1, 2, 3)) for angle in (0, 200, 440, 720, 1010)]),
    ),
    "propeller": ("QUATERNION", spaced([turn(200 * frame) for frame in range(8)], 1)),
    "whip": (
        "XYZ",
        {1: (0, 0, 0)} | {5 + f: (0, 0, a) for f, a in enumerate((0, 40, 180, 520, 680, 720))},
    ),
    "short whip": ("XYZ", yaws(0, 30, 330, 360, step=1)),
    "tilted full spin": ("XYZ", spaced([(0, 0, 0), (1, 1, 180), (0, 0, 360)], 24)),
    "more tilted full spin": ("YXZ", spaced([(0, 0, 0), (-15, 10, -180), (0, 0, -360)], 24)),
    "axis-angle knob": ("AXIS_ANGLE", axis_angles(-150, 150, -150)),
    "axis-angle turntable": ("AXIS_ANGLE", axis_angles(-180, 176)),
}
TUMBLES = {
    "half turns": spaced([(180 * key,) * 3 for key in range(3)], 24),
    "nearly half turns": spaced([(170 * key, 160 * key, 175 * key) for key in range(3)], 24),
    "two keys": spaced([(0, 0, 0), (150, 150, 150)], 24),
    "typed half turn": spaced([(0, 0, 0), (180, 170, 175)], 24),
}
OPERATIONS = [
    ("fix_all", {}),
    *(("rebuild_slerp", {"timing": t}) for t in TIMINGS),
]


def net_turn(owner, keys):
    """For each pair of keys, the sum of its small turns, which a reversal negates."""
    frames = list(keys)
    poses = rotation(played(owner, np.linspace(frames[:-1], frames[1:], 33).T.ravel()))
    steps = np.degrees((poses[:-1].inv() * poses[1:]).as_rotvec())
    return np.append(steps, [[0, 0, 0]], axis=0).reshape(-1, 33, 3).sum(axis=1)


@pytest.mark.parametrize(("name", "options"), OPERATIONS)
@pytest.mark.parametrize("case", MEANT)
def test_a_deliberate_turn_keeps_its_way(run, case, name, options):
    mode, keys = MEANT[case]
    owner, _ = thing(keys, mode, interpolation="LINEAR")
    before = net_turn(owner, keys)
    assert kinds(["ERROR"]) == []
    assert not run(name, **options).skipped
    assert np.linalg.norm(net_turn(owner, keys) - before, axis=1).max() < (
        30 if "tilted full" in case else 1
    )
    assert kinds(["ERROR"]) == []


@pytest.mark.parametrize(("name", "options"), OPERATIONS)
@pytest.mark.parametrize("case", TUMBLES)
def test_a_tumble_stays_as_it_is(run, case, name, options):
    thing(TUMBLES[case], "XYZ", interpolation="LINEAR")
    before = snapshot()
    assert kinds(["ERROR"]) == []
    run(name, **options)
    assert snapshot() == before


@pytest.mark.parametrize(
    ("mode", "keys", "degrees"),
    [
        ("XYZ", yaws(170, -170), 20),
        ("XYZ", yaws(90, 150, -150, -90), 180),
        ("XYZ", yaws(45, 135, -135), 180),
        ("XYZ", yaws(320, 345, 10, 35), 75),
        ("XYZ", yaws(340, 350, 0, 10, step=1), 30),
        ("XYZ", yaws(178, -179, 179, -178, step=1), 8),
        ("XYZ", spaced([(0, 80, 0), (180, 80, 180)]), 20),
        ("QUATERNION", turns(0, 270, 540), 180),
        ("QUATERNION", turns(0, 320, 640, 960), 120),
    ],
)
def test_a_mistake_is_still_fixed(run, mode, keys, degrees):
    owner, _ = thing(keys, mode, interpolation="LINEAR")
    assert kinds(["ERROR"])
    run("fix_all")
    assert travel(played(owner, between(1, max(keys)))) == pytest.approx(degrees, abs=0.05)
    assert kinds() == []


def test_a_kept_turn_is_shortened_on_request(run):
    owner, _ = thing(turns(0, 270, 540, 810))
    assert kinds() == ["wide_turn"] * 3
    run("shorten_wide_turns")
    assert travel(played(owner, between(1, 31))) == pytest.approx(270, abs=0.05)


SHOTS = (1, 30, 31, 60)
CUTS = {
    "YXZ": [(80, 0, 0), (80, 0, 20), (60, 10, 215), (65, 10, 240)],
    "XYZ": [(0, 20, 0), (0, 30, 20), (170, 40, 160), (175, 50, 150)],
    "QUATERNION": [turn(0), turn(20), -turn(140, (0, 1, 3)), -turn(160, (0, 1, 3))],
}


@pytest.mark.parametrize("name", ["fix_all", "shorten_wide_turns"])
@pytest.mark.parametrize("mode", CUTS)
def test_a_cut_is_one_row_and_its_shots_stay(run, mode, name):
    owner, _ = thing(dict(zip(SHOTS, CUTS[mode], strict=True)), mode)
    before = played(owner, range(1, 61))
    assert kinds(["ERROR", "WARNING", "NOTE"]) == ["pop"]
    run(name)
    assert_plays(owner, range(1, 61), before, 1e-4)


@pytest.mark.parametrize("timing", ["CONSTANT_SPEED", "SMOOTH"])
@pytest.mark.parametrize("mode", CUTS)
def test_a_rebuild_carries_nothing_across_a_cut(run, mode, timing):
    owner, _ = thing(dict(zip(SHOTS, CUTS[mode], strict=True)), mode)
    poses = played(owner, SHOTS)
    assert_done(run("rebuild_slerp", timing=timing))
    for shot in (slice(2), slice(2, 4)):
        assert travel(played(owner, between(*SHOTS[shot]))) == pytest.approx(
            travel(poses[shot]), abs=0.05
        )
