import pytest

from tests.support.rotations import travel
from tests.support.scenes import (
    animate,
    between,
    kinds,
    new_object,
    played,
    snapshot,
    spaced,
    thing,
    yaws,
)


@pytest.mark.parametrize(
    ("keys", "settings"),
    [
        *((yaws(*ends), {}) for ends in ((0, 360), (0, 359), (0, 720), (-180, 180), (376, 132))),
        (yaws(*range(-600, 601, 200), step=1), {}),
        (yaws(-450, -150, 150, 450, step=1), {}),
        (yaws(170, -170), {"interpolation": "CONSTANT"}),
        (spaced([(0, 0, 0), (180, 10, 180)], 1), {"interpolation": "CONSTANT"}),
    ],
)
def test_spins_and_cuts_stay(run, keys, settings):
    thing(keys, "XYZ", **settings)
    before = snapshot()
    assert kinds() == []
    run("fix_all")
    assert snapshot() == before


def test_a_wrap_is_found_between_one_channels_own_keys(run):
    owner = new_object(mode="XYZ")
    animate(owner, spaced([(0, 0, 0)] * 5, 5), channels=[0])
    animate(owner, yaws(170, -170, step=20), channels=[2])
    assert kinds() == ["euler_flip"]
    run("fix_euler")
    assert travel(played(owner, between(1, 21))) == pytest.approx(20, abs=0.01)
    assert [len(keys) for keys, *_ in snapshot().values()] == [5, 2]
