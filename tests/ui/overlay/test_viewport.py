import subprocess
import sys

import bpy
import numpy as np
import pytest
from mathutils import Matrix, Vector

from quat_tools.ui import refresh
from quat_tools.ui.overlay import paint, shapes, viewport
from tests.support.rotations import random_walk, rotation, turn
from tests.support.scenes import (
    ROOT,
    animate,
    new_rig,
    pose_mode,
    push_down,
    spaced,
    thing,
)

FRAMES = range(1, 12)


def picture(**shown):
    chosen = bpy.context.window_manager.quat_tools
    for name, value in {
        "show_axis": False,
        "show_ghosts": False,
        "compare_range": "ACTION",
        **shown,
    }.items():
        setattr(chosen, name, value)
    bpy.context.view_layer.update()
    refresh.scan_now(bpy.context, lambda _: None)
    refresh.compare_now(bpy.context)
    return viewport.compose(bpy.context, Matrix())


def in_world(matrix, points):
    return points @ np.array(matrix)[:3, :3].T + np.array(matrix)[:3, 3]


def played_dots():
    ((matrix, drawn),) = picture().groups
    return in_world(matrix, drawn[2].points[::2])


def tips(matrix_of, reach, frames):
    result = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        result.append((matrix_of() @ Vector((0, reach, 0)))[:])
    bpy.context.scene.frame_set(frames[3])
    return np.array(result)


def skew(subject):
    subject.location, subject.scale = (1, -2, 0.5), (1, 2.5, 0.4)
    subject.rotation_quaternion = turn(50, (1, 2, 3))


@pytest.mark.parametrize("parent_type", ["OBJECT", "BONE"])
@pytest.mark.parametrize("in_strip", [False, True])
def test_an_objects_path_is_where_blender_puts_its_tip(parent_type, in_strip):
    parent = new_rig()
    skew(parent), skew(parent.pose.bones["Upper"])
    owner, _ = thing(spaced(random_walk(1, 3), 5))
    owner.parent, owner.parent_type, owner.parent_bone = parent, parent_type, "Upper"
    owner.matrix_parent_inverse = Matrix.Rotation(0.4, 4, "X")
    skew(owner)
    owner.delta_rotation_quaternion, owner.delta_scale = turn(70, (3, 1, 0)), (2, 0.5, 1)
    if in_strip:
        push_down(owner, 101, scale=2)
    expected = tips(lambda: owner.matrix_world, 1, range(101, 122, 2) if in_strip else FRAMES)
    assert played_dots() == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("inherit_scale", ["FULL", "FIX_SHEAR", "ALIGNED", "AVERAGE", "NONE"])
@pytest.mark.parametrize("inherit_rotation", [True, False])
def test_a_bones_path_follows_its_rest_pose_and_posed_parents(inherit_scale, inherit_rotation):
    rig = new_rig()
    upper, lower = rig.pose.bones
    skew(rig), skew(upper), skew(lower)
    lower.bone.inherit_scale, lower.bone.use_inherit_rotation = inherit_scale, inherit_rotation
    animate(lower, spaced(random_walk(2, 3), 5))
    pose_mode(rig, "Lower")
    expected = tips(lambda: rig.matrix_world @ lower.matrix, lower.bone.length, FRAMES)
    assert played_dots() == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("posing", [False, True])
def test_the_arrow_is_the_axis_that_the_rotation_leaves_in_place(posing):
    rig = new_rig(["Only"])
    subject = rig.pose.bones[0] if posing else rig
    if posing:
        pose_mode(rig)
    rest = subject.matrix.copy() if posing else Matrix()
    subject.rotation_quaternion, subject.scale = turn(100, (1, 2, 2)), (1, 3, 2)
    ((_, (_, lines, _)),) = picture(show_axis=True, show_paths=False).groups
    shaft = lines.points[1] - lines.points[0]
    assert shaft / np.linalg.norm(shaft) == pytest.approx(
        np.array(rest.to_3x3()) @ (1, 2, 2) / 3, abs=1e-4
    )


def test_ghosts_follow_slerp_and_euler_at_the_playhead():
    thing(spaced([turn(170), turn(190)]))
    bpy.context.scene.frame_set(3)
    ghosts = [
        matrix.to_quaternion()[:]
        for matrix, _ in picture(show_ghosts=True, show_paths=False).groups
    ]
    assert rotation(ghosts).as_euler("xyz", degrees=True)[:, 2] == pytest.approx(
        [174, 102], abs=0.01
    )


def test_two_rings_line_up_in_gimbal_lock():
    thing(spaced([(20, 90, 30), (0, 0, 0)]), "XYZ")
    ((_, (outer, _, inner)),) = picture(show_rings=True, show_paths=False).groups
    assert np.cross(outer.points[-1], inner.points[-1]) == pytest.approx([0, 0, 0], abs=1e-5)


def test_a_long_take_is_drawn_around_the_playhead_and_a_flip_is_round():
    keys = [turn(frame) for frame in range(2000)]
    thing(spaced([*keys[:700], *(-key for key in keys[700:])], 1), interpolation="LINEAR")
    for shown in ("ACTION", "KEYS"):
        bpy.context.scene.frame_set(361)
        ((_, (flagged, _, strokes, *_)),) = picture(compare_range=shown).groups
        x, y, _ = strokes.points[::2].T
        assert np.degrees(np.arctan2(-x, y)) == pytest.approx(range(-12, 14), abs=0.01)
        assert not len(flagged.points)
    bpy.context.scene.frame_set(700)
    ((_, (flagged, *_)),) = picture().groups
    chords = np.linalg.norm(flagged.points[::2] - flagged.points[1::2], axis=1)
    assert (chords.sum(), chords.max() < 0.27) == (pytest.approx(2 * np.pi, abs=0.05), True)


def test_thinning_keeps_a_one_frame_whip():
    travelled = np.cumsum(np.where(np.arange(10_000) // 10 == 300, 0.3, 1e-4))
    kept = shapes.thinned(travelled, slice(0, 10_000))
    assert len(kept) <= 4001
    assert set(range(3000, 3010)) <= set(kept.tolist())


def test_texts_never_overlap():
    texts = [
        paint.Text(x, y, "X before", (1, 1, 1, 1), (0, 0, 0, 1))
        for x, y in ((0, 0), (5, 3), (9, -9), (400, 0))
    ]
    first, second, third, apart = paint.spaced_out(texts)
    assert (first, apart) == (texts[0], texts[3])
    assert np.diff(sorted(text.y for text in (first, second, third))).min() >= 12


@pytest.mark.skipif(bpy.app.version < (5, 2), reason="the wheel draws offscreen from 5.2")
def test_it_draws_offscreen():
    # In a process of its own, since a GPU context changes how later files load.
    command = [sys.executable, "-m", "tests.ui.overlay.offscreen"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    counts = [
        int(line.split()[-1]) for line in done.stdout.splitlines() if line.startswith("pixels")
    ]
    assert len(counts) == 3, done.stderr
    assert min(counts) > 100
