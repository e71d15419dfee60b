"""Every repair is a function that adds its edits to a `Job`."""

from ..checks.blends import FIX_BLEND
from ..checks.finding import Severity, Verdict
from ..checks.flips import FIX_FLIP
from ..checks.loops import FIX_LOOP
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


def is_for_fix_all(verdict: Verdict) -> bool:
    """Whether `fix_all`, with its default options, repairs the findings that have this verdict."""
    is_loop_error = FIX_LOOP in verdict.remedies and verdict.severity is Severity.ERROR
    return is_loop_error or FIX_FLIP in verdict.remedies or FIX_BLEND in verdict.remedies
