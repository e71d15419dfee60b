"""Small scenes, and ways to act on them, that several test files use."""

import bpy
import pytest

from quat_tools.blender import compat
from quat_tools.blender.operations import scanning
from tests.support.rotations import travel, turn
from tests.support.scenes import (
    animate,
    assert_plays,
    between,
    drive,
    kinds,
    negate,
    new_action,
    new_object,
    new_rig,
    played,
    push_down,
    snapshot,
    spaced,
    turns,
    yaws,
)

TIMINGS = ["CONSTANT_SPEED", "KEEP_EASING", "SMOOTH"]
REPAIRS = [
    ("fix_all", {}),
    ("rebuild_slerp", {}),
    ("rebuild_slerp", {"timing": "KEEP_EASING"}),
    ("convert_mode", {"mode": "ZXY"}),
]
FLIP = spaced([turn(0), -turn(20)])
WRAP = yaws(100, 170, -170)
NEAR_LOCK = spaced([(0, 60, 0), (40, 120, 10)])
# In XYZ order, the arc of the middle segment grazes gimbal lock.
PAST_LOCK = {1: (0, 0, 0), 11: (0, 60, 0), 15: (179.7, 50, 179.7), 40: (170, 0, 120)}
EULER_KEYS = spaced(
    [(0, 0, 0), (40, 30, 80), (-20, 50, 130), (10, -30, 60), (70, 10, 0), (0, 0, -40)], 12
)


def held(owner, value, start, **settings):
    new_action(owner)
    animate(owner, {0: value, 20: value})
    return push_down(owner, start, **settings)


def assert_fixed(run, owner, end, degrees, operator="fix_blends"):
    assert "blend_flip" in kinds()
    run(operator)
    assert travel(played(owner, between(0, end, 0.25))) == pytest.approx(degrees, abs=0.05)
    assert kinds() == []
    fixed = snapshot()
    run(operator)
    assert snapshot() == fixed


def assert_converts(run, owner, mode, times):
    before = played(owner, times)
    report = run("convert_mode", mode=mode)
    assert (report.changed, report.skipped) == (True, ())
    assert owner.rotation_mode == mode
    assert_plays(owner, times, before, 0.05)


def bystander(name="Needle"):
    active = bpy.context.view_layer.objects.active
    other = new_object(name, "XYZ")
    other.select_set(False)
    bpy.context.view_layer.objects.active = active
    return other


def needle_on(source, path="rotation_euler[2]", expression="value / 4"):
    return drive(bystander(), "rotation_euler", source, path, expression)


def in_a_stashed_action(owner):
    needle_on(owner)
    push_down(owner)
    owner.animation_data.nla_tracks[0].mute = True


def scene_state():
    return [
        (
            each.name,
            each.rotation_mode,
            each.hide_viewport,
            (data := each.animation_data)
            and (data.action, compat.played_slot(data), data.use_nla, data.use_tweak_mode),
            data and [(d.mute, d.driver.is_valid) for d in data.drivers],
            data and [(t.mute, t.is_solo, [s.mute for s in t.strips]) for t in data.nla_tracks],
        )
        for each in bpy.data.objects
    ], len(bpy.data.scenes)


def flipped_rig():
    rig = new_rig(("Upper", 'Odd "name" {0} \\'))
    for bone in rig.pose.bones:
        negate(animate(bone, turns(0, 30, 60)), 21)
    return rig


def edit_mode():
    flipped_rig()
    bpy.ops.object.mode_set(mode="EDIT")


def mark_cyclic(owner, start, end):
    action = owner.animation_data.action
    action.use_frame_range = action.use_cyclic = True
    action.frame_start, action.frame_end = start, end


def game_findings(kind=None, scope="FILE"):
    found = scanning.scan(scope, game=True)
    return [finding for finding in found if kind in (None, finding.kind.name)]
