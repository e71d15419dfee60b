"""No repair may leave an error where there was none: the next repair would act on it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np

from .. import checks
from ..curve import SAME_FRAME
from ..findings import Finding, Severity
from ..forms import Form
from ..track import Track
from ..uses import TrackId
from ..wording import NOUNS, frames_text


def new_errors(edits: Mapping[Track, Track]) -> dict[Track, str]:
    """The originals whose edits have an error on frames that had none, each with the reason."""
    suspects = {old: new for old, new in edits.items() if not _turns_the_short_way(new)}
    after = _errors(suspects.values())
    before = _errors(old for old, new in suspects.items() if new.id in after)
    found = {}
    for old, new in suspects.items():
        for error in after.get(new.id, ()):
            if not any(_overlap(error, known) for known in before[old.id]):
                frames = frames_text(error.start, error.end)
                found[old] = (
                    f"the motion at {frames} would then count as an error ({NOUNS[error.kind]}): "
                    "if a turn there is meant, use Keep This Turn on it first"
                )
    return found


def _turns_the_short_way(track: Track) -> bool:
    """A shortcut for most edits, which would otherwise cost a whole scan."""
    if track.form is not Form.QUATERNION or not (first := track.shared_frames) or first.modifiers:
        return False
    values = np.array([curve.values for curve in track.playing.values()])
    return bool(np.einsum("cn,cn->n", values[:, 1:], values[:, :-1]).min(initial=1) > 0)


def _errors(tracks: Iterable[Track]) -> dict[TrackId, list[Finding]]:
    found = defaultdict(list)
    for finding in checks.findings_in(tracks, checks.KEY_CHECKS):
        if finding.severity is Severity.ERROR:
            found[finding.track].append(finding)
    return found


def _overlap(first: Finding, second: Finding) -> bool:
    shared = min(first.end, second.end) - max(first.start, second.start)
    return shared > SAME_FRAME or (first.kind is second.kind and first.start == second.start)
