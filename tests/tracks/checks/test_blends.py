import pytest

from tests.support.examples import held
from tests.support.rotations import travel
from tests.support.scenes import (
    between,
    kinds,
    new_object,
    played,
    push_down,
    strip_modifier,
    thing,
    turns,
)


def test_a_strips_modifier_counts_in_the_finding():
    owner = new_object(mode="XYZ")
    held(owner, (0, 0, 170), 0)
    strip = held(owner, (0, 0, -170), 10, blend_in=10)
    assert kinds() == ["blend_flip"]
    limits = strip_modifier(owner, strip, "LIMITS")
    limits.use_min_y, limits.min_y = True, 0
    assert travel(played(owner, between(0, 30))) == pytest.approx(170, abs=0.05)
    assert kinds() == []


def test_a_steady_half_of_a_spin_is_no_fault():
    owner, _ = thing(turns(0, 90, 180, 270, 360))
    push_down(owner, influence=0.5)
    assert kinds() == []
