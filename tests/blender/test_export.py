import subprocess
import sys

import bpy
import numpy as np
import pytest

from quat_tools.blender.operations.remedies import REMEDIES
from quat_tools.tracks.checks.flips import KEEP_TURN
from tests.support.gltf import exported
from tests.support.rotations import degrees_apart, random_walk, slerp, travel
from tests.support.scenes import between, findings, played, spaced, thing, turns


def test_a_rebuilt_file_plays_the_same_without_the_add_on_and_through_gltf(run, tmp_path):
    poses, frames = random_walk(8, 4, 170), [1, 11, 21, 31]
    thing(spaced(poses))
    bpy.context.scene.frame_end = 31
    run("rebuild_slerp")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "rebuilt.blend"))
    script = """if True:
        import os, bpy, numpy
        def record(name, times):
            poses = []
            for time in times:
                bpy.context.scene.frame_set(int(time), subframe=time % 1)
                poses.append(bpy.data.objects["Thing"].matrix_world.to_quaternion()[:])
            numpy.save(name, poses)
        bpy.ops.wm.open_mainfile(filepath=os.path.abspath("rebuilt.blend"))
        record("opened", numpy.arange(1, 31, 0.25))
        bpy.ops.export_scene.gltf(filepath=os.path.abspath("out.glb"))
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.ops.import_scene.gltf(filepath=os.path.abspath("out.glb"))
        record("imported", range(1, 32))
        os._exit(0)
    """
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, capture_output=True)
    for name, times in (("opened", np.arange(1, 31, 0.25)), ("imported", np.arange(1, 32))):
        assert (
            degrees_apart(np.load(tmp_path / f"{name}.npy"), slerp(frames, poses, times)).max()
            < 0.001
        )


def test_a_kept_turn_survives_a_sampled_export_and_not_an_unsampled_one(tmp_path):
    """Unsampled, the exporter writes every key with w ≥ 0, which makes a flip at 180°."""
    owner, _ = thing(turns(0, 300))
    (found,) = findings()
    assert REMEDIES[KEEP_TURN](found.track, found.frames).changed
    assert findings() == []
    sampled, unsampled = (
        samplers["Action", "Thing"]
        for samplers in exported(tmp_path, {}, {"export_force_sampling": False})
    )
    frames, times = between(1, 11, 1), between(1, 11, 1 / 32)
    assert degrees_apart(sampled.at(frames), played(owner, frames)).max() < 0.01
    assert travel(sampled.at(times)) == pytest.approx(300, abs=0.01)
    assert degrees_apart(unsampled.at(times), played(owner, times)).max() > 150
