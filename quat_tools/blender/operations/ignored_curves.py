"""Turn on curves that the rotation mode ignores."""

from collections.abc import Mapping
from contextlib import AbstractContextManager

from ...tracks.checks.ignored import is_ignored
from ...tracks.model import RefusalError, RotationType, Track, TrackId
from ...tracks.repairs.convert import convert
from ...tracks.repairs.job import Job
from ...tracks.repairs.report import Report
from ..playing.proof import Proposal, find_damage
from ..reading import AnimationCache, path_to, slot_of
from ..writing.posing import posing_kept
from ..writing.transaction import Transaction, transaction
from .playback import disturbed_by_playing, flips_brought_on
from .survey import Survey


def _require_harmless(damage: Mapping[Proposal, str]) -> None:
    for reason in damage.values():
        raise RefusalError(f"Nothing was changed, because {reason}")


def _posing_kept(cache: AnimationCache, track: Track) -> AbstractContextManager[None]:
    return posing_kept(cache, {*slot_of(track).owners, *disturbed_by_playing()}, {track.path})


def switch_to_curves(name: TrackId) -> Report:
    """Put what the curves animate in their mode."""
    with AnimationCache() as cache:
        survey, track = Survey(cache), _ignored_track(cache, name)
        targets = survey.turned_by(name)
        for target in targets:
            survey.require_changeable(target, track.mode)
            if playing := survey.playing(target):
                loss = f"Its curves in {playing[0][0].id.action} would then be ignored"
                raise RefusalError(f"{loss}: convert these instead")

        def switch(changes: Transaction) -> None:
            for target in targets:
                changes.switch_mode(target, track.mode)

        with _posing_kept(cache, track):
            proposals = [Proposal(switch=(target, track.mode)) for target in targets]
            _require_harmless(find_damage(cache, proposals, drivers_only=True))
            warnings = flips_brought_on(cache, [track], switch)
            with transaction() as changes:
                switch(changes)
        text = f"{track.target} is now in {track.type.label} mode"
        return Report(text, changed=True, warnings=warnings)


def convert_ignored_curves(name: TrackId) -> Report:
    """Convert them to the mode of what they animate."""
    with AnimationCache() as cache:
        track = _ignored_track(cache, name)
        mode = track.context.modes(track)[0]
        rotation_type, delta = RotationType.of(mode), "delta_" * track.path.startswith("delta_")
        if path_to(track.bone, delta + rotation_type.property_name) in slot_of(track).fcurves:
            label = rotation_type.label
            raise RefusalError(f"This action has {label} curves for it too, which would be lost")
        if delta and rotation_type is RotationType.AXIS_ANGLE:
            raise RefusalError("Axis-angle mode has no delta rotation: switch the mode instead")
        job = Job([track])
        convert(job, mode)
        text = f"Converted the curves of {track.target}" if job.edits else "Nothing was converted"
        report = job.tally().report(lambda _: text)
        with _posing_kept(cache, track):
            # The new curves are meant to turn it. Losing the old ones must move nothing.
            _require_harmless(find_damage(cache, [Proposal({old: None}) for old in job.edits]))
            warnings = flips_brought_on(cache, job.edits, lambda trial: trial.write(job.edits))
            with transaction() as changes:
                changes.write(job.edits)
        return report.warning_of(warnings)


def _ignored_track(cache: AnimationCache, name: TrackId) -> Track:
    track = cache.read(name)
    if track is None or not is_ignored(track):
        raise RefusalError("These curves are gone, or are no longer ignored")
    return track
