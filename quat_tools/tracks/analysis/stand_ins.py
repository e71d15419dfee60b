"""Stepped stand-ins for a track before and after an edit, for the proof by playback.

A repair changes the motion between keys on purpose, and whatever follows that motion changes with
it. Damage is different: something moves although the track's own pose is the same, because it
depends on the numbers or on the rotation mode. The two stand-ins hold only the poses that the edit
keeps, one in the old numbers and one in the new. They have the same pose at every moment, however
a strip or a constraint maps time, so anything that plays differently with them is damage.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ... import core
from ...core.arrays import Array, Channels, Mask
from ..model import SAME_POSE, RotationType, Track, to_quaternions
from ..model.frames import whole_frames
from ..model.key_transform import nearest_correction, values_near
from ..model.rotation_type import from_quaternions
from . import cycles

# Numbers closer than this differ only by rounding to 32 bits.
_SAME_NUMBER = 1e-5
# Radians. The same number of whole turns, but for rounding.
_SAME_OFFSET = 1e-8


class Approximation(Track):
    """An edit that moves every pose a little, on purpose, and so keeps none to compare.

    It follows the numbers of `exact`, which has the original's poses and is proven in its place.
    """

    __slots__ = ("exact",)

    def __init__(self, edited: Track, exact: Track) -> None:
        super().__init__(edited.context, edited.id, edited.bone, edited.type, edited.curves)
        self.exact = exact


class StandIn(NamedTuple):
    """Each column of `values`, which is ``(channels, times)``, holds until the next."""

    track: Track
    """Gives the data path, and which channels have a curve that plays."""
    times: Array
    values: Channels


class StandIns(NamedTuple):
    before: StandIn
    after: StandIn
    differ: Mask
    """A mask of the times at which the two have other numbers."""

    def telling_times(self, *, every_key: bool) -> Array:
        """A moment inside each run of times that differ, or inside each one of them."""
        times, chosen = self.before.times, self.differ
        if not every_key:
            chosen = chosen & ~np.append(False, chosen[:-1])
        # Half-way to the next, so that rounding a strip's time cannot land on the one before.
        return np.asarray((times + np.diff(times, append=times[-1]) / 2)[chosen])

    def differ_at(self, frames: Array) -> Mask:
        held = np.maximum(self.before.times.searchsorted(frames, "right") - 1, 0)
        return np.asarray(self.differ[held])


def stand_ins(original: Track, edited: Track | None, *, mixed: bool = False) -> StandIns | None:
    """None if every pose that the edit keeps also keeps its numbers, so that nothing can tell.

    `edited` is None for curves that are to be removed. For a track that may be `mixed` in the NLA,
    the in-betweens count as well as the keys, because a whole fade can lie between two keys.
    """
    if edited is None:
        times, values, _ = original.keys
        gone = StandIn(original.with_curves([None] * original.type.size), times, values)
        return StandIns(StandIn(original, times, values), gone, np.ones(len(times), bool))
    if isinstance(edited, Approximation):
        edited = edited.exact
    if edited.new_mode:
        times, old, new = _converted_poses(original, edited)
    else:
        times, old, new = _kept_poses(original, edited)
    other_channels = bool(edited.new_mode) or original.playing.keys() != edited.playing.keys()
    if not len(times) or not (other_channels or _other_numbers(old, new).any()):
        return None
    if mixed and not edited.new_mode:
        times, old, new = _with_in_betweens(original, times, old, new)
    differ = np.ones(len(times), bool) if other_channels else _other_numbers(old, new)
    return StandIns(StandIn(original, times, old), StandIn(edited, times, new), differ)


def _other_numbers(old: Channels, new: Channels) -> Mask:
    return np.asarray((np.abs(new - old) > _SAME_NUMBER).any(axis=0))


def _kept_poses(original: Track, edited: Track) -> tuple[Array, Channels, Channels]:
    """The keyed poses that stay, on every cycle that plays: their times, old and new values."""
    times = original.keys.times
    if not np.array_equal(times, edited.keys.times):
        times = np.union1d(times, edited.keys.times)
    times = _with_later_cycles(original, times)
    old, new = _values(original, times), _values(edited, times)
    finite = np.isfinite(old).all(axis=0) & np.isfinite(new).all(axis=0)
    times, old, new = times[finite], old[:, finite], new[:, finite]
    if _signs_between(original, old, new) is not None:
        return times, old, new
    poses = (to_quaternions(values, original.mode) for values in (old, new))
    kept = core.angle_between(*poses) <= SAME_POSE
    return times[kept], old[:, kept], new[:, kept]


def _signs_between(track: Track, old: Channels, new: Channels) -> Array | None:
    """For each time 1 or -1, if quaternions differ in nothing but sign, as after most edits."""
    if track.type is not RotationType.QUATERNION:
        return None
    signs = np.sign((old * new).sum(axis=0))
    return signs if signs.all() and np.array_equal(old * signs, new) else None


def _with_in_betweens(
    original: Track, times: Array, old: Channels, new: Channels
) -> tuple[Array, Channels, Channels]:
    """Add the old motion, in the new numbers, between keys that were transformed alike.

    Between the others lies a flip, whose motion is meant to change. There both stand-ins hold the
    new numbers.
    """
    if (signs := _signs_between(original, old, new)) is not None:
        scale, offset = signs[None], np.zeros((1, len(signs)))
    else:
        scale, offset = nearest_correction(original.mode, old, new)
    alike = ((np.diff(scale) == 0) & (np.abs(np.diff(offset)) <= _SAME_OFFSET)).all(axis=0)
    between = _in_between_times(tuple(times.tolist()))
    key = times.searchsorted(between) - 1
    played = original.sample(between)
    kept = alike[key] & np.isfinite(played).all(axis=0)
    held = new[:, key]
    played = np.where(kept, played, held)
    transformed = np.where(kept, played * scale[:, key] + offset[:, key], held)
    times = np.concatenate([times, between])
    order = times.argsort()
    return times[order], np.hstack([old, played])[:, order], np.hstack([new, transformed])[:, order]


def _converted_poses(original: Track, edited: Track) -> tuple[Array, Channels, Channels]:
    """The old motion on every frame, converted exactly in numbers near to the new keys.

    The new curves themselves are only within a tolerance of it, which a rig could magnify.
    """
    key_times, key_values, _ = edited.keys
    times = _with_later_cycles(original, np.union1d(key_times, whole_frames(*key_times[[0, -1]])))
    old = _values(original, times)
    near = np.array([np.interp(times, key_times, channel) for channel in key_values])
    if (outside := (times < key_times[0]) | (times > key_times[-1])).any():
        near[:, outside] = edited.sample(times[outside])
    exact = from_quaternions(to_quaternions(old, original.mode), edited.mode)
    return times, old, values_near(edited.mode, exact, near)


@lru_cache(maxsize=1)
def _in_between_times(key_times: tuple[float, ...]) -> Array:
    """Whole frames, the middle of each segment, and a moment after each key, but not the keys.

    The tracks of an action come one after another, and are mostly keyed on the same frames.
    """
    times, fractions = np.array(key_times), np.array([[1 / 32], [1 / 2]])
    inside = (times[:-1] + np.diff(times) * fractions).astype(np.float32)
    inside = inside[(inside > times[0]) & (inside < times[-1])]
    return np.setdiff1d(np.union1d(whole_frames(*times[[0, -1]]), inside), times)


def _with_later_cycles(track: Track, times: Array) -> Array:
    if not cycles.has_cycles(track):
        return times
    return np.union1d(times, cycles.played_later_times(track))


def _values(track: Track, times: Array) -> Channels:
    """What plays at these times, without asking Blender where the keys already say."""
    keys = track.keys
    if track.without_value_modifiers() is track and np.array_equal(keys.times, times):
        return keys.values
    return track.sample(times)
