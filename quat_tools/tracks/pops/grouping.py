"""From one track's jumps to its pops: a jump out and its jump back are one fault."""

from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

import numpy as np

from ... import core
from ...core.arrays import Array, Indices, Quaternions, length
from ..analysis.velocity import turn_between
from .jumps import Jumps
from .offsets import JumpSides, mismatch

# A spike has at most this many wrong poses, and on hand-made keys one.
_LONGEST_SPIKE = 4
# The jump back from a spike is at least this share of the jump out, and misses by less than this.
_WEAKEST_RETURN, _WIDEST_MISS = 0.5, 0.5
# Of two readings of a spike the shorter wins, unless it misses by this share more for each pose.
_COST_OF_A_POSE = 0.1
# The jump back from a stretch undoes the jump out to within this share, and this angle more.
_STEADY, _LEEWAY = 0.2, np.radians(10)
_VERY_STEADY = 0.1
# With this many poses, a very steady spike has detail worth keeping.
_SHORTEST_STRETCH = 3
_LONGEST_STRETCH = 15  # seconds
# A stretch may have this many lone jumps in it, less one.
_PAIRING_REACH = 3
# Lone jumps within this many steps of each other are one.
_ONE_BURST = 3


class Shape(Enum):
    """The value is what a report calls it."""

    SPIKE = "spike"
    STRETCH = "twist"
    JUMP = "jump"
    CUT = "cut"
    T_POSE = "T-pose"
    SPIN = "baked spin"


class Pop(NamedTuple):
    shape: Shape
    first: int
    last: int
    """The rows on either side of it."""
    angle: float


def group_jumps(
    times: Array, poses: Quaternions, jumps: Jumps, frames_per_second: float
) -> list[Pop]:
    """Shortest first, so that a pop comes before the stretch that it lies in."""
    pops = list(_spikes(times, poses, jumps))
    inside = np.zeros(len(times), bool)
    for spike in pops:
        inside[spike.first : spike.last] = True
    jumps = jumps.take(~inside[jumps.pairs] & jumps.sure)
    for pair in jumps.pairs[jumps.by_hand].tolist():
        speed = core.angle_between(*poses[pair : pair + 2]) / max(times[pair + 1] - times[pair], 1)
        pops.append(Pop(Shape.CUT, pair, pair + 1, float(speed)))
    lone = jumps.pairs[~jumps.by_hand]
    while found := list(_stretches(times, poses, lone, _LONGEST_STRETCH * frames_per_second)):
        pops += found
        lone = np.setdiff1d(lone, [pair for each in found for pair in (each.first, each.last - 1)])
    for burst in np.split(lone, np.flatnonzero(np.diff(lone) > _ONE_BURST) + 1):
        if len(burst):
            angle = core.angle_between(poses[burst], poses[burst + 1]).max()
            pops.append(Pop(Shape.JUMP, int(burst[0]), int(burst[-1]) + 1, float(angle)))
    return sorted(pops, key=lambda pop: (pop.last - pop.first, pop.first))


def _spikes(times: Array, poses: Quaternions, jumps: Jumps) -> Iterator[Pop]:
    """Arrays are ``(jumps, partners)``. The partner need not stand out enough to be a jump."""
    offsets = np.arange(-_LONGEST_SPIKE, _LONGEST_SPIKE + 1)
    own, expected = jumps.pairs[:, None], jumps.expected[:, None]
    partner = np.clip(own + offsets, 0, len(times) - 2)
    first, last = np.minimum(own, partner), np.maximum(own, partner) + 1

    def departure(start: Indices, end: Indices) -> Array:
        onward = core.from_rotation_vector(expected * (times[end] - times[start])[..., None])
        return length(turn_between(core.multiply(poses[start], onward), poses[end]))

    size, partner_size = departure(own, own + 1), departure(partner, partner + 1)
    miss, wrong_poses = departure(first, last) / size, last - first - 1
    returns = (wrong_poses > 0) & (partner_size > _WEAKEST_RETURN * size)
    returns &= miss < _WIDEST_MISS * np.minimum(partner_size / size, 1)
    returns &= (wrong_poses == 1) | ~jumps.by_hand[:, None]
    # A slow way back is a move, however sudden the way out.
    gap = times[own + 1] - times[own]
    returns &= times[last] - times[first] < (wrong_poses + 2) * np.maximum(gap, 1)
    returns &= np.isin(partner, jumps.pairs) | ~jumps.by_hand[:, None]
    order = np.argsort((miss + _COST_OF_A_POSE * wrong_poses)[returns], kind="stable")
    first, last = first[returns][order], last[returns][order]
    if not len(first):
        return
    out, back = (
        JumpSides.of(times, poses, first, first + 1),
        JumpSides.of(times, poses, last - 1, last),
    )
    steady = mismatch(out, back) < _VERY_STEADY * out.sizes
    steady &= last - first > _SHORTEST_STRETCH
    angles = np.maximum(*(core.angle_between(poses[p], poses[p + 1]) for p in (first, last - 1)))
    taken = np.zeros(len(times), bool)
    for start, end, angle, is_steady in zip(first, last, angles, steady, strict=True):
        if not taken[start:end].any():
            taken[start:end] = True
            shape = Shape.STRETCH if is_steady else Shape.SPIKE
            yield Pop(shape, int(start), int(end), float(angle))


def _stretches(times: Array, poses: Quaternions, pairs: Indices, longest: float) -> Iterator[Pop]:
    """Pair up as many jumps as undo each other, with the fewest frames between them in all.

    The nearest partner would not do: the sound frames between two stretches would pass for one.
    """
    if len(pairs) < 2:
        return
    edges, frames = JumpSides.of(times, poses, pairs, pairs + 1), times[pairs].tolist()
    sizes, undoes = edges.sizes, {}
    for reach in range(1, min(_PAIRING_REACH + 1, len(pairs))):
        misses = mismatch(edges.take(slice(-reach)), edges.take(slice(reach, None)))
        undoes[reach] = misses < _LEEWAY + _STEADY * np.maximum(sizes[:-reach], sizes[reach:])
    # For the first n jumps: the least cost, and how far back the last one's partner is.
    best = [(0.0, 0)]
    for back in range(len(pairs)):
        choices = [(best[back][0] + longest, 0)]
        for reach, undone in undoes.items():
            out = back - reach
            if out >= 0 and undone[out] and (span := frames[back] - frames[out]) <= longest:
                choices.append((best[out][0] + span + (reach - 1) * longest, reach))
        best.append(min(choices))
    count = len(pairs)
    while count:
        if reach := best[count][1]:
            out, back = count - 1 - reach, count - 1
            yield Pop(Shape.STRETCH, int(pairs[out]), int(pairs[back]) + 1, float(sizes[out]))
        count -= reach + 1
