"""Change the rotation mode of objects and bones, together with every curve that turns them."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object

from ..tracks import checks
from ..tracks.checks.ignored import is_ignored
from ..tracks.findings import Kind
from ..tracks.forms import Form, from_quaternions
from ..tracks.repairs import Job, Options
from ..tracks.repairs.convert import convert
from ..tracks.repairs.rebuild import key_count
from ..tracks.repairs.report import Report, Skip
from ..tracks.track import RefusalError, Track
from ..tracks.uses import TrackId
from ..tracks.wording import counted
from .library import Library
from .paths import FORMS, MODE_PROPERTY, RotationPath, parse, path_to
from .scope import scene_of, selection
from .slots import Slot, subject
from .subjects import Subject, delta_rotation, own_rotation
from .writing import Transaction, transaction

_FLIPS = (Kind.SIGN_FLIP, Kind.EULER_FLIP)


class Who(NamedTuple):
    owner: Object
    bone: str | None

    @property
    def subject(self) -> Subject:
        found = subject(self.owner, self.bone)
        assert found is not None
        return found


class _Survey:
    """Which slots turn whom, and whose rotation order a constraint relies on."""

    def __init__(self, library: Library) -> None:
        self.library = library
        self.curves: dict[Who, list[tuple[Slot, str]]] = defaultdict(list)
        for slot in library.all_slots():
            for path in slot.fcurves:
                found = parse(path)
                for owner in slot.owners:
                    if found and found.bone in library.modes(owner):
                        self.curves[Who(owner, found.bone)].append((slot, path))
        self.ordered = dict(_order_readers())

    def playing(self, who: Who) -> list[tuple[Slot, str]]:
        name = Form.of(who.subject.rotation_mode).property_name
        return [(slot, path) for slot, path in self.curves[who] if path.endswith(name)]

    def require_changeable(self, who: Who, mode: str) -> None:
        owner, old_mode = who.owner, who.subject.rotation_mode
        if owner.library or (owner.override_library and owner.override_library.is_system_override):
            raise RefusalError("it is linked: change it in its own file, or make an override")
        drivers = self.library.drivers
        for name in (*FORMS, MODE_PROPERTY):
            key = (owner, RotationPath(who.bone, name))
            if key in drivers.written or key in drivers.readers:
                holder = drivers.readers.get(key, owner.name)
                raise RefusalError(
                    f"a driver on {holder} uses its rotation: edit or remove the driver"
                )
        orders = {m if Form.of(m) is Form.EULER else "XYZ" for m in (mode, old_mode)}
        if who in self.ordered and len(orders) > 1:
            name = self.ordered[who]
            raise RefusalError(
                f"the constraint {name} follows its Euler order: set that to a fixed order"
            )
        for slot, path in self.curves[who]:
            if path.endswith(MODE_PROPERTY):
                raise RefusalError(f"{slot.name[0]} keys its rotation mode: delete that curve")
        delta_curves = any("delta_" in path[:6] for _, path in self.playing(who))
        if mode == "AXIS_ANGLE" and (delta_curves or delta_rotation(who.subject).angle > 1e-6):
            raise RefusalError("axis-angle mode has no delta rotation: apply or clear the delta")

    def require_no_dormant_curves(self, who: Who, mode: str) -> None:
        form = Form.of(mode)
        for slot, path in self.curves[who]:
            if path.endswith(form.property_name) and form is not Form.of(who.subject.rotation_mode):
                raise RefusalError(
                    f"{slot.name[0]} has ignored {form.label} curves for it, which would be lost "
                    "or start to play: convert or delete them"
                )


def _order_readers() -> Iterator[tuple[Who, str]]:
    for owner in bpy.data.objects:
        holders: list[Any] = [owner, *(owner.pose.bones if owner.pose else ())]
        for holder in holders:
            for c in holder.constraints:
                whole_copy = (
                    c.type == "COPY_ROTATION"
                    and c.mix_mode == "REPLACE"
                    and (
                        c.use_x
                        and c.use_y
                        and c.use_z
                        and not (c.invert_x or c.invert_y or c.invert_z)
                    )
                )
                maps = c.type == "TRANSFORM" and ("ROTATION", "AUTO") in (
                    (c.map_from, c.from_rotation_mode),
                    (c.map_to, c.to_euler_order),
                )
                if maps or (getattr(c, "euler_order", "") == "AUTO" and not whole_copy):
                    yield Who(owner, None if holder is owner else holder.name), c.name


def _in_scope(survey: _Survey, scope: str) -> list[Who]:
    view_layer = bpy.context.view_layer
    assert view_layer is not None
    if scope in ("SCENE", "FILE"):
        owners = set(bpy.data.objects if scope == "FILE" else scene_of(view_layer).objects)
        return [who for who in list(survey.curves) if who.owner in owners]
    return [
        Who(owner, bone)
        for owner, bones in selection(view_layer).items()
        for bone in survey.library.modes(owner)
        if bones is None or bone in bones
    ]


def _switch(changes: Transaction, who: Who, mode: str) -> None:
    """Blender's own switch reinterprets Euler angles in a new order, and leaves the delta."""
    holder, name = who.subject, Form.of(mode).property_name
    poses = {name: own_rotation(holder), f"delta_{name}": delta_rotation(holder)}
    old_name = Form.of(holder.rotation_mode).property_name
    # Recorded before the switch, which rewrites them, so that a failure restores them last.
    for each in {name, old_name}:
        changes.assign(holder, each, tuple(getattr(holder, each)))
    changes.assign(holder, MODE_PROPERTY, mode)
    for each, pose in poses.items():
        if hasattr(holder, each):
            changes.assign(holder, each, from_quaternions(np.array(pose[:]), mode).tolist())


def convert_mode(
    scope: str | TrackId, mode: str, options: Options, progress: Callable[[float], None]
) -> Report:
    """`scope` may also be one track, to convert what it turns."""
    with Library() as library:
        survey = _Survey(library)
        chosen = _in_scope(survey, scope) if isinstance(scope, str) else _turned_by(library, scope)
        report: list[Skip] = []
        places: dict[Who, list[tuple[Slot, str]]] = {}
        for who in chosen:
            if who.subject.rotation_mode != mode:
                try:
                    survey.require_changeable(who, mode)
                    survey.require_no_dormant_curves(who, mode)
                    places[who] = survey.playing(who)
                except RefusalError as refusal:
                    _skip(report, who, str(refusal))

        tracks = {place: place[0].read(place[1]) for own in places.values() for place in own}
        job = Job(list(tracks.values()), options, progress)
        convert(job, mode)
        reasons = {
            place: job.refused[track] for place, track in tracks.items() if track in job.refused
        }
        _drop_entangled(places, reasons, report)

        edits = {
            tracks[place]: job.edits[tracks[place]] for own in places.values() for place in own
        }
        flipped = {
            (f.track.action, f.target)
            for f in checks.findings_in(edits)
            if f.kind in _FLIPS and f.degrees
        }
        with transaction() as changes:
            changes.write(edits)
            for who in places:
                _switch(changes, who, mode)
        added = sum(key_count(new) - key_count(old) for old, new in edits.items())
        result = "Nothing was converted"
        if places:
            result = (
                f"Converted {counted(len(places), 'rotation')} and {counted(len(edits), 'track')}, "
                f"{counted(added, 'key')} added"
            )
        warnings = []
        if flipped:
            warnings.append(
                f"The flips in {counted(len(flipped), 'track')} are now real spins: "
                "to lose them, undo and use Fix All first"
            )
        return Report(result, bool(places), len(tracks), tuple(report), warnings=tuple(warnings))


def _skip(report: list[Skip], who: Who, reason: str) -> None:
    report.append(Skip(who.owner.name, who.bone or who.owner.name, reason))


def _drop_entangled(
    places: dict[Who, list[tuple[Slot, str]]],
    reasons: dict[tuple[Slot, str], str],
    report: list[Skip],
) -> None:
    """A bone converts with all of its tracks or not at all, and a track with all of its bones."""

    def objection(who: Who) -> str:
        for slot, path in places[who]:
            if (slot, path) in reasons:
                return f"in {slot.name[0]}, {reasons[slot, path]}"
            for other in slot.owners:
                if who.bone in slot.library.modes(other) and Who(other, who.bone) not in places:
                    shares = "also uses" if slot.uses else "may also use"
                    return f"{other.name} {shares} {slot.name[0]}: convert both together"
        return ""

    while objections := {who: reason for who in places if (reason := objection(who))}:
        for who, reason in objections.items():
            del places[who]
            _skip(report, who, reason)


def _turned_by(library: Library, name: TrackId) -> list[Who]:
    slot, found = library.find_slot(name), parse(name.path)
    if slot is None or found is None:
        return []
    return [Who(owner, found.bone) for owner in slot.owners if found.bone in library.modes(owner)]


def switch_to_curves(name: TrackId) -> Report:
    """Turn ignored curves on by putting what they animate in their mode."""
    with Library() as library:
        survey, track = _Survey(library), _ignored_track(library, name)
        whos = _turned_by(library, name)
        for who in whos:
            survey.require_changeable(who, track.mode)
            if playing := survey.playing(who):
                action = playing[0][0].name[0]
                raise RefusalError(
                    f"Its curves in {action} would then be ignored: convert these instead"
                )
        with transaction() as changes:
            for who in whos:
                _switch(changes, who, track.mode)
        return Report(f"{track.target} is now in {track.form.label} mode", changed=True)


def convert_ignored_curves(name: TrackId) -> Report:
    """Turn ignored curves on by converting them to the mode of what they animate."""
    with Library() as library:
        track = _ignored_track(library, name)
        mode = track.host.modes(track)[0]
        slot, form = library.find_slot(name), Form.of(mode)
        delta = "delta_" if track.path.startswith("delta_") else ""
        if slot and path_to(track.bone, delta + form.property_name) in slot.fcurves:
            raise RefusalError(f"This action has {form.label} curves for it too: delete one set")
        if delta and form is Form.AXIS_ANGLE:
            raise RefusalError("Axis-angle mode has no delta rotation: switch the mode instead")
        job = Job([track])
        convert(job, mode)
        with transaction() as changes:
            changes.write(job.edits)
        job.result = (
            f"Converted the curves of {track.target}" if job.edits else "Nothing was converted"
        )
        return job.report()


def _ignored_track(library: Library, name: TrackId) -> Track:
    track = library.find(name)
    if track is None or not is_ignored(track):
        raise RefusalError("These curves are gone, or are no longer ignored")
    return track
