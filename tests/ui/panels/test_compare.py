import bpy

from tests.support.layouts import settled
from tests.support.scenes import spaced, thing


def test_compare_shows_the_figures_and_goes_to_the_worst_frame():
    thing(spaced([(0, 0, 0), (90, 90, 90)]), "XYZ")
    layout = settled("Compare")
    assert {"116.4°", "90.0°", "33.7°"} <= set(layout.texts)
    layout.click("Euler Is Furthest Off")
    assert bpy.context.scene.frame_current == 6
    assert "suits this action best" in settled("Euler Orders").text
