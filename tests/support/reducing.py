"""What the rotation curves of a whole file play, for judging a reduction."""

from collections import defaultdict

import bpy
import numpy as np
from scipy.spatial.transform import Rotation

from tests.support.rotations import degrees_apart, rotation
from tests.support.scenes import all_curves, property_of


def rotation_tracks():
    """The curves that turn each bone of the file's animated rig, by the bone's name."""
    found = defaultdict(list)
    for owner in bpy.data.objects:
        if owner.pose and owner.animation_data and owner.animation_data.action:
            bones = {bone.path_from_id(property_of(bone)): bone for bone in owner.pose.bones}
            for curve in all_curves(owner.animation_data.action):
                if bone := bones.get(curve.data_path):
                    found[bone.name, bone.rotation_mode].append(curve)
    return found


def _poses(curves, mode, times):
    values = np.array([[curve.evaluate(time) for curve in curves] for time in times.tolist()])
    if mode == "QUATERNION":
        return values
    angles = values[:, ["XYZ".index(axis) for axis in mode]]
    return np.roll(Rotation.from_euler(mode.lower(), angles).as_quat(), 1, axis=-1)


def poses_of(tracks, offset=0.0):
    """For each track its frames, moved by `offset`, and its quaternions there."""
    result = {}
    for (bone, mode), curves in tracks.items():
        first, last = curves[0].range()
        times = np.arange(np.ceil(first), last + 0.001) + offset
        result[bone, mode] = times, _poses(curves, mode, times)
    return result


def errors(before):
    """Each track's largest change in degrees since `poses_of` gave `before`."""
    tracks = rotation_tracks()
    return np.array(
        [
            degrees_apart(rotation(poses), _poses(tracks[name], name[1], times)).max()
            for name, (times, poses) in before.items()
        ]
    )


def keyed_frames():
    """Over all tracks, the frames on which some channel has a key."""
    tracks = rotation_tracks().values()
    return sum(len({key.co.x for c in curves for key in c.keyframe_points}) for curves in tracks)
