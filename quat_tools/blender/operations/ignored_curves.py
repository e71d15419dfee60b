"""Turn on curves that the rotation mode ignores. A track that cannot be done holds up no other."""

from collections import defaultdict

from ...tracks.checks.ignored import is_ignored
from ...tracks.model import RefusalError, RotationType, Track, TrackId, counted
from ...tracks.repairs import outside
from ...tracks.repairs.convert import convert
from ...tracks.repairs.job import Job, Progress
from ...tracks.repairs.report import Report
from ..playing.proof import Proposal, find_damage
from ..reading import AnimationCache, RotationOwner, slot_of
from ..writing.transaction import Transaction
from .repairing import Chooser
from .survey import Survey
from .turning_on import named, posing_kept_around, skips, write_edit


class _Switch:
    """The changes of rotation mode that make some ignored tracks play.

    A track plays only if all that it turns is switched, and each of those takes one mode.
    """

    def __init__(self, cache: AnimationCache, tracks: list[Track]) -> None:
        self._cache, survey = cache, Survey(cache)
        self.targets: dict[Track, list[RotationOwner]] = {}
        self.left: dict[Track, str] = {}
        claimed: dict[RotationOwner, Track] = {}
        for track in tracks:
            targets = survey.turned_by(track.id)
            try:
                for target in targets:
                    _require_switchable(survey, target, track, claimed.get(target, track))
            except RefusalError as refusal:
                self.left[track] = str(refusal)
            else:
                self.targets[track] = targets
                claimed |= dict.fromkeys(targets, track)

    @property
    def modes(self) -> dict[RotationOwner, str]:
        return {each: track.mode for track, targets in self.targets.items() for each in targets}

    def skip_harmful(self) -> None:
        """Skip the switches that would stop a driver working. Poses are meant to change."""
        while True:
            proposals = {Proposal(switch=each): each[0] for each in self.modes.items()}
            damage = find_damage(self._cache, list(proposals), drivers_only=True)
            reasons = {proposals[proposal]: reason for proposal, reason in damage.items()}
            for track, targets in list(self.targets.items()):
                if reason := next(filter(None, map(reasons.get, targets)), ""):
                    self.left[track] = f"in that mode, {reason}"
                    del self.targets[track]
            # What remains has been played, unless a harmless switch left with a harmful one.
            if len(self.modes) == len(proposals) - len(damage):
                return

    def write(self, changes: Transaction) -> None:
        for target, mode in self.modes.items():
            changes.switch_mode(target, mode)
        # The switch carries the old pose over. Touching a curve makes Blender play the action anew.
        for slot in {slot_of(track) for track in self.targets}:
            fcurve = slot.channelbag.fcurves[0]
            changes.assign(fcurve, "mute", fcurve.mute)

    def summary(self) -> str:
        if not (modes := self.modes):
            return "No rotation mode was switched"
        labels = " or ".join(sorted({track.type.label for track in self.targets}))
        if len(modes) == 1:
            return f"{next(iter(modes)).name} is now in {labels} mode"
        return f"{counted(len(modes), 'rotation')} are now in {labels} mode"


def _require_switchable(
    survey: Survey, target: RotationOwner, track: Track, claimant: Track
) -> None:
    """`claimant` is the track for which the target is being switched already."""
    survey.require_changeable(target, track.mode)
    playing = [slot.id.action for slot, _ in survey.playing(target)]
    if claimant.mode != track.mode:
        playing.append(claimant.id.action)
    if playing:
        loss = f"its curves in {playing[0]} would then be ignored"
        raise RefusalError(f"{loss}: convert these instead")


def switch_to_curves(choose: Chooser, _progress: Progress) -> Report:
    """Put what the curves animate in their mode."""
    with AnimationCache() as cache:
        tracks = list(filter(is_ignored, choose(cache)))
        switch = _Switch(cache, tracks)
        with posing_kept_around(cache, switch.targets):
            switch.skip_harmful()
            report = Report(switch.summary(), bool(switch.targets), len(tracks), skips(switch.left))
            return report.warning_of(write_edit(cache, switch.targets, switch.write))


def convert_ignored_curves(choose: Chooser, progress: Progress) -> Report:
    """Convert them to the mode of what they animate."""
    with AnimationCache() as cache:
        tracks = list(filter(is_ignored, choose(cache)))
        job = _converted(tracks, progress)
        edits, left = job.edits, job.refused
        with posing_kept_around(cache, edits):
            # The new curves are meant to turn it. Losing the old ones must move nothing.
            while damage := find_damage(cache, [Proposal({old: None}) for old in edits]):
                left |= {old: why for proposal, why in damage.items() for old in proposal.edits}
                edits = {old: new for old, new in edits.items() if old not in left}
            text = f"Converted the curves of {named(edits)}" if edits else "Nothing was converted"
            # These compare with the old curves, so they are made while those exist.
            warnings = tuple(outside.warnings(edits, with_cycles=True))
            report = Report(text, bool(edits), len(tracks), skips(left), warnings=warnings)

            def write(changes: Transaction) -> None:
                changes.write(edits)
                changes.write_records({t: job.records[t] for t in edits if t in job.records}, edits)

            return report.warning_of(write_edit(cache, edits, write))


def _converted(tracks: list[Track], progress: Progress) -> Job:
    """One job with the results for all the modes."""
    whole = Job(tracks)
    left = whole.refused
    by_mode: dict[str, list[Track]] = defaultdict(list)
    claimed: set[TrackId] = set()
    for track in tracks:
        mode = track.context.modes(track)[0]
        rotation_type = RotationType.of(mode)
        name = track.id.as_type(rotation_type)
        if name.path in slot_of(track).fcurves or name in claimed:
            label = rotation_type.label
            left[track] = f"this action has {label} curves for it too, which would be lost"
        elif track.path.startswith("delta_") and rotation_type is RotationType.AXIS_ANGLE:
            left[track] = "axis-angle mode has no delta rotation: switch the mode instead"
        else:
            claimed.add(name)
            by_mode[mode].append(track)
    for mode, group in by_mode.items():
        job = Job(group, progress=progress)
        convert(job, mode)
        whole.edits |= job.edits
        whole.records |= job.records
        left |= job.refused
    return whole
