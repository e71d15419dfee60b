"""Back to Auto Handles: return rebuilt tracks to ordinary editing."""

from functools import partial

import numpy as np

from ...core.arrays import Mask
from ..analysis import cycles
from ..editing.keys import restore_all_auto_handles
from ..editing.seams import with_even_seam
from ..fitting.rebuilt import placed_by_rebuild
from ..live.drafts import with_kept_segments, with_key_types, with_unchanged_curves_of
from ..live.reconcile import reconcile
from ..live.turns import kept_turns
from ..model import Curve, Handle, KeyType, Track, counted
from ..model.curve import HANDLE_TYPES, SAME_FRAME
from ..model.record import Record
from .job import Job
from .report import Tally


def _as_before_rebuild(track: Track, record: Record) -> Track:
    """The animator's own keys. Added keys stay, as breakdowns, only where they carry a turn."""
    own = reconcile(track, record)
    result = source = own.source
    if len(carrying := kept_turns(own)):
        result = restore_all_auto_handles(with_kept_segments(source, own.keyed, carrying), source)
        result = with_key_types(result, source, KeyType.BREAKDOWN)
    return with_unchanged_curves_of(track, result)


def _with_auto_handles(track: Track, placed: Mask) -> Track:
    """Make the `placed` handles automatic, in a track that 0.1.0 rebuilt and left no record of."""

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
        if record := track.context.record(track):
            if job.attempt(track, partial(_as_before_rebuild, record=record)):
                job.records[track] = None
        elif fault := track.context.record_fault(track):
            job.refused[track] = f"the record of its rebuild {fault}"
        elif (placed := placed_by_rebuild(track)) is not None and placed.any():
            job.attempt(track, partial(_with_auto_handles, placed=placed))
    job.summarize = partial(_summary, released=len(job.records))


def _summary(tally: Tally, released: int) -> str:
    if count := max(len(tally.edited), released):
        return f"Returned {counted(count, 'track')} to ordinary editing"
    return "Nothing was changed" if tally.left else "No rebuilt track here"
