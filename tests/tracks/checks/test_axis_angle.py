import numpy as np
import pytest

from tests.support.rotations import travel, turn
from tests.support.scenes import assert_plays, between, kinds, played, spaced, thing


@pytest.mark.parametrize(
    ("keys", "degrees"),
    [
        ([(170, 1), (170, -1)], 20),
        ([(30, 1), (30, -1)], 60),
        ([(350, 1), (10, 1)], 20),
        ([(170, 1), (-170, 1)], 20),
        ([(0, 1), (720, 1)], 720),
    ],
)
def test_axis_angle(run, keys, degrees):
    owner, _ = thing(spaced([(np.radians(angle), 0, 0, z) for angle, z in keys]), "AXIS_ANGLE")
    assert kinds() == ["euler_flip"] * (degrees < 720)
    run("fix_euler")
    assert_plays(owner, [1, 11], [turn(angle * z) for angle, z in keys])
    assert travel(played(owner, between(1, 11))) == pytest.approx(degrees, abs=0.05)
    assert kinds() == []
