"""Shared steps of the remedies that make curves play, and so are meant to change poses."""

from collections.abc import Callable, Collection, Mapping
from contextlib import AbstractContextManager

from ...tracks.model import Track, counted
from ...tracks.repairs.report import Skip
from ..reading import AnimationCache, slot_of
from ..writing.posing import posing_kept
from ..writing.transaction import Transaction, transaction
from .playback import disturbed_by_playing, new_pose_flips


def posing_kept_around(
    cache: AnimationCache, tracks: Collection[Track]
) -> AbstractContextManager[None]:
    owners = {owner for track in tracks for owner in slot_of(track).owners}
    owners.update(disturbed_by_playing() if tracks else ())
    return posing_kept(cache, owners, {track.path for track in tracks})


def write_edit(
    cache: AnimationCache, tracks: Collection[Track], edit: Callable[[Transaction], None]
) -> tuple[str, ...]:
    """Make the whole edit of these tracks or none of it. Gives warnings of new pose flips."""
    if not tracks:
        return ()
    warnings = new_pose_flips(cache, tracks, edit)
    with transaction() as changes:
        edit(changes)
    return warnings


def skips(left: Mapping[Track, str]) -> tuple[Skip, ...]:
    return tuple(Skip(track.id.action, track.target, reason) for track, reason in left.items())


def named(tracks: Collection[Track]) -> str:
    """One track by its bone or object, and several by their number."""
    return next(iter(tracks)).target if len(tracks) == 1 else counted(len(tracks), "track")
