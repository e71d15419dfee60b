"""Rigs whose keys are sound and whose pose flips. Each builder gives what is right for it."""

from math import radians
from typing import NamedTuple

import bpy
import numpy as np
import pytest
from mathutils import Matrix, Quaternion
from scipy.spatial.transform import Rotation

from quat_tools.blender.operations import playback
from tests.support.rotations import X, Y, Z, degrees_apart, turn
from tests.support.scenes import animate, new_object, real_file

LAST_FRAME = 48


class Right(NamedTuple):
    subject: object
    """What visibly flips."""
    cause: tuple
    """Its type and owner."""
    controls: list
    words: str
    severity: str = "ERROR"
    count: int = 1
    cure: str | None = None


def check(scope="SCENE"):
    return playback.finish(playback.checking(scope))


def flips(scope="SCENE"):
    return check(scope).flips


def assert_right(found, right):
    assert len(found) == right.count
    for flip in found:
        assert (flip.target.name, flip.severity.name) == (right.subject.name, right.severity)
        assert (flip.cause.type, flip.cause.owner.name) == right.cause
        assert [control.name for control in flip.controls] == right.controls
        assert right.words in flip.describe()
        assert all(name in flip.describe() for name in right.controls)


def seen(subject, frames):
    """World rotations as the user's own scene plays them. A B-Bone with no constraints stands for
    its middle segment."""
    scene, poses = bpy.context.scene, []
    now = scene.frame_current
    for frame in frames:
        scene.frame_set(int(frame // 1), subframe=frame % 1)
        copy = subject.id_data.evaluated_get(bpy.context.evaluated_depsgraph_get())
        matrix = copy.matrix_world
        if isinstance(subject, bpy.types.PoseBone):
            bone = copy.pose.bones[subject.name]
            matrix = matrix @ bone.matrix
            if bone.bone.bbone_segments > 1 and not bone.constraints:
                matrix = matrix @ bone.bbone_segment_matrix(bone.bone.bbone_segments // 2)
        poses.append(matrix.to_3x3())
    scene.frame_set(now)
    if not np.isfinite(poses).all():
        pytest.skip("Blender itself gives no pose for this rig")
    # The nearest rotation to each. Blender's own conversion jumps on a sheared matrix.
    left, _, right = np.linalg.svd(np.array(poses))
    nearest = left @ right
    return Rotation.from_matrix(nearest * np.sign(np.linalg.det(nearest))[:, None, None])


def steps(subject, first=1, last=LAST_FRAME):
    """Degrees from each frame to the next."""
    poses = seen(subject, range(first, last + 1))
    return degrees_apart(poses[:-1], poses[1:])


def skeleton(bones, name="Rig"):
    """From {name: (head, tail, parent)}. Gives the pose bones."""
    rig = new_object(name, data=bpy.data.armatures.new(name))
    bpy.ops.object.mode_set(mode="EDIT")
    for bone_name, (head, tail, parent) in bones.items():
        bone = rig.data.edit_bones.new(bone_name)
        bone.head, bone.tail, bone.parent = head, tail, rig.data.edit_bones.get(parent or "")
        bone.use_connect = bool(parent) and bone.parent.tail == bone.head
    bpy.ops.object.mode_set(mode="OBJECT")
    return [rig.pose.bones[bone_name] for bone_name in bones]


def pair(first="Twist", second="Hand"):
    return skeleton({first: ((0, 0, 0), (0, 1, 0), None), second: ((0, 1, 0), (0, 2, 0), None)})


def constrain(subject, kind, target=None, **settings):
    constraint = subject.constraints.new(kind)
    if target is not None:
        constraint.target = target.id_data
        if isinstance(target, bpy.types.PoseBone):
            constraint.subtarget = target.name
    for name, value in settings.items():
        setattr(constraint, name, value)
    return constraint


def mover(name, start, end, **settings):
    owner = new_object(name, "XYZ")
    animate(owner, {1: start, 40: end}, "location", **settings)
    return owner


def key_setting(holder, name, values, interpolation="BEZIER"):
    bpy.context.preferences.edit.keyframe_new_interpolation_type = interpolation
    for frame, value in values.items():
        if name.startswith("["):
            holder[name[2:-2]] = value
        else:
            setattr(holder, name, value)
        holder.keyframe_insert(name, frame=frame)
    bpy.context.preferences.edit.keyframe_new_interpolation_type = "BEZIER"


def twisting(subject, *degrees, axis=Y, bend=0, **settings):
    frames = np.linspace(1, 40, len(degrees))
    poses = [(Quaternion(turn(bend, X)) @ Quaternion(turn(d, axis)))[:] for d in degrees]
    return animate(subject, dict(zip(frames.tolist(), poses, strict=True)), **settings)


def read_rotation(holder, index, source, expression, axis="Y"):
    driver = holder.driver_add("rotation_euler", index).driver
    variable = driver.variables.new()
    variable.name, variable.type, driver.expression = "angle", "TRANSFORMS", expression
    variable.targets[0].id, variable.targets[0].transform_type = source, f"ROT_{axis}"
    return driver


def leg(bend=0.1):
    knee = (0, -bend, 1)
    return skeleton(
        {
            "Thigh": ((0, 0, 2), knee, None),
            "Shin": (knee, (0, 0, 0), "Thigh"),
            "Toe": ((0, 0, 0), (0, -0.3, 0), "Shin"),
        }
    )


def ik_pole(**settings):
    thigh, shin, _ = leg()
    pole = new_object("Pole")
    pole.location = (0, -0.8, 1.3)
    foot = mover("Foot", (0, 0, 0.3), (0, -1.4, 1.6), **settings)
    constrain(shin, "IK", foot, pole_target=pole, pole_angle=radians(-90), chain_count=2)
    return Right(thigh, ("IK", "Shin"), ["Foot"], "Foot passes the line to the IK's pole target")


def ik_straight():
    thigh, shin, _ = leg(bend=0)
    constrain(shin, "IK", mover("Foot", (0, -0.5, 0.6), (0, 0.53, 0.6)), chain_count=2)
    return Right(thigh, ("IK", "Shin"), ["Foot"], "straight at rest")


def track_to(miss=0.0, **settings):
    camera = mover("Camera", (-6, miss, 5), (7, miss, 5), **settings)
    constrain(camera, "TRACK_TO", new_object("Target"))
    cause = "TRACK_TO", "Camera"
    return Right(camera, cause, ["Camera"], "straight up or down", cure="Use Damped Track")


def track_to_near_miss():
    return track_to(miss=0.05)._replace(severity="WARNING")


def locked_track():
    turret = new_object("Turret")
    constrain(turret, "LOCKED_TRACK", mover("Plane", (0, 6, 5), (0, -7, 5)))
    cause = "LOCKED_TRACK", "Turret"
    return Right(turret, cause, ["Plane"], "locked Z axis", cure="Use Damped Track")


def damped_track():
    eye = new_object("Eye")
    constrain(eye, "DAMPED_TRACK", mover("Fly", (-3, -4, 0.12), (3.3, -4, 0.12)))
    return Right(eye, ("DAMPED_TRACK", "Eye"), ["Fly"], "straight behind", "WARNING")


def target_passes_through():
    eye = new_object("Eye")
    constrain(eye, "TRACK_TO", mover("Fly", (-3, 0, 0), (3.3, 0, 0)))
    return Right(eye, ("TRACK_TO", "Eye"), ["Fly"], "passes through it")


def stretch_to():
    band, _ = pair("Band", "Spare")
    constrain(band, "STRETCH_TO", mover("End", (2, 1, 0), (2, -1.1, 0)), keep_axis="PLANE_X")
    return Right(band, ("STRETCH_TO", "Band"), ["End"], "own X axis", cure="Use Swing Rotation")


def copy_one_angle():
    twist, hand = pair()
    twisting(hand, 30, 100, 170, bend=40)
    local = {"owner_space": "LOCAL", "target_space": "LOCAL"}
    constrain(twist, "COPY_ROTATION", hand, use_x=False, use_z=False, **local)
    cause = "COPY_ROTATION", "Twist"
    return Right(twist, cause, ["Hand"], "single Euler angles", cure="Use Order Y")


def partial_influence():
    """Of three constraints that could flip, it is the middle one."""
    twist, hand = pair()
    twisting(hand, 0, 110, 230)
    constrain(twist, "LIMIT_ROTATION", owner_space="LOCAL", use_limit_x=True)
    constrain(twist, "COPY_ROTATION", hand, influence=0.3)
    constrain(twist, "DAMPED_TRACK", hand)
    return Right(twist, ("COPY_ROTATION", "Twist"), ["Hand"], "follows Hand by 30%")


def limit_far_side():
    lever = new_object("Lever")
    twisting(lever, 0, 110, 230, axis=Z)
    constrain(lever, "LIMIT_ROTATION", use_limit_z=True, min_z=radians(-45), max_z=radians(45))
    return Right(lever, ("LIMIT_ROTATION", "Lever"), ["Lever"], "far side of its range")


def limit_legacy():
    lever = new_object("Lever")
    twisting(lever, 100, 150, 210, axis=Z)
    limits = {"use_limit_z": True, "min_z": radians(90), "max_z": radians(200)}
    constrain(lever, "LIMIT_ROTATION", use_legacy_behavior=True, **limits)
    cause = "LIMIT_ROTATION", "Lever"
    return Right(lever, cause, ["Lever"], "Legacy Behavior", cure="Turn Off Legacy Behavior")


def transformation():
    crank, needle = new_object("Crank"), new_object("Needle")
    twisting(crank, 0, 110, 230, axis=Z)
    ranges = {"from_max_z_rot": 1, "to_max_z_rot": 0.25, "use_motion_extrapolate": True}
    constrain(needle, "TRANSFORM", crank, map_from="ROTATION", map_to="ROTATION", **ranges)
    return Right(needle, ("TRANSFORM", "Needle"), ["Crank"], "reads the Z rotation of Crank")


def gear(ratio=0.18):
    small, big = new_object("Small", "XYZ"), new_object("Big", "XYZ")
    animate(small, {1: (90, 0, 90), 48: (90, 700, 90)}, interpolation="LINEAR")
    read_rotation(big, 1, small, f"-{ratio} * angle")
    words = "reads the Y rotation of Small"
    return Right(big, ("DRIVER", "Big"), ["Small"], words, count=2, cure="Read the Euler Angle")


def bendy_twist():
    forearm, hand = skeleton(
        {"Forearm": ((0, 0, 0), (0, 1, 0), None), "Hand": ((0, 1, 0), (0, 2, 0), "Forearm")}
    )
    forearm.bone.bbone_segments = 8
    twisting(hand, 0, 110, 230)
    return Right(forearm, ("BBONE", "Forearm"), ["Hand"], "B-Bone twists past 180°")


def follow_path():
    path = new_object("Loop", data=bpy.data.curves.new("Loop", "CURVE"))
    path.data.dimensions, path.data.twist_mode = "3D", "Z_UP"
    spline = path.data.splines.new("POLY")
    spline.points.add(399)
    for point, angle in zip(spline.points, np.linspace(0, 2.8, 400), strict=True):
        point.co = (0, np.sin(angle), -np.cos(angle), 1)
    car = new_object("Car")
    follow = constrain(car, "FOLLOW_PATH", path, use_curve_follow=True, use_fixed_location=True)
    key_setting(follow, "offset_factor", {1: 0.05, 40: 0.95})
    cause = "FOLLOW_PATH", "Car"
    return Right(car, cause, ["Car"], "through vertical", cure="Use Minimum Twist")


def child_of_switch(degrees=100, interpolation="BEZIER"):
    left, right, prop = new_object("Left"), new_object("Right"), new_object("Prop")
    right.rotation_quaternion = turn(degrees, X)
    for hand, (before, after) in ((left, (1, 0)), (right, (0, 1))):
        hold = constrain(prop, "CHILD_OF", hand, name=f"In {hand.name}", inverse_matrix=Matrix())
        hold.set_inverse_pending = False
        key_setting(hold, "influence", {23: before, 24: after}, interpolation)
    words = 'switches from "In Left" to "In Right"'
    return Right(prop, ("CHILD_OF", "Prop"), ["Prop"], words, "WARNING")


def stepped_switch():
    return child_of_switch(20, "CONSTANT")


def rigify():
    bpy.ops.preferences.addon_enable(module="rigify")
    bpy.ops.object.armature_human_metarig_add()
    bpy.ops.pose.rigify_generate()
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.data.objects.remove(bpy.data.objects["metarig"])
    return bpy.data.objects["rig"]


def rigify_wrist(*degrees):
    bones = rigify().pose.bones
    bones["upper_arm_parent.L"]["IK_FK"] = 1.0
    twisting(bones["hand_fk.L"], *(degrees or (0, 100, 230)))
    twisting(bones["upper_arm_fk.L"], -40, 70, -20, axis=X)
    bones.id_data.update_tag()
    cause = "COPY_TRANSFORMS", "MCH-forearm_tweak.L.001"
    return Right(bones["DEF-forearm.L.001"], cause, ["hand_fk.L"], "past 180°")


FLIPPING = [
    ik_pole, ik_straight, track_to, track_to_near_miss, locked_track, damped_track, stretch_to,
    target_passes_through,
    copy_one_angle, partial_influence, limit_far_side, limit_legacy, transformation, gear,
    bendy_twist, follow_path, child_of_switch, stepped_switch, rigify_wrist,
]  # fmt: skip


# Scenes rebuilt from animators' reports, with what flips in each, when, and why.
SHARED_ROWS = {
    "knee_passes_the_pole": [["thigh", 18, "IK"]],
    "camera_passes_overhead": [["Camera", 20, "TRACK_TO"]],
    "twist_bone": [["twist", 19, "COPY_ROTATION"]],
    "driven_gear": [["Big", 25, "DRIVER"], ["Big", 75, "DRIVER"]],
    "prop_changes_hands": [["Prop", 23, "CHILD_OF"]],
    "rigify_wrist": [["DEF-forearm.L.001", 29, "COPY_TRANSFORMS"]],
}


def shared_scenes():
    """The script that builds them lies beside the folder of real files."""
    return real_file("").parent / "scenes.py"
