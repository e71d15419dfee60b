import bpy
import pytest

from tests.support.examples import needle_on
from tests.support.rotations import X, degrees_apart, turn
from tests.support.scenes import animate, new_action, new_rig, push_down, snapshot, spaced, turns

LATE_FLIP = spaced([turn(20), turn(40), -turn(60), -turn(80)])


@pytest.mark.parametrize("outcome", ["plain", "proven", "refused", "converted"])
def test_the_frame_the_posing_and_the_undo_history_stay(run, outcome):
    rig = new_rig()
    upper, lower = rig.pose.bones
    animate(upper, LATE_FLIP)
    animate(lower, turns(0, 40))
    if outcome != "plain":
        upper.constraints.new("LIMIT_SCALE")
    if outcome == "refused":
        needle_on(rig, 'pose.bones["Upper"].rotation_quaternion[3]')
        push_down(rig).mute = True
        new_action(rig)
        animate(lower, turns(0, 40))
    bpy.context.scene.frame_set(5)
    lower.rotation_quaternion = turn(70, X)
    bpy.ops.ed.undo_push()
    before, frames_seen = snapshot(), []
    bpy.app.handlers.frame_change_post.append(lambda *_: frames_seen.append(1))

    name, options = ("convert_mode", {"mode": "XYZ"}) if outcome == "converted" else ("fix_all", {})
    run(name, scope="SCENE", **options)
    assert (snapshot() == before) == (outcome == "refused")
    assert (bpy.context.scene.frame_current, frames_seen) == (5, [])
    assert degrees_apart(lower.matrix_basis.to_quaternion()[:], turn(70, X)) < 0.001
    bpy.app.handlers.frame_change_post.pop()
    bpy.ops.ed.undo()
    assert snapshot() == before
