"""Build animation in real Blender, and watch what it plays."""

import os
from pathlib import Path
from typing import NamedTuple

import bpy
import numpy as np
import pytest

from quat_tools.blender import compat
from quat_tools.blender.operations import scanning
from tests.support.rotations import degrees_apart, turn

ROOT = Path(__file__).parents[2]
ANIMATIONS = ROOT.parent / "shared" / "animations"
KEY_FIELDS = (
    "co", "handle_left", "handle_right", "handle_left_type", "handle_right_type", "interpolation",
    "easing", "type", "back", "amplitude", "period", "select_control_point", "select_left_handle",
    "select_right_handle",
)  # fmt: skip
needs_slots = pytest.mark.skipif(not compat.HAS_SLOTS, reason="slots came in 4.4")


def seeds(count):
    """Any seed has to pass. QUAT_TOOLS_SEEDS tries that many instead."""
    return range(int(os.environ.get("QUAT_TOOLS_SEEDS", count)))


def new_object(name="Thing", mode="QUATERNION", data=None):
    owner = bpy.data.objects.new(name, data)
    owner.rotation_mode = mode
    bpy.context.scene.collection.objects.link(owner)
    owner.select_set(True)
    bpy.context.view_layer.objects.active = owner
    return owner


def new_rig(names=("Upper", "Lower"), mode="QUATERNION", chained=True):
    rig = new_object("Rig", data=bpy.data.armatures.new("Rig"))
    bpy.ops.object.mode_set(mode="EDIT")
    parent = None
    for index, name in enumerate(names):
        bone = rig.data.edit_bones.new(name)
        bone.head, bone.tail, bone.roll = (index, 0, 0), (index + 0.8, 0.3, 0.5), 0.4
        bone.parent, parent = parent, bone if chained else None
    bpy.ops.object.mode_set(mode="OBJECT")
    for bone in rig.pose.bones:
        bone.rotation_mode = mode
    return rig


def pose_mode(rig, active=None, only=None):
    """Pose the rig with all of its bones selected, or `only` the one of that name."""
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="POSE")
    bpy.ops.pose.select_all(action="SELECT")
    if only:
        compat.select_only(rig, only)
    if active:
        rig.data.bones.active = rig.data.bones[active]


def linked(owner, folder):
    """Move the object to a library, and give its linked self."""
    path, name = str(folder / "library.blend"), owner.name
    bpy.data.libraries.write(path, {owner})
    bpy.data.objects.remove(owner)
    with bpy.data.libraries.load(path, link=True) as (_, wanted):
        wanted.objects = [name]
    bpy.context.scene.collection.objects.link(wanted.objects[0])
    return wanted.objects[0]


def property_of(subject):
    names = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}
    return names.get(subject.rotation_mode, "rotation_euler")


def new_action(owner, name="Action"):
    action = bpy.data.actions.new(name)
    slot = compat.new_channelbag(action, owner.name).slot
    compat.assign(owner.animation_data or owner.animation_data_create(), action, slot)
    return action


def assign(holder, action):
    """Have animation data, a strip or a constraint play the first slot of an action."""
    compat.assign(holder, action, compat.channelbags(action)[0].slot)


def animate(subject, keys, name=None, channels=None, **settings):
    """Key {frame: values}, with Euler angles in degrees. Gives the curves."""
    owner, name = subject.id_data, name or property_of(subject)
    if not (owner.animation_data and owner.animation_data.action):
        new_action(owner)
    channelbag, path = (
        compat.channelbags(owner.animation_data.action)[0],
        subject.path_from_id(name),
    )
    values = np.array(list(keys.values()), float)
    values = np.radians(values) if name.endswith("euler") else values
    curves = []
    for index in channels or range(values.shape[1]):
        curve = channelbag.new_fcurve(path, index, subject.name)
        points = curve.keyframe_points
        points.add(len(keys))
        points.foreach_set(
            "co", np.column_stack([list(keys), values[:, index]]).astype("f").ravel()
        )
        set_keys([curve], **settings)
        curves.append(curve)
    return curves


def set_keys(curves, only=slice(None), handles=None, **settings):
    for curve in curves:
        curve.keyframe_points.handles_recalc()
        if handles:
            settings |= {"handle_left_type": handles, "handle_right_type": handles}
        for key in curve.keyframe_points[only] if settings else ():
            for name, value in settings.items():
                setattr(key, name, value)
        curve.keyframe_points.handles_recalc()


def thing(keys, mode="QUATERNION", name="Thing", **settings):
    owner = new_object(name, mode)
    return owner, animate(owner, keys, **settings)


def spaced(values, step=10):
    return {1 + step * index: value for index, value in enumerate(values)}


def turns(*degrees):
    return spaced([turn(angle) for angle in degrees])


def yaws(*degrees, step=10):
    return spaced([(0, 0, angle) for angle in degrees], step)


def negate(curves, start, end=np.inf):
    for curve in curves:
        for key in curve.keyframe_points:
            if start <= key.co.x <= end:
                key.co.y, key.handle_left.y, key.handle_right.y = (
                    -key.co.y,
                    -key.handle_left.y,
                    -key.handle_right.y,
                )
        curve.keyframe_points.handles_recalc()


def remove_key(curve, frame):
    curve.keyframe_points.remove(next(key for key in curve.keyframe_points if key.co.x == frame))


def select_keys(curves, start, end):
    for curve in curves:
        for key in curve.keyframe_points:
            key.select_control_point = start <= key.co.x <= end


def add_noise(curves, strength=0.3, **settings):
    for curve in curves:
        modifier = curve.modifiers.new("NOISE")
        for name, value in {"strength": strength, **settings}.items():
            setattr(modifier, name, value)


def add_cycles(curves, mode="REPEAT"):
    for curve in curves:
        modifier = curve.modifiers.new("CYCLES")
        modifier.mode_before = modifier.mode_after = mode
        curve.keyframe_points.handles_recalc()


def push_down(owner, start=None, action=None, track=None, **settings):
    """Make a strip of an action, or of the active one."""
    animation = owner.animation_data
    action, animation.action = action or animation.action, None
    track = track or animation.nla_tracks.new()
    strip = track.strips.new(
        action.name, int(action.frame_range[0] if start is None else start), action
    )
    assign(strip, action)
    strip.extrapolation = "HOLD_FORWARD"
    if "influence" in settings:
        strip.use_animated_influence = True
        for key in strip.fcurves[0].keyframe_points:
            key.co.y = settings["influence"]
    for name, value in settings.items():
        setattr(strip, name, value)
    return strip


def drive(holder, name, source, path, expression="value", index=0):
    """Drive a property from the value at `path` of `source`."""
    fcurve = holder.driver_add(name, index)
    variable = fcurve.driver.variables.new()
    variable.name, fcurve.driver.expression = "value", expression
    variable.targets[0].id, variable.targets[0].data_path = source, path
    return fcurve


def nla_operator(operator):
    area = bpy.context.window_manager.windows[0].screen.areas[0]
    area.type = "NLA_EDITOR"
    with bpy.context.temp_override(window=bpy.context.window_manager.windows[0], area=area):
        assert operator() == {"FINISHED"}


def strip_modifier(owner, strip, kind):
    """Python cannot add one directly."""
    for track in owner.animation_data.nla_tracks:
        for each in track.strips:
            each.select = each == strip
    owner.select_set(True)
    nla_operator(lambda: bpy.ops.nla.fmodifier_add(type=kind, only_active=False))
    return strip.modifiers[-1]


def between(start, end, step=0.125):
    return np.arange(start, end + step / 2, step)


def played(subject, times):
    """The rotation that Blender gives it at each scene time, with parents and all."""
    scene, poses = bpy.context.scene, []
    now = scene.frame_current
    for time in np.asarray(times, float).tolist():
        scene.frame_set(int(time // 1), subframe=time % 1)
        matrix = (
            subject.matrix_world if isinstance(subject, bpy.types.Object) else subject.matrix_basis
        )
        poses.append(matrix.to_quaternion()[:])
    scene.frame_set(now)
    return np.array(poses)


def assert_plays(subject, times, expected, degrees=0.01):
    assert degrees_apart(played(subject, times), expected).max() <= degrees


def all_curves(action=None):
    actions = [action] if action else bpy.data.actions
    return [
        curve
        for action in actions
        for channelbag in compat.channelbags(action)
        for curve in channelbag.fcurves
    ]


def _plain(value):
    return value if isinstance(value, str | int | float) else repr(value[:])


def snapshot(curves=None):
    """Everything about the curves, to be compared bit for bit."""
    return {
        (curve.id_data.name, curve.data_path, curve.array_index): (
            [[_plain(getattr(key, name)) for name in KEY_FIELDS] for key in curve.keyframe_points],
            [
                (m.type, getattr(m, "mode_after", 0), getattr(m, "strength", 0))
                for m in curve.modifiers
            ],
            (curve.group and curve.group.name, curve.extrapolation, curve.mute, curve.select),
        )
        for curve in (all_curves() if curves is None else curves)
    }


def fingerprint():
    """What a repair can change, as one number. Much faster than `snapshot` on a real file."""
    parts = [each.rotation_mode for each in bpy.data.objects]
    parts += [b.rotation_mode for each in bpy.data.objects if each.pose for b in each.pose.bones]
    for curve in all_curves():
        parts += [curve.mute]
        parts += [curve.data_path, *(getattr(m, "mode_after", m.type) for m in curve.modifiers)]
        points = curve.keyframe_points
        for name in KEY_FIELDS[:6]:
            is_vector = name in ("co", "handle_left", "handle_right")
            values = np.empty(2 * len(points), "f") if is_vector else np.empty(len(points), "i")
            points.foreach_get(name, values)
            parts.append(values.tobytes())
    return hash(tuple(parts))


def key_counts(curves):
    return [len(curve.keyframe_points) for curve in curves]


class Found(NamedTuple):
    """A finding in plain values, so that only `findings` knows the add-on's own."""

    kind: str
    severity: str
    action: str
    target: str
    frames: tuple
    degrees: float
    expected: float
    hidden: bool
    names: tuple
    track: tuple
    sentence: str


def findings(scope="FILE"):
    return [
        Found(
            kind=each.kind.name,
            severity=each.severity.name,
            action=each.track.action,
            target=each.target,
            frames=(each.start, each.end),
            degrees=each.degrees,
            expected=each.expected,
            hidden=each.verdict.hidden,
            names=each.names,
            track=each.track,
            sentence=each.describe(),
        )
        for each in scanning.scan(scope)
    ]


def kinds(severities=("ERROR", "WARNING")):
    return [found.kind for found in findings() if found.severity in severities]


def real_file(name):
    if not ANIMATIONS.is_dir():
        missing = pytest.fail if os.environ.get("CI") else pytest.skip
        missing("the real animation files are not beside the checkout")
    if name.startswith("m2m") and bpy.app.version < (4, 5):
        pytest.skip("the file needs Blender 4.5")
    return ANIMATIONS / name


def open_real(name, rotate_mode="QUATERNION"):
    path = str(real_file(name))
    if name.endswith(".blend"):
        bpy.ops.wm.open_mainfile(filepath=path, use_scripts=False)
    elif name.endswith(".bvh"):
        bpy.ops.import_anim.bvh(filepath=path, rotate_mode=rotate_mode)
    elif name.endswith(".fbx"):
        bpy.ops.import_scene.fbx(filepath=path)
    else:
        bpy.ops.import_scene.gltf(filepath=path)
