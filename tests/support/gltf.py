"""Export with Blender's own glTF exporter, and play the result as the specification says."""

import json
import struct
import subprocess
import sys
from typing import NamedTuple

import bpy
import numpy as np
from scipy.interpolate import CubicHermiteSpline
from scipy.spatial.transform import Rotation, Slerp

# In a process of its own, because 4.2 crashes at exit after an export.
_EXPORT = """if True:
    import json, os, sys, bpy
    bpy.ops.wm.open_mainfile(filepath=os.path.abspath("source.blend"), use_scripts=False)
    for number, options in enumerate(json.loads(sys.argv[1])):
        bpy.ops.export_scene.gltf(filepath=os.path.abspath(f"{number}.glb"), **options)
    os._exit(0)
"""
_JSON_START, _CHUNK_HEADER = 20, 8


class Sampler(NamedTuple):
    frames: np.ndarray
    values: np.ndarray
    """Rows of x, y, z and w. A cubic spline has an in-tangent, a value and an out-tangent a key."""
    interpolation: str
    frames_per_second: float

    def at(self, frames):
        frames = np.clip(frames, *self.frames[[0, -1]])
        if self.interpolation == "STEP":
            return Rotation.from_quat(self.values[self.frames.searchsorted(frames, "right") - 1])
        if self.interpolation == "LINEAR":
            return Slerp(self.frames, Rotation.from_quat(self.values))(frames)
        arriving, values, leaving = self.values.reshape(-1, 3, 4).swapaxes(0, 1)
        played = []
        for frame in frames:
            key = min(self.frames.searchsorted(frame, "right"), len(self.frames) - 1)
            slopes = np.array([leaving[key - 1], arriving[key]]) / self.frames_per_second
            pair = slice(key - 1, key + 1)
            played.append(CubicHermiteSpline(self.frames[pair], values[pair], slopes)(frame))
        return Rotation.from_quat(played)


def _rotations(path, fps):
    data = path.read_bytes()
    (size,) = struct.unpack_from("<I", data, _JSON_START - _CHUNK_HEADER)
    document = json.loads(data[_JSON_START : _JSON_START + size])

    def read(index, width):
        accessor = document["accessors"][index]
        view = document["bufferViews"][accessor["bufferView"]]
        start = _JSON_START + size + _CHUNK_HEADER + view.get("byteOffset", 0)
        start += accessor.get("byteOffset", 0)
        return np.frombuffer(data, "<f4", accessor["count"] * width, start).astype(float)

    for animation in document["animations"]:
        for channel in animation["channels"]:
            if channel["target"]["path"] == "rotation":
                sampler = animation["samplers"][channel["sampler"]]
                frames = (read(sampler["input"], 1) * fps).round(3)
                values = read(sampler["output"], 4).reshape(-1, 4)
                node = document["nodes"][channel["target"]["node"]]["name"]
                interpolation = sampler.get("interpolation", "LINEAR")
                yield (animation["name"], node), Sampler(frames, values, interpolation, fps)


def exported(folder, *option_sets):
    """For each set of options, the open file's rotation samplers by action and node."""
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "source.blend"), copy=True)
    # Without this, the exporter turns Z up into Y up.
    options = [{"export_yup": False, "export_materials": "NONE", **each} for each in option_sets]
    command = [sys.executable, "-c", _EXPORT, json.dumps(options)]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    render = bpy.context.scene.render
    fps = render.fps / render.fps_base
    return [dict(_rotations(folder / f"{n}.glb", fps)) for n in range(len(options))]


def in_parents(owner, times):
    """What Blender plays for the object and each of its bones, by name, in its parent."""
    played = {}
    for time in times.tolist():
        bpy.context.scene.frame_set(int(time // 1), subframe=time % 1)
        matrices = {owner.name: owner.matrix_local}
        for bone in owner.pose.bones if owner.pose else ():
            parent = bone.parent
            matrices[bone.name] = parent.matrix.inverted() @ bone.matrix if parent else bone.matrix
        for name, matrix in matrices.items():
            played.setdefault(name, []).append(matrix.to_quaternion()[:])
    return played
