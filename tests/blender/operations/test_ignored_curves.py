import bpy
import pytest

from quat_tools.blender.operations import ignored_curves
from quat_tools.blender.writing.transaction import Transaction
from tests.support.examples import needle_on
from tests.support.reports import assert_done, assert_idle, assert_skipped
from tests.support.rotations import degrees_apart, turn
from tests.support.scenes import (
    animate,
    assert_plays,
    assign,
    findings,
    fingerprint,
    kinds,
    new_action,
    new_object,
    new_rig,
    pose_mode,
    push_down,
    spaced,
    turns,
    yaws,
)

BOTH = pytest.mark.parametrize("remedy", ["SWITCH_MODE", "CONVERT_CURVES"])
FRAMES, POSES = [1, 6, 11], [turn(20), turn(50), turn(80)]


def ignored_rig(names=("A", "B", "C")):
    rig = new_rig(names, "XYZ")
    for bone in rig.pose.bones:
        animate(bone, turns(20, 80), "rotation_quaternion")
    return rig


def ignored():
    return sorted(row.target for row in findings() if row.kind == "ignored_curves")


@BOTH
def test_all_bones_come_to_play_in_one_undo_step(run, remedy):
    rig = ignored_rig()
    rig.pose.bones["B"].rotation_mode = "ZXY"
    rig.pose.bones["C"].rotation_mode = "AXIS_ANGLE"
    before = fingerprint()
    bpy.ops.ed.undo_push()
    assert_done(run("fix_every", remedy=remedy))
    for bone in rig.pose.bones:
        assert_plays(bone, FRAMES, POSES, 0.05)
    assert findings() == []
    bpy.ops.ed.undo()
    assert fingerprint() == before


@BOTH
def test_it_keeps_to_the_scope_and_passes_over_notes(run, remedy):
    rig = ignored_rig()
    pose_mode(rig, only="B")
    assert_done(run("fix_every", remedy=remedy))
    assert ignored() == ["A", "C"]
    for name in "AC":
        animate(rig.pose.bones[name], yaws(0, 30))
    assert_idle(run("fix_every", scope="FILE", remedy=remedy))


@BOTH
def test_every_action_of_a_bone_is_turned_on(run, remedy):
    rig = ignored_rig()
    first = rig.animation_data.action
    push_down(rig).mute = True
    animate(rig.pose.bones["A"], turns(10, 30), "rotation_quaternion")
    assert_done(run("fix_every", scope="RIG", remedy=remedy))
    assert_plays(rig.pose.bones["A"], [1, 11], [turn(10), turn(30)])
    assign(rig.animation_data, first)
    assert_plays(rig.pose.bones["A"], FRAMES, POSES, 0.05)


@pytest.mark.parametrize(
    ("remedy", "read"), [("SWITCH_MODE", "euler[2]"), ("CONVERT_CURVES", "quaternion[3]")]
)
def test_a_bone_that_a_driver_reads_is_left_and_the_rest_go_on(run, remedy, read):
    rig = ignored_rig()
    needle_on(rig, f'pose.bones["B"].rotation_{read}')
    assert_skipped(run("fix_every", remedy=remedy), "Needle", "B")
    assert ignored() == ["B"]
    assert_plays(rig.pose.bones["C"], FRAMES, POSES, 0.05)


@pytest.mark.parametrize(
    ("remedy", "reason"), [("SWITCH_MODE", "then be ignored"), ("CONVERT_CURVES", "would be lost")]
)
def test_of_two_ignored_tracks_of_one_object_only_one_can_play(run, remedy, reason):
    owner = new_object(mode="XYZ")
    animate(owner, turns(20, 80), "rotation_quaternion")
    animate(owner, spaced([(0.5, 1, 0, 0), (1, 1, 0, 0)]), "rotation_axis_angle")
    assert_skipped(run("fix_every", remedy=remedy), reason)
    assert_plays(owner, FRAMES, POSES, 0.05)


def test_objects_that_share_an_action_switch_together_or_not_at_all(run):
    first, second = new_object(mode="XYZ"), new_object("Twin", "XYZ")
    action = new_action(first)
    animate(first, turns(20, 80), "rotation_quaternion")
    assign(second.animation_data_create(), action)
    needle_on(second)
    rig = ignored_rig()
    assert_skipped(run("fix_every", scope="FILE", remedy="SWITCH_MODE"), "Needle")
    assert (first.rotation_mode, second.rotation_mode) == ("XYZ", "XYZ")
    assert_plays(rig.pose.bones["A"], FRAMES, POSES, 0.05)


@BOTH
def test_all_bones_share_one_proof(run, monkeypatch, remedy):
    real, proofs = ignored_curves.find_damage, []

    def counting(cache, proposals, **options):
        proofs.append(len(proposals))
        return real(cache, proposals, **options)

    monkeypatch.setattr(ignored_curves, "find_damage", counting)
    needle_on(ignored_rig(), "location[0]")
    assert_done(run("fix_every", remedy=remedy))
    assert proofs == [3]


@BOTH
def test_a_failure_changes_no_bone(monkeypatch, remedy):
    ignored_rig()
    before = fingerprint()
    monkeypatch.setattr(Transaction, "show", lambda _: 1 / 0)
    with pytest.raises(RuntimeError, match="changed nothing"):
        bpy.ops.quat_tools.fix_every(remedy=remedy)
    assert (fingerprint(), kinds()) == (before, ["ignored_curves"] * 3)


@BOTH
def test_unkeyed_posing_stays(run, remedy):
    rig = ignored_rig()
    posed = rig.pose.bones["A"]
    animate(posed, spaced([(0, 0, 0), (1, 0, 0)]), "location")
    bpy.context.scene.frame_set(11)
    posed.location = (0, 5, 0)
    assert_done(run("fix_every", remedy=remedy))
    bpy.context.view_layer.update()
    assert posed.location[:] == (0, 5, 0)
    assert degrees_apart(posed.matrix_basis.to_quaternion(), turn(80)) < 0.01
