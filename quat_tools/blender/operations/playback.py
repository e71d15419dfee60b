"""Check the played pose. The sidebar, the commands and the repairs all come through here.

Long work is a generator that yields its progress. At each yield the file is as the user left it,
and only names are held, so the caller may let Blender run, or stop for good.
"""

import math
from collections import Counter, deque
from collections.abc import Callable, Collection, Generator, Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import NamedTuple, TypeAlias, TypeVar

import bpy
from bpy.types import Object

from ...tracks.checks.finding import counts_text
from ...tracks.model import Track, counted, frames_text
from ...tracks.repairs.job import Progress, unobserved
from ..playing.dependants import Dependants
from ..pose_flips.flip import PoseFlip, joined, unmatched
from ..pose_flips.plays import Play, action_plays, enclosing_frames, plays_in, scene_plays
from ..pose_flips.search import DeadDriver, search
from ..reading import AnimationCache, Use, slot_of
from ..reading.nla_stack import FOREVER
from ..reading.rigging import is_rigged
from ..writing.posing import posing_kept
from ..writing.trial import Trial, trial

T = TypeVar("T")
Work: TypeAlias = Generator[float, None, T]
# Each step sets up its temporary scene anew, which takes about a twentieth of this.
_STEP_SECONDS = 0.5


class Playback(NamedTuple):
    scope: str
    plays: list[Play]
    flips: list[PoseFlip]
    """Worst first."""
    warning: str
    """Why it may not have played as it would for the animator."""

    def summary(self) -> str:
        if not self.plays:
            return "nothing but keys turns anything here"
        found = counts_text(Counter(flip.severity for flip in self.flips))
        scenes = [play for play in self.plays if not play.action]
        where = counted(len(scenes), "scene")
        if len(scenes) == 1:
            where = f"frames {frames_text(scenes[0].start, scenes[0].end)}"
        if others := len(self.plays) - len(scenes):
            where += f" and {counted(others, 'other action')}"
        return f"{found or 'no flips'} in {where}"


def finish(work: Work[T], progress: Progress = unobserved) -> T:
    while True:
        try:
            progress(next(work))
        except StopIteration as done:
            result: T = done.value
            return result


def disturbed_by_playing() -> list[Object]:
    """Trying another action, or muting a constraint, makes Blender play that object afresh."""
    return [each for each in bpy.data.objects if each.animation_data and is_rigged(each)]


@contextmanager
def undisturbed() -> Iterator[AnimationCache]:
    with AnimationCache() as cache, posing_kept(cache, disturbed_by_playing(), set()):
        yield cache


def checking(scope: str) -> Work[Playback]:
    with AnimationCache() as cache:
        plays = plays_in(cache, scope)
    waiting = deque((play, play.start) for play in plays)
    flips: list[PoseFlip] = []
    dead: set[DeadDriver] = set()
    total = max(sum(play.length for play in plays), 1)
    while waiting:
        deadline = perf_counter() + _STEP_SECONDS
        with undisturbed() as cache:
            while waiting:
                play, start = waiting.popleft()
                stretch = search(cache, play, start, deadline)
                flips += stretch.flips
                dead |= stretch.dead_drivers
                if stretch.end < play.end:
                    waiting.appendleft((play, stretch.end))
                if perf_counter() > deadline:
                    break
        yield 1 - sum(play.end - start for play, start in waiting) / total
    return Playback(scope, plays, _listed(flips), _warning(dead))


def _listed(flips: list[PoseFlip]) -> list[PoseFlip]:
    """An object may play in several scenes, and its flip is still one flip."""
    once = {(f.cause, f.start, f.play.action): f for f in joined(flips) if _belongs_to_its_play(f)}
    return sorted(once.values(), key=PoseFlip.rank)


def _belongs_to_its_play(flip: PoseFlip) -> bool:
    """What other objects do would flip the rig under every one of its actions alike."""
    return not flip.play.action or any(each.object in flip.play.objects for each in flip.controls)


def _named(drivers: set[DeadDriver]) -> str:
    first, *others = sorted({driver.block.name for driver in drivers})
    return f"{counted(len(drivers), 'driver')} on {first}{' and elsewhere' if others else ''}"


def _warning(dead: set[DeadDriver]) -> str:
    scripts = {driver for driver in dead if driver.is_script and bpy.app.autoexec_fail}
    reasons = [
        f"{_named(drivers)} could not run because {why}"
        for drivers, why in ((scripts, "scripts are off"), (dead - scripts, "of errors"))
        if drivers
    ]
    return f"{', and '.join(reasons)}, so flips may go unseen" if reasons else ""


def new_pose_flips(
    cache: AnimationCache, tracks: Collection[Track], edit: Callable[[Trial], None]
) -> tuple[str, ...]:
    """Warnings for the report of an edit of these tracks, which has yet to be written.

    The caller keeps the posing of all that is `disturbed_by_playing`.
    """
    plays = list(_plays_showing(cache, tracks))
    if not plays:
        return ()
    with trial() as changes:
        edit(changes)
        after = {play: joined(search(cache, play, play.start).flips) for play in plays}
    new = [
        flip
        for play, flips in after.items()
        if flips
        # A flip that the edit only moves in time was there before.
        for flip in unmatched(flips, joined(search(cache, play, play.start).flips), math.inf)
    ]
    if not new:
        return ()
    worst = min(new, key=PoseFlip.rank)
    where = f" in {worst.action}" if worst.play.action else ""
    return (
        f"This brings on {counted(len(new), 'flip')} in the played pose: "
        f"{worst.headline()}{where}. Check Playback says why",
    )


def _plays_showing(cache: AnimationCache, tracks: Collection[Track]) -> Iterator[Play]:
    slots = list(dict.fromkeys(map(slot_of, tracks)))
    owners = list({owner: None for slot in slots for owner in slot.owners})
    yield from action_plays(cache, list(filter(is_rigged, owners)), slots)
    uses = [use for slot in slots for use in slot.uses if use.plays or use.constraint]
    followers = Dependants(cache.drivers).watching(use.owner for use in uses).objects
    if rigged := list(filter(is_rigged, followers)):
        spans = list(map(_frames_moved, uses))
        first, last = enclosing_frames(
            min(span[0] for span in spans), max(span[1] for span in spans)
        )
        for play in scene_plays(rigged, every_scene=True):
            if (start := max(play.start, first)) < (end := min(play.end, last)):
                yield play._replace(start=start, end=end)


def _frames_moved(use: Use) -> tuple[float, ...]:
    """Beyond its keys an action only holds, repeats or goes on."""
    if use.constraint:
        return -FOREVER, FOREVER
    return (
        (use.clip.start, use.clip.end) if use.clip else use.key.action.curve_frame_range.to_tuple()
    )
