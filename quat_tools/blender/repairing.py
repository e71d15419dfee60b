"""Scan and repair the open file. Operators and commands both come through here."""

from collections.abc import Callable, Iterable

from ..tracks import checks
from ..tracks.findings import Finding
from ..tracks.repairs import Job, Options, Repair, Report
from ..tracks.track import Track
from .library import Library
from .scope import tracks_in
from .writing import write

Chooser = Callable[[Library], Iterable[Track]]


def in_scope(scope: str) -> Chooser:
    return lambda library: tracks_in(library, scope)


def scan(scope: str) -> list[Finding]:
    with Library() as library:
        return checks.scan(tracks_in(library, scope))


def repair(
    choose: Chooser,
    operation: Repair,
    options: Options | None = None,
    progress: Callable[[float], None] = lambda _fraction: None,
) -> Report:
    with Library() as library:
        job = Job(list(choose(library)), options or Options(), progress)
        operation(job)
        write(job.edits)
        return job.report()
