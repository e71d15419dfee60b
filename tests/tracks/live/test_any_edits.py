"""What following an edit promises, on random animation with everything that real files have."""

import bpy
import numpy as np
import pytest

from quat_tools.tracks.model import to_quaternions
from tests.support.examples import TIMINGS
from tests.support.live import transform_keys, update
from tests.support.random_actions import random_scene, round_euler_scene
from tests.support.rotations import degrees_apart
from tests.support.scenes import all_curves, kinds, seeds, snapshot


def own_frames(curves):
    """Those at which the animator has keyed every channel."""
    keyed = [{k.co.x for k in c.keyframe_points if k.type != "GENERATED"} for c in curves]
    return sorted(set.intersection(*keyed))


def random_edit(random, owner, curves):
    frames = own_frames(curves) or [0]
    frame, curve = random.choice(frames), curves[random.integers(len(curves))]
    key = curve.keyframe_points[int(random.integers(len(curve.keyframe_points)))]
    kind = random.integers(7)
    if kind < 2:
        frame += kind * random.choice([-3, 0.5, 4])
        for each in curves:
            each.keyframe_points.insert(frame, each.evaluate(frame) + random.normal(0, 0.3))
    elif kind == 2 and len(frames) > 1:
        owner.keyframe_delete(curve.data_path, frame=frame)
    elif kind == 3:
        shift = random.choice([-6.1, 0.3, 9.1])
        transform_keys(owner, frame, frame + random.choice([0, 10]), lambda time: time + shift)
    elif kind == 4:
        key.co_ui.y += 0.2
    elif kind == 5:
        key.handle_right.y += 0.2
    else:
        key.interpolation = random.choice(["LINEAR", "CONSTANT", "BEZIER"])


@pytest.mark.parametrize("timing", TIMINGS)
@pytest.mark.parametrize("build", [random_scene, round_euler_scene])
def test_keyed_poses_stay_and_one_update_is_enough(run, capfd, build, timing):
    followed = 0
    for seed in seeds(40):
        bpy.data.batch_remove([*bpy.data.objects, *bpy.data.actions])
        owner, random = build(seed)[0], np.random.default_rng(seed)
        action = owner.animation_data.action
        if not (action and run("rebuild_slerp", timing=timing).recorded):
            continue
        for _ in range(6):
            random_edit(random, owner, all_curves(action))
            frames = own_frames(all_curves(action))
            edited, rest = snapshot(), np.array(getattr(owner, all_curves(action)[0].data_path))

            def poses(rest=rest, frames=frames, action=action, mode=owner.rotation_mode):
                values = np.tile(rest[:, None], len(frames))
                for curve in all_curves(action):
                    values[curve.array_index] = [curve.evaluate(frame) for frame in frames]
                return to_quaternions(values, mode)

            before = poses()
            update()
            updated = snapshot()
            followed += updated != edited
            assert "Traceback" not in "".join(capfd.readouterr()), seed
            assert set(frames) <= set(own_frames(all_curves(action))), seed
            assert not frames or degrees_apart(before, poses()).max() < 0.01, seed
            assert updated == edited or "stale_slerp" not in kinds(), seed
            all_curves(action)[0].mute = False
            update()
            assert snapshot() == updated, seed
    assert followed > 40
