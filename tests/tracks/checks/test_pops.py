import pytest

from tests.support.rotations import turn
from tests.support.scenes import kinds, spaced, thing, yaws


@pytest.mark.parametrize("mode", ["XYZ", "QUATERNION"])
@pytest.mark.parametrize(
    ("angles", "interpolation", "count"),
    [
        ((0, 2, 122, 124), "LINEAR", 1),
        ((0, 2, 122, 124), "CONSTANT", 0),
        ((0, 120, 240, 360), "LINEAR", 0),
        ((0, 80, 82), "LINEAR", 0),
    ],
)
def test_pops(mode, angles, interpolation, count):
    keys = yaws(*angles, step=1) if mode == "XYZ" else spaced(map(turn, angles), 1)
    thing(keys, mode, interpolation=interpolation)
    assert kinds() == ["pop"] * count


def test_a_pop_with_a_flip_in_a_dense_take_is_one_row(run):
    thing(spaced([turn(0), turn(2), -turn(122), -turn(124)], 1))
    assert kinds() == ["sign_flip"]
    run("fix_all")
    assert kinds() == ["pop"]
