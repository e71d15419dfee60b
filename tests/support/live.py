"""An animator's edits, for a rebuilt track and for a twin that is rebuilt afterwards."""

import bpy
import numpy as np
from mathutils import Euler, Quaternion

from tests.support.rotations import as_values, degrees_apart, random_walk, rotation, turn
from tests.support.scenes import all_curves, between, played, property_of, thing

FRAMES = [1, 13, 25, 41, 50, 66]


def walker(seed, mode, name="Thing", largest=70, **settings):
    poses = random_walk(seed, len(FRAMES), largest, 20)
    return thing(dict(zip(FRAMES, as_values(poses, mode), strict=True)), mode, name, **settings)[0]


def curves_of(owner):
    return all_curves(owner.animation_data.action)


def update():
    bpy.context.view_layer.update()


def select_only(owner):
    for each in bpy.data.objects:
        each.select_set(each == owner)
    bpy.context.view_layer.objects.active = owner


def key_at(curve, frame):
    return next(key for key in curve.keyframe_points if abs(key.co.x - frame) < 1e-3)


def frames_of(owner, *, generated):
    keys = curves_of(owner)[0].keyframe_points
    return [key.co.x for key in keys if (key.type == "GENERATED") == generated]


def key_pose(owner, frame, pose):
    """In the numbers nearest to those that play there, as turning it in the viewport gives."""
    now, mode = [curve.evaluate(frame) for curve in curves_of(owner)], owner.rotation_mode
    q = Quaternion(np.roll(rotation(pose).as_quat(), 1))
    if mode == "QUATERNION":
        values = q if q.dot(Quaternion(now)) > 0 else -q
    elif mode == "AXIS_ANGLE":
        q = q if q.dot(Quaternion(now[1:], now[0])) > 0 else -q
        values = np.array([2 * np.arccos(q.w), *np.array(q[1:]) / np.linalg.norm(q[1:])])
        values *= np.sign(values[1:] @ now[1:])
    else:
        values = q.to_euler(mode, Euler(now, mode))
    setattr(owner, property_of(owner), values)
    owner.keyframe_insert(property_of(owner), frame=frame)


def transform_keys(owner, start, end, time=lambda t: t, value=lambda v: v):
    """Like G and S in the Graph Editor, with all the keys in a range selected."""
    for curve in curves_of(owner):
        for key in [key for key in curve.keyframe_points if start <= key.co.x <= end]:
            for point in (key.co, key.handle_left, key.handle_right):
                point[:] = time(point.x), value(point.y)
        curve.keyframe_points.sort()
        curve.keyframe_points.handles_recalc()


def in_dope_sheet(owner, selected, *operators):
    select_only(owner)
    for curve in all_curves():
        curve.select = curve.id_data == owner.animation_data.action
        for key in curve.keyframe_points:
            chosen = curve.select and selected[0] <= key.co.x <= selected[1]
            key.select_control_point = key.select_left_handle = key.select_right_handle = chosen
    window = bpy.context.window_manager.windows[0]
    area = window.screen.areas[0]
    area.type = "DOPESHEET_EDITOR"
    area.spaces.active.dopesheet.show_only_selected = True
    with bpy.context.temp_override(window=window, area=area):
        for operator in operators:
            assert operator() == {"FINISHED"}


def _paste(owner, frame):
    bpy.context.scene.frame_current = frame
    in_dope_sheet(owner, (13, 25), bpy.ops.action.copy, bpy.ops.action.paste)


def _delete(owner, frame):
    owner.keyframe_delete(property_of(owner), frame=frame)


def _retime_one_channel(owner):
    curve = curves_of(owner)[1]
    key_at(curve, 25).co_ui.x = 29.5
    curve.update()


def _nudged(pose):
    return rotation(pose) * rotation(turn(25, (1, 2, -1)))


# Each takes the object and the poses that were first keyed at `FRAMES`.
EDITS = {
    "re-pose": lambda owner, poses: key_pose(owner, 25, _nudged(poses[2])),
    "re-pose the first": lambda owner, poses: key_pose(owner, 1, _nudged(poses[0])),
    "insert": lambda owner, poses: key_pose(owner, 31.5, _nudged(poses[2])),
    "append": lambda owner, poses: key_pose(owner, 80, _nudged(poses[5])),
    "delete": lambda owner, _: _delete(owner, 25),
    "delete the last": lambda owner, _: _delete(owner, 66),
    "retime": lambda owner, _: transform_keys(owner, 25, 25, lambda t: t + 9.5),
    "retime a stretch": lambda owner, _: transform_keys(owner, 13, 25, lambda t: t + 4.25),
    "retime one channel": lambda owner, _: _retime_one_channel(owner),
    "scale": lambda owner, _: transform_keys(owner, 1, 66, lambda t: 1 + (t - 1) * 1.5),
    "scale a stretch": lambda owner, _: transform_keys(owner, 41, 66, lambda t: 41 + (t - 41) * 2),
    "scale values": lambda owner, _: transform_keys(owner, 1, 66, value=lambda v: v * 0.8),
    "paste": lambda owner, _: _paste(owner, 80),
    "paste over": lambda owner, _: _paste(owner, 1),
}


def degrees_between(first, second, times=None):
    times = between(0, 100, 0.25) if times is None else times
    return degrees_apart(played(first, times), played(second, times)).max()
