import math

import bpy
import pytest

from quat_tools.blender.reading.subjects import world_matrix
from tests.support.layouts import settled
from tests.support.rotations import X, turn
from tests.support.scenes import new_object, new_rig, pose_mode


@pytest.mark.parametrize(
    ("mode", "name", "value"),
    [
        ("QUATERNION", "rotation_quaternion", turn(350)),
        ("ZXY", "rotation_euler", (0, 0, math.radians(350))),
        ("AXIS_ANGLE", "rotation_axis_angle", (math.radians(350), 0, 0, 2)),
    ],
)
def test_the_readout_speaks_plainly(mode, name, value):
    owner = new_object(mode=mode)
    assert "no axis" in settled("Rotation").text
    setattr(owner, name, value)
    assert {"350.0°", "0.000, 0.000, 1.000", "-0.996", "350°, or 10° the short way"} <= set(
        settled("Rotation").texts
    )
    bpy.context.scene.unit_settings.system_rotation = "RADIANS"
    assert "6.109 rad" in settled("Rotation").texts


def test_world_includes_constraints_and_offers_the_control(said):
    control = new_object("Control")
    control.rotation_quaternion = turn(40, X)
    owner = new_object()
    owner.constraints.new("COPY_ROTATION").target = control
    bpy.context.window_manager.quat_tools.space = "WORLD"
    layout = settled("Rotation")
    assert {"40.0°", "Driven by Copy Rotation"} <= set(layout.texts)
    assert "[0.939693, 0.34202, 0, 0]" in said("copy_quaternion")
    assert "[0.34202, 0, 0, 0.939693]" in said("copy_quaternion", order="GLTF")
    layout.click("Select Control")
    assert bpy.context.selected_objects == [control]


def test_500_bones_do_not_flood_the_panel():
    pose_mode(new_rig([f"Bone {n}" for n in range(500)], chained=False), "Bone 250")
    layout = settled("Rotation")
    assert len(layout.texts) < 40
    assert "and 494 others selected" in layout.texts


@pytest.mark.parametrize("kind", ["bone", "object", "object on a bone"])
def test_a_driven_rotation_reads_as_it_plays(kind):
    control = new_object("Control")
    rig = new_rig()
    rig.rotation_quaternion = turn(70)
    subject = rig.pose.bones["Lower"] if kind == "bone" else new_object()
    if kind == "bone":
        pose_mode(rig, "Lower", only="Lower")
    elif kind == "object on a bone":
        subject.parent, subject.parent_type, subject.parent_bone = rig, "BONE", "Lower"
    subject.rotation_quaternion = turn(40, X)
    bpy.context.view_layer.update()
    control.matrix_world = world_matrix(subject)
    subject.rotation_quaternion = turn(0)
    subject.constraints.new("COPY_ROTATION").target = control
    layout = settled("Rotation")
    assert {"40.0°", "1.000, 0.000, 0.000"} <= set(layout.texts)
    assert "Not rotated" not in layout.text
