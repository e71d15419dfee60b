"""Every repair is a function that adds its edits to a `Job`."""

from collections.abc import Callable

from .blends import fix_blends
from .flips import fix_euler, fix_flips, fix_signs
from .job import Job, Options
from .loops import fix_loops
from .report import Report

Repair = Callable[[Job], None]


# Blends come last, because each of the others can change the sign that a track ends on.
SAFE_REPAIRS: tuple[Repair, ...] = (fix_flips, fix_loops, fix_blends)


def fix_all(job: Job) -> None:
    job.shorten_blends = True
    for repair in SAFE_REPAIRS:
        repair(job)


__all__ = [
    "Job",
    "Options",
    "Repair",
    "Report",
    "fix_all",
    "fix_blends",
    "fix_euler",
    "fix_flips",
    "fix_loops",
    "fix_signs",
]
