"""Change the file: all of a change, or after any failure, none of it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from typing import Any

from bpy.types import Action, FCurve

from ...core.arrays import Array, as_vectors
from ...tracks.model import Curve, EditedCurve, RotationType, Track
from ...tracks.model.curve import FIELDS
from ...tracks.model.record import Record
from ...tracks.model.rotation_type import from_quaternions
from ..fcurves.record_bytes import Place
from ..fcurves.stored import (
    StoredCurve,
    fill,
    has_solved_handles,
    solve_handles,
    stored,
    write_keys,
    write_modifiers,
)
from ..reading import RotationOwner, Slot, slot_of
from ..reading.data_paths import MODE_PROPERTY
from ..reading.records import TrackRecords, place_of
from ..reading.subjects import delta_rotation, own_rotation

_CURVE_SETTINGS = ("select", "hide", "color_mode")


@lru_cache(maxsize=1024)
def _in_mode(pose: tuple[float, ...], mode: str) -> tuple[float, ...]:
    """Cached, because the rigs of a crowd hold the same poses, and most bones are at rest."""
    return tuple(from_quaternions(as_vectors(pose, 4), mode).tolist())


class Transaction:
    """Steps that can be taken back come first; those that cannot wait for the end."""

    def __init__(self, undo: ExitStack, *, notify: bool = True) -> None:
        self._undo, self._notify = undo, notify
        self._edited: list[tuple[StoredCurve, EditedCurve]] = []
        self._solved = 0
        self._replaced: list[tuple[Slot, StoredCurve]] = []
        self._touched: dict[Slot, FCurve] = {}
        undo.callback(self._restore_keys)

    def assign(self, holder: Any, name: str, value: Any) -> None:
        old = getattr(holder, name)
        is_plain = isinstance(old, str | int | float)
        self._undo.callback(setattr, holder, name, old if is_plain else old[:])
        setattr(holder, name, value)

    def add_constraint(self, holder: Any, kind: str, place: int) -> Any:
        stack = holder.constraints
        self._undo.callback(setattr, stack, "active", stack.active)
        constraint = stack.new(kind)
        self._undo.callback(stack.remove, constraint)
        stack.move(len(stack) - 1, place)
        return constraint

    def switch_mode(self, target: RotationOwner, mode: str) -> None:
        """Blender's own switch reinterprets Euler angles in a new order, and leaves the delta."""
        holder, name = target.subject, RotationType.of(mode).property_name
        poses = {name: own_rotation(holder), f"delta_{name}": delta_rotation(holder)}
        old_name = RotationType.of(holder.rotation_mode).property_name
        # Recorded before the switch, which rewrites them, so that a failure restores them last.
        for each in {name, old_name}:
            self.assign(holder, each, tuple(getattr(holder, each)))
        self.assign(holder, MODE_PROPERTY, mode)
        for each, pose in poses.items():
            if hasattr(holder, each):
                self.assign(holder, each, _in_mode(pose[:], mode))

    def write(self, edits: Mapping[Track, Track]) -> None:
        for original, track in edits.items():
            slot = slot_of(original)
            if track.new_mode:
                self._replace_track(slot, original, track)
                continue
            for channel, (old, new) in enumerate(zip(original.curves, track.curves, strict=True)):
                if new is old or not isinstance(new, EditedCurve):
                    continue
                if old is None:
                    self._create(slot, track.path, channel, new)
                else:
                    self._edit(origin := stored(old), new)
                    self._touched[slot] = origin.fcurve

    def write_records(
        self, records: Mapping[Track, Record | None], edits: Mapping[Track, Track]
    ) -> None:
        """`records` are by original. That of a converted track moves to its new curves."""
        by_action: dict[TrackRecords, dict[Place, Record | None]] = defaultdict(dict)
        for track, record in records.items():
            changes = by_action[slot_of(track).records]
            changes[place_of(track)] = None
            changes[place_of(edits.get(track, track))] = record
        for known, changes in by_action.items():
            known.stored.write(dict.fromkeys(known.orphans) | changes, self._undo.callback)

    def write_spent(
        self, spent: Mapping[Track, Array], takes: set[Track], edits: Mapping[Track, Track]
    ) -> None:
        """For the edits of these originals, which have been written."""
        by_action: dict[Action, list[Track]] = defaultdict(list)
        for track in spent.keys() & edits.keys():
            by_action[slot_of(track).key.action].append(track)
        for action, tracks in by_action.items():
            slots = slot_of(tracks[0]).cache.slots(action).values()
            others = (slot.read(path) for slot in slots for path in slot.paths())
            by_edit = {edits[track]: spent[track] for track in tracks}
            stored = slot_of(tracks[0]).records.stored
            stored.write_spent(by_edit, others, not takes.isdisjoint(tracks), self._undo.callback)

    def _edit(self, old: StoredCurve, new: EditedCurve) -> None:
        for field in new.changes:
            old[field]  # Read now, while it is still there to go back to.
        self._edited.append((old, new))
        write_keys(old.points, new, new.changes)

    def _create(self, slot: Slot, path: str, channel: int, curve: Curve) -> None:
        model = stored(curve).fcurve
        fcurve = slot.channelbag.new_fcurve(path, channel, model.group.name if model.group else "")
        self._undo.callback(slot.channelbag.fcurves.remove, fcurve)
        for name in _CURVE_SETTINGS:
            setattr(fcurve, name, getattr(model, name))
        if model.color_mode in ("AUTO_RGB", "AUTO_YRGB"):
            fcurve.color_mode = "AUTO_YRGB" if path.endswith("quaternion") else "AUTO_RGB"
        fill(fcurve, curve)
        self._touched[slot] = fcurve

    def _replace_track(self, slot: Slot, original: Track, track: Track) -> None:
        for curve in original.playing.values():
            self._set_aside(curve)
            self._replaced.append((slot, stored(curve)))
        for channel, curve in track.playing.items():
            self._create(slot, track.path, channel, curve)

    def _set_aside(self, curve: Curve) -> None:
        """Free a curve's path for another, in a way that can be taken back."""
        self.assign(stored(curve).fcurve, "data_path", "replaced")

    def show(self) -> None:
        """Make what has been written play. This can still be taken back."""
        for old, new in self._edited:
            self._solved += 1
            if new.modifiers is not old.modifiers:
                write_modifiers(old.fcurve, old.modifiers, new.modifiers)
            if not new.has_placed_handles:
                solve_handles(old.points, new)
        for fcurve in self._touched.values() if self._notify else ():
            # Bulk writes tell nobody, and `update_tag` does not refresh the pose. This does.
            fcurve.mute = fcurve.mute

    def finish(self) -> None:
        self.show()
        self._undo.pop_all()
        for slot, curve in self._replaced:
            slot.channelbag.fcurves.remove(curve.fcurve)

    def _restore_keys(self) -> None:
        for index, (old, new) in enumerate(self._edited):
            resized = len(old.points) != len(old.co)
            write_keys(old.points, old, FIELDS if resized else new.changes)
            if index < self._solved:
                write_modifiers(old.fcurve, new.modifiers, old.modifiers)
                if "handle_left" not in new.changes:
                    solve_handles(old.points, old)


def can_write_unnoticed(edits: Mapping[Track, Track]) -> bool:
    """Adding keys or curves, or placing automatic handles, has Blender play the action afresh."""
    return all(
        new is old or (old and new and len(old.co) == len(new.co) and not has_solved_handles(new))
        for original, track in edits.items()
        for old, new in zip(original.curves, track.curves, strict=True)
    )


@contextmanager
def transaction(*, notify: bool = True) -> Iterator[Transaction]:
    with ExitStack() as undo:
        changes = Transaction(undo, notify=notify)
        yield changes
        changes.finish()
