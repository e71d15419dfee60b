"""Play Bézier keys whose handles are not at thirds, as in old files, without asking Blender.

Time is then a cubic too, and has to be solved for each sample. That pays only for many samples.
Blender works in 32 bits, and so does this, because speeds show even that much rounding.
"""

from functools import cached_property

import numpy as np

from ...core.arrays import Array, Channels, Indices, Mask
from ..model import Curve, Interpolation
from ..model.curve import SAME_FRAME
from ..model.uneven_keys import labelled
from .curve_spans import CurveSpans
from .segments import Segments, straight

# In frames. This near to a key, Blender plays the key's own value.
_ON_A_KEY = 1e-4
# A Bézier span whose values are this near to each other is played as flat.
_FLAT = np.finfo(np.float32).eps
# A solution counts once a step of Newton's method moves it by less than this part of the span.
_NEWTON_STEPS, _SETTLED = 8, 1e-5


class SolvedSegments(Segments):
    """Whatever is not certain to play as a plain Bézier span is still left to Blender."""

    @cached_property
    def _spans(self) -> tuple[Array, Array, Mask]:
        """The curves' own spans that each segment lies in, and where all of those can be solved.

        The frames and values of their control points are ``(4, channels, segments)``.
        """
        size = self.type.size
        # Each curve has a label: its place among the channels of all the tracks.
        wanted = size * self.owner + np.arange(size)[:, None]
        moves = np.tile([-np.inf, np.inf], (size * len(self.tracks), 1))
        keyed: dict[int, Curve] = {}
        for owner in np.unique(self.owner[self.non_polynomial]).tolist():
            for label, curve in enumerate(self.tracks[owner].curves, size * owner):
                moves[label] = _moving_range(curve)
                if curve is not None and _plays_its_keys(curve):
                    keyed[label] = curve

        # Where a channel does not move, it has a flat span of the segment's own length.
        solvable = (self.end <= moves[wanted, 0]) | (self.start >= moves[wanted, 1])
        points: Array = np.empty((2, 4, *wanted.shape), np.float32)
        points[0] = straight(self.start, self.end)[:, None]
        points[1] = self.ends(self.keys.values)[0]
        labels, spans = _bezier_spans(keyed)
        if len(labels):
            middles = labelled(wanted, self.start + self.span / 2)
            span = np.maximum(labelled(labels, spans[0, 0]).searchsorted(middles) - 1, 0)
            first, last = spans[0, ::3][:, span]
            inside = (labels[span] == wanted) & (first <= self.start) & (last >= self.end)
            points[..., inside] = spans[..., span[inside]]
            solvable |= inside
        return points[0], points[1], np.asarray(solvable.all(axis=0))

    def _evaluate(self, index: Indices, times: Array) -> Channels:
        frames, values, solvable = self._spans
        result: Array = np.full((self.type.size, *times.shape), np.nan)
        if len(own := np.flatnonzero(solvable[index])):
            segment, at = index[own].repeat(times.shape[1]), times[own].astype(np.float32).ravel()
            for channel, played in enumerate(result):
                solved = _play(frames[:, channel], values[:, channel], segment, at)
                played[own] = solved.reshape(len(own), -1)
        if len(left := np.flatnonzero(np.isnan(result).any(axis=(0, 2)))):
            result[:, left] = super()._evaluate(index[left], times[left])
        return result


def _moving_range(curve: Curve | None) -> tuple[float, float]:
    """The frames outside which a channel certainly holds its value."""
    if curve is None or (curve.muted_or_empty and not curve.generated):
        return np.inf, np.inf
    frames = curve.times.tolist()
    if curve.modifiers or curve.extrapolates or frames != sorted(frames):
        return -np.inf, np.inf
    return frames[0], frames[-1]


def _plays_its_keys(curve: Curve) -> bool:
    """Whether it has spans, and no modifier acts on them."""
    has_spans = not curve.muted_or_empty and len(curve.co) > 1
    return has_spans and all(each.kind == "CYCLES" or not each.active for each in curve.modifiers)


def _bezier_spans(curves: dict[int, Curve]) -> tuple[Indices, Array]:
    """The plain Bézier spans of some labelled curves, each with its label.

    Their control points are ``(2, 4, spans)``: the frames, and then the values.
    """
    if not curves:
        return np.empty(0, np.intp), np.empty((2, 4, 0))
    spans = CurveSpans(list(curves.values()))
    labels = np.repeat(list(curves), [len(curve.co) - 1 for curve in curves.values()])
    points = np.stack([spans.keys[0], *spans.handles, spans.keys[1]]).transpose(2, 0, 1)
    frames, values = points
    # A handle that reaches past the other key is left to Blender, which shortens it.
    plain = ((frames >= frames[0]) & (frames <= frames[3]) & np.isfinite(values)).all(axis=0)
    plain &= spans.interpolation == Interpolation.BEZIER
    # So is all of a curve whose keys are doubled or out of order.
    plain &= ~np.isin(labels, labels[~(frames[3] > frames[0] + SAME_FRAME)])
    return labels[plain], points[..., plain]


def _powers(controls: Array) -> Array:
    """From a cubic's control points to its coefficients, the constant first."""
    a, b, c, d = controls
    return np.stack([a, 3 * (b - a), 3 * (a - 2 * b + c), d - a + 3 * (b - c)])


def _play(frames: Array, values: Array, span: Indices, times: Array) -> Array:
    """Spans ``(4, spans)``, each sample in one of them, in order. NaN where there is no answer."""
    used = slice(span[0], span[-1] + 1)
    frames, values, span = frames[:, used], values[:, used], span - span[0]
    elapsed, at_end = times - frames[0].take(span), frames[3].take(span) - times <= _ON_A_KEY
    played: Array = np.where(at_end, values[3].take(span), values[0].take(span))
    flat = (np.abs(values[[0, 1, 2]] - values[[3, 2, 3]]) < _FLAT).all(axis=0)
    moving = np.flatnonzero(~(flat.take(span) | at_end | (elapsed <= _ON_A_KEY)))
    u = _fraction_at(_powers(frames), span[moving], elapsed[moving]).astype(np.float32)
    first, slope, bend, twist = _powers(values).take(span[moving], axis=1)
    played[moving] = first + u * slope + u * u * bend + u * u * u * twist
    return played


def _fraction_at(powers: Array, span: Indices, elapsed: Array) -> Array:
    """How far along its cubic each sample is, this many frames after the start of its span."""
    slope, bend, twist = powers[1:].astype(float).take(span, axis=1)
    elapsed, twice_bend, thrice_twist = elapsed.astype(float), 2 * bend, 3 * twist
    with np.errstate(all="ignore"):
        u = elapsed / (slope + bend + twist)
        for _ in range(_NEWTON_STEPS):
            step = ((twist * u + bend) * u + slope) * u - elapsed
            step /= (thrice_twist * u + twice_bend) * u + slope
            u -= step
            if not (unsettled := np.abs(step) > _SETTLED).any():
                break
    return np.asarray(np.where(unsettled | (u < 0) | (u > 1), np.nan, u))
