"""Fix Pops."""

from .job import Job


def fix_pops(job: Job, *, baked_spins: bool = False) -> None:
    raise NotImplementedError
