"""Walk an NLA stack through time, and record what gets mixed with what."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..core import Array
from ..tracks.forms import Form
from ..tracks.uses import Mixing
from .users import Clip

_SAMPLES = np.linspace(0, 1, 9)
_ENDS = np.array([0.0, 0.5, 1.0])


class Contact(NamedTuple):
    mixing: Mixing
    clip: Clip
    partner: Clip | None
    frames: Array
    """In scene time."""


def contacts(
    stack: Sequence[Sequence[Clip]], animating: frozenset[Clip], form: Form
) -> list[Contact]:
    """For one property of the given form, which the clips in `animating` have curves for."""
    moments = {
        m
        for layer in stack
        for c in layer
        if c in animating or c.is_transition
        for m in c.moments()
    }
    edges = sorted({*moments, min(moments) - 1, max(moments) + 1})
    finished: list[Contact] = []
    running: dict[tuple[Mixing, Clip, Clip | None], Array] = {}
    for start, end in pairwise(edges):
        if end - start < 1e-3:
            continue
        mixes = _mixes(stack, animating, form, start, end)
        now = {key: _frames(key[0], key[1], start, end) for key in mixes}
        for key, earlier in running.items():
            if key in now:
                now[key] = np.append(earlier, now[key])
            else:
                finished.append(Contact(*key, earlier))
        running = now
    return finished + [Contact(*key, frames) for key, frames in running.items()]


def _frames(mixing: Mixing, clip: Clip, start: float, end: float) -> Array:
    """Sample frames. Where a fade begins or ends nothing is mixed yet, so they stop just short."""
    frames = start + (end - start) * _SAMPLES
    if mixing is Mixing.FADE:
        unmixed = np.isin(clip.weights(frames[[0, -1]]), (0, 1))
        frames[[0, -1]] += unmixed * np.array([1, -1]) * min(0.01, (end - start) / 100)
    return frames


def _mixes(
    stack: Sequence[Sequence[Clip]],
    animating: frozenset[Clip],
    form: Form,
    start: float,
    end: float,
) -> Iterator[tuple[Mixing, Clip, Clip | None]]:
    middle = (start + end) / 2
    below: list[Clip] = []
    # Whether the result so far is a blend of whole poses, rather than a sum or product of them.
    plain = True
    for layer in stack:
        index = next(
            (i for i, c in enumerate(layer) if c.shown_from <= middle < c.shown_until), None
        )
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
            mixing = (
                None if weights.min() >= 1 else Mixing.FADE if np.ptp(weights) else Mixing.PARTIAL
            )
        for clip in clips:
            yield from _mixes_of(clip, mixing, below, plain, form)
        if any(clip.blend_type != "REPLACE" for clip in clips):
            below, plain = below + clips, False
        elif clips:
            below, plain = (below + clips, plain) if mixing else (clips, True)


def _mixes_of(
    clip: Clip, mixing: Mixing | None, below: list[Clip], plain: bool, form: Form
) -> Iterator[tuple[Mixing, Clip, Clip | None]]:
    """`mixing` is None at full influence."""
    kind = clip.blend_type
    if kind == "REPLACE":
        if mixing and plain:
            yield mixing, clip, below[-1] if below else None
        elif mixing:
            yield from ((Mixing.SUM, each, None) for each in (clip, *below))
        return
    turns_are_free = {
        Form.QUATERNION: kind == "COMBINE" or (kind == "MULTIPLY" and not mixing),
        Form.EULER: kind != "MULTIPLY",
        Form.AXIS_ANGLE: False,
    }[form]
    if mixing and turns_are_free:
        yield mixing, clip, None
    if below or not turns_are_free or kind != "COMBINE":
        role = Mixing.LAYER if turns_are_free else Mixing.SUM
        yield from ((role, each, None) for each in (clip, *below))
