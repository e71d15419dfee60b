"""Operators of the readout and the comparison. None of them changes animation."""

from math import cos, radians
from typing import TYPE_CHECKING

from bpy.props import EnumProperty, FloatProperty
from bpy.types import Context
from mathutils import Quaternion

from ...blender.operations import aircraft, navigation
from ...blender.playing.sampler import set_time
from ...blender.reading import Subject, active_subject
from ...blender.reading.controls import control_of, driven_by
from ...blender.reading.placement import played_rotation
from ...blender.reading.subjects import own_rotation, world_matrix
from ...blender.reading.users import time_stretch
from ...tracks.model import RefusalError
from ..settings import settings
from .base import FORGET, HIDDEN, QuatOperator

# The dot product of two quaternions that are 0.2° apart.
_SAME_POSE = cos(radians(0.1))


def shown_rotation(context: Context, subject: Subject) -> Quaternion:
    if settings(context).space == "WORLD":
        return world_matrix(subject).decompose()[1]
    own, played = own_rotation(subject), played_rotation(subject)
    # Where they agree, the keyed numbers say more: their sign and length.
    agree = abs(own.normalized().dot(played)) > _SAME_POSE
    return own if agree or not driven_by(subject) else played


def _active(context: Context) -> Subject:
    subject = context.view_layer and active_subject(context.view_layer)
    if not subject:
        raise RefusalError("There is no active object or bone")
    return subject


class QUAT_TOOLS_OT_copy_quaternion(QuatOperator):
    bl_idname = "quat_tools.copy_quaternion"
    bl_label = "Copy Quaternion"
    bl_description = "Copy the four numbers to the clipboard"
    bl_options = {"INTERNAL"}

    if TYPE_CHECKING:
        order: str
    else:
        order: EnumProperty(
            name="Order",
            items=(
                ("BLENDER", "Blender", "W, X, Y, Z"),
                ("GLTF", "glTF", "X, Y, Z, W, at unit length"),
            ),
            options=FORGET,
        )

    def act(self, context: Context) -> None:
        assert context.window_manager is not None
        q = shown_rotation(context, _active(context))
        numbers = q[:] if self.order == "BLENDER" else (*q.normalized()[1:], q.normalized().w)
        text = f"[{', '.join(f'{number + 0:.6g}' for number in numbers)}]"
        context.window_manager.clipboard = text
        self.report({"INFO"}, f"Copied {text}")


class QUAT_TOOLS_OT_select_control(QuatOperator):
    bl_idname = "quat_tools.select_control"
    bl_label = "Select Control"
    bl_description = "Select the bone or object whose keys drive this one"
    bl_options = {"UNDO", "INTERNAL"}

    def act(self, context: Context) -> None:
        assert context.view_layer is not None
        control = control_of(_active(context))
        if control is None:
            raise RefusalError("No constraint or driver with a target drives this")
        navigation.select(context.view_layer, *control, alone=True)


class QUAT_TOOLS_OT_go_to_frame(QuatOperator):
    bl_idname = "quat_tools.go_to_frame"
    bl_label = "Go to Frame"
    bl_description = "Go to the frame where this path is furthest from slerp"
    bl_options = {"INTERNAL"}

    if TYPE_CHECKING:
        frame: float
    else:
        frame: FloatProperty(options=HIDDEN)

    def act(self, context: Context) -> None:
        assert context.scene is not None
        frame = self.frame * time_stretch(context.scene)
        # Keys set while the playhead is between frames would land there too.
        set_time(context.scene, frame if context.scene.show_subframe else round(frame))


class QUAT_TOOLS_OT_add_example(QuatOperator):
    bl_idname = "quat_tools.add_example"
    bl_label = "Add Example Aircraft"
    bl_description = "Add an animated aircraft with a sign flip, and show its three paths"
    bl_options = {"UNDO"}

    def act(self, context: Context) -> None:
        assert context.scene is not None
        assert context.view_layer is not None
        example = aircraft.add_example(context.scene.collection)
        example.location = context.scene.cursor.location
        context.view_layer.update()
        navigation.select(context.view_layer, example, None, alone=True)
        settings(context).show_overlay = True
