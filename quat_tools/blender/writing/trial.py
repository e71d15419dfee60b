"""Changes that are only there to be played, and are always taken back."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
from bpy.types import Object

from ...tracks.analysis.stand_ins import StandIn
from ...tracks.model import Interpolation, RotationType, Track
from .. import compat
from ..fcurves.stored import stored
from ..reading import RotationOwner, slot_of
from ..reading.nla_stack import SlotKey, all_strips
from .transaction import Transaction


class Trial(Transaction):
    def switch_mode(self, target: RotationOwner, mode: str) -> None:
        """The old mode's numbers would no longer follow the pose, so nothing may rely on them."""
        old = RotationType.of(target.subject.rotation_mode)
        super().switch_mode(target, mode)
        if old is not RotationType.of(mode):
            self.assign(target.subject, old.property_name, old.default)

    def write_records(self, *_: object) -> None:
        """They do not play."""

    def stand_in(self, original: Track, stand_in: StandIn) -> None:
        """The track's own keys are never touched."""
        channelbag, count = slot_of(original).channelbag, len(stand_in.times)
        path = stand_in.track.path
        for curve in original.playing.values():
            self._set_aside(curve)
        co = np.empty((len(stand_in.values), count, 2), np.float32)
        co[..., 0], co[..., 1] = stand_in.times, stand_in.values
        stepped = np.full(count, Interpolation.CONSTANT, np.uint8)
        for channel, curve in stand_in.track.playing.items():
            # Only a muted group changes what plays.
            group = stored(curve).fcurve.group
            fcurve = channelbag.new_fcurve(
                path, channel, group.name if group and group.mute else ""
            )
            self._undo.callback(channelbag.fcurves.remove, fcurve)
            keys = fcurve.keyframe_points
            keys.add(count)
            keys.foreach_set("co", co[channel].ravel())
            keys.foreach_set("interpolation", stepped)

    def leave_tweak_mode(self, owner: Object) -> None:
        """Tweak mode hides the upper tracks, and lets no other action be assigned."""
        animation = owner.animation_data
        if animation and animation.use_tweak_mode:
            tracks = animation.nla_tracks
            strips = [(track, strip) for track in tracks for strip in all_strips(track.strips)]
            # Leaving would otherwise fit the strips to the action's present length.
            for _, strip in strips:
                self.assign(strip, "use_sync_length", False)
            # Going back in takes the active track and the selection, which may have changed since.
            tweaked_track, tweaked = max(
                strips, key=lambda p: (p[1].action == animation.action, p[1].active, p[1].select)
            )
            self._undo.callback(setattr, tracks, "active", tracks.active)
            tracks.active = tweaked_track
            self.assign(tweaked, "select", True)
            self.assign(animation, "use_tweak_mode", False)

    def set_action(self, owner: Object, key: SlotKey | None) -> None:
        animation = owner.animation_data
        if animation is None:
            animation = owner.animation_data_create()
            self._undo.callback(owner.animation_data_clear)
        self._undo.callback(_restore_action, animation, compat.slot_state(animation))
        if key:
            compat.assign(animation, *key)
        else:
            animation.action = None

    def play_alone(self, owner: Object, key: SlotKey | None) -> None:
        self.set_action(owner, key)
        self.assign(owner.animation_data, "use_nla", False)


def _restore_action(animation: Any, state: Mapping[str, Any]) -> None:
    for name, value in state.items():
        if getattr(animation, name) != value:
            setattr(animation, name, value)


@contextmanager
def trial() -> Iterator[Trial]:
    with ExitStack() as undo:
        yield Trial(undo)
