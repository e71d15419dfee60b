"""One action slot in its file: its tracks, and all that the tracks layer may ask about them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import bpy
import numpy as np
from bpy.types import Object

from ...core.arrays import Array
from ...core.euler import EULER_ORDERS
from ...tracks.model import Blend, Curve, RotationType, Track, TrackId
from ...tracks.model.ignored import Ignored
from ...tracks.model.record import Record
from ...tracks.model.skeleton import Joint
from ..compat import POSE_ASSETS_CONVERT_MODES, Channelbag
from ..fcurves.stored import StoredCurve, stored
from .data_paths import MODE_PROPERTY, ROTATION_TYPES, bone_in, moves_a_pose, parse, path_to
from .index import AnimationIndex
from .nla_stack import SlotKey
from .records import TrackRecords
from .slot_curves import SlotCurves
from .subjects import skeleton_of, subject, world_axes
from .users import Role, Use, active_use

# In the order of the numbers that a keyed rotation mode stores, where axis-angle is -1.
MODES = ("QUATERNION", *EULER_ORDERS, "AXIS_ANGLE")
_BAKED = "its curves are baked to samples: use Samples to Keys in the Graph Editor"


def slot_of(track: Track) -> "Slot":
    assert isinstance(track.context, Slot)
    return track.context


class Slot(SlotCurves):
    """The `TrackContext` of the tracks that it reads."""

    def __init__(self, cache: "AnimationIndex[Slot]", key: SlotKey, channelbag: Channelbag) -> None:
        super().__init__(key, channelbag)
        self.cache = cache
        self._blends: dict[str, list[Blend]] = {}

    def read(self, path: str, known_id: TrackId | None = None) -> Track:
        found = parse(path)
        assert found
        rotation_type, previews = ROTATION_TYPES[found.property_name], self.cache.previews
        curves: list[Curve | None] = [None] * (size := rotation_type.size)
        for fcurve in self.fcurves[path]:
            if (index := fcurve.array_index) < size:
                curves[index] = StoredCurve(fcurve, previews)
        return Track(self, known_id or TrackId(*self.id, path), found.bone, rotation_type, curves)

    @cached_property
    def uses(self) -> list[Use]:
        return self.cache.uses.get(self.key, [])

    @cached_property
    def owners(self) -> list[Object]:
        """The objects that use the slot; if none does, those that it was evidently made for."""
        if self.uses:
            return list(dict.fromkeys(use.owner for use in self.uses))
        # An action may hold no rotation at all, only the locations of IK targets.
        every_path = (fcurve.data_path for fcurve in self.channelbag.fcurves)
        paths = list(self.fcurves) or list(filter(moves_a_pose, every_path))
        bones = set(map(bone_in, paths)) - {None}
        if not bones:
            # Blender names a new slot after its object, and a new action CubeAction.001.
            names = self.key.slot[2:], re.sub(r"Action(\.\d+)?$", "", self.id.action)
            named = next(filter(None, map(bpy.data.objects.get, names)), None)
            return [named] if named and paths else []
        shared = {rig: len(bones & names) for rig, names in self.cache.rigs.items()}
        best = max(shared.values(), default=0)
        return [rig for rig, count in shared.items() if count == best > len(bones) / 2]

    @cached_property
    def in_use(self) -> bool:
        return any(use.plays for use in self.uses)

    @cached_property
    def played_range(self) -> tuple[float, float]:
        ranges = [use.played_range() for use in self.uses] or [self.own_range]
        starts, ends = zip(*ranges, strict=True)
        return min(starts), max(ends)

    @cached_property
    def loop_range(self) -> tuple[float, float] | None:
        return self.own_range if self.key.action.use_cyclic else None

    @property
    def adapts_to_any_mode(self) -> bool:
        return POSE_ASSETS_CONVERT_MODES and not self.uses and bool(self.key.action.asset_data)

    def target(self, track: Track) -> str:
        if track.bone is not None:
            return track.bone
        return self.owners[0].name if self.owners else self.key.slot[2:] or self.id.action

    @cached_property
    def _modes(self) -> dict[str | None, tuple[str, ...]]:
        modes = dict(self.cache.modes(self.owners[0])) if self.owners else {}
        for owner in self.owners[1:]:
            for bone, mode in self.cache.modes(owner).items():
                modes[bone] = tuple(dict.fromkeys(modes.get(bone, ()) + mode))
        for path, (fcurve, *_) in self.fcurves.items():
            if path.endswith(MODE_PROPERTY) and (found := parse(path)) and not fcurve.mute:
                keyed = {MODES[int(key.co[1]) % len(MODES)] for key in fcurve.keyframe_points}
                modes[found.bone] = tuple(sorted(keyed)) or modes.get(found.bone, ())
        return modes

    def modes(self, track: Track) -> tuple[str, ...]:
        return self._modes.get(track.bone, ())

    def _rests(self, track: Track) -> Iterator[tuple[float, ...]]:
        """A channel with no curve stays as it is, except that the NLA resets a whole quaternion."""
        name = track.path.rpartition(".")[2]
        # An Action constraint starts from the rest pose, whatever the bone holds.
        constrained = [use.role is Role.CONSTRAINT for use in self.uses]
        if any(constrained):
            yield track.type.default
            if all(constrained):
                return
        for owner in self.owners:
            stacked = self.cache.stacked_slots(owner)
            resets = track.type is RotationType.QUATERNION and any(clip.strip for clip in stacked)
            # While another action plays, the property holds that action's pose, not a rest value.
            if resets or (not self.in_use and self._is_animated(owner, track.path)):
                yield track.type.default
            elif (holder := subject(owner, track.bone)) is not None:
                yield tuple(getattr(holder, name, track.type.default))

    def _is_animated(self, owner: Object, path: str) -> bool:
        use = active_use(owner)
        slot = use and self.cache.slot(use.key)
        return slot is not None and path in slot.fcurves

    def rest(self, track: Track) -> Array:
        return np.array(next(self._rests(track), track.type.default))

    def rest_is_certain(self, track: Track) -> bool:
        unkeyed = [c for c in range(track.type.size) if c not in track.playing]
        # Once it has a curve, the channel would blend with its default like the others.
        rests = [*self._rests(track), *[track.type.default] * bool(self.blends(track))]
        if len({tuple(rest[c] for c in unkeyed) for rest in rests}) > 1:
            return False
        # In a stack, another strip's curve for the channel shows through.
        return not any(
            fcurve.array_index in unkeyed and not fcurve.mute
            for owner in self.stacked_owners
            for slot in self.cache.stacked_slots(owner).values()
            for fcurve in slot.fcurves.get(track.path, ())
        )

    def world_axes(self, track: Track) -> Array:
        return world_axes(self.owners[0], track.bone) if self.owners else np.eye(3)

    @cached_property
    def stacked_owners(self) -> list[Object]:
        return [o for o in self.owners if self in self.cache.stacked_slots(o).values()]

    def blends(self, track: Track) -> Sequence[Blend]:
        if not self.stacked_owners:
            return ()
        if track.path not in self._blends:
            owners = self.stacked_owners
            self._blends[track.path] = [b for o in owners for b in self._blends_on(o, track)]
        return self._blends[track.path]

    def _blends_on(self, owner: Object, track: Track) -> Iterator[Blend]:
        slots, path = self.cache.stacked_slots(owner), track.path
        overlaps = self.cache.overlaps(owner, path, track.type)
        for overlap, on_top in overlaps.by_slot.get(self.key, ()):
            own, other = overlap.clip, overlap.partner
            times, partner_times = overlap.times
            if other and not on_top:
                own, other, times, partner_times = other, own, partner_times, times
            yield Blend(
                overlap.mixing,
                times,
                TrackId(*slots[other].id, path) if other else None,
                partner_times,
                on_top,
                overlap.ends,
                own.modifiers,
                other.modifiers if other else (),
            )

    @cached_property
    def _read_only(self) -> str:
        if self.key.action.library:
            return "the action is linked: repair it in its own file, or make it local"
        if self.key.action.override_library:
            return "the action is a library override: repair the original, or make it local"
        return ""

    def read_only_reason(self, track: Track) -> str:
        if self._read_only:
            return self._read_only
        for curve in track.curves:
            if curve is not None:
                origin = stored(curve)
                if origin.fcurve.lock or ((group := origin.fcurve.group) and group.lock):
                    return "its curves are locked: unlock them in the Graph Editor"
                if origin.baked:
                    return _BAKED
        written = self.cache.driven
        if written and any((owner, parse(track.path)) in written for owner in self.owners):
            return "a driver also sets this rotation, and overrides the curves"
        return ""

    def partner(self, track: TrackId) -> Track | None:
        return self.cache.partner(track)

    @cached_property
    def skeleton(self) -> Mapping[str, Joint]:
        rig = next((owner for owner in self.owners if owner.pose), None)
        return skeleton_of(rig) if rig else {}

    @cached_property
    def frames_per_second(self) -> float:
        render = (bpy.context.scene or bpy.data.scenes[0]).render
        return render.fps / render.fps_base

    def sibling(self, bone: str) -> Track | None:
        paths = (path_to(bone, RotationType.of(m).property_name) for m in self._modes.get(bone, ()))
        return next((self.partner(TrackId(*self.id, p)) for p in paths if p in self.fcurves), None)

    def turns_a_camera(self, track: Track) -> bool:
        return track.bone is None and not self.cache.camera_carriers.isdisjoint(self.owners)

    @cached_property
    def records(self) -> TrackRecords:
        return self.cache.records(self.key.action)

    def record(self, track: Track) -> Record | None:
        found = self.records.get(track)
        return found if isinstance(found, Record) else None

    def spent_tolerance(self, track: Track) -> Array | None:
        return self.records.stored.spent_tolerance(track)

    @cached_property
    def has_thinned_takes(self) -> bool:
        return self.records.stored.has_thinned_takes

    def ignored(self, path: str) -> list[Ignored]:
        place = self.id.slot, path
        return [entry.ignored for entry in self.records.ignored if entry.place == place]

    def record_fault(self, track: Track) -> str:
        found = self.records.get(track)
        return found if isinstance(found, str) else ""
