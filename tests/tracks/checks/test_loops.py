import pytest

from tests.support.rotations import turn
from tests.support.scenes import add_cycles, kinds, spaced, thing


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
