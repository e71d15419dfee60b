"""A track: the curves that rotate one object or bone in one action."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np

from ...core.arrays import Array, Channels, Mask, Quaternions
from ...core.euler import EULER_ORDERS
from .curve import Curve, Interpolation, in_order, share_frames
from .ids import TrackId
from .ignored import Ignored
from .nla import Blend
from .record import Record
from .rotation_type import RotationType, is_number, key_lengths, to_quaternions
from .skeleton import Joint
from .uneven_keys import UnevenKeys


class RefusalError(Exception):
    """A repair cannot keep its promises here. The text says why, and what the user can do."""


class TrackContext(Protocol):
    """What the tracks of one action slot cannot tell from their curves: who uses them, and how.

    In Blender each answer costs a search of the file, so ask only when it matters.
    """

    @property
    def in_use(self) -> bool: ...

    @property
    def played_range(self) -> tuple[float, float]:
        """The first and last frame of the action that can come up where it is used."""

    @property
    def own_range(self) -> tuple[float, float]:
        """The action's frame range."""

    @property
    def loop_range(self) -> tuple[float, float] | None:
        """The action's frame range, if it is marked Cyclic Animation."""

    @property
    def adapts_to_any_mode(self) -> bool:
        """Whether Blender itself converts these curves to the mode of what they are put on."""

    def target(self, track: "Track") -> str:
        """The name of the bone or object."""

    def modes(self, track: "Track") -> tuple[str, ...]:
        """The distinct rotation modes of all that the track turns, or would if assigned."""

    def rest(self, track: "Track") -> Array:
        """What plays on channels that have no curve."""

    def rest_is_certain(self, track: "Track") -> bool:
        """False if `rest` depends on where the action is used."""

    def world_axes(self, track: "Track") -> Array:
        """``(3, 3)``: the world's axes as rows, in the space in which the track turns."""

    def blends(self, track: "Track") -> Sequence[Blend]: ...

    def read_only_reason(self, track: "Track") -> str:
        """Why the track must not be edited, if so."""

    def has_curves(self, track: "Track", rotation_type: RotationType) -> bool:
        """Whether the same bone or object has curves of another rotation type in this slot."""

    def partner(self, track: TrackId) -> "Track | None":
        """The other side of one of the `blends`."""

    @property
    def skeleton(self) -> Mapping[str, Joint]:
        """The bones of the rig that plays the slot, parents first. Empty without one."""

    @property
    def frames_per_second(self) -> float: ...

    def sibling(self, bone: str) -> "Track | None":
        """The track that turns another bone in the same slot, in that bone's rotation mode."""

    def turns_a_camera(self, track: "Track") -> bool: ...

    def record(self, track: "Track") -> Record | None:
        """What the track's last rebuild left for the next. None if that is `record_fault`."""

    def spent_tolerance(self, track: "Track") -> Array | None:
        """What Reduce Keys has used up on each keyed frame, if the keys are still its result."""

    @property
    def has_thinned_takes(self) -> bool:
        """Whether Reduce Keys has been run on captured or baked tracks of this action."""

    def ignored(self, path: str) -> Sequence[Ignored]:
        """The findings that the user has ignored on a track, whether or not its keys still fit."""

    def record_fault(self, track: "Track") -> str:
        """Why the action's record cannot be read or written for this track, if so."""


class Keys(NamedTuple):
    """The values at every frame where some channel has a key."""

    times: Array
    values: Channels
    keyed: Mask
    """``(channels, times)``: False where a playing curve has no key of its own."""

    @property
    def are_numbers(self) -> bool:
        return bool(is_number(key_lengths(self.values)).all())


@dataclass(eq=False, slots=True)
class Track:
    """Never changed: an edit gives a new track with the same `id`, and `is` tells if it did."""

    context: TrackContext
    id: TrackId
    bone: str | None
    """None for the rotation of an object."""
    type: RotationType
    curves: Sequence[Curve | None]
    """One for each channel."""
    new_mode: str | None = None
    """Set on a converted track, whose bone is still in the old mode."""
    _keys: Keys | None = None
    _shared_frames: bool | None = None

    def with_curves(self, curves: Sequence[Curve | None]) -> "Track":
        if curves == self.curves:
            return self
        return Track(self.context, self.id, self.bone, self.type, curves, self.new_mode)

    def map_channels(self, edit: Callable[[int, Curve], Curve]) -> "Track":
        """Edit each playing curve, given its channel."""
        pairs = enumerate(self.curves)
        return self.with_curves([c if not c or c.muted_or_empty else edit(i, c) for i, c in pairs])

    def map_curves(self, edit: Callable[[Curve], Curve]) -> "Track":
        return self.with_curves([c if not c or c.muted_or_empty else edit(c) for c in self.curves])

    def without_value_modifiers(self) -> "Track":
        return self.map_curves(Curve.without_value_modifiers)

    @property
    def path(self) -> str:
        return self.id.path

    @property
    def target(self) -> str:
        return self.context.target(self)

    @property
    def playing(self) -> dict[int, Curve]:
        return {i: c for i, c in enumerate(self.curves) if c is not None and not c.muted_or_empty}

    @property
    def has_modifiers(self) -> bool:
        return any(curve.modifiers for curve in self.curves if curve is not None)

    @property
    def first_curve(self) -> Curve:
        """The one to ask for what the channels have in common, such as their key types."""
        return next(c for c in self.curves if c is not None and not c.muted_or_empty)

    @property
    def key_count(self) -> int:
        """The keys of the channel that has most."""
        return max((len(curve.co) for curve in self.playing.values()), default=0)

    @property
    def shared_frames(self) -> bool:
        if self._shared_frames is None:
            self._shared_frames = share_frames(self.curves)
        return self._shared_frames

    @property
    def known_mode(self) -> str | None:
        """None for Euler curves whose order cannot be told: an action does not store it."""
        if self.type is not RotationType.EULER:
            return self.type.name
        if self.new_mode:
            return self.new_mode
        orders = [mode for mode in self.context.modes(self) if mode in EULER_ORDERS]
        return orders[0] if len(orders) == 1 else None

    @property
    def mode(self) -> str:
        return self.known_mode or "XYZ"

    @property
    def keys(self) -> Keys:
        if self._keys is None:
            line_up_keys([self])
        assert self._keys is not None
        return self._keys

    def with_frames(self, frames: Array) -> "Track":
        """The same curves, whose `keys` also list these frames as if they were keyed."""
        times = np.union1d(self.keys.times, frames)
        own = np.isin(times, self.keys.times)
        values = self.without_value_modifiers().sample(times)
        keyed = np.zeros(values.shape, bool)
        values[:, own], keyed[:, own] = self.keys.values, self.keys.keyed
        return replace(self, _keys=Keys(times, values, keyed))

    def forget_keys(self) -> None:
        """Free `keys`, which take as much memory as the curves themselves."""
        self._keys = None

    def sample(self, times: Array) -> Channels:
        """The values that Blender plays."""
        values = self._at_rest(times)
        for channel, curve in self.playing.items():
            values[channel] = curve.evaluate(times)
        return values

    def poses(self, times: Array) -> Quaternions:
        return to_quaternions(self.sample(times), self.mode)

    def stepped_channels(self, times: Array) -> Mask:
        """Per channel, whether the curve is stepped just after each time."""
        result = np.zeros((self.type.size, len(times)), bool)
        for channel, curve in self.playing.items():
            key = curve.key_before(times)
            inside = (key >= 0) & (key < len(curve.co) - 1)
            result[channel] = inside & (curve["interpolation"][key] == Interpolation.CONSTANT)
        return result

    def stepped(self, times: Array) -> Mask:
        """Whether the pose holds after each time and then jumps."""
        if not has_stepped_keys(self.curves):
            return np.zeros(len(times), bool)
        stepped = self.stepped_channels(times)
        result = np.asarray(stepped.any(axis=0))
        for channel, curve in self.playing.items():
            result &= stepped[channel] | (change_around(curve, times) == 0)
        return result

    def selected(self, times: Array) -> Mask:
        """Whether some channel has a selected key at each time."""
        result = np.zeros(len(times), bool)
        for curve in self.playing.values():
            result |= curve.has_key(times) & curve.at("select_control_point", times)
        return result

    def _at_rest(self, times: Array) -> Channels:
        """Values ``(channels, times)``, filled in for the channels that have no keys to play."""
        values: Array = np.empty((self.type.size, len(times)))
        if len(self.playing) < self.type.size:
            values[:] = self.context.rest(self)[:, None]
            for channel, curve in enumerate(self.curves):
                if curve is not None and curve.generated:
                    values[channel] = curve.evaluate(times)
        return values

    def _even_keys(self) -> Keys | None:
        """None unless all that play are keyed on the same frames, in order."""
        playing = self.playing
        if playing and not (self._shared_frames or share_frames(playing.values())):
            return None
        times = self.first_curve.times.astype(np.float64) if playing else np.empty(0)
        if not in_order(times):
            return None
        values = self._at_rest(times)
        for channel, curve in playing.items():
            values[channel] = curve.values
        return Keys(times, values, np.ones(values.shape, bool))


def line_up_keys(tracks: Sequence[Track]) -> None:
    """Work out the `keys` of these tracks now. For uneven channels that is far faster together."""
    for track in tracks:
        track._keys = track._keys or track._even_keys()
    if not (uneven := [track for track in tracks if track._keys is None]):
        return
    playing = [track.playing for track in uneven]
    curves = UnevenKeys(playing)
    times, owner = curves.keyed_frames()
    values: Array = np.empty((max(track.type.size for track in uneven), len(times)))
    keyed = np.ones(values.shape, bool)
    bounds = list(pairwise(owner.searchsorted(np.arange(len(uneven) + 1)).tolist()))
    for track, own, (start, end) in zip(uneven, playing, bounds, strict=True):
        if len(own) < track.type.size:
            values[: track.type.size, start:end] = track._at_rest(times[start:end])
    curve, channel, row = curves.cells(owner)
    values[channel, row], keyed[channel, row] = curves.values(curve, times[row])
    for track, (start, end) in zip(uneven, bounds, strict=True):
        part = slice(track.type.size), slice(start, end)
        track._keys = Keys(times[start:end], values[part], keyed[part])


def has_stepped_keys(curves: Sequence[Curve | None]) -> bool:
    return any(c is not None and Interpolation.CONSTANT in c.interpolations for c in curves)


def change_around(curve: Curve, times: Array) -> Array:
    """How much a curve changes between its own keys on either side of each time."""
    key, values = curve.key_before(times), curve.values
    with np.errstate(invalid="ignore", over="ignore"):
        return np.asarray(values.take(key + 1, mode="clip") - values.take(key, mode="clip"))
