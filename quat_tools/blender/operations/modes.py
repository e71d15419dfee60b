"""Change the rotation mode of objects and bones, together with every curve that turns them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping

from ...tracks import checks
from ...tracks.checks.finding import Kind
from ...tracks.checks.ignored import is_ignored
from ...tracks.model.ids import TrackId
from ...tracks.model.rotation_type import RotationType
from ...tracks.model.track import RefusalError, Track
from ...tracks.model.wording import counted
from ...tracks.repairs import outside
from ...tracks.repairs.convert import convert
from ...tracks.repairs.job import Job, Options
from ...tracks.repairs.new_errors import new_errors
from ...tracks.repairs.report import Report, Skip
from ..playing.proof import Proposal, find_damage
from ..reading.cache import AnimationCache
from ..reading.data_paths import MODE_PROPERTY, ROTATION_TYPES, RotationPath, parse, path_to
from ..reading.scope import owners_in
from ..reading.slots import Slot, slot_of
from ..reading.subjects import RotationOwner, delta_rotation
from ..writing.posing import posing_kept
from ..writing.transaction import transaction

_FLIPS = (Kind.SIGN_FLIP, Kind.EULER_FLIP)
_MOST_NAMES = 10


class _Survey:
    """Which slots turn whom."""

    def __init__(self, cache: AnimationCache) -> None:
        self.cache = cache
        self.curves: dict[RotationOwner, list[tuple[Slot, str]]] = defaultdict(list)
        for slot in cache.all_slots():
            for path in slot.fcurves:
                found = parse(path)
                for owner in slot.owners:
                    if found and found.bone in cache.modes(owner):
                        self.curves[RotationOwner(owner, found.bone)].append((slot, path))

    def playing(self, target: RotationOwner) -> list[tuple[Slot, str]]:
        name = RotationType.of(target.subject.rotation_mode).property_name
        return [(slot, path) for slot, path in self.curves[target] if path.endswith(name)]

    def require_changeable(self, target: RotationOwner, mode: str) -> None:
        owner = target.object
        if owner.library or (owner.override_library and owner.override_library.is_system_override):
            raise RefusalError("it is linked: change it in its own file, or make an override")
        for name in (*ROTATION_TYPES, MODE_PROPERTY):
            if (owner, RotationPath(target.bone, name)) in self.cache.driven:
                raise RefusalError("a driver sets its rotation, and works in one mode only")
        for slot, path in self.curves[target]:
            if path.endswith(MODE_PROPERTY):
                raise RefusalError(f"{slot.name[0]} keys its rotation mode, and would switch back")
        delta_curves = any("delta_" in path[:6] for _, path in self.playing(target))
        if mode == "AXIS_ANGLE" and (delta_curves or delta_rotation(target.subject).angle > 1e-6):
            raise RefusalError("axis-angle mode has no delta rotation: choose another mode")

    def require_no_dormant_curves(self, target: RotationOwner, mode: str) -> None:
        rotation_type = RotationType.of(mode)
        for slot, path in self.curves[target]:
            if path.endswith(rotation_type.property_name) and rotation_type is not RotationType.of(
                target.subject.rotation_mode
            ):
                raise RefusalError(
                    f"{slot.name[0]} has ignored {rotation_type.label} curves for it, which would "
                    "be lost or start to play: deal with their row in Findings first"
                )

    def in_scope(self, scope: str) -> list[RotationOwner]:
        """Of a whole scene or file, only what is animated."""
        owners = owners_in(scope)
        if scope in ("SCENE", "FILE"):
            return [target for target in self.curves if target.object in owners]
        return [
            RotationOwner(owner, bone)
            for owner, bones in owners.items()
            for bone in self.cache.modes(owner)
            if bones is None or bone in bones
        ]


class _Conversion:
    """A bone converts with all of its tracks or not at all, and a track with all of its bones."""

    def __init__(self, survey: _Survey, chosen: list[RotationOwner], mode: str) -> None:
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

    def leave(self, target: RotationOwner, reason: str) -> None:
        del self.tracks[target]
        self.skipped[target] = reason

    def leave_entangled(self, refused: Mapping[Track, str]) -> bool:
        """Leave what has a refused track, or shares one with something left. True if any was."""
        count = len(self.tracks)
        while True:
            objections = {track: self._objection(track, refused) for track in self.all_tracks}
            reasons = {
                target: reason
                for target, tracks in self.tracks.items()
                if (reason := next(filter(None, map(objections.get, tracks)), ""))
            }
            if not reasons:
                return len(self.tracks) < count
            for target, reason in reasons.items():
                self.leave(target, reason)

    def _objection(self, track: Track, refused: Mapping[Track, str]) -> str:
        slot = slot_of(track)
        if track in refused:
            return f"in {slot.name[0]}, {refused[track]}"
        for other in slot.owners:
            target = RotationOwner(other, track.bone)
            if track.bone in self.cache.modes(other) and target not in self.tracks:
                shares = "also uses" if slot.uses else "may also use"
                way_out = (
                    ", and is left alone" if target in self.skipped else ": convert both together"
                )
                return f"{other.name} {shares} {slot.name[0]}{way_out}"
        return ""

    def leave_harmful(self, edits: Mapping[Track, Track]) -> None:
        while True:
            proposals = {
                Proposal({track: edits[track] for track in tracks}, (target, self.mode)): target
                for target, tracks in self.tracks.items()
            }
            damage = find_damage(self.cache, list(proposals))
            for proposal, reason in damage.items():
                self.leave(proposals[proposal], f"in that mode, {reason}")
            if not self.leave_entangled({}):
                return

    def orphans(self) -> Iterator[str]:
        """Spare actions that may be meant for what is converted, but cannot be shown to be."""
        names = {
            (target.bone, RotationType.of(target.subject.rotation_mode)) for target in self.tracks
        }
        for slot in self.cache.all_slots():
            paths = filter(None, map(parse, slot.paths())) if not slot.owners else ()
            if any((path.bone, ROTATION_TYPES[path.property_name]) in names for path in paths):
                action, _, name = slot.name
                yield f"{action} (slot {name[2:]})" if name else action


def convert_mode(
    scope: str | TrackId, mode: str, options: Options, progress: Callable[[float], None]
) -> Report:
    """`scope` may also be one track, to convert what it turns."""
    with AnimationCache() as cache:
        survey = _Survey(cache)
        chosen = survey.in_scope(scope) if isinstance(scope, str) else _turned_by(cache, scope)
        conversion = _Conversion(survey, chosen, mode)
        job = Job(conversion.all_tracks, options, progress)
        convert(job, mode)
        conversion.leave_entangled(job.refused | new_errors(job.edits))
        owners = {target.object: None for target in conversion.tracks}
        with posing_kept(cache, owners, {track.path for track in job.edits}):
            conversion.leave_harmful(job.edits)
            edits = {t: job.edits[t] for tracks in conversion.tracks.values() for t in tracks}
            report = _report(conversion, edits)
            with transaction() as changes:
                changes.write(edits)
                for target in conversion.tracks:
                    changes.switch_mode(target, mode)
        return report


def _report(conversion: _Conversion, edits: Mapping[Track, Track]) -> Report:
    result = "Nothing was converted"
    if conversion.tracks:
        added = sum(new.key_count - old.key_count for old, new in edits.items())
        result = (
            f"Converted {counted(len(conversion.tracks), 'rotation')} and "
            f"{counted(len(edits), 'track')}, {counted(added, 'key')} added"
        )
    warnings = list(outside.warnings(edits, with_cycles=True))
    findings = checks.findings_in(edits, checks.KEY_CHECKS)
    if flipped := {f.track for f in findings if f.kind in _FLIPS and f.degrees}:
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
    skipped = tuple(
        Skip(target.object.name, target.name, why) for target, why in conversion.skipped.items()
    )
    return Report(
        result,
        bool(conversion.tracks),
        len(conversion.all_tracks),
        skipped,
        warnings=tuple(warnings),
    )


def _turned_by(cache: AnimationCache, name: TrackId) -> list[RotationOwner]:
    slot, found = cache.find_slot(name), parse(name.path)
    if slot is None or found is None:
        return []
    return [
        RotationOwner(owner, found.bone)
        for owner in slot.owners
        if found.bone in cache.modes(owner)
    ]


def _require_harmless(damage: Mapping[Proposal, str]) -> None:
    for reason in damage.values():
        raise RefusalError(f"Nothing was changed, because {reason}")


def switch_to_curves(name: TrackId) -> Report:
    """Turn ignored curves on by putting what they animate in their mode."""
    with AnimationCache() as cache:
        survey, track = _Survey(cache), _ignored_track(cache, name)
        targets = _turned_by(cache, name)
        for target in targets:
            survey.require_changeable(target, track.mode)
            if playing := survey.playing(target):
                action = playing[0][0].name[0]
                raise RefusalError(
                    f"Its curves in {action} would then be ignored: convert these instead"
                )
        with posing_kept(cache, slot_of(track).owners, {track.path}):
            proposals = [Proposal(switch=(target, track.mode)) for target in targets]
            _require_harmless(find_damage(cache, proposals, drivers_only=True))
            with transaction() as changes:
                for target in targets:
                    changes.switch_mode(target, track.mode)
        return Report(f"{track.target} is now in {track.type.label} mode", changed=True)


def convert_ignored_curves(name: TrackId) -> Report:
    """Turn ignored curves on by converting them to the mode of what they animate."""
    with AnimationCache() as cache:
        track = _ignored_track(cache, name)
        mode = track.context.modes(track)[0]
        slot, rotation_type = cache.find_slot(name), RotationType.of(mode)
        delta = "delta_" if track.path.startswith("delta_") else ""
        if slot and path_to(track.bone, delta + rotation_type.property_name) in slot.fcurves:
            raise RefusalError(
                f"This action has {rotation_type.label} curves for it too, which would be lost"
            )
        if delta and rotation_type is RotationType.AXIS_ANGLE:
            raise RefusalError("Axis-angle mode has no delta rotation: switch the mode instead")
        job = Job([track])
        convert(job, mode)
        text = f"Converted the curves of {track.target}" if job.edits else "Nothing was converted"
        report = job.tally().report(lambda _: text)
        with posing_kept(cache, slot_of(track).owners, {track.path}):
            # The new curves are meant to turn it. Losing the old ones must move nothing.
            _require_harmless(find_damage(cache, [Proposal({old: None}) for old in job.edits]))
            with transaction() as changes:
                changes.write(job.edits)
        return report


def _ignored_track(cache: AnimationCache, name: TrackId) -> Track:
    track = cache.find(name)
    if track is None or not is_ignored(track):
        raise RefusalError("These curves are gone, or are no longer ignored")
    return track
