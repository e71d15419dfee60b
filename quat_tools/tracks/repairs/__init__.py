"""Every repair is a function that adds its edits to a `Job`."""

from .blends import fix_blends
from .flips import fix_flips
from .job import Job, Repair
from .loops import fix_loops

# Blends come last, because each of the others can change the sign that a track ends on.
SAFE_REPAIRS: tuple[Repair, ...] = (fix_flips, fix_loops, fix_blends)


def fix_all(job: Job) -> None:
    job.shorten_blends = True
    for repair in SAFE_REPAIRS:
        repair(job)
