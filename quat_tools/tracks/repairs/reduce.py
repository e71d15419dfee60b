"""Reduce Keys."""

from .job import Job


def reduce_keys(job: Job) -> None:
    raise NotImplementedError
