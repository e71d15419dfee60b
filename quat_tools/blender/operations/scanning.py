"""Run the checks on the open file. The sidebar and the commands both come through here."""

from collections import deque
from collections.abc import Iterable, Iterator

from ...tracks.checks import findings_in
from ...tracks.checks.finding import Finding
from ...tracks.model import Track, TrackId
from ...tracks.model.batch import BATCH_KEYS, chunks
from ..reading import AnimationCache
from ..reading.scope import track_ids_in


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


def scan(scope: str) -> list[Finding]:
    """All at once, worst first."""
    with AnimationCache() as cache:
        running = Scan(track_ids_in(cache, scope))
        findings: list[Finding] = []
        while running.waiting:
            findings += findings_in(running.next_tracks(cache))
    return sorted(findings, key=Finding.rank)
