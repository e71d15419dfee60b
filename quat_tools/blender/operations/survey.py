"""Which curves turn each object and bone, and what stands in the way of changing its mode."""

from collections import defaultdict

from ...tracks.model import RefusalError, RotationType, TrackId
from ...tracks.model.rotation_type import SAME_VALUE
from ..reading import AnimationCache, RotationOwner, Slot, parse
from ..reading.data_paths import MODE_PROPERTY, ROTATION_TYPES, RotationPath
from ..reading.scope import owners_in
from ..reading.subjects import delta_rotation


class Survey:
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
                action = slot.id.action
                raise RefusalError(f"{action} keys its rotation mode, and would switch back")
        delta_curves = any(path.startswith("delta_") for _, path in self.playing(target))
        if mode == "AXIS_ANGLE" and (
            delta_curves or delta_rotation(target.subject).angle > SAME_VALUE
        ):
            raise RefusalError("axis-angle mode has no delta rotation: choose another mode")

    def require_no_dormant_curves(self, target: RotationOwner, mode: str) -> None:
        rotation_type = RotationType.of(mode)
        is_dormant = rotation_type is not RotationType.of(target.subject.rotation_mode)
        for slot, path in self.curves[target]:
            if is_dormant and path.endswith(rotation_type.property_name):
                raise RefusalError(
                    f"{slot.id.action} has ignored {rotation_type.label} curves for it, which "
                    "would be lost or start to play: deal with their row in Findings first"
                )

    def in_scope(self, scope: str) -> list[RotationOwner]:
        """Of a whole scene or file, only what is animated."""
        owners = owners_in(scope)
        if scope in ("SCENE", "FILE"):
            return [target for target in self.curves if target.object in owners]
        everything = (RotationOwner(o, bone) for o in owners for bone in self.cache.modes(o))
        return [t for t in everything if (bones := owners[t.object]) is None or t.bone in bones]

    def turned_by(self, name: TrackId) -> list[RotationOwner]:
        slot, found = self.cache.find_slot(name), parse(name.path)
        if slot is None or found is None:
            return []
        owners = [owner for owner in slot.owners if found.bone in self.cache.modes(owner)]
        return [RotationOwner(owner, found.bone) for owner in owners]
