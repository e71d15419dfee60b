"""Each check is a file that defines `CHECK`, together with its kinds, wording and remedies."""

from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module

from ..model import Track
from ..model.batch import chunks, key_batches
from . import games, pops
from .finding import Check, Finding, Kind
from .game_rows import in_runs
from .wobble import without_explained_wobbles

# Findings of equal rank are listed in this order.
_FILES = (
    "flips", "invalid_keys", "loops", "half_turns", "lengths", "gimbal", "wobble", "blends",
    "ignored", "muted", "pops", "jitter", "stale",
)  # fmt: skip
CHECKS: list[Check] = [import_module(f".{name}", __name__).CHECK for name in _FILES]
EDIT_CHECKS = [check for check in CHECKS if check.judges_edits]
# Playback finds this one, not the keys: see `blender/pose_flips`.
POSE_FLIP = Kind("pose_flip", "pose flip")
KINDS = [*(kind for check in CHECKS for kind in check.kinds), POSE_FLIP, *games.KINDS]


def checks_at(sensitivity: float, *, game: bool = False) -> list[Check]:
    """With this sensitivity to pops, and if `game`, with the check of clips for game engines."""
    checks = [pops.check_at(sensitivity) if check is pops.CHECK else check for check in CHECKS]
    return [*checks, games.CHECK] if game else checks


def findings_in(tracks: Iterable[Track], checks: Sequence[Check] = CHECKS) -> Iterator[Finding]:
    for chunk in chunks(tracks):
        for batch in key_batches(chunk):
            found = [f for check in checks if batch.type in check.types for f in check.find(batch)]
            found = without_explained_wobbles(pops.without_explained_pops(found))
            yield from in_runs(found) if games.CHECK in checks else found
