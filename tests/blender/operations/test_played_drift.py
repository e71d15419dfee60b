"""The drift that is reported, against what a real export plays."""

import bpy
import pytest

from quat_tools.blender.operations.playback import checking, finish
from quat_tools.blender.operations.played_drift import playing_clips
from tests.support import flipping
from tests.support.examples import game_findings, scene_state
from tests.support.gltf import exported, in_parents
from tests.support.rotations import degrees_apart, turn
from tests.support.scenes import (
    animate,
    assign,
    between,
    drive,
    linked,
    new_action,
    new_object,
    open_real,
    set_keys,
    snapshot,
    spaced,
    thing,
    yaws,
)


def drift_in(findings):
    drifts = (each for each in findings if each.kind.name == "export_drift")
    return {(each.track.action, each.target): each.degrees for each in drifts}


def played_findings():
    return finish(playing_clips("FILE")).merged_with(
        game_findings(), finish(checking("FILE")).flips
    )


def measured(samplers, owner, action):
    """The largest angle between the export and Blender, for the object and each bone."""
    assign(owner.animation_data, action)
    times = between(*action.frame_range, 1 / 32)
    return {
        (action.name, name): degrees_apart(samplers[action.name, name].at(times), poses).max()
        for name, poses in in_parents(owner, times).items()
        if (action.name, name) in samplers
    }


def over_five(drift, **tolerance):
    return pytest.approx({name: each for name, each in drift.items() if each > 5}, **tolerance)


def test_the_drift_is_that_of_a_real_export(tmp_path):
    snap = spaced([turn(0), turn(120), turn(130)], 2)
    keyed = [
        thing(snap, name="Snap")[0],
        thing(spaced([turn(0), turn(30), turn(35)], 2), name="Gentle")[0],
        thing(snap, name="Stepped", interpolation="CONSTANT")[0],
        thing(spaced([(0, 0, 0), (150, 70, 160)], 2), "ZXY", "Tumble", interpolation="LINEAR")[0],
        thing({1: (0, 0, 1, 0), 3: (2.5, 0, 1, 0)}, "AXIS_ANGLE", "Hinge")[0],
        thing(yaws(0, 90), "XYZ", "Bounce", interpolation="BOUNCE")[0],
        thing({1: turn(0), 2: turn(0), 2.125: turn(8), 2.25: turn(0), 4: turn(1)}, name="Spike")[0],
    ]
    partly, curves = thing(snap, name="Partly Stepped")
    set_keys(curves, slice(1), interpolation="CONSTANT")
    # No rotation is keyed on these two.
    camera = new_object("Camera", "XYZ")
    animate(camera, {1: (-6, 1, 0), 5: (7, 1, 0)}, "location")
    flipping.constrain(camera, "TRACK_TO", new_object("Target"))
    _, shin, _ = flipping.leg()
    rig, goal = shin.id_data, new_object("Goal")
    goal.location = (0, 0, 0.3)
    flipping.constrain(shin, "IK", goal, chain_count=2)
    animate(rig, {1: (0, 0, 0), 3: (0, 0, -1.2), 6: (0, 0, -1.1)}, "location")

    before = snapshot(), scene_state()
    from_keys, from_playing = drift_in(game_findings()), drift_in(played_findings())
    assert (snapshot(), scene_state()) == before
    (samplers,) = exported(tmp_path, {"export_anim_single_armature": False})
    of_keys, of_rigs = (
        {k: v for o in owners for k, v in measured(samplers, o, o.animation_data.action).items()}
        for owners in ([*keyed, partly], [camera, rig])
    )
    assert from_keys == over_five(of_keys, rel=0.04)
    assert from_playing == over_five(of_keys | of_rigs, rel=0.04)
    assert {name for _, name in from_playing} == {
        "Snap", "Tumble", "Hinge", "Bounce", "Spike", "Partly Stepped", "Camera", "Shin",
    }  # fmt: skip


def test_the_knights_drift_is_that_of_its_export(tmp_path):
    open_real("quaternius_knight.blend")
    bpy.data.batch_remove(list(bpy.data.meshes))
    for action in list(bpy.data.actions):
        if action.name not in ("Run", "Walking"):
            bpy.data.actions.remove(action)
    from_keys, from_playing = drift_in(game_findings()), drift_in(played_findings())
    (samplers,) = exported(tmp_path, {})
    rig, real = bpy.data.objects["HumanArmature"], {}
    for action in bpy.data.actions:
        real |= measured(samplers, rig, action)
    assert from_playing == over_five(real, abs=0.05)
    assert from_keys == pytest.approx({name: real[name] for name in from_keys}, abs=0.05)
    assert round(from_keys["Run", "Foot.L"]) == 15
    assert ("Run", "LowerLeg.L") in from_playing.keys() - from_keys.keys()
    assert "Walking" not in {action for action, _ in from_playing}


def test_a_constraint_that_overrides_the_keys_ends_their_drift():
    twist, hand = flipping.pair()
    twist.rotation_mode = "QUATERNION"
    animate(twist, spaced([turn(0), turn(120)], 2))
    hand.rotation_euler[1] = 0.5
    flipping.constrain(twist, "COPY_ROTATION", hand)
    assert (list(drift_in(game_findings())), drift_in(played_findings())) == (
        [("Action", "Twist")],
        {},
    )
    assert hand.rotation_euler[1] == 0.5


def test_a_flip_of_a_control_is_not_listed_again_for_the_bone_that_follows_it():
    twist, hand = flipping.pair()
    hand.rotation_mode = "QUATERNION"
    new_action(hand.id_data)
    animate(hand, spaced([turn(0), turn(10), -turn(20), -turn(30)], 1))
    flipping.constrain(twist, "COPY_ROTATION", hand)
    assert "Twist" in {each.target for each in finish(playing_clips("FILE")).frames}
    assert [each.kind.name for each in played_findings()] == ["sign_flip"]


def test_a_bone_that_is_scaled_to_nothing_does_not_drift():
    twist, hand = flipping.pair()
    animate(twist, {1: (1, 1, 1), 3: (0, 0, 0), 6: (0, 0, 0)}, "scale")
    flipping.constrain(hand, "COPY_ROTATION", twist)
    result = finish(playing_clips("FILE"))
    assert (len(result.clips), result.frames) == (1, [])


@pytest.mark.parametrize("has_parent", [False, True])
def test_a_driver_that_moves_nothing_does_not_hide_the_drift_of_the_keys(has_parent):
    owner, _ = thing(spaced([turn(0), turn(120)], 2))
    owner.parent = new_object("Parent") if has_parent else None
    drive(owner, "color", new_object("Source"), "scale[0]")
    assert list(drift_in(played_findings())) == [("Action", "Thing")]


def test_a_linked_rig_is_played_and_keeps_its_pose(tmp_path):
    twist, hand = flipping.pair()
    animate(hand, yaws(0, 120, step=2))
    flipping.constrain(twist, "COPY_ROTATION", hand)
    twist.location.x = 2
    rig = linked(hand.id_data, tmp_path)
    assert {name for _, name in drift_in(played_findings())} == {"Twist", "Hand"}
    assert rig.pose.bones["Twist"].location.x == 2
