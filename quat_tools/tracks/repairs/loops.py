"""Fix Loops: keep a full turn turning across the seam."""

from ..checks.loops import looping, seam_fault
from ..cycles import with_even_seam
from ..forms import Form
from ..respell import require_editable, require_unread
from ..track import RefusalError
from .job import Job


def fix_loops(job: Job) -> None:
    for table in job.tables([Form.QUATERNION]):
        for track, cycle in looping(table):
            if seam_fault(track, cycle):
                try:
                    require_editable(track)
                    if cycle.offsets:
                        require_unread(track)
                except RefusalError as refusal:
                    job.skip(track, refusal)
                else:
                    job.replace(track, with_even_seam(track, cycle))
                    job.fixed["loop seam"] += 1
