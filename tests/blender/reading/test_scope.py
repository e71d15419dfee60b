import bpy
import pytest

from tests.support.examples import FLIP, held
from tests.support.rotations import travel, turn
from tests.support.scenes import (
    animate,
    between,
    findings,
    kinds,
    new_action,
    new_object,
    new_rig,
    nla_operator,
    played,
    pose_mode,
    push_down,
    thing,
)


@pytest.mark.parametrize("scope", ["SELECTED", "ACTION", "RIG", "SCENE", "FILE"])
def test_every_scope_reaches_the_strips(run, scope):
    owner = new_object()
    held(owner, -turn(10), 0, blend_out=10)
    run("fix_blends", scope=scope)
    assert travel(played(owner, between(0, 25))) == pytest.approx(10, abs=0.05)


def actions_in(scope):
    return sorted({finding.action for finding in findings(scope)})


def test_scopes():
    rig = new_rig()
    for name in ("Unused", "Stashed", "Strip", "Active"):
        new_action(rig, name)
        for bone in rig.pose.bones:
            animate(bone, FLIP)
        if name.startswith("St"):
            push_down(rig).mute = name == "Stashed"
    other = new_object("Other")
    new_action(other, "Elsewhere")
    animate(other, FLIP, "delta_rotation_quaternion")
    other.select_set(False)
    assert actions_in("SELECTED") == ["Active"]
    assert actions_in("RIG") == ["Active", "Stashed", "Strip", "Unused"]
    assert actions_in("SCENE") == ["Active", "Elsewhere", "Stashed", "Strip"]
    assert len(actions_in("FILE")) == 5
    pose_mode(rig, only="Lower")
    assert [finding.target for finding in findings("SELECTED")] == ["Lower"]


def test_every_rig_in_pose_mode_counts_selected_or_not():
    rigs = [new_rig(), new_rig()]
    for rig in rigs:
        animate(rig.pose.bones[0], FLIP)
    pose_mode(rigs[1])
    rigs[0].select_set(False)
    assert actions_in("SELECTED") == actions_in("ACTION") == ["Action", "Action.001"]


def test_tweak_mode_hides_no_action(run):
    owner, _ = thing(FLIP)
    strip = push_down(owner, 51)
    new_action(owner, "Top")
    animate(owner, FLIP)
    strip.select = True
    owner.animation_data.nla_tracks.active = owner.animation_data.nla_tracks[0]
    owner.animation_data.nla_tracks[0].select = True
    nla_operator(bpy.ops.nla.tweakmode_enter)
    assert owner.animation_data.use_tweak_mode
    assert (actions_in("SELECTED"), actions_in("SCENE")) == (["Action"], ["Action", "Top"])
    run("fix_signs", scope="SCENE")
    assert kinds() == []
