"""Stepped stand-ins for a track before and after an edit, for the proof by playback.

A repair changes the motion between keys on purpose, and whatever follows that motion changes with
it. Damage is different: something moves although the track's own pose is the same, because it
depends on the numbers or on the rotation mode. The two stand-ins hold only the poses that the edit
keeps, one in the old numbers and one in the new. They have the same pose at every moment, however
a strip or a constraint maps time, so anything that plays differently with them is damage.
"""

from typing import NamedTuple

import numpy as np

from .. import core
from ..core import Array
from . import cycles
from .forms import SAME_POSE, from_quaternions, to_quaternions
from .spelling import nearest_correction
from .track import Track

# Numbers closer than this differ only by rounding to 32 bits.
_SAME_NUMBER = 1e-6


class StandIn(NamedTuple):
    """Each column of `values`, which is ``(channels, times)``, holds until the next."""

    track: Track
    """Gives the data path, and which channels have a curve that plays."""
    times: Array
    values: Array


class StandIns(NamedTuple):
    before: StandIn
    after: StandIn
    differ: Array
    """A mask of the times at which the two have other numbers."""

    def differ_at(self, frames: Array) -> Array:
        held = np.maximum(self.before.times.searchsorted(frames, "right") - 1, 0)
        return np.asarray(self.differ[held])


def stand_ins(original: Track, edited: Track) -> StandIns | None:
    """None if every pose that the edit keeps also keeps its numbers, so that nothing can tell."""
    times = _pose_times(original, edited)
    old, new = _values(original, times), _values(edited, times)
    finite = np.isfinite(old).all(axis=0) & np.isfinite(new).all(axis=0)
    times, old, new = times[finite], old[:, finite], new[:, finite]
    old_poses = to_quaternions(old, original.mode)
    kept = core.angle_between(old_poses, to_quaternions(new, edited.mode)) <= SAME_POSE
    if edited.new_mode:
        # Between its keys a conversion is only within its tolerance, which a rig can magnify.
        exact = from_quaternions(old_poses, edited.mode)
        scale, offset = nearest_correction(edited.mode, exact, new)
        on_key = kept & np.isin(times, original.keys.times)
        new, kept = np.where(on_key, new, exact * scale + offset), np.ones_like(kept)
    times, old, new = times[kept], old[:, kept], new[:, kept]

    if edited.new_mode or original.playing.keys() != edited.playing.keys():
        differ = np.ones(len(times), bool)
    else:
        differ = (np.abs(new - old) > _SAME_NUMBER).any(axis=0)
    if not differ.any():
        return None
    return StandIns(StandIn(original, times, old), StandIn(edited, times, new), differ)


def _pose_times(original: Track, edited: Track) -> Array:
    """The frames of the keys, on every cycle that plays. A conversion keeps in-betweens too."""
    times = original.keys.times
    if edited.new_mode:
        times = np.union1d(edited.keys.times, np.round((times[:-1] + times[1:]) / 2))
    if cycles.has_cycles(original):
        times = np.union1d(times, cycles.played_later_times(original))
    return times


def _values(track: Track, times: Array) -> Array:
    """What plays at these times, without asking Blender where the keys already say."""
    keys = track.keys
    if track.bare() is track and np.array_equal(keys.times, times):
        return keys.values
    return track.sample(times)
