"""Inputs, a stopwatch and table rows for the benchmarks."""

import gc
import os
import sys
from contextlib import contextmanager
from itertools import pairwise
from time import perf_counter
from unittest.mock import patch

import bpy
import numpy as np

from quat_tools import core
from quat_tools.blender import compat
from quat_tools.blender.operations import modes, repairing
from quat_tools.blender.playing import proof, sampler
from tests.support import flipping
from tests.support.scenes import new_action, new_object, new_rig, property_of, push_down, set_keys


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def empty_file():
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)


def track_values(random, keys, mode, flips, step):
    """Three slow sine waves, which turn about `step` degrees from key to key."""
    phase = np.arange(keys)[:, None] * random.uniform(0.2, 0.45, 3) + random.uniform(0, 7, 3)
    euler = np.sin(phase) * np.radians(step) * np.array([2.8, 1.8, 2.8])
    negated = np.logical_xor.accumulate(np.append(False, random.random(keys - 1) < flips))[:, None]
    if mode == "QUATERNION":
        return core.from_euler(euler) * np.where(negated, -1, 1)
    if flips:
        # A steady turn that wraps at ±180° on the same share of keys.
        euler[:, 2] = core.wrap_angle(np.arange(keys) * 2 * np.pi * flips + phase[0, 2])
    return euler


def _key(subject, channelbag, values, spacing, free):
    path = subject.path_from_id(property_of(subject))
    for index, channel in enumerate(values.T):
        curve = channelbag.new_fcurve(path, index, subject.name)
        points = curve.keyframe_points
        points.add(len(channel))
        frames = 1 + spacing * np.arange(len(channel))
        points.foreach_set("co", np.column_stack([frames, channel]).astype("f").ravel())
        curve.update()
        for name in ("handle_left_type", "handle_right_type") if free else ():
            points.foreach_set(name, np.zeros(len(channel), np.uint8))


def rig(
    bones=65, keys=500, actions=1, mode="QUATERNION", flips=0.0, free=False, spacing=5, step=30
):
    empty_file()
    random = np.random.default_rng(1)
    owner = new_rig([f"Bone {number}" for number in range(bones)], mode, chained=False)
    for _ in range(actions):
        (channelbag,) = compat.channelbags(new_action(owner))
        for bone in owner.pose.bones:
            _key(bone, channelbag, track_values(random, keys, mode, flips, step), spacing, free)
    return owner


def constrained(keys, flips):
    owner = rig(keys=keys, flips=flips, step=15)
    for bone, target in pairwise(owner.pose.bones):
        constraint = bone.constraints.new("COPY_ROTATION")
        constraint.target, constraint.subtarget, constraint.euler_order = owner, target.name, "XYZ"
        constraint.influence = 0.5


def cross_fades(count):
    owner = rig(20, keys=5, actions=count, flips=0.05)
    for number, action in enumerate(list(bpy.data.actions)):
        push_down(owner, 17 * number, action, blend_in=3)


def rigify(keys, flips, step=10, interpolation="BEZIER"):
    empty_file()
    owner, random = flipping.rigify(), np.random.default_rng(1)
    (channelbag,) = compat.channelbags(new_action(owner))
    controls = [b for b in owner.pose.bones if b.custom_shape and b.rotation_mode == "QUATERNION"]
    for bone in controls[:60]:
        _key(bone, channelbag, track_values(random, keys, "QUATERNION", flips, step), 5, False)
    set_keys(channelbag.fcurves, interpolation=interpolation)
    return owner


def rigify_wrist():
    empty_file()
    flipping.rigify_wrist()


def rigify_with_a_mesh():
    """130,000 vertices, which follow two bones."""
    owner = rigify(50, 0)
    bpy.ops.mesh.primitive_uv_sphere_add(segments=360, ring_count=360)
    mesh = bpy.context.object
    mesh.parent = mesh.modifiers.new("Armature", "ARMATURE").object = owner
    for name in ("DEF-spine", "DEF-spine.001"):
        mesh.vertex_groups.new(name=name).add(range(len(mesh.data.vertices)), 0.5, "REPLACE")


@contextmanager
def timed_proofs():
    """Collects, for each proof, its seconds and the frames of its longest play."""
    proofs, plays = [], []

    def sample(objects, frames, drivers):
        plays.append(frames)
        return sampler.sample(objects, frames, drivers)

    def find_damage(*arguments, **options):
        start = perf_counter()
        damage = proof.find_damage(*arguments, **options)
        proofs.append((perf_counter() - start, max(plays, key=len, default=())))
        return damage

    with (
        patch.object(proof, "sample", sample),
        patch.object(repairing, "find_damage", find_damage),
        patch.object(modes, "find_damage", find_damage),
    ):
        yield proofs


def crowd(count, keys=30):
    empty_file()
    random = np.random.default_rng(1)
    for number in range(count):
        owner = new_object(f"Thing {number}")
        (channelbag,) = compat.channelbags(new_action(owner, f"Action {number}"))
        _key(owner, channelbag, track_values(random, keys, "QUATERNION", 0.02, 30), 5, False)


@contextmanager
def quiet():
    """Operators print their reports."""
    sys.stdout.flush()
    saved = os.dup(1)
    with open(os.devnull, "w") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), 1)
        try:
            yield
        finally:
            os.dup2(saved, 1)
            os.close(saved)


def seconds(build, work, repeats=3):
    """The best of a few runs, each on fresh data."""
    times = []
    with quiet():
        for _ in range(repeats):
            build()
            bpy.context.view_layer.update()
            gc.collect()
            start = perf_counter()
            work()
            times.append(perf_counter() - start)
    return min(times)
