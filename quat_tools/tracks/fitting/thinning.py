"""The fitter's search for few keys along a whole take: knot removal.

`search.py` walks along a segment piece by piece. That suits a few pieces, but over a take it would
need a step for every key, and a piece that is settled cannot turn to line up with the next.
Thinning starts from the take's own keys instead, and works on all of it at once:

1. Divide the knots into windows of a few pieces.
2. In each, put fewer knots on whole frames, as a `Move` says, and fit them (`windows.py`).
3. Keep the windows that are within the tolerance of the *original* path, so no error adds up.
4. Repeat with the windows shifted, and with other moves, wherever something has changed.

A track's result does not depend on the tracks that are thinned with it.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from ...core.arrays import Array, Indices, Mask
from ..model.curve import KEY_GAP
from .candidates import WIDEST_STEP
from .knots import Knots, first_knots
from .sampled_path import SampledPath
from .windows import Windows, fit_windows

Veto: TypeAlias = Callable[[Indices, Array], Mask]
"""From some pieces' tracks and control points, those that must not be used although they fit."""


class Move(NamedTuple):
    pieces: int
    """How many a window has."""
    places: tuple[float, ...]
    """Its new inner knots, counted in old knots, so that they stay dense where those were."""

    @property
    def saves_keys(self) -> bool:
        return len(self.places) < self.pieces - 1


_HALVING = (Move(6, (2, 4)), Move(4, (2,)))
_REMOVING = (Move(4, (4 / 3, 8 / 3)), Move(3, (1.5,)), Move(4, (1, 3)), Move(2, ()))
# These lower the error, which makes room for the next removal. They also align corners.
_SHIFTING = (Move(2, (0.75,)), Move(2, (1.25,)))
_SETTLING = (Move(3, (1, 2)), Move(2, (1,)))
_SCHEDULE = (*_HALVING, *(*_REMOVING, *_SHIFTING) * 3, *_REMOVING, *_SETTLING)
# So many pieces are fitted at once, which keeps their samples in the processor's cache.
_BLOCK = 4000
# A first look at one sample a frame rules out most windows.
_QUICK_STEP = 3
# A knot shifts only if that leaves at most this share of the error.
_WORTH_SHIFTING = 0.95


def thin(path: SampledPath, veto: Veto | None = None) -> Knots:
    knots, round_number = first_knots(path), 0
    last_tried: dict[Move, int] = {}
    for move in _SCHEDULE:
        since, last_tried[move] = last_tried.get(move, 0), round_number + 1
        for shift in range(move.pieces):
            round_number += 1
            first = _window_starts(knots, move, shift, since)
            step = _BLOCK // move.pieces
            blocks = (first[start : start + step] for start in range(0, len(first), step))
            if found := [each for b in blocks if (each := _tried(path, knots, move, b, veto))]:
                windows = Windows(*map(np.concatenate, zip(*(w for w, _ in found), strict=True)))
                loads = np.concatenate([each for _, each in found])
                knots = _replaced(knots, windows, loads, round_number)
    return knots


def _window_starts(knots: Knots, move: Move, shift: int, since: int) -> Indices:
    """Windows that share only their ends, hold no anchor, and have changed `since` a round."""
    index = np.arange(len(knots.position))
    from_anchor = index - np.maximum.accumulate(np.where(knots.anchored, index, 0))
    first = np.flatnonzero((knots.fitted & (from_anchor % move.pieces == shift))[: -move.pieces])
    first = first[from_anchor[first + move.pieces - 1] == from_anchor[first] + move.pieces - 1]
    members = first + np.arange(move.pieces + 1)[:, None]
    return np.asarray(first[knots.changed[members].max(axis=0) >= since])


def _positions(old: Array, move: Move) -> Array:
    """``(windows, knots)``: on whole frames, or where those are too few, on knots of `old`."""
    places = np.array([0, *move.places, move.pieces])
    before = np.minimum(places.astype(int), move.pieces - 1)
    whole = np.rint(old[:, before] + (places - before) * np.diff(old)[:, before])
    whole[:, [0, -1]] = old[:, [0, -1]]
    crowded = np.diff(whole).min(axis=1, keepdims=True) < KEY_GAP
    return np.where(crowded, old[:, np.rint(places).astype(int)], whole)


def _tried(
    path: SampledPath, knots: Knots, move: Move, first: Indices, veto: Veto | None
) -> tuple[Windows, Array] | None:
    """The windows that the move improves, and their pieces' loads ``(windows, pieces)``."""
    members = first[:, None] + np.arange(move.pieces + 1)
    old = knots.position[members]
    positions, limit = _positions(old, move), np.ones(len(first))
    if not move.saves_keys:
        untidy = (~knots.aligned[members] | (old % 1 != 0))[:, 1:-1].any(axis=1)
        limit[~untidy] = _WORTH_SHIFTING * knots.load[members[~untidy, :-1]].max(axis=1)
        useful = untidy if move in _SETTLING else np.ones(len(first), bool)
        first, positions, limit = first[useful], positions[useful], limit[useful]
    if not len(first):
        return None
    windows = fit_windows(path, knots, first, first + move.pieces, positions)
    for step in (_QUICK_STEP, 1):
        start, end, controls = windows.pieces()
        loads = path.loads(start, end, controls, step).reshape(len(limit), -1)
        fits = loads.max(axis=1) <= limit
        if step == 1:
            unusable = path.representation.step(controls[0], controls[3]) > WIDEST_STEP
            if veto:
                unusable |= veto(knots.owner[windows.first].repeat(loads.shape[1]), controls)
            fits &= ~unusable.reshape(loads.shape).any(axis=1)
        if not fits.any():
            return None
        windows, limit = windows.take(fits), limit[fits]
    return windows, loads[fits]


def _replaced(knots: Knots, windows: Windows, loads: Array, round_number: int) -> Knots:
    """The new inner knots take the places of the first old ones, and the others go."""
    first, last, count = windows.first, windows.last, windows.positions.shape[1] - 2
    inner = first[:, None] + 1 + np.arange(count)
    knots.position[inner], knots.aligned[inner] = windows.positions[:, 1:-1], True
    knots.values[:, inner] = np.moveaxis(windows.values[:, 1:-1], -1, 0)
    slopes = np.moveaxis(windows.slopes, -1, 0)
    knots.arriving[:, inner] = knots.leaving[:, inner] = slopes[..., 1:-1]
    knots.leaving[:, first], knots.arriving[:, last] = slopes[..., 0], slopes[..., -1]
    knots.load[first], knots.load[inner] = loads[:, 0], loads[:, 1:]
    knots.changed[first] = knots.changed[inner] = knots.changed[last] = round_number
    kept = np.ones(len(knots.position), bool)
    kept[first[:, None] + np.arange(count + 1, last[0] - first[0])] = False
    return knots if kept.all() else knots.take(np.flatnonzero(kept))
