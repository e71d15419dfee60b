"""Tracks that repeat through Cycles modifiers, or in an action marked Cyclic Animation."""

from typing import NamedTuple

import numpy as np

from ... import core
from ...core.arrays import Array, Channels
from ..model import SAME_POSE, Curve, Interpolation, RotationType, Track, to_quaternions
from ..model.curve import SAME_FRAME, is_automatic
from .velocity import blended_velocity, turn_between

CYCLE_SIDES = ("mode_before", "mode_after")
_CHECKED_POSES = 100
_CHECKED_CYCLES = 200


class Cycle(NamedTuple):
    start: float
    end: float
    modes: tuple[str, ...]
    is_marked: bool = False
    """Whether it comes from the action's Cyclic Animation setting, which repeats no curve."""

    @property
    def offsets(self) -> bool:
        return "REPEAT_OFFSET" in self.modes

    @property
    def repeats(self) -> bool:
        return self.offsets or "REPEAT" in self.modes


def curve_cycle(curve: Curve) -> Cycle | None:
    for modifier in curve.modifiers:
        if modifier.kind == "CYCLES" and modifier.active and len(curve.co) > 1:
            start, end = curve.times[[0, -1]].tolist()
            return Cycle(start, end, tuple(modifier.settings[side] for side in CYCLE_SIDES))
    return None


def has_cycles(track: Track) -> bool:
    return any(map(curve_cycle, track.playing.values()))


def track_cycle(track: Track) -> Cycle | None:
    """The cycle that every moving channel shares, if they do."""
    curves = track.playing.values()
    moving = [curve for curve in curves if (curve.values != curve.values[0]).any()]
    cycles = {curve_cycle(curve) for curve in moving or curves}
    return cycles.pop() if len(cycles) == 1 else None


def marked_cycle(track: Track) -> Cycle | None:
    frames = track.context.loop_range
    return Cycle(*frames, ("REPEAT",), is_marked=True) if frames and frames[0] < frames[1] else None


def spans(times: Array, cycle: Cycle) -> bool:
    """Whether these keys start and end with the cycle."""
    return len(times) > 1 and bool(np.abs(times[[0, -1]] - cycle[:2]).max() <= SAME_FRAME)


def cycle_keys(track: Track, cycle: Cycle) -> tuple[Array, Channels]:
    """The times and values of the keys within one cycle."""
    times, values, _ = track.keys
    inside = (times >= cycle.start - SAME_FRAME) & (times <= cycle.end + SAME_FRAME)
    return times[inside], values[:, inside]


def seam_gap(track: Track, cycle: Cycle) -> float:
    """The angle between the poses at the two ends."""
    if cycle.is_marked:
        # The action's range need not start or end on a key.
        ends = track.poses(np.array(cycle[:2]))
    else:
        ends = to_quaternions(cycle_keys(track, cycle)[1][:, [0, -1]], track.mode)
    return float(core.angle_between(ends[0], ends[1]))


def closes(track: Track, cycle: Cycle) -> bool:
    return seam_gap(track, cycle) < SAME_POSE


def _repeated(track: Track, laps: Array) -> Array:
    """The frames at which keyed poses come round again, on cycles numbered from the keys' own."""
    times, _, keyed = track.keys
    poses = times[keyed.all(axis=0)] if keyed.all(axis=0).any() else times
    poses = poses[np.linspace(0, len(poses) - 1, min(len(poses), _CHECKED_POSES)).astype(int)]
    own = filter(None, map(curve_cycle, track.playing.values()))
    if any("MIRROR" in cycle.modes for cycle in own):
        laps = laps[laps % 2 == 0]
    return np.ravel(np.add.outer(laps[laps != 0] * _period(track), poses))


def _period(track: Track) -> float:
    own = filter(None, map(curve_cycle, track.playing.values()))
    return max((cycle.end - cycle.start for cycle in own), default=0)


def later_times(track: Track) -> Array:
    """Frames on the nearest other cycles at which keyed poses come round again."""
    return _repeated(track, np.arange(-2, 3))


def played_later_times(track: Track) -> Array:
    """Like `later_times`, on the cycles that play where the action is used."""
    start, end = track.context.played_range
    first, last = (np.array([start, end]) - track.keys.times[0]) // max(_period(track), SAME_FRAME)
    times = _repeated(track, np.unique(np.linspace(first, last, _CHECKED_CYCLES).round()))
    return np.asarray(times[(times >= start) & (times <= end)])


def ends_opposite(track: Track, cycle: Cycle) -> bool:
    """Whether a quaternion loop closes on the other sign, as one full turn does."""
    values = cycle_keys(track, cycle)[1]
    opposite = track.type is RotationType.QUATERNION and values[:, 0] @ values[:, -1] < 0
    return bool(opposite and cycle.repeats and closes(track, cycle))


def seam_velocity(track: Track, cycle: Cycle) -> Array:
    """The angular velocity that carries the motion evenly across the seam."""
    times, values = cycle_keys(track, cycle)
    poses = to_quaternions(values, track.mode)
    first = np.array([len(times) - 2, 0])
    steps = turn_between(poses[first], poses[first + 1], shortest=False)
    spans = times[first + 1] - times[first]
    velocities = steps / spans[:, None]
    return blended_velocity(velocities[0], spans[0], velocities[1], spans[1])


def spinning_slopes(track: Track, cycle: Cycle) -> Array:
    """Per Euler angle that makes whole turns, the slope that carries it across the seam, else 0.

    A Cycles modifier has Blender find that slope itself.
    """
    slopes = np.zeros(track.type.size)
    for channel, curve in track.playing.items():
        if spans(curve.times, cycle) and abs(curve.values[-1] - curve.values[0]) > np.pi:
            (last_span, last), (first_span, first) = np.diff(curve.co, axis=0)[[-1, 0], :, None]
            velocity = blended_velocity(
                last / last_span, last_span[0], first / first_span, first_span[0]
            )
            slopes[channel] = velocity[0]
    return slopes


def seam_is_automatic(curve: Curve, cycle: Cycle) -> bool:
    """Whether automatic handles shape the motion next to the seam."""
    if not (spans(curve.times, cycle) if cycle.is_marked else curve_cycle(curve)):
        return False
    handles = np.array([curve["handle_right_type"][0], curve["handle_left_type"][-1]])
    curved = curve["interpolation"][[0, -2]] == Interpolation.BEZIER
    return bool((is_automatic(handles) & curved).any())
