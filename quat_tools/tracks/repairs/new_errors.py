"""No repair may leave an error where there was none: the next repair would act on it."""

import math
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping

import numpy as np

from .. import checks
from ..analysis.blends import partner_of
from ..checks.blends import long_way
from ..checks.finding import Finding, Severity
from ..flips.intent import WIDEST_TURN
from ..model import RotationType, Track, TrackId, frames_text, in_degrees
from ..model.curve import SAME_FRAME
from ..model.rotation_type import is_number, key_lengths


def new_errors(edits: Mapping[Track, Track], clean: Container[Track] = ()) -> dict[Track, str]:
    """The originals whose edits have an error on frames that had none, each with the reason.

    The keys of the edited tracks in `clean` are known to have none, and are not checked.
    """
    unsure = {old: new for old, new in edits.items() if new not in clean}
    return new_key_errors(unsure) | dict(_new_blend_errors(edits))


def _new_blend_errors(edits: Mapping[Track, Track]) -> Iterator[tuple[Track, str]]:
    """Mending a flip inside a fade can leave that fade to go the long way."""
    blended = {o: new for o, new in edits.items() if not new.new_mode and o.context.blends(o)}
    by_id = {old.id: new for old, new in blended.items()}
    for old, new in blended.items():
        for blend in old.context.blends(old):
            after = long_way(new, partner_of(old, blend, by_id), blend)
            if after and after[0] > WIDEST_TURN:
                before = long_way(old, partner_of(old, blend, {}), blend)
                if not before or before[0] <= WIDEST_TURN:
                    frames = frames_text(*(round(frame) for frame in blend.scene_frames))
                    degrees = in_degrees(math.degrees(after[0]))
                    yield old, f"its NLA blend at frames {frames} would then turn {degrees}"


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
