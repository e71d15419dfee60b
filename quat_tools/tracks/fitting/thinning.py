"""The fitter's search for few keys along a whole take: knot removal.

`search.py` walks along a segment piece by piece. That suits a few pieces, but over a take it would
need a step for every key, and a piece that is settled cannot turn to line up with the next.
Thinning starts from the take's own keys instead, and works on all of it at once:

1. Divide the knots into windows of a few pieces.
2. In each, put fewer knots on whole frames, as a `Move` says, and fit them (`windows.py`).
3. Keep the windows that are within the tolerance of the *original* path, so no error adds up.
4. Repeat with the windows shifted, and with other moves, wherever something has changed.

New knots are aligned. Only in jagged motion, and only where it saves a key, is one a corner.

A track's result does not depend on the tracks that are thinned with it.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from ...core.arrays import Array, Indices, Mask
from ..model.curve import KEY_GAP, SAME_FRAME
from .candidates import WIDEST_STEP
from .knots import Knots, first_knots
from .sampled_path import SampledPath
from .windows import Windows, fit_windows

Veto: TypeAlias = Callable[[Indices, Array], Mask]
"""From some pieces' tracks and control points, those that must not be used although they fit."""


class Move(NamedTuple):
    pieces: int
    """How many pieces a window has."""
    places: tuple[float, ...]
    """The new inner knots' places, counted in old knots, so they stay dense where those were."""

    with_corners: bool = False
    """The new knots get two slopes each."""

    @property
    def only_tidies(self) -> bool:
        """It aligns corners, and brings knots to whole frames."""
        return self.places == tuple(range(1, self.pieces))


_HALVING = (Move(6, (2, 4)), Move(4, (2,)))
_REMOVING = (Move(4, (1, 3)), Move(5, (1, 2.5, 4)))
# Anchors may be too near each other for a wider window.
_NARROW = (Move(3, (1.5,)), Move(2, ()))
# These save no key, but give the next removal other knots to start from.
_SHIFTING = (Move(2, (0.75,)), Move(2, (1.25,)))
_CORNERING = (
    *(Move(3, (place,), with_corners=True) for place in (1.5, 1, 2)),
    *(Move(4, places, with_corners=True) for places in ((4 / 3, 8 / 3), (1, 3))),
)
_TIDYING = (Move(3, (1, 2)), Move(2, (1,)))
# Corners come only once aligned knots can do no more. The list is fixed, so time grows evenly.
_COARSE_MOVES = (*_HALVING, *_REMOVING)
_FINE_MOVES = (
    *_SHIFTING,
    _REMOVING[0],
    *_NARROW,
    *_CORNERING,
    *_SHIFTING,
    _CORNERING[0],
    *_TIDYING,
)
# So many pieces are fitted at once, which keeps their samples in the processor's cache.
_BLOCK = 4000
# In frames. Only where aligned keys get no further apart than this may a corner save one.
_JAGGED = 6


def thin(path: SampledPath, veto: Veto | None = None) -> Knots:
    knots, round_number = first_knots(path), 0
    last_tried: dict[Move, int] = {}
    for place, move in enumerate((*_COARSE_MOVES, *_FINE_MOVES)):
        since, last_tried[move] = last_tried.get(move, 0), round_number + 1
        # Once few windows fit, they seldom get in each other's way, and all are tried at once.
        together = place >= len(_COARSE_MOVES) and move not in _SHIFTING
        shifts = list(range(move.pieces))
        for chosen in [shifts] if together else [[shift] for shift in shifts]:
            round_number += 1
            if move in _HALVING and chosen[0] > 1:
                # Where it has just failed twice, the knots are too few to halve.
                since = round_number - 2
            first = _window_starts(knots, move, chosen, since)
            candidates = _candidate_windows(knots, move, first)
            if found := _fitting_windows(path, knots, move, candidates, veto):
                found = _without_overlaps(knots, found, move) if together else found
                knots = _replaced(knots, found, move, round_number)
    return knots


def _from_anchor(knots: Knots) -> Indices:
    """Each knot's number, counted from the last anchor."""
    index = np.arange(len(knots.position))
    return np.asarray(index - np.maximum.accumulate(np.where(knots.anchored, index, 0)))


def _window_starts(knots: Knots, move: Move, shifts: list[int], since: int) -> Indices:
    """Windows that hold no anchor, and have changed `since` a round.

    Those of one shift share only their ends.
    """
    number = _from_anchor(knots)
    is_chosen = np.isin(np.arange(move.pieces), shifts)[number % move.pieces]
    first = np.flatnonzero((knots.fitted & is_chosen)[: -move.pieces])
    first = first[number[first + move.pieces - 1] == number[first] + move.pieces - 1]
    members = first + np.arange(move.pieces + 1)[:, None]
    return np.asarray(first[knots.changed[members].max(axis=0) >= since])


def _positions(old: Array, move: Move) -> Array:
    """``(knots, windows)``: on whole frames, or where those are too few, on knots of `old`."""
    places = np.array([0, *move.places, move.pieces])
    before = np.minimum(places.astype(int), move.pieces - 1)
    exact = old[before] + (places - before)[:, None] * (old[before + 1] - old[before])
    # Halves go up. Rounding them to even would depend on the track's offset.
    whole = np.floor(exact + 0.5 + SAME_FRAME)
    whole[0], whole[-1] = old[0], old[-1]
    crowded = (whole[1:] - whole[:-1]).min(axis=0) < KEY_GAP
    return np.where(crowded, old[np.rint(places).astype(int)], whole)


def _candidate_windows(knots: Knots, move: Move, first: Indices) -> Windows:
    """Of the windows that start at these knots, those that the move can improve, not yet fitted."""
    members = first + np.arange(move.pieces + 1)[:, None]
    old = knots.position[members]
    positions = _positions(old, move)
    if move.with_corners:
        useful = old[-1] - old[0] <= _JAGGED * move.pieces
    elif move.only_tidies:
        useful = (~knots.aligned[members] | (old != positions))[1:-1].any(axis=0)
    elif old.shape == positions.shape:
        useful = (old != positions).any(axis=0)
    else:
        useful = np.ones(len(first), bool)
    return Windows(first, first + move.pieces, positions, np.empty(len(first))).take(useful)


def _fitting_windows(
    path: SampledPath, knots: Knots, move: Move, wanted: Windows, veto: Veto | None
) -> Windows | None:
    """The windows that fit and may be used, if there are any."""
    size = _BLOCK // move.pieces
    blocks = (wanted.take(slice(i, i + size)) for i in range(0, len(wanted.first), size))
    fitted = (fit_windows(path, knots, each, with_corners=move.with_corners) for each in blocks)
    if not (parts := [each for each in fitted if len(each.first)]):
        return None
    found, pieces = Windows.merged(parts), len(move.places) + 1
    controls = found.controls()
    unusable = path.representation.step(controls[0], controls[3]) > WIDEST_STEP
    starts, ends = found.positions[:-1].ravel(), found.positions[1:].ravel()
    unusable |= path.largest_error_ratios(starts, ends, controls) > 1
    if veto:
        unusable |= veto(np.tile(knots.owner[found.first], pieces), controls)
    return found.take(~unusable.reshape(pieces, -1).any(axis=0))


def _without_overlaps(knots: Knots, windows: Windows, move: Move) -> Windows:
    """Of windows that overlap, those of the lowest shift."""
    shifts = _from_anchor(knots)[windows.first] % move.pieces
    pieces = windows.first + np.arange(move.pieces)[:, None]
    taken, chosen = np.zeros(len(knots.position), bool), np.zeros(len(shifts), bool)
    for shift in range(move.pieces):
        chosen |= (shifts == shift) & ~taken[pieces].any(axis=0)
        taken[pieces[:, chosen]] = True
    return windows.take(chosen)


def _replaced(knots: Knots, windows: Windows, move: Move, round_number: int) -> Knots:
    """The new inner knots take the places of the first old ones, and the others go."""
    first, last, count = windows.first, windows.last, len(move.places)
    inner = first + 1 + np.arange(count)[:, None]
    starts, ends = np.vstack([first, inner]), np.vstack([inner, last])
    values, leaving, _, arriving = windows.shapes
    knots.position[inner], knots.values[:, inner] = windows.positions[1:-1], values[:, 1:]
    knots.leaving[:, starts], knots.arriving[:, ends] = leaving, arriving
    knots.aligned[inner] = not move.with_corners
    knots.changed[starts] = knots.changed[last] = round_number
    kept = np.ones(len(knots.position), bool)
    kept[first + np.arange(count + 1, move.pieces)[:, None]] = False
    return knots if kept.all() else knots.take(np.flatnonzero(kept))
