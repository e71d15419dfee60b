"""Denoise."""

from .job import Job


def denoise(job: Job, *, strength: float = 1.0) -> None:
    raise NotImplementedError
