import pytest

from tests.support.rotations import turn
from tests.support.scenes import animate, findings, kinds, new_object, spaced, thing


@pytest.mark.parametrize(
    ("keys", "kind", "degrees", "hidden"),
    [
        ({23: turn(0), 25: -turn(68)}, "sign_flip", 292, False),
        ({1: turn(0), 9: turn(212)}, "wide_turn", 212, False),
        ({1: turn(0), 9: 3 * turn(221)}, "sign_flip", 221, False),
        ({1: turn(0), 2: -turn(30)}, "sign_flip", 330, True),
        # It also pops, which shows on whole frames.
        ({1: turn(0), 2: turn(190)}, "sign_flip", 190, False),
    ],
)
def test_a_long_way_round_is_measured_in_degrees_and_frames(keys, kind, degrees, hidden):
    thing(keys)
    (found,) = (each for each in findings("SELECTED") if each.kind != "non_unit")
    assert (found.kind, found.target, found.frames) == (kind, "Thing", tuple(keys))
    assert (found.severity, found.hidden) == ("ERROR" if kind == "sign_flip" else "WARNING", hidden)
    assert (found.degrees, found.expected) == pytest.approx((degrees, 360 - degrees), abs=0.01)


def test_flips_that_show_on_whole_frames_rank_first():
    thing({1: turn(0), 2: -turn(1), 10: turn(100), 20: -turn(110)})
    assert [f.frames[0] for f in findings("SELECTED")] == [10, 2, 1]


def test_a_stepped_swap_is_a_note_but_a_stepped_flip_is_an_error(run):
    thing(spaced([turn(30), -turn(30), turn(60)]), interpolation="CONSTANT")
    assert [(f.frames[0], f.severity) for f in findings()] == [
        (11, "ERROR"),
        (1, "NOTE"),
    ]
    run("fix_signs")
    assert [(f.frames[0], f.severity) for f in findings()] == [(1, "NOTE")]


def test_a_spin_keyed_at_each_channels_extremes_is_no_flip():
    owner = new_object()
    animate(owner, {0: turn(0), 20: turn(360), 40: turn(720)}, channels=[0])
    animate(owner, {0: turn(0), 10: turn(180), 30: turn(540), 40: turn(720)}, channels=[3])
    assert "sign_flip" not in kinds()
