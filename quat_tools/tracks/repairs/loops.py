"""Fix Loops: keep a full turn turning across the seam."""

from collections.abc import Iterable
from functools import partial

from ..analysis import cycles
from ..checks.loops import LOOP_SEAM, looping, marked_loops, seam_fault
from ..editing.seams import with_even_seam
from ..model import RotationType, Track
from .ignoring import ignored_findings
from .job import Job


def fix_loops(job: Job) -> None:
    """Only the errors, which are those of Cycles modifiers."""
    for batch in job.key_batches([RotationType.QUATERNION]):
        _mend(job, looping(batch))


def fix_loops_and_eases(job: Job) -> None:
    """Also full turns that ease at the seam of an action marked Cyclic Animation."""
    fix_loops(job)
    for batch in job.key_batches([RotationType.QUATERNION, RotationType.EULER]):
        _mend(job, marked_loops(batch))


def _mend(job: Job, loops: Iterable[tuple[Track, cycles.Cycle]]) -> None:
    for track, cycle in loops:
        if seam_fault(track, cycle) and not ignored_findings(job, track, [LOOP_SEAM]):
            job.attempt(track, partial(with_even_seam, cycle=cycle), [LOOP_SEAM.noun])
