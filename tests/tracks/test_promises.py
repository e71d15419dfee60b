"""What every repair promises, checked on random actions against what Blender plays."""

import os

import bpy
import numpy as np
import pytest

from tests.support.random_actions import random_scene
from tests.support.rotations import degrees_apart
from tests.support.scenes import all_curves, played, snapshot

# The last few once broke a promise.
SEEDS = [*range(int(os.environ.get("QUAT_TOOLS_SEEDS", "60"))), 132, 175, 188, 192, 609, 631]
REPAIRS = {
    "signs": ("fix_signs", {}),
    "euler": ("fix_euler", {}),
    "all": ("fix_all", {}),
    "wide": ("shorten_wide_turns", {}),
    "blends": ("fix_blends", {}),
    "loops": ("fix_loops", {}),
    "constant": ("rebuild_slerp", {}),
    "easing": ("rebuild_slerp", {"timing": "KEEP_EASING"}),
    "smooth": ("rebuild_slerp", {"timing": "SMOOTH"}),
    "to quaternion": ("convert_mode", {"mode": "QUATERNION"}),
    "to euler": ("convert_mode", {"mode": "YZX"}),
    "to axis-angle": ("convert_mode", {"mode": "AXIS_ANGLE"}),
}


def key_times():
    return {(c.id_data.name, round(key.co.x, 3)) for c in all_curves() for key in c.keyframe_points}


@pytest.mark.parametrize("repair", REPAIRS)
@pytest.mark.parametrize("seed", SEEDS)
def test_promises(run, seed, repair):
    name, options = REPAIRS[repair]
    owner, frames, mixed = random_scene(seed)
    if name == "convert_mode" and frames:
        frames = [*frames, *np.arange(min(frames), max(frames), 0.171875)]
    bpy.context.scene.frame_set(7)
    before, times, actions = played(owner, frames), key_times(), len(bpy.data.actions)

    run("scan", scope="FILE")
    run(name, scope="SCENE", **options)
    assert (bpy.context.scene.frame_current, len(bpy.data.actions)) == (7, actions)
    assert times <= key_times()
    may_shorten_blends = mixed and repair in ("all", "blends")
    if frames and not may_shorten_blends:
        assert degrees_apart(before, played(owner, frames)).max() < (
            0.05 if name == "convert_mode" else 0.01
        )

    repaired = repr(snapshot())
    run(name, scope="SCENE", **options)
    assert repr(snapshot()) == repaired
