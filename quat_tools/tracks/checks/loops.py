"""Cycles that jump, drift or stall at their seam."""

from collections.abc import Iterator

import numpy as np

from ... import core
from ...core.arrays import length
from ..analysis import cycles
from ..model.batch import KeyBatch
from ..model.rotation_type import RotationType
from ..model.track import Track
from .finding import Finding, Kind, Severity, track_finding

# A smaller jump is lost in the motion.
_VISIBLE_JUMP = np.radians(1)
_MOMENT = 0.02


def looping(batch: KeyBatch) -> Iterator[tuple[Track, cycles.Cycle]]:
    for track in batch.tracks:
        # Asking Blender is the slow part, and a quaternion loop always needs its W curve to cycle.
        for curve in (
            track.curves[:1]
            if batch.shared_frames and batch.type is RotationType.QUATERNION
            else track.curves
        ):
            if curve is not None and curve.modifiers:
                cycle = cycles.track_cycle(track)
                if cycle and cycle.repeats and track.keys.are_numbers:
                    yield track, cycle
                break


def seam_fault(track: Track, cycle: cycles.Cycle) -> tuple[float, str] | None:
    """The angle and the message of a fault that `with_even_seam` mends."""
    if not cycles.ends_opposite(track, cycle):
        return None
    if cycle.offsets:
        return np.pi, "drifts off on later cycles"
    if not any(map(cycles.seam_is_automatic, track.playing.values())):
        return None
    wanted = float(length(cycles.seam_velocity(track, cycle)))
    poses = track.poses(
        np.array([cycle.start, cycle.start + _MOMENT, cycle.end - _MOMENT, cycle.end])
    )
    played = float(core.angle_between(poses[::2], poses[1::2]).min()) / _MOMENT
    stalls = played < wanted / 2 and wanted > np.radians(0.1)
    return (wanted - played, "loses {degrees} a frame of speed at the seam") if stalls else None


def check(batch: KeyBatch) -> Iterator[Finding]:
    for track, cycle in looping(batch):
        seam = (cycle.end, cycle.end)
        if fault := seam_fault(track, cycle):
            yield track_finding(track, Kind.LOOP_SEAM, Severity.ERROR, seam, *fault)
            continue
        gap = cycles.seam_gap(track, cycle)
        # An offset is how angles keep turning, but quaternions do not add up.
        if gap > _VISIBLE_JUMP and (
            track.type is RotationType.QUATERNION or "REPEAT" in cycle.modes
        ):
            effect = "jumps" if "REPEAT" in cycle.modes else "drifts"
            message = f"the loop {effect}: its first and last pose are {{degrees}} apart"
            yield track_finding(track, Kind.LOOP_SEAM, Severity.WARNING, seam, gap, message)
