import pytest

from quat_tools.blender.operations import repairing
from quat_tools.tracks.checks.finding import describe
from tests.support.rotations import turn
from tests.support.scenes import animate, kinds, new_object, spaced, thing


@pytest.mark.parametrize(
    ("keys", "text"),
    [
        ({23: turn(0), 25: -turn(68)}, "Thing, 23–25: turns 292° instead of 68°"),
        ({1: turn(0), 9: turn(212)}, "Thing, 1–9: turns 212°; the short way is 148°"),
        ({1: turn(0), 9: 3 * turn(221)}, "Thing, 1–9: turns 221° instead of 139°"),
        ({1: turn(0), 2: -turn(30)}, "Thing, 1–2: turns 330° instead of 30°, only between frames"),
        ({1: turn(0), 2: turn(190)}, "Thing, 1–2: turns 190° instead of 170°, only between frames"),
    ],
)
def test_findings_read_in_degrees_and_frames(keys, text):
    thing(keys)
    assert any(describe(finding).startswith(text) for finding in repairing.scan("SELECTED"))


def test_flips_that_show_on_whole_frames_rank_first():
    thing({1: turn(0), 2: -turn(1), 10: turn(100), 20: -turn(110)})
    assert [f.start for f in repairing.scan("SELECTED")] == [10, 2, 1]


def test_a_stepped_swap_is_a_note_but_a_stepped_flip_is_an_error(run):
    thing(spaced([turn(30), -turn(30), turn(60)]), interpolation="CONSTANT")
    assert [(f.start, f.severity.name) for f in repairing.scan("FILE")] == [
        (11, "ERROR"),
        (1, "NOTE"),
    ]
    run("fix_signs")
    assert [(f.start, f.severity.name) for f in repairing.scan("FILE")] == [(1, "NOTE")]


def test_a_spin_keyed_at_each_channels_extremes_is_no_flip():
    owner = new_object()
    animate(owner, {0: turn(0), 20: turn(360), 40: turn(720)}, channels=[0])
    animate(owner, {0: turn(0), 10: turn(180), 30: turn(540), 40: turn(720)}, channels=[3])
    assert "sign_flip" not in kinds()
