import bpy

from tests.support.rotations import Y, turn
from tests.support.scenes import animate, kinds, new_action, spaced, thing


def test_only_lengths_that_bend_the_motion_are_reported():
    thing(spaced([turn(0), 0.8 * turn(40, Y), 1.1 * turn(80, Y), 3 * turn(81, Y)]))
    assert kinds() == []
    new_action(bpy.context.object)
    animate(bpy.context.object, spaced([turn(0), 3 * turn(120)]))
    assert kinds() == ["non_unit"]
