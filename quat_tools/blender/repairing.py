"""Scan and repair the open file. Operators and commands both come through here."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack

from ..tracks import checks
from ..tracks.findings import Finding
from ..tracks.repairs import Job, Options, Repair, Report
from ..tracks.repairs.new_errors import new_errors
from ..tracks.track import Track
from .library import Library
from .posing import posing_kept
from .proof import Proposal, find_damage
from .scope import tracks_in
from .slots import slot_of
from .writing import write

Chooser = Callable[[Library], Iterable[Track]]


def in_scope(scope: str, *, with_strips: bool = False) -> Chooser:
    return lambda library: tracks_in(library, scope, with_strips=with_strips)


def scan(scope: str) -> list[Finding]:
    with Library() as library:
        return checks.scan(tracks_in(library, scope))


def repair(
    choose: Chooser,
    operation: Repair,
    options: Options | None = None,
    progress: Callable[[float], None] = lambda _fraction: None,
) -> Report:
    """Plan the edits, prove them, and write those that pass.

    When a track is taken back, the plan is made again with that track pinned to its numbers. A
    blend may then be mended from its other side, and a rebuild may leave the keys' length alone.
    """
    with Library() as library, ExitStack() as afterwards:
        tracks = list(choose(library))
        pinned: dict[Track, str] = {}
        refused: dict[Track, str] = {}
        proven: set[Track] = set()
        while True:
            job = Job(tracks, options or Options(), progress, pinned, dict(refused))
            operation(job)
            if not pinned:
                owners = {o: None for track in job.edits for o in slot_of(track).owners}
                paths = {track.path for track in job.edits}
                afterwards.enter_context(posing_kept(library, owners, paths))
            unproven = {old: new for old, new in job.edits.items() if old not in proven}
            harm = new_errors(unproven)
            if not harm:
                harm = dict(_damage(library, unproven, shorten_blends=job.shorten_blends))
                # Tracks in an NLA stack are planned together, so their edits may yet change.
                proven |= {t for t in unproven if t not in harm and not slot_of(t).stacked_owners}
            if not harm:
                # The report compares with the stored curves, so it comes before they are written.
                report = job.report()
                write(job.edits)
                return report
            for track, reason in harm.items():
                (refused if track in pinned else pinned)[track] = reason


def _damage(
    library: Library, edits: Mapping[Track, Track], *, shorten_blends: bool
) -> Iterator[tuple[Track, str]]:
    proposals = [Proposal({original: edited}) for original, edited in edits.items()]
    for proposal, reason in find_damage(library, proposals, shorten_blends=shorten_blends).items():
        yield from ((original, reason) for original in proposal.edits)
