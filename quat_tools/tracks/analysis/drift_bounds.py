"""The frames in which a track may leave slerp. Playing is slow, so its handles rule out the rest.

Each track has one stretch before its first keyed frame, and one after each. Two bounds are found
for every curve and stretch, and stacked on the first axis: its slope, and its bend, which is how
far it can get from the straight line across one frame.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from ...core.arrays import Array, Indices
from ..model import Curve, Interpolation, KeyBatch, RotationType, Track
from ..model.batch import ranges, runs
from ..model.curve import POINTS, SAME_FRAME
from ..model.rotation_type import SAME_VALUE, key_lengths

# A path gets no further from slerp than half of its top speed, and a little for the arc's curve.
_DRIFT_PER_SPEED = 0.53
# Handles this near to a third of their segment, as a share of it, make the curve a cubic in time.
_AT_A_THIRD = 1e-3


def frames_that_may_drift(
    tracks: Sequence[Track], angle: float, limits: Array
) -> Iterator[tuple[Track, Array]]:
    """The whole frames after which each track may be this far off, within ``(tracks, 2)`` limits.

    The tracks have keys, and are of one rotation type. Every frame that turns fast is included.
    """
    keys = KeyBatch.of(tracks, (track.keys[:2] for track in tracks))
    firsts, stops, rows = keys.bounds[:-1], keys.bounds[1:], np.arange(len(keys.times))
    earlier, later = np.insert(rows, firsts, firsts), np.insert(rows, stops, stops - 1)
    with np.errstate(invalid="ignore", over="ignore"):
        suspects = np.flatnonzero(~(_drift_bounds(keys, earlier, later) <= angle))
    owner = keys.owner[earlier[suspects]]
    starts = np.insert(keys.times, firsts, -np.inf)[suspects].clip(*limits[owner].T)
    ends = np.insert(keys.times, stops, np.inf)[suspects].clip(*limits[owner].T)
    starts, ends = np.floor(starts + SAME_FRAME), np.ceil(ends - SAME_FRAME)
    counts = np.maximum(ends - starts, 0).astype(int)
    frames = ranges(starts, counts)
    for index, share in runs(np.repeat(owner, counts)):
        yield tracks[index], np.unique(frames[share])


def _drift_bounds(keys: KeyBatch, earlier: Indices, later: Indices) -> Array:
    """For the stretches between these rows. Outside a track's keys, both rows are the same."""
    speed, bend = _as_angles(keys, _bounds_by_channel(keys.tracks), earlier, later)
    # Even numbers that change in a straight line turn a little off the arc.
    from_bend = bend + speed**2 / 8
    # A key between two frames may put a corner there.
    on_frame = np.abs(keys.times - keys.times.round()) <= SAME_FRAME
    from_bend[~(on_frame[earlier] & on_frame[later])] = np.inf
    return np.asarray(np.minimum(from_bend, _DRIFT_PER_SPEED * speed))


def _as_angles(keys: KeyBatch, bounds: Array, earlier: Indices, later: Indices) -> Array:
    """``(2, stretches)``: the most that ``(2, channels, stretches)`` changes can turn the pose."""
    if keys.type is RotationType.EULER:
        return np.asarray(bounds.sum(axis=1))
    # Blender normalises a quaternion or an axis, so it turns faster where it is short.
    has_angle = keys.type is RotationType.AXIS_ANGLE
    changes = np.array([key_lengths(each[has_angle:]) for each in bounds])
    sizes = key_lengths(keys.values[has_angle:])
    # From either key, its length can shrink no faster than it moves.
    travel = changes[0] * (keys.times[later] - keys.times[earlier])
    shortest = np.maximum((sizes[earlier] + sizes[later] - travel) / 2, SAME_VALUE)
    return np.asarray(2 * changes / shortest + (bounds[:, 0] if has_angle else 0))


def _bounds_by_channel(tracks: Sequence[Track]) -> Array:
    """``(2, channels, stretches)``"""
    of_keys = _bounds_after_keys([curve for track in tracks for curve in track.playing.values()])
    count = sum(len(track.keys.times) + 1 for track in tracks)
    bounds: Array = np.zeros((2, tracks[0].type.size, count), np.float32)
    column = first_key = 0
    for track in tracks:
        times = track.keys.times
        stretches = bounds[..., column : column + len(times) + 1]
        for channel, curve in track.playing.items():
            own, row = of_keys[:, first_key : first_key + len(curve.co)], stretches[:, channel]
            # The last key's are 0, which suits the frames before a curve's first key as well.
            row[:, 1:] = own if track.shared_frames else own[:, curve.key_before(times)]
            if curve.extrapolates or curve.modifiers:
                first, last = times.searchsorted(curve.times[[0, -1]] + SAME_FRAME)
                row[:, :first] = row[:, last:] = np.inf
            first_key += len(curve.co)
        if any(map(_leaves_its_keys, track.curves)):
            stretches[:] = np.inf
        column += len(times) + 1
    return bounds


def _leaves_its_keys(curve: Curve | None) -> bool:
    return curve is not None and any(m.active and m.kind != "CYCLES" for m in curve.modifiers)


def _bounds_after_keys(curves: Sequence[Curve]) -> Array:
    """``(2, keys)`` for the curves end to end."""
    co, left, right = (np.concatenate([curve[name] for curve in curves]).T for name in POINTS)
    interpolation = np.concatenate([curve["interpolation"] for curve in curves])[:-1]
    bounds: Array = np.zeros((2, co.shape[1]), np.float32)
    chord = co[:, 1:] - co[:, :-1]
    # A step, a bounce or another easing has no bound, unless its keys are equal.
    is_still = (chord[1] == 0) & (interpolation != Interpolation.ELASTIC)
    bounds[0, :-1] = np.abs(_slope(chord))
    bounds[:, :-1][:, ~is_still & (interpolation != Interpolation.LINEAR)] = np.inf
    legs = right[:, :-1] - co[:, :-1], left[:, 1:] - right[:, :-1], co[:, 1:] - left[:, 1:]
    np.copyto(
        bounds[:, :-1], _bezier_bounds(legs, chord[0]), where=interpolation == Interpolation.BEZIER
    )
    bounds[:, np.cumsum([len(curve.co) for curve in curves]) - 1] = 0
    return bounds


def _bezier_bounds(legs: Sequence[Array], span: Array) -> Array:
    """Its slope stays between those of the three ``(2, segments)`` legs of its control polygon."""
    first, middle, last = map(_slope, legs)
    off_thirds = np.maximum(np.abs(legs[0][0] - span / 3), np.abs(legs[2][0] - span / 3))
    is_cubic = off_thirds <= _AT_A_THIRD * span
    # A cubic's slope is a parabola, which gets only halfway to that of the middle leg.
    outer = np.maximum(np.abs(first), np.abs(last))
    inner = np.abs(middle)
    steepest = np.maximum(outer, np.where(is_cubic, (outer + inner) / 2, inner))
    # A cubic spreads its change of slope over the segment. Another curve may make it at once.
    change = np.ptp([first, middle, last], axis=0)
    spread = np.where(is_cubic, np.maximum(span, 1), 1)
    return np.array([steepest, change / (4 * spread)])


def _slope(line: Array) -> Array:
    """Of ``(2, count)`` runs and rises. One that runs back in time counts as upright."""
    return np.asarray(line[1] / np.maximum(line[0], SAME_FRAME**2))
