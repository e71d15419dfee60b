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


def test_the_worst_frame_respects_time_stretching():
    thing(spaced([(0, 0, 0), (90, 90, 90)]), "XYZ")
    bpy.context.scene.render.frame_map_new = 200
    settled("Compare").click("Euler Is Furthest Off")
    assert bpy.context.scene.frame_current == 12


def test_a_path_that_reads_as_zero_off_has_no_worst_frame():
    thing(spaced([(0, 0, 0), (2, 2, 0)]), "XYZ", interpolation="LINEAR")
    layout = settled("Compare")
    assert ("Off Slerp" in layout.texts, "Furthest Off" in layout.text) == (True, False)
