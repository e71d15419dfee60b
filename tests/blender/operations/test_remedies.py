import bpy
import pytest

from tests.support.examples import NEAR_LOCK, flipped_rig
from tests.support.layouts import settled
from tests.support.reports import assert_refused
from tests.support.rotations import turn
from tests.support.scenes import (
    add_cycles,
    animate,
    assert_plays,
    kinds,
    new_action,
    new_object,
    push_down,
    spaced,
    thing,
    turns,
    yaws,
)


def two_strips():
    owner, _ = thing(turns(10, 10))
    push_down(owner)
    animate(owner, spaced([-turn(30)] * 2))
    push_down(owner, blend_in=5)


REMEDIES = [
    (lambda: thing(turns(0, 300)), "Fix"),
    (lambda: thing(turns(0, 300)), "Keep This Turn"),
    (lambda: thing(turns(0, 200)), "Shorten"),
    (lambda: thing(yaws(170, -170), "XYZ"), "Fix"),
    (lambda: thing(yaws(170, -170), "XYZ"), "Keep This Turn"),
    (lambda: thing(turns(0, 180, 0)), "Make Full Turn"),
    (lambda: thing(spaced([turn(0), 3 * turn(120)])), "Even Out"),
    (lambda: add_cycles(thing(turns(0, 120, 240, 360))[1]), "Fix"),
    (two_strips, "Fix"),
    (lambda: thing(NEAR_LOCK, "XYZ"), "Use Quaternions"),
    (lambda: thing(NEAR_LOCK, "XYZ"), "Straighten"),
]


def click_remedy(label):
    bpy.context.window_manager.quat_tools.scope = "SCENE"
    next(button for button in settled("Findings").buttons if button.text == label).click()


@pytest.mark.parametrize(("build", "label"), REMEDIES)
def test_each_rows_remedy_ends_its_finding(build, label):
    build()
    assert len(kinds()) == 1
    click_remedy(label)
    assert kinds() == []


@pytest.mark.parametrize(
    ("label", "mode"), [("Switch Mode", "QUATERNION"), ("Convert Curves", "XYZ")]
)
def test_ignored_curves_are_turned_on(label, mode):
    owner = new_object(mode="XYZ")
    animate(owner, turns(20, 80), "rotation_quaternion")
    click_remedy(label)
    assert owner.rotation_mode == mode
    assert_plays(owner, [1, 6, 11], [turn(20), turn(50), turn(80)], 0.05)


def test_switching_mode_never_silences_another_action(run):
    owner, _ = thing(yaws(0, 90), "XYZ")
    push_down(owner).mute = True
    new_action(owner)
    animate(owner, turns(20, 80), "rotation_quaternion")
    (row,) = (button for button in settled("Findings").buttons if button.text == "Switch Mode")
    assert_refused(run("fix_finding", **row.options), "would then be ignored")


@pytest.mark.parametrize("label", ["Upper", "Fix"])
@pytest.mark.parametrize("change", ["rename", "delete"])
def test_a_row_outlives_its_bone(said, label, change):
    rig = flipped_rig()
    layout = settled("Findings")
    if change == "rename":
        rig.data.bones["Upper"].name = "Renamed"
    else:
        bpy.data.actions.remove(rig.animation_data.action)
    button = next(b for b in layout.buttons if b.text.startswith(label) and "row" in b.options)
    if label == "Fix":
        with pytest.raises(RuntimeError, match="renamed or deleted"):
            button.click()
    else:
        cause = "has no bone named Upper" if change == "rename" else "renamed or deleted"
        assert cause in said("go_to_finding", **button.options)
