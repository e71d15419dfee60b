"""Fix Loops: keep a full turn turning across the seam."""

from functools import partial

from ..checks.loops import LOOP_SEAM, looping, seam_fault
from ..editing.seams import with_even_seam
from ..model import RotationType
from .job import Job


def fix_loops(job: Job) -> None:
    for batch in job.key_batches([RotationType.QUATERNION]):
        for track, cycle in looping(batch):
            if seam_fault(track, cycle):
                job.attempt(track, partial(with_even_seam, cycle=cycle), [LOOP_SEAM.noun])
