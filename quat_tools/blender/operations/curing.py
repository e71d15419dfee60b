"""Try the cures for a flip off to the side, and apply one that has passed."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ...tracks.analysis.jumps import angles
from ...tracks.model import RefusalError, counted, in_degrees
from ...tracks.repairs.job import Progress
from ...tracks.repairs.report import Report
from ..playing.dependants import Dependants
from ..pose_flips.cures import Cure, cures_for
from ..pose_flips.flip import ADJOINING, OVERLAPPING, Cause, Offer, PoseFlip, joined, unmatched
from ..pose_flips.plays import Play, action_plays, scene_plays
from ..pose_flips.search import search
from ..reading import AnimationCache
from ..reading.ids import find_owner
from ..reading.rigging import is_rigged
from ..writing.transaction import transaction
from ..writing.trial import trial
from .playback import Playback, Work, finish, undisturbed

# Frames compared at a time, and frames on each side of a flip for a first try.
_FRAMES_AT_A_TIME, _FIRST_TRY_MARGIN = 250, 3
# The angles are 32-bit.
_NO_CHANGE = 0.1


class _Outcome(NamedTuple):
    gone: list[PoseFlip]
    degrees: float
    """The most by which anything turns on other frames."""

    def cures(self, flip: PoseFlip) -> bool:
        return not unmatched([flip], self.gone, OVERLAPPING)


def with_cures(playback: Playback) -> Work[Playback]:
    """Gives each flip the first of its cause's cures that passes."""
    flips = list(playback.flips)
    causes = list(dict.fromkeys(flip.cause for flip in flips))
    for done, cause in enumerate(causes):
        for label in [cure.label for cure in cures_for(cause)]:
            uncured = {n: f for n, f in enumerate(flips) if f.cause == cause and not f.cure}
            outcome = yield from _trying(list(uncured.values()), label, done / len(causes))
            for place, flip in uncured.items():
                if outcome and outcome.cures(flip):
                    flips[place] = flip._replace(cure=Offer(label, outcome.degrees))
    return playback._replace(flips=flips)


def apply_cure(flip: PoseFlip, progress: Progress) -> tuple[Report, list[PoseFlip]]:
    """Apply it if it still passes, since the rig may have changed. Also gives the flips cured."""
    assert flip.cure is not None
    label = flip.cure.label
    outcome = finish(_trying([flip], label, 0), progress)
    if outcome is None or not outcome.cures(flip):
        raise RefusalError(f"{label} no longer cures this flip: check the playback again")
    with undisturbed(), transaction() as changes:
        _cure(flip.cause, label).apply(changes)
    gone = counted(len(outcome.gone), "flip")
    result = f"{label} on {flip.cause.owner.name} cured {gone}. {change_text(outcome.degrees)}"
    return Report(result, changed=True), outcome.gone


def change_text(degrees: float, angle: Callable[[float], str] = in_degrees) -> str:
    if degrees < _NO_CHANGE:
        return "No other frame changes"
    return f"Other frames change by up to {angle(degrees)}"


def _cure(cause: Cause, label: str) -> Cure:
    for cure in cures_for(cause):
        if cure.label == label:
            return cure
    raise RefusalError(f"{cause.name} has changed since the check: check the playback again")


def _trying(flips: list[PoseFlip], label: str, progress: float) -> Work[_Outcome | None]:
    """Play one cure for flips with one cause. None if it cures none, or brings on a flip."""
    for flip in flips:
        near = flip.play._replace(
            start=flip.start - _FIRST_TRY_MARGIN, end=flip.end + _FIRST_TRY_MARGIN
        )
        near = near._replace(objects=near.objects if near.action else (flip.target.object,))
        first_try = _compared(near, flip.cause, label)
        yield progress
        if first_try and first_try.cures(flip):
            break
    else:
        return None

    gone, degrees = [], 0.0
    with AnimationCache() as cache:
        plays = list(_plays_affected(cache, flips, label))
    for play in plays:
        for start in range(play.start, play.end, _FRAMES_AT_A_TIME):
            piece = play._replace(start=start, end=min(start + _FRAMES_AT_A_TIME, play.end))
            if (outcome := _compared(piece, flips[0].cause, label)) is None:
                return None
            gone += [flip._replace(play=play) for flip in outcome.gone]
            degrees = max(degrees, outcome.degrees)
            yield progress
    return _Outcome(joined(gone), degrees)


def _plays_affected(cache: AnimationCache, flips: list[PoseFlip], label: str) -> Iterator[Play]:
    """Every scene and action that the cure can change, whatever the scope: it edits the rig."""
    edited = _cure(flips[0].cause, label).edited
    followers = Dependants(cache.drivers).watching([edited]).objects
    shown = [find_owner(flip.target).object for flip in flips]
    rigged = list(filter(is_rigged, dict.fromkeys([*followers, *shown])))
    yield from scene_plays(rigged, every_scene=True)
    yield from action_plays(cache, rigged)


def _compared(play: Play, cause: Cause, label: str) -> _Outcome | None:
    """Play with and without the cure. None if it brings on a flip, or stops a driver."""
    with undisturbed() as cache:
        before = search(cache, play, play.start, keep_rotations=True)
        with trial() as changes:
            _cure(cause, label).apply(changes)
            after = search(cache, play, play.start, keep_rotations=True)
    if not before.rotations:
        return _Outcome([], 0)
    old, new = joined(before.flips), joined(after.flips)
    if unmatched(new, old, ADJOINING) or after.dead_drivers - before.dead_drivers:
        return None
    gone = unmatched(old, new, ADJOINING)
    change = angles(np.concatenate(before.rotations), np.concatenate(after.rotations))
    for flip in gone:
        change[flip.start - play.start : flip.end - play.start + 1] = 0
    return _Outcome(gone, math.degrees(change.max()))
