"""Rigs put together at random, judged by playing every small part of every frame."""

import bpy
import numpy as np
import pytest

from quat_tools.blender.operations import curing, playback
from tests.support.examples import scene_state
from tests.support.flipping import check, constrain, key_setting, read_rotation, seen, skeleton
from tests.support.rotations import degrees_apart, random_walk
from tests.support.scenes import animate, new_object, seeds, snapshot, spaced

KINDS = (
    "COPY_ROTATION", "COPY_TRANSFORMS", "DAMPED_TRACK", "IK", "LIMIT_ROTATION", "LOCKED_TRACK",
    "STRETCH_TO", "TRACK_TO", "CHILD_OF", "TRANSFORM",
)  # fmt: skip
FRAMES, PARTS = 41, 64


def random_rig(random, interpolation="BEZIER"):
    """A chain of three bones, whose constraints follow two keyed objects."""
    joints = np.cumsum(random.normal(size=(4, 3)), axis=0).tolist()
    bones = skeleton({f"B{n}": (joints[n], joints[n + 1], n and f"B{n - 1}") for n in range(3)})
    controls = [new_object(name) for name in ("First", "Second")]
    for control in controls:
        poses = random_walk(int(random.integers(1000)), 5, largest=120)
        animate(control, spaced(poses), interpolation=interpolation)
        animate(
            control, spaced(2 * random.normal(size=(5, 3))), "location", interpolation=interpolation
        )
    for bone in bones:
        for kind in random.choice(KINDS, random.integers(3)).tolist():
            constraint = constrain(bone, kind, influence=random.choice([1, 1, 0.5]))
            for name, value in {
                "target": controls[random.integers(2)],
                "pole_target": controls[1] if random.integers(2) else None,
                "use_x": bool(random.integers(2)),
                "use_limit_y": True,
                "max_y": 1,
            }.items():
                if hasattr(constraint, name):
                    setattr(constraint, name, value)
    bpy.context.scene.frame_end = FRAMES
    bpy.context.scene.frame_set(1)
    return bones, controls


@pytest.mark.parametrize("seed", seeds(25))
def test_every_plain_jump_is_listed_and_every_error_is_a_jump(seed):
    bones, _ = random_rig(np.random.default_rng(seed))
    found = check().flips
    listed = {frame for flip in found for frame in range(flip.start, flip.end)}
    paths = [seen(bone, np.arange(PARTS, PARTS * FRAMES + 1) / PARTS) for bone in bones]
    # Each is (bones, frames, parts of a frame).
    parts = np.array([degrees_apart(path[:-1], path[1:]).reshape(-1, PARTS) for path in paths])
    whole = np.array([degrees_apart(path[:-PARTS:PARTS], path[PARTS::PARTS]) for path in paths])
    largest = parts.max(axis=2)
    is_plain = (largest > 25) & (parts.sum(axis=2) - largest < largest / 2) & (whole > 25)
    assert set(np.flatnonzero(is_plain.any(axis=0)) + 1) <= listed
    for flip in found:
        if flip.severity.name == "ERROR":
            assert largest[:, flip.start - 1 : flip.end - 1].max() > 12


@pytest.mark.parametrize("seed", seeds(10))
def test_stepped_keys_never_give_an_error(seed):
    random_rig(np.random.default_rng(seed), "CONSTANT")
    assert [flip.describe() for flip in check().flips if flip.severity.name == "ERROR"] == []


@pytest.mark.parametrize("seed", seeds(25))
def test_a_broken_rig_is_checked_and_left_as_it_was(seed):
    """Any constraint, with no target or the wrong one, in cycles, with numbers that are none."""
    random = np.random.default_rng(seed)
    bones, controls = random_rig(random)
    path = new_object("Path", data=bpy.data.curves.new("Path", "CURVE"))
    mesh = new_object("Mesh", data=bpy.data.meshes.new("Mesh"))
    kinds = bpy.types.Constraint.bl_rna.properties["type"].enum_items.keys()
    subjects = [*bones, *controls, mesh]
    for kind in random.choice(kinds, 8).tolist():
        subject = subjects[random.integers(3 if "IK" in kind else len(subjects))]
        constraint = subject.constraints.new(kind)
        if hasattr(constraint, "target") and random.integers(4):
            constraint.target = [bones[0].id_data, *controls, path, mesh][random.integers(5)]
        if hasattr(constraint, "subtarget"):
            constraint.subtarget = random.choice(["B0", "B2", "Gone", ""])
        if random.integers(2):
            name = random.choice(["influence", "mute"])
            key_setting(constraint, name, {7: 0, 8: 1, 30: 0})
    bones[random.integers(3)].bone.bbone_segments = 5
    bones[1].rotation_mode = "XYZ"
    read_rotation(bones[1], 0, [None, mesh, bones[0].id_data][random.integers(3)], "2 * angle")
    odd = random.choice([0, -1, np.nan, np.inf, 1])
    animate(subjects[random.integers(5)], {1: (1, 1, 1), 20: (odd, 1, odd)}, "scale")
    bpy.context.scene.frame_set(1)
    before = snapshot(), scene_state()
    result = playback.finish(curing.with_cures(check("FILE")))
    assert result.plays
    assert all(0 < flip.degrees < 180.1 and flip.describe() for flip in result.flips)
    assert repr((snapshot(), scene_state())) == repr(before)
