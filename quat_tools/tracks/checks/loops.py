"""Cycles that jump, drift or stall at their seam."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, compress

import numpy as np

from ... import core
from ...core.arrays import length
from ..analysis import cycles
from ..model import KeyBatch, RotationType, Track
from .finding import Check, Finding, Kind, Remedy, Severity, Verdict
from .ignored import is_ignored

LOOP_SEAM = Kind("loop_seam", "loop seam")
FIX_LOOP = Remedy("LOOP", "Fix", "Keep turning evenly across the seam")
_error = partial(Verdict, LOOP_SEAM, Severity.ERROR, remedies=(FIX_LOOP,))
_DRIFTS_OFF = _error("drifts off on later cycles")
_STALLS = _error("loses {degrees} a frame of speed at the seam")
# Without a Cycles modifier Blender shows the ease at both ends, so it may be meant.
_EASES = replace(_STALLS, severity=Severity.WARNING)
_GAP = "the loop {0}: its first and last pose are {degrees} apart"
_OPEN = Verdict(LOOP_SEAM, Severity.WARNING, _GAP)
# A smaller jump is lost in the motion, and a loop that is slower each frame has no speed to lose.
_VISIBLE_JUMP, _VISIBLE_SPEED = np.radians(1), np.radians(0.1)
# In frames: the stretch over which the speed at the seam is measured.
_MOMENT = 0.02


def _with_unequal_ends(batch: KeyBatch) -> Iterable[Track]:
    """A loop that ends on the very numbers with which it starts has no fault at its seam."""
    if not batch.shared_frames or batch.invalid:
        return batch.tracks
    bounds = batch.bounds
    differ = np.any(batch.values[:, bounds[:-1]] != batch.values[:, bounds[1:] - 1], axis=0)
    return compress(batch.tracks, differ.tolist())


def looping(batch: KeyBatch) -> Iterator[tuple[Track, cycles.Cycle]]:
    """The tracks that Cycles modifiers repeat, and whose seam may be at fault."""
    # Asking Blender is the slow part, and a quaternion loop always needs its W curve to cycle.
    w_tells = batch.shared_frames and batch.type is RotationType.QUATERNION
    for track in _with_unequal_ends(batch):
        for curve in track.curves[:1] if w_tells else track.curves:
            if curve is not None and curve.modifiers:
                cycle = cycles.track_cycle(track)
                if cycle and cycle.repeats and track.keys.are_numbers:
                    yield track, cycle
                break


def marked_loops(batch: KeyBatch) -> Iterator[tuple[Track, cycles.Cycle]]:
    for track in batch.tracks:
        cycle = cycles.marked_cycle(track)
        if cycle and track.playing and track.keys.are_numbers and not is_ignored(track):
            yield track, cycle


def _speed_to_keep(track: Track, cycle: cycles.Cycle) -> float:
    """At the seam of a loop that makes a full turn, and 0 for any other."""
    if cycle.is_marked:
        if cycles.has_cycles(track) or not cycles.spans(track.keys.times, cycle):
            return 0
        if track.type is RotationType.EULER and cycles.closes(track, cycle):
            return float(length(cycles.spinning_slopes(track, cycle)))
    is_full_turn = cycles.ends_opposite(track, cycle)
    return float(length(cycles.seam_velocity(track, cycle))) if is_full_turn else 0


def seam_fault(track: Track, cycle: cycles.Cycle) -> tuple[Verdict, float] | None:
    """A fault that `with_even_seam` mends, and its angle."""
    if cycle.offsets:
        return (_DRIFTS_OFF, np.pi) if cycles.ends_opposite(track, cycle) else None
    wanted = _speed_to_keep(track, cycle)
    if not (wanted and any(cycles.seam_is_automatic(c, cycle) for c in track.playing.values())):
        return None
    poses = track.poses(np.repeat([cycle.start, cycle.end], 2) + _MOMENT * np.array([0, 1, -1, 0]))
    played = float(core.angle_between(poses[::2], poses[1::2]).min()) / _MOMENT
    verdict = _EASES if cycle.is_marked else _STALLS
    return (verdict, wanted - played) if wanted > max(2 * played, _VISIBLE_SPEED) else None


def _finding(track: Track, cycle: cycles.Cycle) -> Finding | None:
    seam, jumps = (cycle.end, cycle.end), "REPEAT" in cycle.modes
    if fault := seam_fault(track, cycle):
        return fault[0].on(track, seam, fault[1])
    # An offset is how angles keep turning, but quaternions do not add up.
    if jumps or track.type is RotationType.QUATERNION:
        gap = cycles.seam_gap(track, cycle)
        if gap > _VISIBLE_JUMP:
            return _OPEN.on(track, seam, gap, "jumps" if jumps else "drifts")
    return None


def _find(batch: KeyBatch) -> Iterator[Finding]:
    """One finding for a track, though it may loop both ways."""
    faulty = set()
    for track, cycle in chain(looping(batch), marked_loops(batch)):
        if track not in faulty and (finding := _finding(track, cycle)):
            faulty.add(track)
            yield finding


CHECK = Check(_find, (LOOP_SEAM,), judges_edits=True)
