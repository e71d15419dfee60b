"""Edits to a loop that keep it running across its seam."""

import numpy as np

from ..analysis import cycles
from ..analysis.cycles import CYCLE_SIDES
from ..analysis.velocity import quaternion_slope
from ..model import Curve, Handle, Modifier, RotationType, Track
from .keys import handles_to_edit


def without_offset(track: Track) -> Track:
    """Turn Repeat with Offset into Repeat, which is all that a closed loop needs."""

    def plain(modifier: Modifier) -> Modifier:
        if modifier.kind != "CYCLES":
            return modifier
        offset_sides = [side for side in CYCLE_SIDES if modifier.settings[side] == "REPEAT_OFFSET"]
        return modifier.changed(**dict.fromkeys(offset_sides, "REPEAT"))

    return track.map_curves(lambda curve: curve.with_modifiers(tuple(map(plain, curve.modifiers))))


def with_even_seam(track: Track, cycle: cycles.Cycle) -> Track:
    """Mend a loop that makes a full turn.

    With a Cycles modifier, Blender gives both ends the same automatic slope, where a quaternion
    needs opposite ones. Without one, it makes both ends flat.
    """
    track = without_offset(track)
    is_euler = track.type is RotationType.EULER
    if is_euler:
        slopes = np.tile(cycles.spinning_slopes(track, cycle), (2, 1))
    else:
        ends = cycles.cycle_keys(track, cycle)[1][:, [0, -1]].T
        slopes = quaternion_slope(ends, cycles.seam_velocity(track, cycle))

    def aligned(channel: int, curve: Curve) -> Curve:
        if not cycles.seam_is_automatic(curve, cycle) or (is_euler and not slopes[0, channel]):
            return curve
        fields = handles_to_edit(curve, [0, -1], Handle.ALIGNED)
        last_span, first_span = np.diff(curve.times)[[-1, 0]]
        heading = np.column_stack([np.ones(2), slopes[:, channel]]) / 3
        fields["handle_left"][[0, -1]] = curve.co[[0, -1]] - heading * last_span
        fields["handle_right"][[0, -1]] = curve.co[[0, -1]] + heading * first_span
        return curve.edited(**fields)

    return track.map_channels(aligned)
