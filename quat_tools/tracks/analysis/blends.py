"""Which way NLA blends go, and which numbers would send them the short way.

A long stack has thousands of blends of a few samples each, so they are measured together.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ... import core
from ...core.arrays import Array, Channels, Indices, Mask
from ..model import Blend, Mixing, Modifier, RotationType, Track, TrackId
from ..model.key_transform import nearest_correction
from ..model.rotation_type import is_number, key_lengths

# Poses half a turn apart are as far one way as the other, so a small gain means nothing.
_WORTH_SHORTENING = np.radians(10)
_AS_LONG = 1e-3  # radians, over all the samples of a blend


class Pairing(NamedTuple):
    """A blend, with the versions of its two tracks that are to be measured."""

    track: Track
    partner: Track | None
    blend: Blend


class LongWay(NamedTuple):
    """A blend that turns further than it need."""

    travel: float
    short_travel: float
    scale: tuple[float, ...]
    offset: tuple[float, ...]
    """For each channel of the track, what would send it the short way."""


class Renumbered(Track):
    """An edit that plays ``source * scale + offset`` throughout. Both are ``(channels, 1)``.

    Its blends are measured from `source`, which spares Blender a preview of each curve.
    """

    __slots__ = ("offset", "scale", "source")

    def __init__(self, edited: Track, source: Track, scale: Array, offset: Array) -> None:
        super().__init__(edited.context, edited.id, edited.bone, edited.type, edited.curves)
        self.source, self.scale, self.offset = source, scale, offset


class _Samples(NamedTuple):
    """What each side brings to some blends, which are laid end to end."""

    own: Channels
    other: Channels
    blend: Indices
    """For each sample, the number of its blend."""


def partner_of(track: Track, blend: Blend, known: Mapping[TrackId, Track]) -> Track | None:
    """From `known`, or else as the file has it."""
    if blend.partner is None:
        return None
    return known.get(blend.partner) or track.context.partner(blend.partner)


def paired(track: Track, blend: Blend, known: Mapping[TrackId, Track]) -> Pairing:
    return Pairing(track, partner_of(track, blend, known), blend)


def long_ways(pairings: Iterable[Pairing]) -> list[LongWay | None]:
    """For each of some blends that have a direction. None where it takes the short way."""
    likenesses: list[Hashable] = []
    distinct: dict[Hashable, Pairing] = {}
    for pairing in pairings:
        likenesses.append(likeness := _likeness(pairing))
        distinct[likeness] = pairing
    found: dict[Hashable, LongWay | None] = {}
    names, alike = list(distinct), list(distinct.values())
    for mode, numbers in _by_mode(pairing.track for pairing in alike).items():
        chosen = [alike[number] for number in numbers]
        steady = np.array([pairing.blend.mixing is Mixing.PARTIAL for pairing in chosen])
        for index, way in _long_ways(mode, _sampled(chosen), steady).items():
            found[names[numbers[index]]] = way
    return list(map(found.get, likenesses))


def full_turns(tracks: Iterable[Track]) -> set[Track]:
    """Those that end on the other sign, or whole turns from where they start."""
    keyed = [track for track in tracks if len(track.keys.times)]
    found: set[Track] = set()
    for mode, numbers in _by_mode(keyed).items():
        values = [keyed[number].keys.values for number in numbers]
        ends = np.array([[each[:, -1] for each in values], [each[:, 0] for each in values]])
        last, first = np.nan_to_num(ends, posinf=0, neginf=0).swapaxes(1, 2)
        samples = _Samples(last, first, np.arange(len(numbers)))
        turning = _long_ways(mode, samples, np.zeros(len(numbers), bool))
        found.update(keyed[numbers[index]] for index in turning)
    return found


def blend_gain(before: Track, after: Track) -> float | None:
    """How much shorter the blends of a transformed track are, in all. None if any is longer."""
    blends = [blend for blend in before.context.blends(before) if blend.has_direction]
    if not blends:
        return 0
    old = _sampled([paired(before, blend, {}) for blend in blends])
    new = _sampled([paired(after, blend, {before.id: after}) for blend in blends])
    if not np.array_equal(old.blend, new.blend):
        return None
    old_travel, new_travel = (_travel(before.type, each.own, each.other) for each in (old, new))
    gains = np.bincount(old.blend, old_travel - new_travel, len(blends))
    return None if (gains < -_AS_LONG).any() else float(gains.sum())


def _by_mode(tracks: Iterable[Track]) -> dict[str, list[int]]:
    numbers = defaultdict(list)
    for number, track in enumerate(tracks):
        numbers[track.mode].append(number)
    return numbers


def _likeness(pairing: Pairing) -> Hashable:
    """The same for blends that play alike, as when strips share their actions."""
    track, partner, blend = pairing
    if blend.modifiers or blend.partner_modifiers:
        return object()
    # Blender evaluates a curve at a 32-bit time.
    times = np.array((blend.times, blend.partner_times), np.float32).tobytes()
    return track, partner, blend.mixing is Mixing.PARTIAL, blend.on_top, times


def _sampled(pairings: Sequence[Pairing]) -> _Samples:
    """For tracks of one rotation type. Frames at which either side is invalid are left out."""
    sides = [(track, blend.modifiers, blend.times) for track, _, blend in pairings]
    partners = [(p, blend.partner_modifiers, blend.partner_times) for _, p, blend in pairings]
    own, other = np.split(_played([*sides, *partners], pairings[0].track.type), 2, axis=1)
    counts = [len(blend.times) for _, _, blend in pairings]
    start = 0
    for (track, partner, blend), count in zip(pairings, counts, strict=True):
        if partner is not None:
            # Where the upper side has no curve, the lower one shows through.
            top, upper, lower = (track, own, other) if blend.on_top else (partner, other, own)
            for channel, curve in enumerate(top.curves):
                if curve is None or (curve.muted_or_empty and not curve.generated):
                    upper[channel, start : start + count] = lower[channel, start : start + count]
        start += count
    valid = is_number(key_lengths(own + other))
    return _Samples(own[:, valid], other[:, valid], np.arange(len(counts)).repeat(counts)[valid])


def _played(
    sides: Sequence[tuple[Track | None, tuple[Modifier, ...], Array]], rotation_type: RotationType
) -> Channels:
    """The values of each track in a strip with these modifiers, at these times, end to end."""
    by_track: dict[Track | None, list[int]] = defaultdict(list)
    for number, (track, modifiers, _) in enumerate(sides):
        by_track[track and _with_modifiers(track, modifiers)].append(number)
    values = []
    for track, numbers in by_track.items():
        times = np.concatenate([sides[number][2] for number in numbers])
        if track is None:
            values.append(np.array(rotation_type.default, float)[:, None].repeat(len(times), 1))
        elif isinstance(track, Renumbered):
            values.append(track.source.sample(times) * track.scale + track.offset)
        else:
            values.append(track.sample(times))
    order = [number for numbers in by_track.values() for number in numbers]
    side = np.repeat(order, [len(sides[number][2]) for number in order])
    return np.asarray(np.hstack(values)[:, side.argsort(kind="stable")])


def _with_modifiers(track: Track, modifiers: tuple[Modifier, ...]) -> Track:
    """A strip's modifiers act on each channel as if they came after the curve's own."""
    if not modifiers:
        return track
    return track.map_curves(lambda curve: curve.with_modifiers(curve.modifiers + modifiers))


def _travel(rotation_type: RotationType, own: Channels, other: Channels) -> Array:
    """How far a blend from one side to the other turns, at each sample."""
    if rotation_type is RotationType.QUATERNION:
        return core.angle_between(own.T, other.T, shortest=False)
    if rotation_type is RotationType.EULER:
        return np.asarray(np.linalg.norm(own - other, axis=0))
    # Where the axes oppose each other the blend passes through no axis at all, and jumps.
    jump = ((own[1:] * other[1:]).sum(axis=0) < 0) * np.abs(own[0] + other[0])
    return np.asarray(np.abs(own[0] - other[0]) + jump)


def _long_ways(mode: str, samples: _Samples, steady: Mask) -> dict[int, LongWay]:
    """By the number of the blend. Each takes the correction that most of its samples want.

    At a `steady` partial influence a track may be turning away from its partner on purpose, so
    there it counts only if every sample agrees.
    """
    own, other, blend = samples
    if not len(blend):
        return {}
    if mode == "QUATERNION":
        own, other = core.normalize(own.T).T, core.normalize(other.T).T
    numbers, starts, counts = np.unique(blend, return_index=True, return_counts=True)
    scale, offset = nearest_correction(mode, own, other)
    votes = np.vstack([scale, offset.round(9)])
    chosen = votes[:, starts]
    disputed = np.logical_or.reduceat((votes != chosen.repeat(counts, 1)).any(axis=0), starts)
    for index in np.flatnonzero(disputed):
        own_votes = votes[:, starts[index] : starts[index] + counts[index]]
        options, tally = np.unique(own_votes, axis=1, return_counts=True)
        chosen[:, index] = options[:, tally.argmax()]
    scale, offset = np.split(chosen, 2)
    corrected = own * scale.repeat(counts, 1) + offset.repeat(counts, 1)
    now, then = (
        np.add.reduceat(_travel(RotationType.of(mode), each, other), starts) / counts
        for each in (own, corrected)
    )
    long = (now - then > _WORTH_SHORTENING) & ~(disputed & steady[numbers])
    columns = (each[long].tolist() for each in (numbers, now, then, scale.T, offset.T))
    return {
        number: LongWay(travel, short_travel, tuple(scales), tuple(offsets))
        for number, travel, short_travel, scales, offsets in zip(*columns, strict=True)
    }
