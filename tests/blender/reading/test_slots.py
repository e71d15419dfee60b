import bpy
import pytest

from tests.support.examples import FLIP
from tests.support.reports import assert_done, assert_refused
from tests.support.rotations import travel
from tests.support.scenes import (
    all_curves,
    animate,
    assign,
    between,
    findings,
    needs_slots,
    new_object,
    new_rig,
    played,
    snapshot,
    thing,
)


@needs_slots
def test_each_slot_of_an_action_is_its_own(run):
    first, _ = thing(FLIP, name="First")
    second = new_object("Second")
    second.animation_data_create().action = first.animation_data.action
    second.animation_data.action_slot = first.animation_data.action.slots.new("OBJECT", "Second")
    for frame, value in FLIP.items():
        second.rotation_quaternion = value
        second.keyframe_insert("rotation_quaternion", frame=frame)
    first.select_set(False)
    run("fix_signs")
    assert [finding.target for finding in findings()] == ["First"]


@pytest.mark.parametrize("case", ["linked", "override", "local on override"])
def test_linked_and_overridden_rigs(run, tmp_path, case):
    animate(new_rig().pose.bones[0], FLIP)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "rig.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "rig.blend"), link=True) as (_, wanted):
        wanted.objects = ["Rig"]
    rig = wanted.objects[0]
    bpy.context.scene.collection.objects.link(rig)
    if case != "linked":
        rig = rig.override_create(remap_local_usages=True)
        action = rig.animation_data.action
        action = action.override_create() if case == "override" else action.copy()
        assign(rig.animation_data, action)
    before = snapshot(all_curves(rig.animation_data.action))
    report = run("fix_signs", scope="SCENE")
    if case == "local on override":
        assert_done(report)
        assert travel(played(rig.pose.bones[0], between(1, 11))) == pytest.approx(20, abs=0.01)
    else:
        assert_refused(report, case, "Upper")
        assert not run("convert_mode", scope="SCENE", mode="XYZ").changed
        assert snapshot(all_curves(rig.animation_data.action)) == before
