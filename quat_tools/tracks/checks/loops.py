"""Cycles that jump, drift or stall at their seam."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ... import core
from ...core.arrays import length
from ..analysis import cycles
from ..model import KeyBatch, RotationType, Track
from .finding import Check, Finding, Kind, Remedy, Severity, Verdict

LOOP_SEAM = Kind("loop_seam", "loop seam")
FIX_LOOP = Remedy("LOOP", "Fix", "Keep turning evenly across the seam")
_error = partial(Verdict, LOOP_SEAM, Severity.ERROR, remedies=(FIX_LOOP,))
_DRIFTS_OFF = _error("drifts off on later cycles")
_STALLS = _error("loses {degrees} a frame of speed at the seam")
_GAP = "the loop {0}: its first and last pose are {degrees} apart"
_OPEN = Verdict(LOOP_SEAM, Severity.WARNING, _GAP)
# A smaller jump is lost in the motion, and a loop that is slower each frame has no speed to lose.
_VISIBLE_JUMP, _VISIBLE_SPEED = np.radians(1), np.radians(0.1)
# In frames: the stretch over which the speed at the seam is measured.
_MOMENT = 0.02


def looping(batch: KeyBatch) -> Iterator[tuple[Track, cycles.Cycle]]:
    # Asking Blender is the slow part, and a quaternion loop always needs its W curve to cycle.
    w_tells = batch.shared_frames and batch.type is RotationType.QUATERNION
    for track in batch.tracks:
        for curve in track.curves[:1] if w_tells else track.curves:
            if curve is not None and curve.modifiers:
                cycle = cycles.track_cycle(track)
                if cycle and cycle.repeats and track.keys.are_numbers:
                    yield track, cycle
                break


def seam_fault(track: Track, cycle: cycles.Cycle) -> tuple[Verdict, float] | None:
    """A fault that `with_even_seam` mends, and its angle."""
    if not cycles.ends_opposite(track, cycle):
        return None
    if cycle.offsets:
        return _DRIFTS_OFF, np.pi
    if not any(map(cycles.seam_is_automatic, track.playing.values())):
        return None
    wanted = float(length(cycles.seam_velocity(track, cycle)))
    poses = track.poses(np.repeat([cycle.start, cycle.end], 2) + _MOMENT * np.array([0, 1, -1, 0]))
    played = float(core.angle_between(poses[::2], poses[1::2]).min()) / _MOMENT
    return (_STALLS, wanted - played) if wanted > max(2 * played, _VISIBLE_SPEED) else None


def _find(batch: KeyBatch) -> Iterator[Finding]:
    for track, cycle in looping(batch):
        seam, jumps = (cycle.end, cycle.end), "REPEAT" in cycle.modes
        if fault := seam_fault(track, cycle):
            yield fault[0].on(track, seam, fault[1])
        # An offset is how angles keep turning, but quaternions do not add up.
        elif jumps or track.type is RotationType.QUATERNION:
            gap = cycles.seam_gap(track, cycle)
            if gap > _VISIBLE_JUMP:
                yield _OPEN.on(track, seam, gap, "jumps" if jumps else "drifts")


CHECK = Check(_find, (LOOP_SEAM,), judges_edits=True)
