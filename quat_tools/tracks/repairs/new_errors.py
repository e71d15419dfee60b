"""No repair may leave an error where there was none: the next repair would act on it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np

from .. import checks
from ..checks.finding import Finding, Severity
from ..model import RotationType, Track, TrackId, frames_text
from ..model.curve import SAME_FRAME
from ..model.rotation_type import is_number, key_lengths


def new_key_errors(edits: Mapping[Track, Track]) -> dict[Track, str]:
    suspects = {old: new for old, new in edits.items() if not takes_short_steps(new)}
    after = _errors(suspects.values())
    before = _errors(old for old, new in suspects.items() if new.id in after)
    found = {}
    for old, new in suspects.items():
        for error in after.get(new.id, ()):
            if not any(_overlap(error, known) for known in before[old.id]):
                frames = frames_text(error.start, error.end)
                found[old] = (
                    f"the motion at {frames} would then count as an error ({error.kind.noun}): "
                    "if a turn there is meant, use Keep This Turn on it first"
                )
    return found


def takes_short_steps(track: Track) -> bool:
    """True only if the keys can hold no error. For most edits this spares a whole scan."""
    if track.type is RotationType.AXIS_ANGLE or not track.shared_frames or track.has_modifiers:
        return False
    values = np.array([curve.values for curve in track.playing.values()])
    if not is_number(key_lengths(values)).all():
        return False
    if track.type is RotationType.EULER:
        return bool(np.abs(np.diff(values)).max(initial=0) < np.pi / 2)
    return bool(np.einsum("cn,cn->n", values[:, 1:], values[:, :-1]).min(initial=1) > 0)


def _errors(tracks: Iterable[Track]) -> dict[TrackId, list[Finding]]:
    found = defaultdict(list)
    for finding in checks.findings_in(tracks, checks.EDIT_CHECKS):
        if finding.severity is Severity.ERROR:
            found[finding.track].append(finding)
    return found


def _overlap(first: Finding, second: Finding) -> bool:
    shared = min(first.end, second.end) - max(first.start, second.start)
    return shared > SAME_FRAME or (first.kind == second.kind and first.start == second.start)
