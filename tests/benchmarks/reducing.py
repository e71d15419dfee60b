"""Reduce Keys beside Blender's Decimate and a slerp-based reduction, at the same measured error."""

from functools import partial
from time import process_time

import bpy
import numpy as np

from quat_tools import core
from tests.benchmarks.rigs import empty_file, quiet, rig, row
from tests.support.reducing import errors, keyed_frames, poses_of, rotation_tracks
from tests.support.scenes import ANIMATIONS, all_curves, open_real

DEGREES = 0.5
# The fitter was tuned on the first only.
TAKES = (
    ("cmu_05_06.bvh", "QUATERNION"),
    ("cmu_05_06.bvh", "NATIVE"),
    ("cmu_49_08.fbx", None),
    ("kinect_sample01.bvh", "QUATERNION"),
    ("m2m_human_backflip.blend", None),
    ("quaternius_knight.blend", None),
    ("yofrankie_sheep.blend", None),
)
_DECIMATE_TRIES = 8


def _bake():
    """The played pose of the rig with most bones, in its longest action, keyed on every frame."""
    rigs = [each for each in bpy.context.view_layer.objects if each.pose and each.animation_data]
    owner = max(rigs, key=lambda each: len(each.pose.bones))
    bpy.context.view_layer.objects.active = owner
    owner.select_set(True)
    action = owner.animation_data.action or max(bpy.data.actions, key=lambda a: a.frame_range[1])
    owner.animation_data.action = action
    first, last = map(int, action.frame_range)
    bpy.ops.nla.bake(
        frame_start=first, frame_end=last, only_selected=False, visual_keying=True,
        clear_constraints=True, bake_types={"POSE"}, channel_types={"ROTATION"},
    )  # fmt: skip
    return owner


def _prepare(name, mode, path):
    """Save the take alone, with its flips fixed, which Decimate needs."""
    empty_file()
    open_real(name, mode)
    owner = _bake() if name.endswith(".blend") else next(o for o in bpy.data.objects if o.pose)
    bpy.data.batch_remove([a for a in bpy.data.actions if a != owner.animation_data.action])
    bpy.ops.quat_tools.fix_all(scope="FILE")
    for curve in all_curves():
        curve.select = "rotation" in curve.data_path
        curve.hide = not curve.select
        points = curve.keyframe_points
        points.foreach_set("select_control_point", np.full(len(points), curve.select))
    bpy.ops.wm.save_as_mainfile(filepath=path)


def _decimate(margin):
    window = bpy.context.window_manager.windows[0]
    area = window.screen.areas[0]
    area.type = "GRAPH_EDITOR"
    filters = area.spaces[0].dopesheet
    filters.show_only_selected, filters.show_hidden = False, True
    with bpy.context.temp_override(window=window, area=area):
        assert bpy.ops.graph.decimate(mode="ERROR", remove_error_margin=margin) == {"FINISHED"}


def _reduce():
    bpy.ops.quat_tools.reduce_keys(scope="FILE", tolerance=np.radians(DEGREES))


def _timed(work):
    with quiet():
        start = process_time()
        work()
        return process_time() - start


def _measured(path, work):
    """The keyed frames, the largest error on a frame, and the time."""
    with quiet():
        bpy.ops.wm.open_mainfile(filepath=path, use_scripts=False)
    before = poses_of(rotation_tracks())
    time = _timed(work)
    return keyed_frames(), errors(before).max(), time


def _decimated(path):
    """Its fewest keys within the error, or failing that its least error. Its margin is no angle."""
    low, high, margin, runs = 0, np.inf, np.radians(DEGREES) / 4, []
    for _ in range(_DECIMATE_TRIES):
        runs.append(_measured(path, partial(_decimate, margin)))
        low, high = (margin, high) if runs[-1][1] <= DEGREES else (low, margin)
        margin = np.sqrt(low * high) if low and high < np.inf else margin * (2 if low else 1 / 2)
    return min(runs, key=lambda run: (max(run[1], DEGREES), run[0]))


def slerp_key_count(poses):
    """As ozz-animation does: split at the worst frame until slerp is within the tolerance."""
    count, spans = 2, [(0, len(poses) - 1)]
    while spans:
        first, last = spans.pop()
        arc = core.slerp(poses[first], poses[last], np.linspace(0, 1, last - first + 1))
        misses = core.angle_between(arc, poses[first : last + 1])
        if misses.max() > np.radians(DEGREES):
            worst = first + int(misses.argmax())
            count += 1
            spans += [(first, worst), (worst, last)]
    return count


def reducing(takes=TAKES):
    path = f"{bpy.app.tempdir}take.blend"
    for name, mode in takes if ANIMATIONS.is_dir() else ():
        with quiet():
            _prepare(name, mode, path)
        dense, played = keyed_frames(), poses_of(rotation_tracks())
        slerp = sum(slerp_key_count(poses) for _, poses in played.values())
        ours, error, time = min((_measured(path, _reduce) for _ in range(2)), key=lambda r: r[2])
        theirs, their_error, their_time = _decimated(path)
        row(
            f"{name}{', Euler' if mode == 'NATIVE' else ''}: {dense:,} keyed frames",
            f"{ours:,} at {error:.2f}°",
            f"Decimate {theirs:,} at {their_error:.2f}°, slerp {slerp:,}",
            f"{ours / theirs:.0%} of Decimate's keys, {their_time / time:.1f}× faster",
        )
    for bones, keys in ((1, 10_000), (30, 1000)):
        times = []
        for count in (keys, 10 * keys):
            build = partial(rig, bones, count, spacing=1, step=3)
            times.append(min((build(), _timed(_reduce))[1] for _ in range(2)))
        row(f"{bones} × {keys:,} frames, then ten times", f"{times[1] / times[0]:.1f}× the time")
