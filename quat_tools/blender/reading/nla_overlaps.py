"""Walk an NLA stack through time, and record what gets mixed with what."""

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...core.arrays import Array
from ...tracks.model import Mixing, RotationType
from .nla_stack import Clip, SlotKey

_SAMPLES = np.linspace(0, 1, 9)
_ENDS = np.array([0.0, 0.5, 1.0])
_FADE_MARGIN = 0.01
_SHORTEST_INTERVAL = 1e-3
_Mix = tuple[Mixing, Clip, Clip | None]


@dataclass(eq=False)
class NlaOverlap:
    mixing: Mixing
    clip: Clip
    partner: Clip | None
    frames: Array
    """Samples, in scene time."""
    span: tuple[float, float]
    """From when to when it lasts. Strips that hold their pose go on mixing for ever."""

    @cached_property
    def times(self) -> tuple[Array, Array]:
        """The samples in the action of the clip, and in that of its partner."""
        below = self.partner.to_action(self.frames) if self.partner else self.frames
        return self.clip.to_action(self.frames), below

    @cached_property
    def ends(self) -> tuple[float, float]:
        """The first and the last sample."""
        return float(self.frames[0]), float(self.frames[-1])


class Overlaps:
    """Those of one rotation property in one stack."""

    def __init__(self, found: Iterable[NlaOverlap] = ()) -> None:
        self.all = list(found)
        self.by_slot: dict[SlotKey | None, list[tuple[NlaOverlap, bool]]] = {}
        """Where each slot takes part, and whether it is on top there."""
        for overlap in self.all:
            for clip, on_top in ((overlap.clip, True), (overlap.partner, False)):
                if clip is not None:
                    self.by_slot.setdefault(clip.key, []).append((overlap, on_top))


class _Intervals(NamedTuple):
    """The stretches of scene time in which no clip changes its part in a blend, in order."""

    starts: Array
    ends: Array
    middles: list[float]


class _Contribution(NamedTuple):
    """What one layer brings to the pose in an interval."""

    clips: list[Clip]
    """One, or the two sides of a transition."""
    mixing: Mixing | None
    """None at full influence."""

    @property
    def hides_all_below(self) -> bool:
        return len(self.clips) == 1 and not self.mixing and self.clips[0].blend_type == "REPLACE"


def overlaps(
    stack: Sequence[Sequence[Clip]], animating: frozenset[Clip], rotation_type: RotationType
) -> Overlaps:
    """For one rotation property, which the clips in `animating` have curves for."""
    if not animating:
        return Overlaps()
    clips = (clip for layer in stack for clip in layer if clip in animating or clip.is_transition)
    moments = {moment for clip in clips for moment in clip.moments()}
    edges = sorted({*moments, min(moments) - 1, max(moments) + 1})
    bounds = [(start, end) for start, end in pairwise(edges) if end - start >= _SHORTEST_INTERVAL]
    starts, ends = np.array(bounds).reshape(-1, 2).T
    intervals = _Intervals(starts, ends, ((starts + ends) / 2).tolist())
    finished: list[tuple[_Mix, list[Array]]] = []
    running: dict[_Mix, list[Array]] = {}
    for (start, end), layers in zip(
        bounds, _mixed_layers(stack, animating, intervals), strict=True
    ):
        now = {key: running.get(key, []) for key in _mixes(layers, rotation_type)}
        for (mixing, clip, _), frames in now.items():
            frames.append(_frames(mixing, clip, start, end))
        finished += [each for each in running.items() if each[0] not in now]
        running = now

    def overlap(key: _Mix, frames: Array) -> NlaOverlap:
        first = -np.inf if frames[0] <= edges[0] else frames[0] - _FADE_MARGIN
        last = np.inf if frames[-1] >= edges[-1] else frames[-1] + _FADE_MARGIN
        return NlaOverlap(*key, frames, (first, last))

    finished += running.items()
    return Overlaps(overlap(key, np.concatenate(frames)) for key, frames in finished)


def _frames(mixing: Mixing, clip: Clip, start: float, end: float) -> Array:
    """Sample frames. Where a fade begins or ends nothing is mixed yet, so they stop just short."""
    frames = start + (end - start) * _SAMPLES
    if mixing is Mixing.FADE:
        first, last = clip.weights(frames[[0, -1]]).tolist()
        margin = min(_FADE_MARGIN, (end - start) / 100)
        frames[0] += margin * (first in (0, 1))
        frames[-1] -= margin * (last in (0, 1))
    return frames


def _mixed_layers(
    stack: Sequence[Sequence[Clip]], animating: frozenset[Clip], intervals: _Intervals
) -> Iterator[list[_Contribution]]:
    """For each interval, from the bottom up: the layers that mix, and those that they mix with.

    Only changes are followed, so the hundreds of strips that hold a pose unseen cost nothing.
    """
    changes: dict[int, dict[int, _Contribution | None]] = defaultdict(dict)
    for height, layer in enumerate(stack):
        for interval, contribution in _changes(layer, animating, intervals):
            changes[interval][height] = contribution
    shown: dict[int, _Contribution] = {}
    hiding: list[int] = []
    mixing: set[int] = set()
    for interval in range(len(intervals.middles)):
        for height, contribution in changes[interval].items():
            if (old := shown.pop(height, None)) and old.hides_all_below:
                del hiding[bisect_left(hiding, height)]
            mixing.discard(height)
            if contribution:
                shown[height] = contribution
                if contribution.hides_all_below:
                    insort(hiding, height)
                else:
                    mixing.add(height)
        bases = {hiding[place - 1] for height in mixing if (place := bisect_left(hiding, height))}
        yield [shown[height] for height in sorted(mixing | bases)]


def _changes(
    layer: Sequence[Clip], animating: frozenset[Clip], intervals: _Intervals
) -> Iterator[tuple[int, _Contribution | None]]:
    """In order of time: an interval, and what the layer brings from there on."""
    stop = 0
    for index, clip in enumerate(layer):
        first = max(bisect_left(intervals.middles, clip.shown_from), stop)
        stop = max(bisect_left(intervals.middles, clip.shown_until), stop)
        if first >= stop or clip.muted:
            continue
        if clip.is_transition:
            if sides := [c for c in layer[max(index - 1, 0) : index + 2] if c in animating]:
                yield first, _Contribution(sides, None if len(sides) == 2 else Mixing.FADE)
        elif clip in animating:
            yield from _changes_of_influence(clip, intervals, first, stop)
        yield stop, None


def _changes_of_influence(
    clip: Clip, intervals: _Intervals, first: int, stop: int
) -> Iterator[tuple[int, _Contribution | None]]:
    """For a clip that shows from the interval `first` until just before `stop`."""
    measured = slice(first, stop)
    if clip.strip:
        # While a strip holds a pose, it also holds its influence.
        before = bisect_left(intervals.middles, clip.start) - 1
        after = bisect_right(intervals.middles, clip.end)
        low, high = (min(max(each, first), stop - 1) for each in (before, after))
        measured = slice(low, high + 1)
    starts, ends = intervals.starts[measured, None], intervals.ends[measured, None]
    frames = starts + (ends - starts) * _ENDS
    rows = clip.weights(frames.ravel()).reshape(frames.shape).tolist()
    changes_at = [first, *range(measured.start + 1, measured.stop)]
    for interval, weights in zip(changes_at, rows, strict=True):
        least, most = min(weights), max(weights)
        partly = Mixing.FADE if least < most else Mixing.PARTIAL
        yield interval, _Contribution([clip], None if least >= 1 else partly) if most > 0 else None


def _mixes(layers: Iterable[_Contribution], rotation_type: RotationType) -> Iterator[_Mix]:
    below: list[Clip] = []
    # Whether the result so far is a blend of whole poses, rather than a sum or product of them.
    plain = True
    for clips, mixing in layers:
        if len(clips) == 2:
            yield Mixing.FADE, clips[1], clips[0]
        for clip in clips:
            yield from _mixes_of(clip, mixing, below, plain, rotation_type)
        if any(clip.blend_type != "REPLACE" for clip in clips):
            below, plain = below + clips, False
        else:
            below, plain = (below + clips, plain) if mixing else (clips, True)


def _mixes_of(
    clip: Clip, mixing: Mixing | None, below: list[Clip], plain: bool, rotation_type: RotationType
) -> Iterator[_Mix]:
    """`mixing` is None at full influence."""
    kind = clip.blend_type
    if kind == "REPLACE":
        if mixing and plain:
            yield mixing, clip, below[-1] if below else None
        elif mixing:
            yield from ((Mixing.SUM, each, None) for each in (clip, *below))
        return
    turns_are_free = {
        RotationType.QUATERNION: kind == "COMBINE" or (kind == "MULTIPLY" and not mixing),
        RotationType.EULER: kind != "MULTIPLY",
        RotationType.AXIS_ANGLE: False,
    }[rotation_type]
    if mixing and turns_are_free:
        yield mixing, clip, None
    if below or not turns_are_free or kind != "COMBINE":
        role = Mixing.LAYER if turns_are_free else Mixing.SUM
        yield from ((role, each, None) for each in (clip, *below))
