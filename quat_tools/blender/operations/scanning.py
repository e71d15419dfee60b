"""Run the checks on the open file. The sidebar and the commands both come through here."""

from collections import deque
from collections.abc import Iterable, Iterator

from ...tracks.checks import checks_at, findings_in
from ...tracks.checks.finding import Finding
from ...tracks.model import Track, TrackId
from ...tracks.model.batch import BATCH_KEYS, chunks
from ...tracks.pops.jumps import DEFAULT_SENSITIVITY
from ..reading import AnimationCache
from ..reading.scope import track_ids_in
from .ignoring import SortedFindings, sort_out
from .unkeyed_bones import clip_findings


class Scan:
    """Can be done a little at a time. Between steps it holds only names, so it survives an undo."""

    def __init__(self, tracks: Iterable[TrackId]) -> None:
        self.waiting = deque(tracks)

    def next_tracks(self, cache: AnimationCache, keys: int = BATCH_KEYS) -> list[Track]:
        """They have about this many keys in all."""
        return next(chunks(self._tracks(cache), keys), [])

    def _tracks(self, cache: AnimationCache) -> Iterator[Track]:
        while self.waiting:
            if track := cache.read(self.waiting.popleft()):
                yield track


def scan(scope: str, *, game: bool = False) -> list[Finding]:
    """Those that the user has not ignored."""
    return scan_all(scope, game=game).listed


def scan_all(scope: str, *, game: bool = False) -> SortedFindings:
    """All at once, worst first. `game` adds the checks of clips for game engines."""
    checks = checks_at(DEFAULT_SENSITIVITY, game=game)
    with AnimationCache() as cache:
        running = Scan(track_ids_in(cache, scope))
        findings = clip_findings(cache, scope) if game else []
        while running.waiting:
            findings += findings_in(running.next_tracks(cache), checks)
        return sort_out(cache, sorted(findings, key=Finding.rank))
