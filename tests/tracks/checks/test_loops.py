import pytest

from tests.support.examples import mark_cyclic
from tests.support.rotations import degrees_apart, turn
from tests.support.scenes import add_cycles, findings, kinds, played, spaced, thing, turns, yaws


@pytest.mark.parametrize(
    ("mode", "cycle", "last", "found"),
    [
        ("QUATERNION", "REPEAT", 40, 1),
        ("QUATERNION", "REPEAT_OFFSET", 40, 1),
        ("QUATERNION", "MIRROR", 40, 0),
        ("QUATERNION", "REPEAT", 0, 0),
        ("XYZ", "REPEAT", 40, 1),
        ("XYZ", "REPEAT_OFFSET", 40, 0),
    ],
)
def test_a_loop_whose_ends_differ(mode, cycle, last, found):
    _, curves = thing(
        spaced([turn(a) if mode == "QUATERNION" else (0, 0, a) for a in (0, 90, last)]), mode
    )
    add_cycles(curves, cycle)
    assert kinds() == ["loop_seam"] * found


@pytest.mark.parametrize("cycle", [None, "REPEAT", "REPEAT_OFFSET", "MIRROR"])
@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ"])
@pytest.mark.parametrize("last", [0, 40])
def test_an_action_marked_cyclic_is_checked_once_with_or_without_a_modifier(mode, cycle, last):
    owner, curves = thing(turns(0, 90, last) if mode == "QUATERNION" else yaws(0, 90, last), mode)
    if cycle:
        add_cycles(curves, cycle)
    else:
        assert findings() == []
    mark_cyclic(owner, 1, 21)
    found = [(each.kind, each.frames, round(each.degrees)) for each in findings()]
    assert found == [("loop_seam", (21, 21), last)] * bool(last)


def test_a_marked_loop_is_judged_at_the_ends_of_its_range_and_not_at_its_keys():
    owner, _ = thing(yaws(0, 90, 0, 50), "XYZ")
    mark_cyclic(owner, 1, 21)
    assert findings() == []
    mark_cyclic(owner, 3, 26)
    (found,) = findings()
    assert found.degrees == pytest.approx(degrees_apart(*played(owner, [3, 26])), abs=0.01)
