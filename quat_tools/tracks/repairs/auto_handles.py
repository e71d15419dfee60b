"""Back to Auto Handles: return rebuilt tracks to ordinary editing."""

import numpy as np

from .. import cycles
from ..curve import ALIGNED, AUTO_CLAMPED, BREAKDOWN, FREE, HANDLE_TYPES, Curve
from ..track import Track
from ..wording import counted
from .job import Job


def _looks_rebuilt(track: Track) -> bool:
    """Hand-made Free handles are the animator's work, and do not sit at thirds on every channel."""
    if not track.playing:
        return False
    model = next(iter(track.playing.values()))
    for curve in track.playing.values():
        free = (curve["handle_right_type"] == FREE) & (curve["handle_left_type"] == FREE)
        reach = curve["handle_right"][:, 0] - curve.times
        at_thirds = np.isclose(3 * reach[:-1], np.diff(curve.times), rtol=0.02)
        # Retiming moves the thirds, but leaves every channel's handles equally long.
        retimed = np.array_equal(curve["handle_right"][:, 0], model["handle_right"][:, 0])
        if not (
            (free[:-1] & at_thirds).any() or (free.any() and retimed and len(track.playing) > 1)
        ):
            return False
    return True


def _automatic(curve: Curve) -> Curve:
    added = curve["type"] == BREAKDOWN
    placed = {
        name: (curve[name] == FREE) | (added & (curve[name] == ALIGNED)) for name in HANDLE_TYPES
    }
    return curve.edited(
        **{n: np.where(placed[n], np.uint8(AUTO_CLAMPED), curve[n]) for n in HANDLE_TYPES}
    )


def _with_auto_handles(track: Track) -> Track:
    result = track.map_curves(_automatic)
    cycle = cycles.track_cycle(result)
    if cycle and not cycle.offsets and cycles.ends_opposite(result, cycle):
        return cycles.with_even_seam(result, cycle)
    return result


def back_to_auto_handles(job: Job) -> None:
    for track in filter(_looks_rebuilt, job.tracks):
        job.attempt(track, _with_auto_handles)
    job.result = (
        f"Gave {counted(len(job.edits), 'track')} automatic handles"
        if job.edits
        else "No rebuilt track here"
    )
