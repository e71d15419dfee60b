"""Noisy takes, and Blender's own filters to compare Denoise with."""

from functools import partial

import bpy
import numpy as np
from scipy.spatial.transform import Rotation

from tests.support.rotations import as_values, degrees_apart, rotation
from tests.support.scenes import all_curves, animate, new_rig, open_real, pose_mode, thing

# Each sweep has the best setting for the real takes inside it, which `best_filter` asserts.
SIGMAS = (0.02, 0.04, 0.055, 0.07, 0.09, 0.12, 0.16, 0.2, 0.25, 0.33, 0.45)
CUTOFFS = (0.6, 1, 1.4, 1.8, 2.3, 3, 3.8, 4.8, 6, 7.5, 9, 10.5, 11.9)


def quaternions(rotations):
    """With matching signs."""
    poses = np.roll(rotations.as_quat(), 1, -1)
    opposite = np.append(False, (poses[1:] * poses[:-1]).sum(axis=1) < 0)
    return poses * np.where(opposite.cumsum() % 2, -1, 1)[:, None]


def sway(count=200, speed=1.0):
    """A smooth motion about all three axes, of about 2° a frame."""
    phase = speed * np.arange(count)[:, None] / [17, 23, 29] + [0, 1, 2]
    return quaternions(Rotation.from_rotvec(0.6 * np.sin(phase)))


def with_noise(poses, degrees=2, seed=0):
    """Gaussian, with this deviation about each axis."""
    errors = np.random.default_rng(seed).normal(0, np.radians(degrees), (len(poses), 3))
    return quaternions(rotation(poses) * Rotation.from_rotvec(errors))


def turned(poses, degrees):
    return quaternions(rotation(poses) * Rotation.from_euler("y", degrees, degrees=True))


def rms(a, b):
    return float(np.sqrt(np.mean(degrees_apart(a, b) ** 2)))


def take(poses, mode="QUATERNION", frames=None, **settings):
    frames = 1 + np.arange(len(poses)) if frames is None else frames
    return thing(dict(zip(frames, as_values(poses, mode), strict=True)), mode, **settings)


def keyed_poses():
    """The keys of each quaternion track in the file, on the frames of its first curve."""
    tracks = {}
    for curve in all_curves():
        if curve.data_path.endswith("quaternion"):
            co = np.empty(2 * len(curve.keyframe_points), "f")
            curve.keyframe_points.foreach_get("co", co)
            tracks.setdefault((curve.id_data.name, curve.data_path), []).append(co.reshape(-1, 2))
    return [
        np.column_stack([np.interp(curves[0][:, 0], *co.T) for co in curves])
        for curves in tracks.values()
    ]


def real_motion(name, every=1):
    """The moving bones of a take. Without its T-pose, signs and pops, which only Denoise spares."""
    open_real(name)
    tracks = [quaternions(rotation(poses[1::every])) for poses in keyed_poses() if len(poses) > 80]
    steps = [degrees_apart(poses[1:], poses[:-1]).max() for poses in tracks]
    return [
        poses for poses, step in zip(tracks, steps, strict=True) if 0.5 < step < 25 * every**0.5
    ]


def rig_playing(tracks):
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    rig = new_rig([f"Bone {number}" for number in range(len(tracks))], chained=False)
    for bone, poses in zip(rig.pose.bones, tracks, strict=True):
        animate(bone, dict(enumerate(poses, 1)))
    pose_mode(rig)
    return rig


def blender_filter(name, **settings):
    window = bpy.context.window_manager.windows[0]
    area = window.screen.areas[0]
    area.type = "GRAPH_EDITOR"
    region = next(region for region in area.regions if region.type == "WINDOW")
    with bpy.context.temp_override(window=window, area=area, region=region):
        assert getattr(bpy.ops.graph, name)(**settings) == {"FINISHED"}


def error_after(work, noisy, truth):
    rig_playing(noisy)
    work()
    return rms(np.concatenate(keyed_poses()), np.concatenate(truth))


def best_filter(name, noisy, truth):
    """The least error in degrees over the filter's settings, with the best known from the truth."""
    if name == "gaussian_smooth":
        sweeps = [[{"sigma": sigma, "filter_width": 12} for sigma in SIGMAS]]
    else:
        sweeps = [[{"cutoff_frequency": c, "filter_order": n} for c in CUTOFFS] for n in (2, 4)]
    errors = np.array(
        [
            [error_after(partial(blender_filter, name, **each), noisy, truth) for each in sweep]
            for sweep in sweeps
        ]
    )
    assert 0 < errors.min(axis=0).argmin() < errors.shape[1] - 1, errors
    return float(errors.min())
