"""Fix Pops: bridge spikes, turn back stretches, ease over jumps and unwind baked spins."""

from collections.abc import Collection, Iterator
from functools import partial

import numpy as np

from ..analysis.guards import require_fittable
from ..checks.pops import BAKED_SPIN, POP
from ..model import RefusalError, Track, frames_text
from ..model.track import TrackContext
from ..pops.family import BoneHierarchy
from ..pops.grouping import Pop, Shape
from ..pops.mended_take import MendedTake
from ..pops.motion import suspect_motion
from ..pops.search import find_pops
from .ignoring import ignored_findings, within
from .job import Job
from .pop_keys import with_poses
from .report import Change, Tally, faults_fixed

POPS = frozenset({Shape.SPIKE, Shape.STRETCH, Shape.JUMP})
# In a rough patch, mending the worst pops lets lesser ones stand out. A few rounds end that.
_MOST_ROUNDS = 20


def fix_pops(job: Job, *, baked_spins: bool = False) -> None:
    _fix(job, POPS | {Shape.SPIN} if baked_spins else POPS)


def unwind_spins(job: Job) -> None:
    _fix(job, {Shape.SPIN})


def _fix(job: Job, shapes: Collection[Shape]) -> None:
    job.summarize = _summary
    popping: dict[TrackContext, list[Track]] = {}
    for batch in job.key_batches():
        if motion := suspect_motion(batch):
            for track, pops in find_pops(motion, job.options.sensitivity).items():
                if any(pop.shape in shapes for pop in pops):
                    popping.setdefault(track.context, []).append(track)
    for tracks in popping.values():
        # A track that refuses its edit takes back those of the bones that were mended with it.
        while not _SlotRepair(job, tracks, shapes).succeeds():
            pass


def _summary(tally: Tally) -> str:
    text, change = faults_fixed(tally), tally.largest_change
    return f"{text}; largest change {change.describe()}" if change.target else text


class _SlotRepair:
    """One try at the pops of one action slot, parents first."""

    def __init__(self, job: Job, tracks: list[Track], shapes: Collection[Shape]) -> None:
        self.job, self.shapes, self.context = job, shapes, tracks[0].context
        self.in_scope = {track.id: track for track in job.tracks if track.context is self.context}
        self.takes: dict[Track, MendedTake] = {}
        self.left: list[tuple[Track, str]] = []
        self.family = BoneHierarchy(self.context.skeleton, self._take_of)
        self._by_bone: dict[str, MendedTake | None] = {}
        self._read_only_reasons: dict[Track, str] = {}
        self._popping = set(tracks)
        self._pop_steps: dict[str, set[float]] = {}

    def _take(self, track: Track) -> MendedTake:
        if track not in self.takes:
            self.takes[track] = MendedTake(track, self.job.options.sensitivity)
        return self.takes[track]

    def _take_of(self, bone: str) -> MendedTake | None:
        if bone not in self._by_bone:
            track = self.context.sibling(bone)
            take = (
                self._take(self.in_scope.get(track.id, track)) if track and track.playing else None
            )
            self._by_bone[bone] = take if take and len(take.times) else None
        return self._by_bone[bone]

    def _read_only_reason(self, track: Track) -> str:
        """Why the track cannot be edited, if so."""
        if track not in self._read_only_reasons:
            try:
                require_fittable(track)
                self._read_only_reasons[track] = self.job.read_only_reason(track)
            except RefusalError as refusal:
                self._read_only_reasons[track] = str(refusal)
        return self._read_only_reasons[track]

    def _parents_first(self) -> Iterator[Track]:
        """With the tracks in scope that have been mended along with a parent on the way."""
        places = {bone: place for place, bone in enumerate(self.context.skeleton)}
        for track in sorted(self.in_scope.values(), key=lambda t: places.get(t.bone or "", -1)):
            if track in self._popping or (
                track in self.takes and self.takes[track].changes().any()
            ):
                yield track

    def succeeds(self) -> bool:
        """False if a track was newly refused, in which case nothing is added to the job."""
        job = self.job
        for track in self._parents_first():
            if reason := self._read_only_reason(track):
                job.refused[job.original(track)] = reason
            else:
                self._mend_all(self._take(track))
        changes = {take: angles for take in self.takes.values() if (angles := take.changes()).any()}
        trial = Job([], keep_numbers=job.keep_numbers, refused=job.refused)
        for take, angles in changes.items():
            edit = partial(with_poses, times=take.times, poses=take.poses, changed=angles > 0)
            if not trial.attempt(take.track, edit):
                return False
        for take, angles in changes.items():
            job.attempt(take.track, trial.latest, take.mended.elements())
            worst = angles.argmax()
            change = Change(float(angles[worst]), take.track.target, float(take.times[worst]))
            job.largest_change = max(job.largest_change, change)
        for track, reason in self.left:
            job.note(track, reason)
        return True

    def _wanted(self, take: MendedTake) -> list[Pop]:
        options = self.job.options
        pops = [pop for pop in take.pops() if pop.shape in self.shapes]
        ends = take.times[np.array([(pop.first, pop.last) for pop in pops], int).reshape(-1, 2)]
        ignored = within(ignored_findings(self.job, take.track, (POP, BAKED_SPIN)), *ends.T)
        return [pops[n] for n in np.flatnonzero(options.covers(take.track, *ends.T) & ~ignored)]

    def _mend_all(self, take: MendedTake) -> None:
        reasons_left: dict[Pop, str] = {}
        for _ in range(_MOST_ROUNDS):
            reasons_left = {pop: self._mend(take, pop) for pop in self._wanted(take)}
            if all(reasons_left.values()):
                break
        else:
            reasons_left = dict.fromkeys(
                self._wanted(take), "the motion there is too rough to mend"
            )
        for reason, pop in {reason: pop for pop, reason in reversed(reasons_left.items())}.items():
            frames = frames_text(*take.times[[pop.first, pop.last]])
            self.left.append((take.track, f"at {frames}, {reason}"))

    def _mend(self, take: MendedTake, pop: Pop) -> str:
        """Gives the reason if it cannot."""
        bone = take.track.bone
        # Curves of another rotation mode move no bone.
        if bone not in self.context.skeleton or bone is None or self._take_of(bone) is not take:
            bone = None
        for parent in self.family.makes_up_for(bone, take, pop) if bone else ():
            if self._pops_at(parent, take.times[pop.first]):
                return f"it makes up for a pop of {parent}, and would jump without it: fix that one"
        mends = self.family.mend(bone, take, pop)
        for other in dict.fromkeys(mend.take.track for mend in mends if mend.take is not take):
            if reason := self._read_only_reason(other):
                for mend in reversed(mends):
                    mend.undo()
                return f"{other.target} makes up for the pop, and cannot change with it: {reason}"
        take.mended[pop.shape.value] += 1
        return ""

    def _pops_at(self, bone: str, frame: float) -> bool:
        """Only asked of bones that are done with, so their pops are looked for once."""
        take = self._take_of(bone)
        assert take is not None
        if bone not in self._pop_steps:
            pops = take.pops()
            pairs = [p for pop in pops if pop.shape in POPS for p in (pop.first, pop.last - 1)]
            self._pop_steps[bone] = set(take.times[pairs].tolist())
        return frame in self._pop_steps[bone]
