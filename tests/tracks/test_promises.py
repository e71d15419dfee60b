"""What every repair promises, checked on random animation against what Blender plays."""

from collections import Counter

import bpy
import numpy as np
import pytest

from tests.support.planted import FAULTS, SETTINGS, plant
from tests.support.random_actions import random_scene, round_euler_scene, stack_scene
from tests.support.rotations import degrees_apart, travel
from tests.support.scenes import all_curves, findings, kinds, played, seeds, snapshot

REPAIRS = {
    "all": ("fix_all", {}),
    "wide": ("shorten_wide_turns", {}),
    "constant": ("rebuild_slerp", {}),
    "easing": ("rebuild_slerp", {"timing": "KEEP_EASING"}),
    "smooth": ("rebuild_slerp", {"timing": "SMOOTH"}),
    "to quaternion": ("convert_mode", {"mode": "QUATERNION"}),
    "to euler": ("convert_mode", {"mode": "YZX"}),
    "to axis-angle": ("convert_mode", {"mode": "AXIS_ANGLE"}),
}
KEY_FLIPS = ("sign_flip", "euler_flip")
# Each of these has a rare case that is easy to break.
HARD_SEEDS = [132, 175, 188, 192, 197, 246, 303, 312, 369, 609, 631, 734, 1104, 1235]
SCENES = {
    "anything": (random_scene, [*seeds(40), *HARD_SEEDS]),
    "round angles": (round_euler_scene, seeds(30)),
    "stacks": (stack_scene, seeds(30)),
}


def key_times():
    return {(c.id_data.name, round(key.co.x, 3)) for c in all_curves() for key in c.keyframe_points}


def keeps_its_promises(run, build, seed, repair):
    """Gives whether the repair changed anything."""
    name, options = REPAIRS[repair]
    bpy.data.batch_remove([*bpy.data.objects, *bpy.data.actions])
    owner, frames, mixed = build(seed)
    if name == "convert_mode":
        frames = [*frames, *np.arange(min(frames), max(frames), 0.171875)] if frames else []
    bpy.context.scene.frame_set(7)
    before, times, actions = played(owner, frames), key_times(), len(bpy.data.actions)
    keyed, errors = repr(snapshot()), Counter(kinds(["ERROR"]))

    report = run(name, scope="SCENE", **options)
    left = {skip.action for skip in (*report.skipped, *report.unfinished)}
    if name == "convert_mode":
        assert (owner.rotation_mode == options["mode"]) != bool(left), seed
    elif repair == "all":
        flips = [f for f in findings() if f.severity == "ERROR" and f.kind in KEY_FLIPS]
        assert {found.action for found in flips} <= left, seed
    assert (bpy.context.scene.frame_current, len(bpy.data.actions)) == (7, actions), seed
    assert times <= key_times(), seed
    assert not Counter(kinds(["ERROR"])) - errors, seed
    if frames and not (mixed and repair == "all"):
        limit = 0.05 if name == "convert_mode" else 0.01
        assert degrees_apart(before, played(owner, frames)).max() < limit, seed

    repaired = repr(snapshot())
    run(name, scope="SCENE", **options)
    assert repr(snapshot()) == repaired, seed
    return repaired != keyed


@pytest.mark.parametrize("repair", REPAIRS)
@pytest.mark.parametrize("scene", SCENES)
def test_nothing_is_damaged_and_one_run_is_enough(run, scene, repair):
    build, chosen = SCENES[scene]
    changed = [keeps_its_promises(run, build, seed, repair) for seed in chosen]
    # These scenes are hostile, and many are refused. Converting a blend nearly always is.
    assert any(changed) or (scene == "stacks" and repair.startswith("to "))


def mends_or_refuses(run, operator, fault, setting, seed, folder):
    """Gives whether it was mended."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scene = plant(fault, setting, seed, folder)
    watched = [each for each in (scene.subject, scene.follower) if each]
    before, keys = [played(each, scene.keyed) for each in watched], snapshot()
    assert FAULTS[fault].kind in kinds(["ERROR"]), seed
    assert travel(played(scene.subject, scene.frames)) > scene.degrees, seed

    report = run(operator, scope="SCENE")
    for each, poses in zip(watched, before, strict=True):
        assert degrees_apart(poses, played(each, scene.keyed)).max() < 0.01, seed
    if snapshot() == keys:
        assert scene.reason, (seed, report)
        assert [scene.reason in skip.reason for skip in report.skipped] == [True], (seed, report)
        return False
    assert report.skipped == (), seed
    assert kinds(["ERROR"]) == [], seed
    assert travel(played(scene.subject, scene.frames)) <= scene.degrees, seed
    return True


@pytest.mark.parametrize("setting", SETTINGS)
@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_gone_or_refused_for_its_reason(run, tmp_path, fault, setting):
    mended = [
        mends_or_refuses(run, operator, fault, setting, seed, tmp_path)
        for seed in seeds(2)
        for operator in (FAULTS[fault].operator, "fix_all")
    ]
    if setting in ("locked", "driver of the numbers"):
        assert not any(mended)
    elif setting != "generator on the strip":
        assert all(mended)
