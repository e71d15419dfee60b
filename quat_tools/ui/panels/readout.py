"""The Rotation panel: axis, angle and w of what is selected."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from bpy.types import Context, UILayout
from mathutils import Quaternion

from ...blender.reading import Subject, active_subject
from ...blender.reading.controls import driven_by
from ...tracks.model import counted
from ...tracks.model.rotation_type import SAME_VALUE, is_number
from ..operators.inspecting import shown_rotation
from ..settings import angle_format, settings
from .layout import button, paragraph, table

_MOST_LISTED = 5


class _Reading(NamedTuple):
    axis: str
    degrees: float
    w: float
    length: float

    @staticmethod
    def of(q: Quaternion, decimals: int) -> "_Reading":
        w, *vector = q[:]
        length, sine = math.hypot(w, *vector), math.hypot(*vector)
        has_axis = sine > SAME_VALUE * length
        axis = ", ".join(_number(v / sine, decimals) for v in vector) if has_axis else ""
        return _Reading(axis, math.degrees(2 * math.atan2(sine, w)), w, length)


def _number(value: float, decimals: int = 3) -> str:
    return f"{round(value, decimals) + 0:.{decimals}f}"


def draw(layout: UILayout, context: Context) -> None:
    assert context.view_layer is not None
    active = active_subject(context.view_layer)
    selected = context.selected_pose_bones if context.mode == "POSE" else context.selected_objects
    others = [subject for subject in (selected or ())[: _MOST_LISTED + 1] if subject != active]
    if active is None and not others:
        paragraph(layout, context, "Select an object or bone")
        return
    layout.row().prop(settings(context), "space", expand=True)
    angle = angle_format(context, 1)
    if active is not None:
        _draw_active(layout, context, active, angle)

    for subject in others[:_MOST_LISTED]:
        reading = _Reading.of(shown_rotation(context, subject), 2)
        details = reading.axis or "No axis", f"w {_number(reading.w, 2)}"
        rows = [(subject.name, angle(reading.degrees)), details]
        table(layout.box(), rows, 0.64)
    unlisted = len(selected or ()) - len(others[:_MOST_LISTED]) - (active in (selected or ()))
    if unlisted:
        layout.label(text=f"and {counted(unlisted, 'other')} selected")


def _draw_active(
    layout: UILayout, context: Context, subject: Subject, angle: Callable[[float], str]
) -> None:
    q = shown_rotation(context, subject)
    reading = _Reading.of(q, 3)
    header = layout.row(align=True)
    is_bone = context.mode == "POSE"
    header.label(text=subject.name, icon="BONE_DATA" if is_bone else "OBJECT_DATA", translate=False)
    header.operator_menu_enum("quat_tools.copy_quaternion", "order", text="", icon="COPYDOWN")
    rows = [
        ("Angle", angle(reading.degrees)),
        ("Axis", reading.axis or "None"),
        ("W", _number(q.w)),
        ("X, Y, Z", ", ".join(map(_number, q[1:]))),
        ("Length", _number(reading.length)),
    ]
    table(layout, rows, 0.28)

    words, driven = angle_format(context), driven_by(subject)
    if not (reading.length and is_number(np.array(reading.length))):
        paragraph(layout, context, "These numbers are not a rotation", "ERROR")
    elif reading.w < -SAME_VALUE:
        text = f"{words(reading.degrees)}, or {words(360 - reading.degrees)} the short way"
        paragraph(layout, context, text, "INFO")
    elif not (reading.axis or driven):
        paragraph(layout, context, "Not rotated, so it has no axis", "INFO")
    if driven:
        paragraph(layout, context, f"Driven by {driven.label}", "CONSTRAINT")
        if driven.has_target:
            button(layout, "select_control", icon="RESTRICT_SELECT_OFF")
