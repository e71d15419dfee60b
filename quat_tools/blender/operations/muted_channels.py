"""Turn on the muted curves of quaternions whose other curves play."""

import math
from collections import Counter
from collections.abc import Iterator

from ...tracks import checks
from ...tracks.checks.finding import Severity
from ...tracks.checks.muted import change_on_unmuting, muted_curves
from ...tracks.model import Track, counted, frame_text, in_degrees
from ...tracks.repairs.job import Progress
from ...tracks.repairs.report import Report
from ..fcurves.stored import stored
from ..reading import AnimationCache
from ..writing.transaction import Transaction
from .repairing import Chooser
from .turning_on import named, posing_kept_around, skips, write_edit


def unmute(choose: Chooser, _progress: Progress) -> Report:
    """Unmute the curves. No proof is needed: no key changes, and the pose is meant to move."""
    with AnimationCache() as cache:
        chosen = list(filter(muted_curves, choose(cache)))
        left = {track: reason for track in chosen if (reason := _refusal_reason(track))}
        tracks = [track for track in chosen if track not in left]
        curves = [curve for track in tracks for curve in muted_curves(track).values()]

        def turn_on(changes: Transaction) -> None:
            for curve in curves:
                changes.assign(stored(curve).fcurve, "mute", False)

        text, warnings = _summary(tracks, len(curves)), tuple(_hidden_error_warnings(tracks))
        report = Report(text, bool(tracks), len(chosen), skips(left), warnings=warnings)
        with posing_kept_around(cache, tracks):
            return report.warning_of(write_edit(cache, tracks, turn_on))


def _refusal_reason(track: Track) -> str:
    if not all(curve.finite for curve in muted_curves(track).values()):
        return "a muted key is not a number: delete that key first"
    return track.context.read_only_reason(track)


def _summary(tracks: list[Track], curve_count: int) -> str:
    if not tracks:
        return "Nothing was unmuted"
    changes = {track: change_on_unmuting(track) for track in tracks}
    worst = max(changes, key=changes.__getitem__)
    angle, frame = changes[worst]
    about = "" if all(track.context.rest_is_certain(track) for track in tracks) else "about "
    where = f" on {worst.target} in {worst.id.action}" if tracks[1:] else ""
    return (
        f"Unmuted {counted(curve_count, 'curve')} of {named(tracks)}; largest change "
        f"{about}{in_degrees(math.degrees(angle))}{where} at frame {frame_text(round(frame, 1))}"
    )


def _unmuted(track: Track) -> Track:
    curves = list(track.curves)
    for channel, curve in muted_curves(track).items():
        curves[channel] = playing = curve.edited()
        playing.muted_or_empty = False
    return track.with_curves(curves)


def _hidden_error_warnings(tracks: list[Track]) -> Iterator[str]:
    """Warn of errors, such as flips, that muting hid. They can be fixed once the curves play."""

    def errors(versions: list[Track]) -> Counter[tuple[object, str]]:
        found = checks.findings_in(versions, checks.EDIT_CHECKS)
        return Counter((f.track, f.kind.noun) for f in found if f.severity is Severity.ERROR)

    new = errors(list(map(_unmuted, tracks))) - errors(tracks)
    if nouns := Counter(noun for _, noun in new.elements()):
        counts = ", ".join(counted(count, noun) for noun, count in nouns.items())
        yield f"The muted curves hid {counts}: see Findings"
