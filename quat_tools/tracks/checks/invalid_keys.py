"""Keys that are not rotations."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ..model import KeyBatch
from .finding import Check, Finding, Kind, Severity, Verdict

INVALID_KEY = Kind("invalid_key", "invalid key")
_error = partial(Verdict, INVALID_KEY, Severity.ERROR)
_ZERO = _error("the key is all zeros, which plays as a half turn about X; key the pose again")
_NO_VALUE = _error("the key is not a number; key the pose again")
_NO_FRAME = _error("a key's frame is not a number; delete that key")


def _find(batch: KeyBatch) -> Iterator[Finding]:
    for track, time, is_zero in batch.invalid:
        yield (_ZERO if is_zero else _NO_VALUE).on(track, (time, time), np.pi)
    for track in () if batch.shared_frames else batch.tracks:
        if not all(np.isfinite(curve.times).all() for curve in track.playing.values()):
            yield _NO_FRAME.on(track, (0, 0), np.pi)


CHECK = Check(_find, (INVALID_KEY,), judges_edits=True)
