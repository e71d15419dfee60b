"""The steps that clean up a take. Unlike the other repairs, they change keyed poses."""

import math
from functools import partial
from typing import TYPE_CHECKING

from bpy.props import BoolProperty, FloatProperty
from bpy.types import Context

from ...blender.operations.repairing import in_scope, repair
from ...tracks.repairs.denoise import denoise
from ...tracks.repairs.job import Options, Progress
from ...tracks.repairs.pops import fix_pops
from ...tracks.repairs.reduce import reduce_keys
from ...tracks.repairs.report import Report
from ..settings import settings
from .base import FORGET, RepairOperator
from .repairs import Scoped, tolerance_option


class _SelectedKeys(Scoped):
    if TYPE_CHECKING:
        only_selected_keys: bool
    else:
        only_selected_keys: BoolProperty(
            name="Only Selected Keys",
            description="Work between selected keys, and leave the motion elsewhere as it is",
            options=FORGET,
        )


class QUAT_TOOLS_OT_fix_pops(Scoped, RepairOperator):
    bl_idname = "quat_tools.fix_pops"
    bl_label = "Fix Pops"
    bl_description = "Bridge spikes, turn back twisted stretches and ease over jumps in a take"

    if TYPE_CHECKING:
        baked_spins: bool
    else:
        baked_spins: BoolProperty(
            name="Baked Spins",
            description="Also unwind spins that look like a baked flip, though they may be meant",
            options=FORGET,
        )

    def run(self, context: Context, progress: Progress) -> Report:
        operation = partial(fix_pops, baked_spins=self.baked_spins)
        options = Options(sensitivity=settings(context).pop_sensitivity)
        return repair(in_scope(self.scope), operation, options, progress)


class QUAT_TOOLS_OT_denoise(_SelectedKeys, RepairOperator):
    bl_idname = "quat_tools.denoise"
    bl_label = "Denoise"
    bl_description = "Remove jitter from a take, without lag, and keeping its cuts, holds and loops"

    if TYPE_CHECKING:
        strength: float
    else:
        strength: FloatProperty(
            name="Strength",
            description="Smooth more or less than each bone's own noise calls for",
            default=1,
            min=0,
            soft_max=4,
            options=FORGET,
        )

    def run(self, _context: Context, progress: Progress) -> Report:
        options = Options(only_selected_keys=self.only_selected_keys)
        return repair(
            in_scope(self.scope), partial(denoise, strength=self.strength), options, progress
        )


class QUAT_TOOLS_OT_reduce_keys(_SelectedKeys, RepairOperator):
    bl_idname = "quat_tools.reduce_keys"
    bl_label = "Reduce Keys"
    bl_description = "Keep only the keys that the motion needs to stay within an angle"

    if TYPE_CHECKING:
        tolerance: float
    else:
        tolerance: tolerance_option(
            "Remove keys as long as no frame changes by more than this", math.radians(0.5)
        )

    def run(self, context: Context, progress: Progress) -> Report:
        options = Options(
            tolerance=self.tolerance,
            only_selected_keys=self.only_selected_keys,
            sensitivity=settings(context).pop_sensitivity,
        )
        return repair(in_scope(self.scope), reduce_keys, options, progress)
