import subprocess
import sys

import bpy
import numpy as np

from tests.support.rotations import degrees_apart, random_walk, slerp
from tests.support.scenes import spaced, thing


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
