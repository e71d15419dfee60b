"""What a track or a request has to be like before work on it starts, and an edit afterwards."""

import numpy as np

from ... import core
from ...core.arrays import Array
from ..model import SAME_POSE, TURN, RefusalError, Track, frame_text
from ..model.curve import SAME_FRAME, in_order
from ..model.rotation_type import is_valid, key_lengths
from . import cycles

# Too small to see even at the end of a long limb.
DEFAULT_TOLERANCE = float(np.radians(0.05))
# Blender's 32 bits hold a pose no more finely than this.
FINEST_TOLERANCE = float(np.radians(0.001))
MOST_TURNS, MOST_TURNS_IN_ALL = 500, 10_000
# A limit that the user types arrives rounded to 32 bits. This share, or part of a turn, covers it.
_TYPED = 1e-3
_USE_CYCLES = "use a Cycles modifier"
NOT_A_NUMBER = "a key is not a number: key that pose again first"
MUTED_OR_EMPTY = "a channel is muted or has no keys, and its curve would be lost"


def require_sane_tolerance(tolerance: float) -> None:
    if not tolerance >= FINEST_TOLERANCE * (1 - _TYPED):
        raise RefusalError("A tolerance under 0.001° is finer than Blender stores: raise it")


def require_sane_spin(steps: Array) -> None:
    """Every half turn needs a key, so these limits bound the keys that one track can gain."""
    turns = np.abs(steps) / TURN
    if turns.max(initial=0) > MOST_TURNS + _TYPED:
        raise RefusalError(f"it spins over {MOST_TURNS} turns between two keys: {_USE_CYCLES}")
    if turns[turns > 1].sum() > MOST_TURNS_IN_ALL:
        raise RefusalError(f"it spins over {MOST_TURNS_IN_ALL:,} turns in all: {_USE_CYCLES}")


def require_fittable(track: Track) -> None:
    if track.known_mode is None:
        raise RefusalError("its Euler order is unknown: assign the action to one rig")
    for curve in track.curves:
        if curve is not None and curve.muted_or_empty:
            raise RefusalError(MUTED_OR_EMPTY)
        if curve is not None and not curve.finite:
            raise RefusalError(NOT_A_NUMBER)
    for curve in [track.first_curve] if track.shared_frames else track.playing.values():
        if not in_order(curve.times, SAME_FRAME):
            frame = frame_text(float(curve.times[np.diff(curve.times).argmin() + 1]))
            raise RefusalError(f"keys are doubled or out of order at frame {frame}: delete one")
    if None in track.curves and not track.context.rest_is_certain(track):
        raise RefusalError("a channel has no keys, and differs from use to use")
    if not is_valid(key_lengths(track.keys.values), track.type).all():
        fault = "all zeros" if track.keys.are_numbers else "not a number"
        raise RefusalError(f"a key is {fault}: key that pose again first")


def require_same_poses(before: Track, after: Track, times: Array) -> None:
    """For frames outside the keys, where no repair is safe by construction."""
    with np.errstate(invalid="ignore"):
        changed = core.angle_between(before.poses(times), after.poses(times)) > SAME_POSE
    if changed.any():
        raise RefusalError(
            "its channels repeat differently, so it would play other poses outside its keys"
        )


def require_same_cycles(before: Track, after: Track) -> None:
    """Only the cycles that can play count. A change on the others is reported."""
    require_same_poses(before, after, cycles.played_later_times(before))
