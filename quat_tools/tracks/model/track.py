"""A track: the curves that rotate one object or bone in one action."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from ...core import Array
from .curve import CONSTANT, SAME_FRAME, Curve, in_order
from .nla import Blend, TrackId
from .rotation_type import RotationType, to_quaternions


class RefusalError(Exception):
    """A repair cannot keep its promises here. The text says why, and what the user can do."""


class TrackContext(Protocol):
    """What only Blender knows about the tracks of one action slot. Nothing is looked up early."""

    @property
    def name(self) -> tuple[str, str, str]:
        """The action, its library and the slot."""

    @property
    def in_use(self) -> bool: ...

    @property
    def played_range(self) -> tuple[float, float]:
        """The first and last frame of the action that can come up where it is used."""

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

    def blends(self, track: "Track") -> Sequence[Blend]: ...

    def read_only_reason(self, track: "Track") -> str:
        """Why the track must not be edited, if so."""

    def has_curves(self, track: "Track", rotation_type: RotationType) -> bool:
        """Whether the same bone or object has curves of another rotation_type in this slot."""

    def find(self, track: TrackId) -> "Track | None": ...


class Keys(NamedTuple):
    """The values at every frame where some channel has a key."""

    times: Array
    values: Array
    """Channels first."""
    keyed: Array
    """False where a playing curve has no key of its own."""


class Track:
    __slots__ = ("_keys", "bone", "context", "curves", "new_mode", "path", "type")

    def __init__(
        self,
        context: TrackContext,
        path: str,
        bone: str | None,
        rotation_type: RotationType,
        curves: Sequence[Curve | None],
        new_mode: str | None = None,
    ) -> None:
        self.new_mode = new_mode
        """Set on a converted track, whose bone is still in the old mode."""
        self.context = context
        self.path = path
        self.bone = bone
        self.type = rotation_type
        self.curves = curves
        self._keys: Keys | None = None

    def with_curves(self, curves: Sequence[Curve | None]) -> "Track":
        return Track(self.context, self.path, self.bone, self.type, curves, self.new_mode)

    def map_curves(self, edit: Callable[[Curve], Curve]) -> "Track":
        """Edit each playing curve. If none changes, the result is this very track."""
        curves = [c if c is None or c.muted_or_empty else edit(c) for c in self.curves]
        return self if curves == list(self.curves) else self.with_curves(curves)

    def without_value_modifiers(self) -> "Track":
        return self.map_curves(Curve.without_value_modifiers)

    @property
    def id(self) -> TrackId:
        return TrackId(*self.context.name, self.path)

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
    def shared_frames(self) -> Curve | None:
        """One of the curves, if all of them play and are keyed on the same frames."""
        frames = set()
        for curve in self.curves:
            if curve is None or curve.muted_or_empty:
                return None
            frames.add(curve.co[:, 0].tobytes())
        return self.curves[0] if len(frames) == 1 else None

    @property
    def known_mode(self) -> str | None:
        """None for Euler curves whose order cannot be told: an action does not store it."""
        if self.type is not RotationType.EULER:
            return self.type.name
        if self.new_mode:
            return self.new_mode
        orders = [
            mode for mode in self.context.modes(self) if RotationType.of(mode) is RotationType.EULER
        ]
        return orders[0] if len(orders) == 1 else None

    @property
    def mode(self) -> str:
        return self.known_mode or "XYZ"

    @property
    def keys(self) -> Keys:
        if self._keys is None:
            self._keys = self._pair_keys()
        return self._keys

    def with_frames(self, frames: Array) -> "Track":
        """The same curves, whose `keys` also list these frames as if they were keyed."""
        times = np.union1d(self.keys.times, frames)
        own = np.isin(times, self.keys.times)
        values, keyed = (
            self.without_value_modifiers().sample(times),
            np.zeros((self.type.size, len(times)), bool),
        )
        values[:, own], keyed[:, own] = self.keys.values, self.keys.keyed
        result = self.with_curves(self.curves)
        result._keys = Keys(times, values, keyed)
        return result

    def forget_keys(self) -> None:
        """Free `keys`, which take as much memory as the curves themselves."""
        self._keys = None

    def sample(self, times: Array) -> Array:
        """The values that Blender plays, channels first."""
        values = self._at_rest(times)
        for channel, curve in self.playing.items():
            values[channel] = curve.evaluate(times)
        return values

    def poses(self, times: Array) -> Array:
        return to_quaternions(self.sample(times), self.mode)

    def stepped_channels(self, times: Array) -> Array:
        """Per channel, whether the curve is stepped just after each time."""
        result = np.zeros((self.type.size, len(times)), bool)
        for channel, curve in self.playing.items():
            key = curve.key_before(times)
            inside = (key >= 0) & (key < len(curve.co) - 1)
            result[channel] = inside & (curve["interpolation"][key] == CONSTANT)
        return result

    def stepped(self, times: Array) -> Array:
        """Whether the pose holds after each time and then jumps."""
        if not has_stepped_keys(self.curves):
            return np.zeros(len(times), bool)
        cuts = self.stepped_channels(times)
        result = np.asarray(cuts.any(axis=0))
        for channel, curve in self.playing.items():
            result &= cuts[channel] | (change_around(curve, times) == 0)
        return result

    def selected(self, times: Array) -> Array:
        """Whether some channel has a selected key at each time."""
        result = np.zeros(len(times), bool)
        for curve in self.playing.values():
            result |= curve.has_key(times) & curve["select_control_point"][curve.key_before(times)]
        return result

    def _at_rest(self, times: Array) -> Array:
        """Values ``(channels, times)``, filled in for the channels that have no keys to play."""
        values = np.empty((self.type.size, len(times)))
        if len(self.playing) < self.type.size:
            values[:] = self.context.rest(self)[:, None]
            for channel, curve in enumerate(self.curves):
                if curve is not None and curve.generated:
                    values[channel] = curve.evaluate(times)
        return values

    def _pair_keys(self) -> Keys:
        playing = self.playing
        frames = [curve.times for curve in playing.values()] or [np.empty(0)]
        times = frames[0].astype(np.float64)
        even = len({each.tobytes() for each in frames}) == 1 and in_order(times)
        if not even:
            times = np.unique(np.concatenate(frames)).astype(np.float64)
            times = times[np.isfinite(times)]
            times = times[np.diff(times, prepend=-np.inf) > SAME_FRAME]
        values = self._at_rest(times)
        keyed = np.ones(values.shape, bool)
        for channel, curve in playing.items():
            if even:
                values[channel] = curve.values
                continue
            ordered = curve.co[curve.times.argsort(kind="stable")]
            nearest = ordered[ordered[:, 0].searchsorted(times + SAME_FRAME, "right") - 1]
            keyed[channel] = own = np.abs(nearest[:, 0] - times) <= SAME_FRAME
            values[channel] = nearest[:, 1]
            values[channel, ~own] = curve.evaluate(times[~own])
        return Keys(times, values, keyed)


def has_stepped_keys(curves: Sequence[Curve | None]) -> bool:
    return any(c is not None and CONSTANT in c.interpolations for c in curves)


def change_around(curve: Curve, times: Array) -> Array:
    """How much a curve changes between its own keys on either side of each time."""
    key, values = curve.key_before(times), curve.values
    with np.errstate(invalid="ignore", over="ignore"):
        return np.asarray(values.take(key + 1, mode="clip") - values.take(key, mode="clip"))
