"""Changing a track's sign or whole turns unseen: with a stepped key inside a hold."""

from typing import NamedTuple

import numpy as np

from ... import core
from ..model import SAME_POSE, Curve, Interpolation, Track, to_quaternions
from .keys import pin_handles, split_at

# How long after the start of a hold a key is added, when a blend covers the rest of it.
_SWAP_DELAY = 1 / 32
# Uneven fractions, so that no regular wobble between two equal poses passes for a hold.
_PROBES = np.array([0.23, 0.41, 0.78])


class Swap(NamedTuple):
    """The key at `start` is stepped, and the new numbers begin at `time`."""

    start: float
    time: float

    def precedes(self, frame: float) -> bool:
        return frame >= self.time - 2 * _SWAP_DELAY


def possible_swaps(track: Track) -> list[Swap]:
    """For each hold that has one, a moment at which no NLA blend is under way."""
    track = track.without_value_modifiers()
    times, values, _ = track.keys
    if not track.keys.are_numbers:
        return []
    poses = to_quaternions(values, track.mode)
    blends = [(blend.times.min(), blend.times.max()) for blend in track.context.blends(track)]
    swaps = []
    for key in np.flatnonzero(core.angle_between(poses[:-1], poses[1:]) < SAME_POSE):
        start, end = times[key : key + 2].tolist()
        between = track.poses(start + (end - start) * _PROBES)
        if core.angle_between(between, poses[key]).max() >= SAME_POSE:
            continue
        earliest = float(np.float32(start + _SWAP_DELAY))
        entries = [max(float(np.floor(low)), earliest) for low, _ in blends if start <= low < end]
        for time in (end, *(entry for entry in entries if start < entry < end - _SWAP_DELAY)):
            swap = Swap(start, time)
            if all(swap.precedes(low) or high < time for low, high in blends):
                swaps.append(swap)
                break
    return swaps


def stepped_at(track: Track, swap: Swap) -> Track:
    """Prepare the keys of a swap. The motion is unchanged, whatever the later keys become."""

    def step(curve: Curve) -> Curve:
        for time in swap:
            curve = split_at(curve, time)
            curve = pin_handles(curve, curve.key_before(np.array([time])))
        interpolation = curve["interpolation"].copy()
        interpolation[curve.key_before(np.array([swap.start]))] = Interpolation.CONSTANT
        return curve.edited(interpolation=interpolation)

    return track.map_curves(step)
