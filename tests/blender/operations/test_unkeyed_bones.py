import bpy
import pytest

from quat_tools.blender import compat
from quat_tools.blender.operations import rest_keys
from quat_tools.blender.operations.remedies import REMEDIES
from quat_tools.tracks.checks.games import KEY_AT_REST
from tests.support.examples import game_findings
from tests.support.reports import assert_done, assert_idle, assert_refused
from tests.support.rotations import turn
from tests.support.scenes import (
    all_curves,
    animate,
    assert_plays,
    assign,
    drive,
    findings,
    linked,
    new_action,
    new_object,
    new_rig,
    open_real,
    played,
    pose_mode,
    push_down,
    snapshot,
    turns,
    yaws,
)

ARM = 'Odd "arm" {0}'
SWINGS = {
    "QUATERNION": turns(0, 80),
    "ZXY": yaws(0, 80),
    "AXIS_ANGLE": {1: (0, 0, 0, 1), 11: (1.3963, 0, 0, 1)},
}


def two_clips(mode="QUATERNION"):
    """Wave keys both bones, and leaves the arm turned. Walk, which plays, keys only the leg."""
    rig = new_rig(("Leg", ARM))
    leg, arm = rig.pose.bones
    arm.rotation_mode = mode
    wave = new_action(rig, "Wave")
    wave.use_fake_user = True
    animate(leg, turns(0, 0))
    animate(arm, SWINGS[mode])
    bpy.context.scene.frame_set(11)
    walk = new_action(rig, "Walk")
    animate(leg, {5: turn(0), 20: turn(30)})
    bpy.context.view_layer.update()
    return rig, wave, walk


def listed(scope="FILE"):
    found = game_findings("unkeyed_bone", scope)
    return [(each.track.action, each.target, round(each.degrees)) for each in found]


@pytest.fixture
def key_all(run):
    return lambda scope="FILE": run("fix_every", scope=scope, remedy="KEY_AT_REST")


@pytest.mark.parametrize("mode", SWINGS)
def test_the_rows_remedy_ends_the_leak_and_changes_nothing_else(key_all, mode):
    rig, _, walk = two_clips(mode)
    leg, arm = rig.pose.bones
    leg.rotation_quaternion = turn(77)
    assert (listed(), findings()) == ([("Walk", ARM, 80)], [])
    (found,), before = game_findings(), snapshot()
    assert found.describe() == f"{ARM}, 5: has no keys, so Wave can leave it 80° off"
    report = REMEDIES[KEY_AT_REST](found.track, (found.start, found.end))
    assert_done(report)
    assert report.result == f"Keyed {ARM} at rest in Walk"
    assert leg.rotation_quaternion[:] == pytest.approx(turn(77))
    assert_plays(arm, [1, 12, 30], turn(0))
    assert before.items() <= snapshot().items()
    assert (walk.frame_range[:], arm.rotation_mode, game_findings()) == ((5, 20), mode, [])
    assert_idle(key_all())
    assert_idle(REMEDIES[KEY_AT_REST](found.track, (found.start, found.end)))


def test_one_undo_takes_it_back(key_all):
    two_clips()
    before = snapshot()
    bpy.ops.ed.undo_push()
    assert_done(key_all())
    bpy.ops.ed.undo()
    assert snapshot() == before


def test_a_failure_changes_nothing(monkeypatch):
    _, _, walk = two_clips()
    (found,), before = game_findings(), snapshot()
    monkeypatch.setattr(rest_keys, "_turn_on", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        REMEDIES[KEY_AT_REST](found.track, (5, 5))
    assert snapshot() == before
    assert compat.channelbags(walk)[0].holder.groups.keys() == ["Leg"]


def test_a_channel_that_only_another_clip_turns_is_keyed_like_those_beside_it(key_all):
    rig, _, walk = two_clips("ZXY")
    arm = rig.pose.bones[ARM]
    animate(arm, {8: (10, 0, 0), 20: (40, 0, 0)}, channels=[0], interpolation="CONSTANT")
    assert "has no Y, Z keys" in game_findings()[0].describe()
    assert_done(key_all())
    assert_plays(arm, [8], turn(10, (1, 0, 0)))
    added = [curve.keyframe_points[0] for curve in all_curves(walk)[-2:]]
    assert [(key.co.x, key.interpolation) for key in added] == [(8, "CONSTANT")] * 2


def test_the_scope_chooses_the_bones(key_all):
    rig, *_ = two_clips()
    pose_mode(rig, only="Leg")
    assert (listed("SELECTED"), listed("ACTION")) == ([], [("Walk", ARM, 80)])
    assert_idle(key_all("SELECTED"))


def as_a_pose_asset(rig, wave, _):
    wave.asset_mark()
    wave.use_frame_range, wave.frame_start, wave.frame_end = True, 11, 11


def for_a_constraint(rig, wave, _):
    assign(rig.pose.bones[ARM].constraints.new("ACTION"), wave)


def only_at_rest(rig, wave, _):
    for curve in all_curves(wave):
        curve.keyframe_points.remove(curve.keyframe_points[1])


NO_LEAKS = {
    "pose asset": as_a_pose_asset,
    "constraint": for_a_constraint,
    "only at rest": only_at_rest,
    "additive": lambda rig, _, walk: push_down(rig, action=walk, blend_type="COMBINE"),
    "driven": lambda rig, *_: drive(
        rig.pose.bones[ARM], "rotation_quaternion", new_object(), "scale[0]"
    ),
    "other mode": lambda rig, *_: setattr(rig.pose.bones[ARM], "rotation_mode", "XYZ"),
    "ignored curves": lambda rig, *_: animate(rig.pose.bones[ARM], yaws(0, 9), "rotation_euler"),
}


@pytest.mark.parametrize("case", NO_LEAKS)
def test_what_is_no_leak_is_not_listed(case):
    NO_LEAKS[case](*two_clips())
    assert listed() == []


def test_a_linked_clip_is_refused(key_all, tmp_path):
    rig, _, walk = two_clips()
    linked(rig, tmp_path)
    bpy.data.actions.remove(walk)
    assert_refused(key_all(), "linked", ARM)


def test_muted_curves_and_locked_groups_are_refused(key_all):
    rig, *_ = two_clips()
    arm = rig.pose.bones[ARM]
    group = animate(arm, {5: (0, 0, 0)}, "location")[0].group
    group.lock = True
    assert_refused(key_all(), "locked", ARM)
    group.lock = False
    for curve in animate(arm, turns(0, 20)):
        curve.mute = True
    assert_refused(key_all(), "muted", ARM)


@pytest.mark.parametrize("is_a_strip", [False, True])
def test_a_clip_that_lets_a_strip_show_through_is_refused(key_all, is_a_strip):
    rig, wave, walk = two_clips()
    push_down(rig, action=wave)
    assign(rig.animation_data, walk)
    if is_a_strip:
        push_down(rig)
    assert_refused(key_all(), "NLA strip below it, and turn it by 80°", ARM)


def test_a_clip_that_follows_another_strip_is_keyed_and_plays_the_same(key_all):
    rig, wave, walk = two_clips()
    push_down(rig, action=wave)
    push_down(rig, 20, walk, rig.animation_data.nla_tracks[0])
    arm, frames = rig.pose.bones[ARM], range(40)
    before = played(arm, frames)
    assert_done(key_all())
    assert_plays(arm, frames, before)


def test_the_sheeps_layers_get_one_note_each_and_are_not_keyed(key_all):
    open_real("yofrankie_sheep.blend")
    layers = ["blink", "earflap", "sheepcute_puff", "tailwag"]
    found = game_findings("unkeyed_bone")
    assert sorted(each.track.action for each in found if each.severity.name == "NOTE") == layers
    assert key_all().result == "Keyed 10 tracks at rest in 3 actions"
    assert sorted(action for action, *_ in listed()) == layers
