"""Keys that all channels share, with a slope on either side, as thinning works on them."""

from typing import NamedTuple

import numpy as np

from ...core.arrays import Array, Channels, Indices, Mask
from ..analysis import cycles
from ..analysis.segments import Segments, bernstein
from ..model.curve import SAME_FRAME
from ..model.rotation_type import SAME_VALUE
from .candidates import WIDEST_STEP
from .sampled_path import SampledPath

_THIRDS = np.linspace(0, 1, 4)
_CONTROLS_FROM_THIRDS = np.linalg.inv(bernstein(_THIRDS))
# In frames. A pose that repeats for less is a dropped frame or a rounded number.
_SHORTEST_HOLD = 3


def hermite_controls(
    span: Array, start: Channels, leaving: Channels, arriving: Channels, end: Channels
) -> Array:
    """``(4, channels, pieces)``, from the values and slopes at both ends."""
    return np.stack([start, start + leaving * (span / 3), end - arriving * (span / 3), end])


class Knots(NamedTuple):
    """Every array has one entry per knot on its last axis. Piece `i` starts at knot `i`."""

    position: Array
    owner: Indices
    values: Channels
    arriving: Channels
    leaving: Channels
    aligned: Mask
    """Whether its two slopes are equal."""
    anchored: Mask
    """Whether it keeps its frame and its values."""
    fitted: Mask
    """Whether its piece is a fitted cubic. If not, the track ends or its own segment stays."""
    changed: Indices
    """The round in which it, or a piece beside it, last changed."""

    def take(self, index: Indices | Mask | slice) -> "Knots":
        columns: tuple[Array, ...] = self
        return Knots(*(column[..., index] for column in columns))

    @property
    def beside_a_fit(self) -> Mask:
        """Whether a fitted piece starts or ends at each knot."""
        return np.asarray(self.fitted | np.roll(self.fitted, 1))

    def controls(self, pieces: Indices) -> Array:
        span, after = self.position[pieces + 1] - self.position[pieces], pieces + 1
        slopes = self.leaving[:, pieces], self.arriving[:, after]
        return hermite_controls(span, self.values[:, pieces], *slopes, self.values[:, after])

    def error_ratios(self, path: SampledPath, pieces: Indices) -> Array:
        """Each piece's largest error, as a share of what is allowed."""
        start, end = self.position[pieces], self.position[pieces + 1]
        return path.largest_error_ratios(start, end, self.controls(pieces))


def first_knots(path: SampledPath) -> Knots:
    """The tracks' own keys, without those inside holds, and aligned where that fits."""
    segments, keys = path.segments, path.segments.keys
    index = np.flatnonzero(path.reducible)
    rows, third = segments.first[index], segments.span[index] / 3
    controls = np.moveaxis(segments.play(index, _THIRDS) @ _CONTROLS_FROM_THIRDS, -1, 0)
    arriving, leaving = np.zeros((2, *keys.values.shape))
    leaving[:, rows] = (controls[1] - controls[0]) / third
    arriving[:, rows + 1] = (controls[3] - controls[2]) / third
    count = len(keys.times)
    aligned, anchored, fitted, held = np.zeros((4, count), bool)
    state = aligned, anchored, fitted, np.zeros(count, int)
    knots = Knots(path.key_positions.copy(), keys.owner, keys.values, arriving, leaving, *state)

    steps = path.representation.step(keys.values[:, rows], keys.values[:, rows + 1])
    fitted[rows] = (knots.error_ratios(path, rows) <= 1) & (steps <= WIDEST_STEP)
    held[rows] = fitted[rows] & (np.abs(controls - controls[0]).max(axis=(0, 1)) <= SAME_VALUE)
    held = _long_holds(knots, held)
    after_hold = np.roll(held, 1)
    leaving[:, held], arriving[:, after_hold] = 0, 0
    anchored[:] = ~fitted | ~np.roll(fitted, 1) | held | after_hold
    outside = ~(held & after_hold)
    return _aligned(path, knots.take(outside), held[outside])


def _long_holds(knots: Knots, still: Mask) -> Mask:
    """Of the pieces that are `still`, those in a stretch that is long and does not creep."""
    stretch = np.cumsum(np.append(True, still[1:] != still[:-1])) - 1
    firsts = np.flatnonzero(np.diff(stretch, prepend=-1))
    lasts = np.append(firsts[1:], len(still) - 1)
    crept = np.abs(np.roll(knots.values, -1, axis=1) - knots.values[:, firsts[stretch]]).max(axis=0)
    is_hold = np.maximum.reduceat(crept, firsts) <= SAME_VALUE
    is_hold &= knots.position[lasts] - knots.position[firsts] >= _SHORTEST_HOLD - SAME_FRAME
    return np.asarray(still & is_hold[stretch])


def _loop_ends(segments: Segments, knots: Knots) -> tuple[Indices, Indices]:
    """The first and last knots of the tracks that repeat."""
    looping = np.flatnonzero([cycles.has_cycles(track) for track in segments.tracks])
    return knots.owner.searchsorted(looping), knots.owner.searchsorted(looping, "right") - 1


def _aligned(path: SampledPath, knots: Knots, held: Mask) -> Knots:
    """Give each knot the mean of its slopes, or none beside a hold, unless a piece then misses."""
    chosen = knots.fitted & np.roll(knots.fitted, 1)
    slopes = np.where(held | np.roll(held, 1), 0, (knots.arriving + knots.leaving) / 2)
    # A loop keeps the speed at its seam, which is then one speed if the ends meet.
    first, last = _loop_ends(path.segments, knots)
    leaving, arriving = knots.leaving[:, first], knots.arriving[:, last]
    meet = np.abs(knots.values[:, first] - knots.values[:, last]).max(axis=0) <= SAME_VALUE
    moving = ~held[first] & ~held[last - 1]
    slopes[:, first] = np.where(meet, moving * (leaving + arriving) / 2, leaving)
    slopes[:, last] = np.where(meet, slopes[:, first], arriving)
    chosen[first] = chosen[last] = True

    pieces = np.flatnonzero(knots.fitted)
    while True:
        result = knots._replace(
            arriving=np.where(chosen, slopes, knots.arriving),
            leaving=np.where(chosen, slopes, knots.leaving),
            aligned=chosen,
        )
        missed = pieces[result.error_ratios(path, pieces) > 1] if len(pieces) else pieces
        corners = np.union1d(missed, missed + 1)
        if not len(corners := corners[chosen[corners]]):
            return result
        chosen[corners] = False
        pieces = np.union1d(corners[corners > 0] - 1, corners)
        pieces = pieces[knots.fitted[pieces]]
