"""Which Free handles a rebuild placed, as opposed to an animator.

Nothing records that, so it is read from the curves. A rebuild keys all channels together, and its
handles make the track leave and reach each key along one of the three timings. A key that was
moved afterwards puts both handles of its segments off that path; a dragged handle, only itself.
"""

import numpy as np

from ...core.arrays import Array
from ..analysis.segments import Segments
from ..model.curve import HANDLE_TYPES, HANDLES, SAME_FRAME, Curve, Handle, Interpolation, KeyType
from ..model.track import Track
from . import paths
from .spline import smooth

# So near the ends of a segment, only the handle at that end has a say.
_NEAR_THE_ENDS = np.array([0.02, 0.98])
_ON_PATH = float(np.radians(0.02))
_TOLERANCE = float(np.radians(0.05))
# Of two misses, one this many times the other has another cause.
_CLEARLY_MORE = 5
# At those moments, a handle counts 49 times as much at its own end as at the other.
_DRAGGED = 20


def placed_by_rebuild(track: Track) -> Array:
    """A mask ``(2, keys)`` over the left and right handles at each of the track's key frames."""
    segments = Segments([track.without_value_modifiers()])
    shaped = _shaped_by_rebuild(track)
    inner = np.stack([shaped[1, :-1], shaped[0, 1:]], axis=1)
    moving = inner.all(axis=1) & (paths.segment_arcs(segments).arcs.angle > _TOLERANCE)
    timed, on_arc = _misses(segments)

    # Automatic handles may follow the arc too, as they do on one axis. Then it proves nothing.
    automatic = _misses(Segments([track.without_value_modifiers().map_curves(_all_automatic)]))[1]
    straightened = automatic.max(axis=1) > _CLEARLY_MORE * on_arc.max(axis=1) + _ON_PATH / 10
    follows_timing = (timed <= _ON_PATH).all(axis=2)
    evident = moving & (
        follows_timing.any(axis=0) | ((on_arc <= _ON_PATH).all(axis=1) & straightened)
    )
    whole_track = _has_mirrored_end(track, shaped)
    if not (evident.any() or whole_track):
        return np.zeros(shaped.shape, bool)

    votes = (timed[:, moving] <= _ON_PATH).sum(axis=(1, 2))
    miss = timed[votes.argmax()] if votes.max() > moving.sum() else on_arc
    on_path = miss <= _ON_PATH
    dragged = ~on_path & (miss > _DRAGGED * miss[:, ::-1])
    mostly_rebuilt = 2 * evident.sum() > moving.sum()
    # Keys that a rebuild adds are breakdowns.
    model = track.first_curve
    added = model["type"][model.key_before(segments.keys.times)] == KeyType.BREAKDOWN
    trusted = whole_track | segments.touching(added)
    inner &= evident[:, None] | (mostly_rebuilt & on_path) | (trusted[:, None] & ~dragged)

    placed = np.zeros(shaped.shape, bool)
    placed[1, :-1], placed[0, 1:] = inner.T
    # A handle that shapes no Bézier segment goes with the other one of its key, or with the track.
    curved = np.any(
        [
            c["interpolation"][c.key_before(segments.start)] == Interpolation.BEZIER
            for c in track.playing.values()
        ],
        axis=0,
    )
    idle = ~np.stack([np.append(False, curved), np.append(curved, False)])
    return np.asarray(np.where(idle, _are_manual(track) & (placed[::-1] | idle[::-1]), placed))


def _misses(segments: Segments) -> tuple[Array, Array]:
    """Angles ``(segments, 2)`` near the ends: from each of the fixed timings, and from the arc."""
    route, index = paths.segment_arcs(segments, keep_turns=True), np.arange(len(segments))
    timings = (paths.constant_speed(route.arcs), smooth(segments, route.arcs, _TOLERANCE)[0])
    timed = [paths.deviation(segments, path, index, _NEAR_THE_ENDS) for path in timings]
    eased = paths.keep_easing(segments, route)
    return np.array(timed), paths.deviation(segments, eased, index, _NEAR_THE_ENDS)


def _all_automatic(curve: Curve) -> Curve:
    return curve.edited(
        **dict.fromkeys(HANDLE_TYPES, np.full(len(curve.co), Handle.AUTO_CLAMPED, np.uint8))
    )


def _are_manual(track: Track) -> Array:
    """``(2, keys)``: on every channel Free, or Aligned on a breakdown as Smooth adds them."""
    times = track.keys.times
    result = np.ones((2, len(times)), bool)
    for curve in track.playing.values():
        keys = curve.key_before(times)
        types = np.stack([curve[name][keys] for name in HANDLE_TYPES])
        added = curve["type"][keys] == KeyType.BREAKDOWN
        result &= curve.has_key(times) & (
            (types == Handle.FREE) | (added & (types == Handle.ALIGNED))
        )
    return result


def _shaped_by_rebuild(track: Track) -> Array:
    """``(2, keys)``: manual, and equally long in time on every channel."""
    times = track.keys.times
    reach = np.array(
        [[c[name][c.key_before(times), 0] for name in HANDLES] for c in track.playing.values()]
    )
    even = np.ptp(reach, axis=0) <= SAME_FRAME
    if len(reach) == 1:
        # With one channel to go by, only the thirds tell. Retiming moves them, and then it stays.
        thirds = np.diff(times) / 3
        even[1, :-1] = np.isclose(reach[0, 1, :-1] - times[:-1], thirds, rtol=0.02)
        even[0, 1:] = np.isclose(times[1:] - reach[0, 0, 1:], thirds, rtol=0.02)
    return np.asarray(_are_manual(track) & even)


def _has_mirrored_end(track: Track, shaped: Array) -> bool:
    """A rebuild mirrors a sloping handle at each end, where automatic ones lie flat.

    Moving the key keeps that, so it also marks a track whose every segment has been edited.
    """
    for key in (0, -1):
        if shaped[:, key].all() and len(track.playing) > 1:
            left, right = (
                np.array([c[name][key] - c.co[key] for c in track.playing.values()])
                for name in HANDLES
            )
            if np.allclose(left, -right, atol=1e-4) and np.count_nonzero(right[:, 1]) > 1:
                return True
    return False
