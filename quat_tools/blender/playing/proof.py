"""Play the file with and without some edits, and find those that move anything."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import bpy
import numpy as np

from ...core.arrays import Array
from ...tracks.analysis.stand_ins import StandIns, stand_ins
from ...tracks.model import Track, frame_text
from ..reading import AnimationCache, Driver, RotationOwner, parse, slot_of, users
from ..reading.rigging import with_parents
from ..writing.trial import Trial, trial
from . import blends, excerpts
from .dependants import Dependants
from .movement import Movement, Results
from .sampler import Samples, sample
from .situations import Situation, frames_to_play, may_be_mixed, playing_slots, situations

# To find which edit is to blame, only the worst frames are played again.
_FRAMES_FOR_BLAME = 8


@dataclass(frozen=True, eq=False)
class Proposal:
    """Edits that stand or fall together."""

    edits: Mapping[Track, Track | None] = field(default_factory=dict)
    """From each original to its new version, or to None if its curves are to go."""
    switch: tuple[RotationOwner, str] | None = None
    """A bone or object, and its new rotation mode."""
    sharers: Sequence[RotationOwner] = ()
    """Others that play the edited tracks, and so switch to that mode too."""

    @cached_property
    def switches(self) -> dict[RotationOwner, str]:
        return dict.fromkeys((self.switch[0], *self.sharers), self.switch[1]) if self.switch else {}

    @cached_property
    def subjects(self) -> set[RotationOwner]:
        turned = {RotationOwner(o, t.bone) for t in self.edits for o in slot_of(t).owners}
        return turned.union(self.switches)


def find_damage(
    cache: AnimationCache,
    proposals: Sequence[Proposal],
    *,
    shorten_blends: bool = False,
    drivers_only: bool = False,
) -> dict[Proposal, str]:
    """The proposals that would move something, each with what. The file is left as it was.

    Other proposals for the same bones as those are not proven: plan them again and ask again.
    With `shorten_blends`, an NLA blend may change if it gets no longer. With `drivers_only`,
    poses are meant to change, and only drivers that would stop working count.
    """
    if not proposals:
        return {}
    dependants = Dependants(cache.drivers)
    if not dependants.exist and not cache.has_nla:
        return {}
    staged: dict[Track, StandIns] = {}
    suspects = []
    for proposal in proposals:
        followed = any(dependants.exist_for(target.object) for target in proposal.subjects)
        mixed = any(may_be_mixed(cache, original) for original in proposal.edits)
        if followed or mixed:
            made = {t: stand_ins(t, edited, mixed=mixed) for t, edited in proposal.edits.items()}
            pairs = {original: pair for original, pair in made.items() if pair}
            if pairs or proposal.switch:
                staged |= pairs
                suspects.append(proposal)
    switched = [target for proposal in suspects for target in proposal.switches]
    damage: dict[Proposal, str] = {}
    for situation in list(situations(cache, dependants, set(map(slot_of, staged)), switched)):
        if drivers_only and not situation.drivers_only:
            continue
        with trial() as arrangement:
            for owner in situation.owners:
                arrangement.leave_tweak_mode(owner)
            situation.arrange(arrangement)
            playing = playing_slots(situation)
            own = {track: pair for track, pair in staged.items() if slot_of(track) in playing}
            if involved := _taking_part(_untouched_by(damage, suspects), situation, own):
                with AnimationCache() as arranged:
                    playback = _Playback(situation, arranged, dependants, own, shorten_blends)
                    damage |= playback.damage(involved)
    return damage


def _taking_part(
    proposals: list[Proposal], situation: Situation, playing: Collection[Track]
) -> list[Proposal]:
    owners = set(situation.owners)
    switching = {p for p in proposals if any(target.object in owners for target in p.switches)}
    return [p for p in proposals if p in switching or any(t in playing for t in p.edits)]


class _Playback:
    """One situation, already arranged, played with any choice of the proposals."""

    def __init__(
        self,
        situation: Situation,
        arranged: AnimationCache,
        dependants: Dependants,
        staged: Mapping[Track, StandIns],
        shorten_blends: bool,
    ) -> None:
        self._situation, self._staged = situation, staged
        self._watched = dependants.watching(situation.owners)
        parents = {parent for each in self._watched.objects for parent in with_parents(each.parent)}
        long = filter(excerpts.is_long, situation.owners)
        self._long_stacks = [o for o in long if o not in parents and dependants.can_be_copied(o)]
        self._in_excerpts = partial(excerpts.sample_in_excerpts, stacked=self._long_stacks)
        self._windows = list(blends.windows(arranged, staged)) if shorten_blends else []
        frames = frames_to_play(situation, arranged, self._watched, staged)
        in_blends = [window.overlap.frames[::2] for window in self._windows]
        self._frames = np.unique(np.concatenate([frames, *in_blends]))
        self._before = self._play((), self._frames)
        self._results = Results(self._before.subjects, self._watched.drivers)

    def _play(
        self,
        proposals: Collection[Proposal],
        frames: Array,
        arrange: Callable[[Trial], None] = lambda _: None,
        among: Collection[Proposal] = (),
    ) -> Samples:
        """With these proposals applied. Given `among`, other tracks play their real curves."""
        edited = {original for proposal in proposals for original in proposal.edits}
        stepped = {original for proposal in among for original in proposal.edits} or self._staged
        play = self._single_frames.sample if among else self._in_excerpts
        with trial() as stage:
            arrange(stage)
            for original, pair in self._staged.items():
                if original in stepped:
                    stage.stand_in(original, pair.after if original in edited else pair.before)
            for proposal in proposals:
                for target, mode in proposal.switches.items():
                    stage.switch_mode(target, mode)
            objects, drivers = self._watched.objects, self._watched.drivers
            return play(objects, frames, drivers) or sample(objects, frames, drivers)

    @cached_property
    def _single_frames(self) -> excerpts.SingleFrames:
        return excerpts.SingleFrames(self._long_stacks)

    def damage(self, proposals: list[Proposal]) -> dict[Proposal, str]:
        found = {
            proposal: f"a driver on {driver.block.name} may read these numbers, and Blender cannot "
            "run it to make sure: allow the file's scripts, or mend the driver"
            for driver in self._before.unplayed
            for proposal in proposals
            if _may_read(driver, proposal)
        }
        while proposals := _untouched_by(found, proposals):
            moved = self._harmful_movement(proposals)
            if not moved.amount.any():
                break
            found |= self._blame(proposals, moved)
            if not self._watched.has_readers:
                break
        return found

    def _harmful_movement(self, proposals: list[Proposal]) -> Movement:
        results, frames, before = self._results, self._frames, self._before
        after = self._play(proposals, frames)
        moved = Movement.between(before, after)
        moved.amount[:, results.ignored] = 0
        if self._situation.drivers_only:
            moved.amount[:, ~results.by_driver] = 0
        followers = results.is_final | results.by_driver
        change = blends.Change(frames, before, after, partial(self._play, ()))
        for window in self._windows:
            rows, column = change.rows_of(window), results.own_column[window.target]
            changed = moved.amount[rows, column] > 0
            if changed.any() and change.is_no_longer(window, column):
                moved.amount[rows, column] = 0
                moved.amount[rows][changed[:, None] & followers] = 0
        return moved

    def _blame(self, proposals: list[Proposal], moved: Movement) -> dict[Proposal, str]:
        """At least one of the proposals, each with the largest movement that it causes."""
        found: dict[Proposal, str] = {}
        # Unless a driver sets them, a bone's own channels follow nothing but its own tracks.
        turning: dict[RotationOwner, list[Proposal]] = {}
        for proposal in proposals:
            for target in proposal.subjects - self._results.driven:
                turning.setdefault(target, []).append(proposal)
        for target, own in turning.items():
            column = self._results.own_column.get(target)
            is_settled = all(proposal in found for proposal in own)
            if column is not None and not is_settled and moved.amount[:, column].any():
                evidence = np.zeros(moved.amount.shape, bool)
                evidence[:, column] = moved.amount[:, column] > 0
                found.update(self._narrow_down(own, moved, evidence))
        return found or dict(self._narrow_down(proposals, moved, moved.amount > 0))

    def _narrow_down(
        self, proposals: list[Proposal], moved: Movement, evidence: Array
    ) -> Iterator[tuple[Proposal, str]]:
        """Halve the proposals, and follow each half that brings back some of the `evidence`."""
        worst_rows = np.where(evidence, moved.amount, 0).argmax(axis=0)[evidence.any(axis=0)]
        rows = np.unique(worst_rows)
        rows = np.sort(rows[np.argsort(-moved.amount[rows].max(axis=1))[:_FRAMES_FOR_BLAME]])
        frames = self._frames[rows]
        slots = {slot_of(track) for proposal in proposals for track in proposal.edits}
        in_play = self._single_frames.slots_in_play(slots, frames)
        near = [p for p in proposals if p.switch or not in_play.isdisjoint(map(slot_of, p.edits))]
        proposals = near or proposals
        before = self._play((), frames, among=proposals) if len(proposals) > 1 else self._before

        def search(group: list[Proposal], shown: Array) -> Iterator[tuple[Proposal, str]]:
            guilty = []
            for half in (group[: len(group) // 2], group[len(group) // 2 :]) if group[1:] else ():
                after = self._play(half, frames, among=proposals)
                again = shown & (Movement.between(before, after).amount > 0)
                if again.any():
                    guilty.append((half, again))
            for half, again in guilty:
                yield from search(half, again)
            if not guilty:
                reason = self._reason(moved, rows, shown)
                yield from ((proposal, reason) for proposal in group)

        return search(proposals, evidence[rows])

    def _reason(self, moved: Movement, rows: Array, shown: Array) -> str:
        """Of what moved, name what is nearest to the cause, and a turn before anything else."""
        angle, amount = (np.where(shown, each[rows], 0) for each in moved)
        if (direct := amount * ~self._results.is_final).any():
            angle, amount = angle * (direct > 0), direct
        row, column = np.unravel_index((angle if angle.any() else amount).argmax(), amount.shape)
        text = self._results.describe(int(column), angle[row, column], amount[row, column])
        frame = float(self._frames[rows[row]])
        if not self._situation.own_range and bpy.context.scene:
            frame *= users.time_stretch(bpy.context.scene)
        moment = "" if self._situation.drivers_only else f"at frame {frame_text(round(frame, 1))}"
        return " ".join(filter(None, (text, moment, self._situation.condition)))


def _untouched_by(taken_back: Collection[Proposal], proposals: list[Proposal]) -> list[Proposal]:
    """The other strips of a bone were edited to suit the one taken back, so they go with it."""
    subjects = {target for proposal in taken_back for target in proposal.subjects}
    return [proposal for proposal in proposals if subjects.isdisjoint(proposal.subjects)]


def _may_read(driver: Driver, proposal: Proposal) -> bool:
    """For a driver that cannot be played, naming the rotation is enough."""
    settings, subjects = driver.fcurve.driver, proposal.subjects
    texts = [settings.expression]
    if settings.use_self and (own := driver.moves) and own not in subjects:
        texts = [settings.expression.replace("self.rotation_", "")]
    for variable in settings.variables:
        source = variable.targets[0]
        if variable.type == "TRANSFORMS":
            read = RotationOwner(source.id, source.bone_target or None)
            if source.transform_type.startswith("ROT") and read in subjects:
                return True
        elif variable.type == "SINGLE_PROP" and (path := parse(source.data_path)):
            if RotationOwner(source.id, path.bone) in subjects:
                return True
        else:
            texts.append(source.data_path)
    # A path that leads on from its data-block, or a script's own, may end anywhere.
    return any("rotation_" in text for text in texts)
