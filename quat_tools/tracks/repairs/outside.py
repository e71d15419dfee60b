"""What a repair may do to the motion outside a track's keys, and how that is reported."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from ... import core
from ..analysis import cycles
from ..editing.extrapolation import change_beyond_keys, extrapolates
from ..model import Track, counted, in_degrees

_WORTH_SAYING = float(np.radians(0.1))


def warnings(edits: Mapping[Track, Track], *, with_cycles: bool) -> Iterator[str]:
    """`with_cycles` is for repairs that are not meant to change how a track repeats."""
    changes = {before: _change(before, after, with_cycles) for before, after in edits.items()}
    if changes := {track: angle for track, angle in changes.items() if angle > _WORTH_SAYING}:
        worst = max(changes, key=changes.__getitem__)
        yield (
            f"Beyond the keys, the motion of {counted(len(changes), 'track')} would now differ, by "
            f"{in_degrees(math.degrees(changes[worst]))} on {worst.id.action} › {worst.target}"
        )


def _change(before: Track, after: Track, with_cycles: bool) -> float:
    if extrapolates(before):
        return change_beyond_keys(before, after)
    if with_cycles and cycles.has_cycles(before):
        times = cycles.later_times(before)
        return float(core.angle_between(before.poses(times), after.poses(times)).max())
    return 0
