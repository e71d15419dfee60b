import math

import bpy
import pytest

from quat_tools.blender.operations import scanning
from quat_tools.blender.operations.ignoring import set_ignored
from quat_tools.tracks.checks.ignoring import spans_of
from quat_tools.tracks.model import RefusalError
from tests.support.examples import FLIP, held
from tests.support.layouts import settled
from tests.support.rotations import travel, turn
from tests.support.scenes import (
    add_cycles,
    animate,
    between,
    fingerprint,
    kinds,
    linked,
    new_object,
    new_rig,
    played,
    set_keys,
    spaced,
    thing,
    turns,
    yaws,
)


def ignore(start=None, target=None, *, on=True):
    """The first listed finding, or the first with this frame or name."""
    found = scanning.scan("FILE") if on else scanning.scan_all("FILE").ignored
    finding = next(f for f in found if start in (None, f.start) and target in (None, f.target))
    set_ignored(finding.track, finding.verdict.signature, spans_of([finding]), ignore=on)


def listed():
    return [(finding.target, finding.start) for finding in scanning.scan("FILE")]


THREE_FLIPS = {
    "QUATERNION": spaced([turn(0), -turn(20), turn(40), -turn(60)]),
    "XYZ": yaws(170, -170, -150, -170, 170, 150, 170, -170),
}


@pytest.mark.parametrize(("mode", "start"), [("QUATERNION", 11), ("XYZ", 31)])
def test_fix_all_leaves_an_ignored_flip_and_mends_those_around_it(run, mode, start):
    owner, _ = thing(THREE_FLIPS[mode], mode)
    before = fingerprint()
    assert len(listed()) == 3
    ignore(start)
    assert (len(listed()), fingerprint()) == (2, before)
    assert "Fixed 2" in run("fix_all").summary()
    assert listed() == []
    assert not run("fix_all", wide_turns=True).changed
    assert travel(played(owner, between(start, start + 10))) > 330
    assert travel(played(owner, between(1, start))) < 70
    ignore(on=False)
    assert "quat_tools" not in owner.animation_data.action
    assert run("fix_all").changed
    assert travel(played(owner, between(start, start + 10))) < 25


def looping():
    add_cycles(thing(turns(0, 90, 180, 270, 360))[1])


def blending():
    owner = new_object()
    held(owner, turn(10), 0)
    held(owner, -turn(30), 10, blend_in=10)


def popping():
    thing(spaced([turn(frame + 60 * (frame == 20)) for frame in range(40)], 1))


def in_the_wrong_mode():
    animate(new_object(mode="XYZ"), turns(0, 30), "rotation_quaternion")


@pytest.mark.parametrize(
    ("build", "operator", "options"),
    [
        (looping, "fix_all", {}),
        (blending, "fix_all", {"scope": "FILE"}),
        (popping, "fix_pops", {}),
        (in_the_wrong_mode, "fix_every", {"remedy": "SWITCH_MODE"}),
    ],
)
def test_every_repair_of_findings_honours_it(run, build, operator, options):
    build()
    ignore()
    assert kinds() == []
    assert not run(operator, **options).changed
    ignore(on=False)
    assert run(operator, **options).changed


def test_a_rebuild_keeps_the_turn_and_set_direction_still_shortens_it(run):
    owner, _ = thing(FLIP)
    ignore()
    run("rebuild_slerp")
    assert travel(played(owner, between(1, 11))) == pytest.approx(340, abs=0.1)
    owner, _ = thing(FLIP, name="Second")
    ignore(target="Second")
    bpy.context.scene.frame_set(5)
    run("set_direction", direction="SHORT")
    assert travel(played(owner, between(1, 11))) == pytest.approx(20, abs=0.1)


def turn_key(curves, number):
    curves[1].keyframe_points[number].co_ui.y += 0.003


def add_key(curves):
    for curve in curves:
        curve.keyframe_points.insert(12, curve.keyframe_points[1].co.y)


@pytest.mark.parametrize(
    ("edit", "stays_ignored"),
    [
        (lambda curves: turn_key(curves, 0), True),
        (lambda curves: turn_key(curves, 3), True),
        (lambda curves: turn_key(curves, 1), False),
        (lambda curves: turn_key(curves, 2), False),
        (
            lambda curves: [
                setattr(c.keyframe_points[2], "co_ui", (22, c.evaluate(21))) for c in curves
            ],
            False,
        ),
        (add_key, False),
    ],
)
def test_it_is_void_once_those_keys_change_and_no_others(edit, stays_ignored):
    _, curves = thing(spaced([turn(0), turn(20), -turn(40), -turn(60)]))
    ignore()
    edit(curves)
    assert kinds() == ([] if stays_ignored else ["sign_flip"])


def test_a_flip_ignored_while_stepped_comes_back_once_splined():
    _, curves = thing(FLIP, interpolation="CONSTANT")
    ignore()
    assert kinds() == []
    set_keys(curves, interpolation="BEZIER")
    assert kinds() == ["sign_flip"]


@pytest.mark.parametrize("chosen", ["Left", "Right"])
def test_it_survives_renaming_copying_and_saving_and_spares_a_twin(tmp_path, chosen):
    rig = new_rig(["Left", "Right"])
    for bone in rig.pose.bones:
        animate(bone, FLIP)
    ignore(target=chosen)
    rig.pose.bones[chosen].name, rig.name = 'New "name"', "Hero"
    action = rig.animation_data.action
    action.copy().use_fake_user, action.name = True, "Walk"
    for slot in getattr(action, "slots", ()):
        slot.name_display = "Other"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    (other,) = {"Left", "Right"} - {chosen}
    assert listed() == [(other, 1)] * 2


def test_a_key_that_is_no_number_can_be_ignored():
    thing(spaced([turn(0), (math.nan, 0, 0, 0), (0, 0, 0, 0), turn(10)]))
    while kinds():
        count = len(kinds())
        ignore()
        assert len(kinds()) < count


def test_it_outlasts_the_record_of_a_rebuild(run):
    rig = new_rig()
    animate(rig.pose.bones[0], turns(0, 200))
    animate(rig.pose.bones[1], turns(0, 50))
    ignore()
    run("rebuild_slerp")
    run("auto_handles")
    assert kinds() == []


def test_a_linked_action_is_refused(tmp_path):
    linked(thing(FLIP)[0], tmp_path)
    bpy.data.actions.remove(bpy.data.actions["Action", None])
    with pytest.raises(RefusalError, match="is linked"):
        ignore()


@pytest.mark.parametrize(
    ("record", "why"),
    [
        ({"version": 2, "ignored_findings": {}}, "later Quat Tools"),
        ({"version": 1, "rebuilt_tracks": {}, "ignored_findings": {"0": {"kind": 3}}}, "damaged"),
        ({"version": 1, "rebuilt_tracks": {}, "ignored_findings": "text"}, "damaged"),
    ],
)
def test_a_record_that_cannot_be_read_hides_nothing_and_stays(record, why):
    action = thing(FLIP)[0].animation_data.action
    action["quat_tools"] = record
    assert "sign_flip" in kinds()
    with pytest.raises(RefusalError, match=why):
        ignore()
    assert action["quat_tools"].to_dict() == record


def test_the_panel_hides_counts_and_shows_them_and_undo_brings_them_back(said):
    thing(spaced([turn(n) * (-1) ** n for n in range(20)], 1))
    bpy.ops.ed.undo_push()
    settled("Findings").click("Ignore")
    layout = settled("Findings")
    assert (layout.lines, "Show 19 Ignored" in layout.texts) == ([], True)
    assert "Fix All" not in [button.text for button in layout.buttons]
    assert "Action: 19 ignored" in said("scan")
    bpy.context.window_manager.quat_tools.show_ignored = True
    assert len(settled("Findings").lines) == 1
    bpy.ops.ed.undo()
    assert len(kinds()) == 19
