"""Quaternions with only some of their curves muted. The others then no longer mean a pose."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ... import core
from ..model import Curve, KeyBatch, RotationType, Track, to_quaternions
from ..model.frames import whole_frames
from .finding import Check, Finding, Kind, Remedy, Severity, Verdict
from .ignored import is_ignored

MUTED_CHANNEL = Kind("muted_channel", "muted channel", is_shaded=False)
UNMUTE = Remedy(
    "UNMUTE", "Unmute", "Turn the muted rotation curves back on, so that all of them play"
)
_verdict = partial(Verdict, MUTED_CHANNEL, remedies=(UNMUTE,))
_MUTED = "{0} muted, which blocks Rebuild; unmuting turns it by "
_SHOWS = _verdict(Severity.WARNING, _MUTED + "up to {degrees}")
_UNSEEN = _verdict(Severity.NOTE, _MUTED + "only {degrees}")
_DEPENDS = _verdict(Severity.WARNING, _MUTED + "about {degrees}, depending on what else plays")
_VISIBLE_CHANGE = np.radians(1)
# Whole frames are thinned out beyond this many. Every key still counts.
_MOST_FRAMES = 500


def muted_curves(track: Track) -> dict[int, Curve]:
    """By channel, those that have keys; none unless other curves of the quaternion play."""
    if track.type is not RotationType.QUATERNION or not track.playing:
        return {}
    curves = enumerate(track.curves)
    muted = {i: c for i, c in curves if c is not None and c.muted_or_empty and len(c.co)}
    return {} if muted and is_ignored(track) else muted


def change_on_unmuting(track: Track) -> tuple[float, float]:
    """The largest angle between what plays and what would, and the frame at which it is."""
    muted = muted_curves(track)
    times = np.concatenate([track.keys.times, *(curve.times for curve in muted.values())])
    times = times[np.isfinite(times)] if np.isfinite(times).any() else np.zeros(1)
    times = np.union1d(times, whole_frames(times.min(), times.max(), _MOST_FRAMES))
    now = track.sample(times)
    unmuted = now.copy()
    for channel, curve in muted.items():
        unmuted[channel] = curve.evaluate(times)
    numbers = (np.nan_to_num(values, posinf=0, neginf=0) for values in (now, unmuted))
    change = core.angle_between(*(to_quaternions(values, track.mode) for values in numbers))
    return float(change.max()), float(times[change.argmax()])


def _named(channels: list[int]) -> str:
    """As in "W is", or "X, Y and Z are"."""
    *others, last = ("WXYZ"[channel] for channel in channels)
    return f"{', '.join(others)} and {last} are" if others else f"{last} is"


def _find(batch: KeyBatch) -> Iterator[Finding]:
    for track in () if batch.shared_frames else batch.tracks:
        if muted := muted_curves(track):
            change, frame = change_on_unmuting(track)
            verdict = _SHOWS if change > _VISIBLE_CHANGE else _UNSEEN
            if not track.context.rest_is_certain(track):
                verdict = _DEPENDS
            yield verdict.on(track, (frame, frame), change, _named(list(muted)))


CHECK = Check(_find, (MUTED_CHANNEL,), [RotationType.QUATERNION])
