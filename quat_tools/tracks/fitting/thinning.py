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
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from ...core.arrays import Array, Indices, Mask
from ..model.batch import runs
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

    with_corners: bool = False
    """The new knots get two slopes each."""

    @property
    def only_tidies(self) -> bool:
        """It aligns corners, and brings knots to whole frames."""
        return self.places == tuple(range(1, self.pieces))


_HALVING = (Move(6, (2, 4)), Move(4, (2,)))
_REMOVING = (Move(4, (1, 3)), Move(5, (1, 2.5, 4)), Move(6, (1, 7 / 3, 11 / 3, 5)))
# Anchors may be too near each other for a wider window.
_NARROW = (Move(3, (1.5,)), Move(2, ()))
# These save no key, but give the next removal other knots to start from.
_SHIFTING = (Move(2, (0.75,)), Move(2, (1.25,)))
_CORNERING = (
    *(Move(3, (place,), with_corners=True) for place in (1.5, 1, 2)),
    *(Move(4, places, with_corners=True) for places in ((4 / 3, 8 / 3), (1, 3))),
)
_TIDYING = (Move(3, (1, 2)), Move(2, (1,)), Move(4, (1, 2, 3)))
# Corners come only once aligned knots can do no more. The length is fixed, so time grows evenly.
_SCHEDULE = (
    *_HALVING, *_REMOVING, *_SHIFTING, *_REMOVING, *_NARROW,
    *_CORNERING, *_SHIFTING, *_REMOVING[:2], *_NARROW, _CORNERING[0], *_TIDYING,
)  # fmt: skip
# So many pieces are fitted at once, which keeps their samples in the processor's cache.
_BLOCK = 4000
# In frames. Only where aligned keys get no further apart than this may a corner save one.
_JAGGED = 6


def thin(path: SampledPath, veto: Veto | None = None) -> Knots:
    knots, round_number = first_knots(path), 0
    last_tried: dict[Move, int] = {}
    for move in _SCHEDULE:
        since, last_tried[move] = last_tried.get(move, 0), round_number + 1
        for shift in range(move.pieces):
            round_number += 1
            wanted = _wanted(knots, move, _window_starts(knots, move, shift, since))
            if not len(wanted.first):
                continue
            blocks = np.arange(len(wanted.first)) * move.pieces // _BLOCK
            fit = partial(fit_windows, path, knots, with_corners=move.with_corners)
            found = Windows.merged([fit(wanted.take(block)) for _, block in runs(blocks)])
            if len(found.first):
                found = found.take(_usable(path, knots, found, veto))
                knots = _replaced(knots, found, move, round_number)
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


def _wanted(knots: Knots, move: Move, first: Indices) -> Windows:
    """Of the windows that start at these knots, those that the move is for. None has a shape."""
    members = first[:, None] + np.arange(move.pieces + 1)
    old = knots.position[members]
    positions = _positions(old, move)
    if move.with_corners:
        useful = old[:, -1] - old[:, 0] <= _JAGGED * move.pieces
    elif move.only_tidies:
        useful = (~knots.aligned[members] | (old != positions))[:, 1:-1].any(axis=1)
    elif old.shape == positions.shape:
        useful = (old != positions).any(axis=1)
    else:
        useful = np.ones(len(first), bool)
    return Windows(first, first + move.pieces, positions, np.empty(len(first))).take(useful)


def _usable(path: SampledPath, knots: Knots, windows: Windows, veto: Veto | None) -> Mask:
    controls, pieces = windows.controls(), windows.shapes.shape[1]
    unusable = path.representation.step(controls[0], controls[3]) > WIDEST_STEP
    if veto:
        unusable |= veto(knots.owner[windows.first].repeat(pieces), controls)
    return np.asarray(~unusable.reshape(-1, pieces).any(axis=1))


def _replaced(knots: Knots, windows: Windows, move: Move, round_number: int) -> Knots:
    """The new inner knots take the places of the first old ones, and the others go."""
    first, last, count = windows.first[:, None], windows.last[:, None], len(move.places)
    inner = first + 1 + np.arange(count)
    starts, ends = np.hstack([first, inner]), np.hstack([inner, last])
    values, leaving, _, arriving = windows.shapes.transpose(2, 3, 0, 1)
    knots.position[inner], knots.values[:, inner] = windows.positions[:, 1:-1], values[..., 1:]
    knots.leaving[:, starts], knots.arriving[:, ends] = leaving, arriving
    knots.aligned[inner] = not move.with_corners
    knots.changed[starts] = knots.changed[last] = round_number
    kept = np.ones(len(knots.position), bool)
    kept[first + np.arange(count + 1, move.pieces)] = False
    return knots if kept.all() else knots.take(np.flatnonzero(kept))
