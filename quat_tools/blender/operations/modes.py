"""Change the rotation mode of objects and bones, together with every curve that turns them.

The tracks are converted in memory first. Bones then drop out: those with a track that could not be
converted, those whose conversion the proof finds harmful, and those that share a track with either.
What remains is written in one transaction.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from bpy.types import Object

from ...tracks import checks
from ...tracks.checks import gimbal, wobble
from ...tracks.model import RefusalError, RotationType, Track, TrackId, counted
from ...tracks.repairs import outside
from ...tracks.repairs.convert import convert
from ...tracks.repairs.job import DEFAULTS, Job, Options, Progress, unobserved
from ...tracks.repairs.new_errors import new_key_errors
from ...tracks.repairs.report import Report, Skip, counted_tracks
from ..playing.proof import Proposal, find_damage
from ..reading import AnimationCache, RotationOwner, Slot, parse, slot_of
from ..reading.data_paths import ROTATION_TYPES
from ..writing.posing import posing_kept
from ..writing.transaction import transaction
from .survey import Survey

_MOST_NAMES = 10


class _Conversion:
    """A bone converts with all of its tracks or not at all, and a track with all of its bones."""

    def __init__(self, survey: Survey, chosen: list[RotationOwner], mode: str) -> None:
        self.cache, self.mode = survey.cache, mode
        self.skipped: dict[RotationOwner, str] = {}
        self.tracks: dict[RotationOwner, list[Track]] = {}
        read: dict[tuple[Slot, str], Track] = {}
        for target in chosen:
            if target.subject.rotation_mode == mode:
                continue
            try:
                survey.require_changeable(target, mode)
                survey.require_no_dormant_curves(target, mode)
            except RefusalError as refusal:
                self.skipped[target] = str(refusal)
                continue
            places = survey.playing(target)
            read |= {place: place[0].read(place[1]) for place in places if place not in read}
            self.tracks[target] = [read[place] for place in places]
        self.all_tracks = list(read.values())

    @property
    def objects(self) -> list[Object]:
        return list(dict.fromkeys(target.object for target in self.tracks))

    def leave(self, target: RotationOwner, reason: str) -> None:
        del self.tracks[target]
        self.skipped[target] = reason

    def skip_sharing(self, refused: Mapping[Track, str]) -> bool:
        """Leave what has a refused track, or shares one with something left. True if any was."""
        count = len(self.tracks)
        while True:
            objections = {track: self._refusal_reason(track, refused) for track in self.all_tracks}
            reasons = {
                target: reason
                for target, tracks in self.tracks.items()
                if (reason := next(filter(None, map(objections.get, tracks)), ""))
            }
            if not reasons:
                return len(self.tracks) < count
            for target, reason in reasons.items():
                self.leave(target, reason)

    def _refusal_reason(self, track: Track, refused: Mapping[Track, str]) -> str:
        slot = slot_of(track)
        if track in refused:
            return f"in {slot.id.action}, {refused[track]}"
        for other in slot.owners:
            target = RotationOwner(other, track.bone)
            if track.bone in self.cache.modes(other) and target not in self.tracks:
                shares = "also uses" if slot.uses else "may also use"
                is_left = target in self.skipped
                way_out = ", and is left alone" if is_left else ": convert both together"
                return f"{other.name} {shares} {slot.id.action}{way_out}"
        return ""

    def leave_harmful(self, edits: Mapping[Track, Track]) -> None:
        while True:
            proposals = [
                Proposal(
                    {track: edits[track] for each in group for track in self.tracks[each]},
                    (group[0], self.mode),
                    group[1:],
                )
                for group in self._sharing_groups()
            ]
            for proposal, reason in find_damage(self.cache, proposals).items():
                for target in proposal.switches:
                    self.leave(target, f"in that mode, {reason}")
            if not self.skip_sharing({}):
                return

    def _sharing_groups(self) -> Iterator[list[RotationOwner]]:
        """The bones that shared tracks tie together. A crowd is then proven once, not for each."""
        turned: dict[Track, list[RotationOwner]] = defaultdict(list)
        for target, tracks in self.tracks.items():
            for track in tracks:
                turned[track].append(target)
        grouped: set[RotationOwner] = set()
        for first in self.tracks:
            group, waiting = [], [first]
            while waiting:
                if (target := waiting.pop()) not in grouped:
                    grouped.add(target)
                    group.append(target)
                    waiting += [each for t in self.tracks[target] for each in turned.pop(t, ())]
            if group:
                yield group

    def write(self, job: Job) -> Report:
        edits = {track: job.edits[track] for tracks in self.tracks.values() for track in tracks}
        # The report compares with the old curves, so it is made while they exist.
        report = _report(self, edits)
        with transaction() as changes:
            changes.write(edits)
            changes.write_records({t: job.records[t] for t in edits if t in job.records}, edits)
            for target in self.tracks:
                changes.switch_mode(target, self.mode)
        return report

    def orphans(self) -> Iterator[str]:
        """Spare actions that may be meant for what is converted, but cannot be shown to be."""
        names = {(t.bone, RotationType.of(t.subject.rotation_mode)) for t in self.tracks}
        for slot in self.cache.all_slots():
            paths = filter(None, map(parse, slot.paths())) if not slot.owners else ()
            if any((path.bone, ROTATION_TYPES[path.property_name]) in names for path in paths):
                action, _, name = slot.id
                yield f"{action} (slot {name[2:]})" if name else action


def convert_mode(
    scope: str | Sequence[TrackId],
    mode: str,
    options: Options = DEFAULTS,
    progress: Progress = unobserved,
    *,
    warn_of_bends: bool = True,
) -> Report:
    """`scope` may also be some tracks, to convert what they turn."""
    with AnimationCache() as cache:
        survey = Survey(cache)
        if isinstance(scope, str):
            chosen = survey.in_scope(scope)
        else:
            chosen = list(dict.fromkeys(each for name in scope for each in survey.turned_by(name)))
        conversion = _Conversion(survey, chosen, mode)
        job = Job(conversion.all_tracks, options, progress)
        convert(job, mode)
        conversion.skip_sharing(job.refused | new_key_errors(job.edits))
        with posing_kept(cache, conversion.objects, {track.path for track in job.edits}):
            conversion.leave_harmful(job.edits)
            bends = _bends_kept(conversion) if warn_of_bends else ()
            return conversion.write(job).warning_of(bends)


def _bends_kept(conversion: _Conversion) -> tuple[str, ...]:
    """No check could tell them from motion that was meant, once they are keys in another mode."""
    tracks = list({track: None for own in conversion.tracks.values() for track in own})
    bent = {finding.track for finding in checks.findings_in(tracks, [wobble.CHECK])}
    bent |= {track.id for track in tracks if len(gimbal.straying_pairs(track))}
    if not bent:
        return ()
    return (
        f"The wobble or gimbal bend in {counted(len(bent), 'track')} is kept: "
        "to lose it, undo and use Straighten first",
    )


def _report(conversion: _Conversion, edits: Mapping[Track, Track]) -> Report:
    result = "Nothing was converted" + (
        "" if conversion.skipped else ": nothing here is in another mode"
    )
    if conversion.tracks:
        added = sum(new.key_count - old.key_count for old, new in edits.items())
        result = (
            f"Converted {counted(len(conversion.tracks), 'rotation')} and "
            f"{counted_tracks([track.id for track in edits])}, {counted(added, 'key')} added"
        )
    warnings = list(outside.warnings(edits, with_cycles=True))
    findings = checks.findings_in(edits, checks.EDIT_CHECKS)
    if flipped := {f.track for f in findings if f.kind.is_flip and f.degrees}:
        warnings.append(
            f"The flips in {counted(len(flipped), 'track')} are now real spins: "
            "to lose them, undo and use Fix All first"
        )
    if orphans := list(conversion.orphans()):
        more = f" and {len(orphans) - _MOST_NAMES:,} more" if orphans[_MOST_NAMES:] else ""
        warnings.append(
            f"Not converted, since nothing shows whose they are: {', '.join(orphans[:_MOST_NAMES])}"
            f"{more}. To include one, undo and stash it on its object first"
        )
    skipped = tuple(Skip(t.object.name, t.name, why) for t, why in conversion.skipped.items())
    changed, count = bool(conversion.tracks), len(conversion.all_tracks)
    return Report(result, changed, count, skipped, warnings=tuple(warnings), skip_noun="rotation")
