"""What the animator has done to one rebuilt curve. Masks have an entry for each of its keys."""

import numpy as np

from ...core.arrays import Array, Mask
from ..model import Curve, Handle, Interpolation, KeyType
from ..model.batch import runs
from ..model.curve import HANDLE_TYPES, HANDLES, among, is_manual
from ..model.record import KeySet, key_set
from .matching import NEW, match_keys, same_frames, same_values

# A handle that is off by less than this, in frames and in value, has only been rounded.
_UNMOVED_HANDLE = np.array([2e-3, 1e-5])
_FLOAT32_STEP = 2e-7  # as a share of the number
# A flatter handle hardly moves when its key is scaled in value.
_SLOPING = 1e-3
# Keys that were shifted or scaled together miss one straight line by less than this.
_SAME_TRANSFORM = 1e-5


def handle_offsets(keys: KeySet | Curve) -> Array:
    """``(2, keys, 2)``: from each key to its left and its right handle."""
    return np.asarray(np.array([keys[name] for name in HANDLES], float) - keys["co"])


def handle_types(keys: KeySet | Curve) -> Array:
    """``(2, keys)``: the left and the right."""
    return np.array([keys[name] for name in HANDLE_TYPES])


class CurveEdits:
    """`curve` has its keys in order. `source` and `rebuilt` are its part of the record."""

    def __init__(self, curve: Curve, source: KeySet, rebuilt: KeySet) -> None:
        self.curve, self.source, self.rebuilt = curve, source, rebuilt
        self.times = curve.times.astype(float)
        self.origin, model = match_keys(rebuilt, key_set(curve))
        self.is_new, self.has_model = self.origin == NEW, model != NEW
        self.old = {name: column.take(model, axis=0) for name, column in rebuilt.items()}
        """The recorded key that each one is, or is a copy of. Undefined without `has_model`."""
        self.old_times, old_values = self.old["co"].T
        self.was_added = self.has_model & ~among(self.old_times, source["co"][:, 0])
        self.retimed = ~self.is_new & ~same_frames(self.old_times, self.times)
        self.reposed = ~self.is_new & ~same_values(old_values, curve.values)

        self.types, old_types = handle_types(curve), handle_types(self.old)
        self.offsets, self.old_offsets = handle_offsets(curve), handle_offsets(self.old)
        self._rounding = _UNMOVED_HANDLE + _FLOAT32_STEP * np.abs(curve.co)
        off = np.abs(self.offsets - self.old_offsets) > self._rounding
        self.retyped = self.has_model & (self.types != old_types)
        self.dragged = self.has_model & is_manual(self.types) & (off[..., 0] | off[..., 1])
        """``(2, keys)``, like `retyped`. Edits of the keys nearby move handles too."""
        self.reinterpolated = self.has_model & (curve["interpolation"] != self.old["interpolation"])

        # Other tools' generated keys are poses. A rebuild's, if pasted, have Free handles.
        pasted = ~self.has_model & (self.types == Handle.FREE).all(axis=0)
        self.by_rebuild = (curve["type"] == KeyType.GENERATED) & (self.was_added | pasted)

    def changed_frames(self) -> Array:
        """Where keys were put, re-posed, or taken away."""
        old_times = self.rebuilt["co"][:, 0]
        stayed = np.zeros(len(old_times), bool)
        stayed[self.origin[~self.is_new & ~self.retimed]] = True
        return np.append(self.times[self.is_new | self.retimed | self.reposed], old_times[~stayed])

    def reshaped(self, changed_frames: Array) -> Mask:
        """``(2, keys)``: the handles that were dragged or given another type, by hand.

        Blender moves handles itself as keys are scaled, pasted or inserted. At or beside the sorted
        `changed_frames`, only a handle that was raised or lowered without its partner counts.
        """
        before, after = np.append(-np.inf, self.times[:-1]), np.append(self.times[1:], np.inf)
        changes = changed_frames.searchsorted(after, "right") - changed_frames.searchsorted(before)
        undisturbed = changes == 0
        moved = self.dragged & ~self.left_behind() & ~self.is_new
        if (moved & ~undisturbed).any():
            rise, old_rise = self.offsets[..., 1], self.old_offsets[..., 1]
            raised = np.abs(rise - old_rise) > self._rounding[:, 1]
            has_slope = np.abs(old_rise) > _SLOPING
            faces_new = np.array([np.roll(self.is_new, 1), np.roll(self.is_new, -1)])
            undisturbed = undisturbed | (moved & raised & (has_slope & ~raised)[::-1] & ~faces_new)
        return np.asarray((self.dragged | self.retyped) & undisturbed)

    def shapes_a_curve(self) -> Mask:
        """``(2, keys)``: the handles that belong to a Bézier segment."""
        curved = self.curve["interpolation"][:-1] == Interpolation.BEZIER
        return np.array([np.append(False, curved), np.append(curved, False)])

    def claimed(self, changed_frames: Array) -> Mask:
        """Added keys that the animator has made their own, by editing them apart from any pose."""
        generated = self.by_rebuild & ~self.is_new
        lost = self.was_added & ~self.is_new & ~self.by_rebuild
        if not generated.any():
            return np.asarray(lost)
        reshaped = (self.reshaped(changed_frames) & self.shapes_a_curve()).any(axis=0)
        retyped = reshaped & self.retyped.any(axis=0)
        reinterpolated = self.reinterpolated & ~among(self.times, changed_frames)
        alone = (reshaped & ~retyped) | self._apart_from_poses(retyped)
        alone |= self._apart_from_poses(reinterpolated) | self._apart_from_poses(self.retimed)
        alone |= self._apart_from_poses(self.reposed, by_one_transform=True) & self._kept_handles()
        return np.asarray(lost | (generated & alone))

    def _apart_from_poses(self, edited: Mask, *, by_one_transform: bool = False) -> Mask:
        """The `edited` added keys, less the runs that were edited together with a pose."""
        alone = edited & self.was_added
        if alone.any():
            keys = np.flatnonzero(edited)
            keys = keys[self.origin[keys].argsort()]
            for _, run in runs(self.origin[keys] - np.arange(len(keys))):
                together = keys[run]
                if not self.was_added[together].all() and (
                    not by_one_transform
                    or _is_shift_or_scale(self.old["co"][together, 1], self.curve.values[together])
                ):
                    alone[together] = False
        return np.asarray(alone)

    def _kept_handles(self) -> Mask:
        """The keys whose handles moved along or stayed, as after keying but not after pasting."""
        return np.asarray((~self.dragged | self.left_behind()).any(axis=0))

    def left_behind(self) -> Mask:
        """``(2, keys)``: handles that are where they were, as after a script has set `co`."""
        return np.array([(self.curve[name] == self.old[name]).all(axis=1) for name in HANDLES])


def _is_shift_or_scale(old: Array, new: Array) -> bool:
    """Whether one shift and scale gives `new`. Any two values have one, so they must only shift."""
    old, new = old - old.mean(dtype=float), new - new.mean(dtype=float)
    scale = old @ new / (old @ old) if len(old) > 2 and old.any() else 1
    return bool(np.abs(new - scale * old).max() < _SAME_TRANSFORM * (1 + np.abs(new).max()))
