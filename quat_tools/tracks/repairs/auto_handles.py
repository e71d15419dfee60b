"""Back to Auto Handles: return rebuilt tracks to ordinary editing."""

from functools import partial

import numpy as np

from ...core.arrays import Mask
from ..analysis import cycles
from ..editing.seams import with_even_seam
from ..fitting.rebuilt import placed_by_rebuild
from ..model import Curve, Handle, Track, counted
from ..model.curve import HANDLE_TYPES, SAME_FRAME
from .job import Job
from .report import Tally


def _with_auto_handles(track: Track, placed: Mask) -> Track:
    def automatic(curve: Curve) -> Curve:
        own = placed[:, track.keys.times.searchsorted(curve.times - SAME_FRAME)]
        types = np.where(own, np.uint8(Handle.AUTO_CLAMPED), [curve[name] for name in HANDLE_TYPES])
        return curve.edited(**dict(zip(HANDLE_TYPES, types, strict=True)))

    result = track.map_curves(automatic)
    cycle = cycles.track_cycle(result)
    if cycle and not cycle.offsets and cycles.ends_opposite(result, cycle):
        return with_even_seam(result, cycle)
    return result


def back_to_auto_handles(job: Job) -> None:
    for track in job.tracks:
        if (placed := placed_by_rebuild(track)) is not None and placed.any():
            job.attempt(track, partial(_with_auto_handles, placed=placed))
    job.summarize = _summary


def _summary(tally: Tally) -> str:
    if tally.edited:
        return f"Gave {counted(len(tally.edited), 'track')} automatic handles"
    return "Nothing was changed" if tally.left else "No rebuilt track here"
