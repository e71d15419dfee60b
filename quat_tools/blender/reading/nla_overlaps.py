"""Walk an NLA stack through time, and record what gets mixed with what."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...core.arrays import Array
from ...tracks.model import Mixing, RotationType
from .nla_stack import Clip

_SAMPLES = np.linspace(0, 1, 9)
_ENDS = np.array([0.0, 0.5, 1.0])
_FADE_MARGIN = 0.01
_Mix = tuple[Mixing, Clip, Clip | None]


class NlaOverlap(NamedTuple):
    mixing: Mixing
    clip: Clip
    partner: Clip | None
    frames: Array
    """Samples, in scene time."""
    span: tuple[float, float]
    """From when to when it lasts. Strips that hold their pose go on mixing for ever."""


def overlaps(
    stack: Sequence[Sequence[Clip]], animating: frozenset[Clip], rotation_type: RotationType
) -> list[NlaOverlap]:
    """For one rotation property, which the clips in `animating` have curves for."""
    clips = (clip for layer in stack for clip in layer if clip in animating or clip.is_transition)
    moments = {moment for clip in clips for moment in clip.moments()}
    edges = sorted({*moments, min(moments) - 1, max(moments) + 1})
    finished: list[tuple[_Mix, Array]] = []
    running: dict[_Mix, Array] = {}
    for start, end in pairwise(edges):
        if end - start < 1e-3:
            continue
        mixes = _mixes(stack, animating, rotation_type, start, end)
        now = {key: _frames(key[0], key[1], start, end) for key in mixes}
        for key, earlier in running.items():
            if key in now:
                now[key] = np.append(earlier, now[key])
            else:
                finished.append((key, earlier))
        running = now

    def span(frames: Array) -> tuple[float, float]:
        first = -np.inf if frames[0] <= edges[0] else frames[0] - _FADE_MARGIN
        return first, np.inf if frames[-1] >= edges[-1] else frames[-1] + _FADE_MARGIN

    return [NlaOverlap(*key, frames, span(frames)) for key, frames in (*finished, *running.items())]


def _frames(mixing: Mixing, clip: Clip, start: float, end: float) -> Array:
    """Sample frames. Where a fade begins or ends nothing is mixed yet, so they stop just short."""
    frames = start + (end - start) * _SAMPLES
    if mixing is Mixing.FADE:
        unmixed = np.isin(clip.weights(frames[[0, -1]]), (0, 1))
        frames[[0, -1]] += unmixed * np.array([1, -1]) * min(_FADE_MARGIN, (end - start) / 100)
    return frames


def _mixes(
    stack: Sequence[Sequence[Clip]],
    animating: frozenset[Clip],
    rotation_type: RotationType,
    start: float,
    end: float,
) -> Iterator[_Mix]:
    middle = (start + end) / 2
    below: list[Clip] = []
    # Whether the result so far is a blend of whole poses, rather than a sum or product of them.
    plain = True
    for layer in stack:
        shown = (i for i, clip in enumerate(layer) if clip.shown_from <= middle < clip.shown_until)
        index = next(shown, None)
        if index is None or layer[index].muted:
            continue
        if layer[index].is_transition:
            clips = [c for c in layer[max(index - 1, 0) : index + 2] if c in animating]
            if len(clips) == 2:
                yield Mixing.FADE, clips[1], clips[0]
            mixing = None if len(clips) == 2 else Mixing.FADE
        else:
            clips = [layer[index]] if layer[index] in animating else []
            weights = layer[index].weights(start + (end - start) * _ENDS)
            if weights.max() <= 0:
                continue
            partly = Mixing.FADE if np.ptp(weights) else Mixing.PARTIAL
            mixing = None if weights.min() >= 1 else partly
        for clip in clips:
            yield from _mixes_of(clip, mixing, below, plain, rotation_type)
        if any(clip.blend_type != "REPLACE" for clip in clips):
            below, plain = below + clips, False
        elif clips:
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
