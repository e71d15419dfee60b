"""Fix Loops: keep a full turn turning across the seam."""

from functools import partial

from ..checks.loops import looping, seam_fault
from ..cycles import with_even_seam
from ..forms import Form
from .job import Job


def fix_loops(job: Job) -> None:
    for table in job.tables([Form.QUATERNION]):
        for track, cycle in looping(table):
            if seam_fault(track, cycle):
                job.attempt(track, partial(with_even_seam, cycle=cycle), ["loop seam"])
