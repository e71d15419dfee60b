"""The plain scripts that the add-on is measured against."""

import bpy
import numpy as np
from mathutils import Quaternion

from tests.support.scenes import all_curves


def quaternion_tracks():
    curves = all_curves()
    return [curves[start : start + 4] for start in range(0, len(curves), 4)]


def read_keys():
    for curve in all_curves():
        points = curve.keyframe_points
        points.foreach_get("co", np.empty(2 * len(points), np.float32))


def negate_key_by_key():
    for curves in quaternion_tracks():
        previous = None
        for keys in zip(*(curve.keyframe_points for curve in curves), strict=True):
            q = Quaternion([key.co[1] for key in keys])
            if previous is not None and previous.dot(q) < 0:
                q.negate()
                for key in keys:
                    key.co[1] = -key.co[1]
                    key.handle_left[1] = -key.handle_left[1]
                    key.handle_right[1] = -key.handle_right[1]
            previous = q
        for curve in curves:
            curve.update()


def _poses(curves):
    keys = zip(*(curve.keyframe_points for curve in curves), strict=True)
    return [(four[0].co[0], Quaternion([key.co[1] for key in four])) for four in keys]


def make_linear():
    for curve in all_curves():
        for key in curve.keyframe_points:
            key.interpolation = "LINEAR"


def _insert(fractions, options):
    for curves in quaternion_tracks():
        poses = _poses(curves)
        for (start, a), (end, b) in zip(poses, poses[1:], strict=False):  # noqa: RUF007
            for fraction in fractions(end - start):
                for curve, value in zip(curves, a.slerp(b, fraction), strict=True):
                    curve.keyframe_points.insert(
                        start + fraction * (end - start), value, options=options
                    )
        for curve in curves:
            curve.update()
    make_linear()


def insert_midpoints(options=frozenset()):
    _insert(lambda _: [0.5], set(options))


def bake_every_frame():
    _insert(lambda span: [frame / span for frame in range(1, int(span))], {"FAST"})


def blender_convert(mode):
    """Blender 5.3's own converter, with a key on every frame."""
    for bone in bpy.context.object.pose.bones:
        bone.convert_rotation_mode(mode, bake=True)


def play(frames):
    for frame in frames.tolist():
        bpy.context.scene.frame_set(int(frame // 1), subframe=frame % 1)


def list_large_steps(frames):
    """What a rigger would write. It cannot tell a flip from fast motion, and names no cause."""
    bones = [bone for bone in bpy.data.objects["rig"].pose.bones if bone.bone.use_deform]
    found, before = [], None
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        now = [bone.matrix.to_quaternion() for bone in bones]
        for bone, old, new in zip(bones, before or now, now, strict=True):
            angle = old.rotation_difference(new).angle
            if min(angle, 2 * np.pi - angle) > np.pi / 2:
                found.append((frame, bone.name))
        before = now
    return found
