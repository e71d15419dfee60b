"""Which Free handles a rebuild placed, in a track from a release that kept no record.

That is read from the curves. A rebuild keys all channels together, and its
handles make the track leave and reach each key along one of the three timings. A key that was
moved afterwards puts both handles of its segments off that path; a dragged handle, only itself.
"""

import numpy as np

from ...core.arrays import Array, Mask
from ..analysis.guards import DEFAULT_TOLERANCE, require_fittable
from ..analysis.segments import Segments
from ..editing.keys import is_added, is_added_by_smooth
from ..model import Curve, Handle, Interpolation, RefusalError, Track
from ..model.curve import HANDLE_TYPES, HANDLES, SAME_FRAME
from .first_smooth import first_smooth_path
from .segment_arcs import segment_arcs
from .timing import constant_speed, deviation, keep_easing

# So near the ends of a segment, only the handle at that end has an effect.
_NEAR_THE_ENDS = np.array([0.02, 0.98])
_ON_PATH = float(np.radians(0.02))
_NEAR_A_THIRD = 0.02  # the share of its length by which a handle may miss a third of its segment
_MIRRORED = 1e-4  # how nearly two handles must mirror each other, in frames and in value
# Of two misses, one this many times the other has another cause.
_CLEARLY_MORE = 5
# At those moments, a handle counts 49 times as much at its own end as at the other.
_DRAGGED = 20


def placed_by_rebuild(track: Track) -> Mask | None:
    """``(2, keys)``: the left and right handles at each key frame. None if it was not rebuilt."""
    if not _may_be_rebuilt(track):
        return None
    segments = Segments([track.without_value_modifiers()])
    if (handles := _inner_handles(track, segments)) is None:
        return None
    placed = np.zeros((2, len(track.keys.times)), bool)
    placed[1, :-1], placed[0, 1:] = handles.T
    # A handle that shapes no Bézier segment goes with the other one of its key, or with the track.
    kinds = np.array([c.at("interpolation", segments.start) for c in track.playing.values()])
    curved = (kinds == Interpolation.BEZIER).any(axis=0)
    idle = ~np.stack([np.append(False, curved), np.append(curved, False)])
    return np.where(idle, _are_manual(track) & (placed[::-1] | idle[::-1]), placed)


def _may_be_rebuilt(track: Track) -> bool:
    curves = track.playing.values()
    if not curves or not all(Handle.FREE in curve.handle_types for curve in curves):
        return False
    try:
        require_fittable(track)
    except RefusalError:
        return False
    return len(track.keys.times) > 1


def _inner_handles(track: Track, segments: Segments) -> Mask | None:
    """``(segments, 2)``: those at each segment's start and end. None if nothing shows a rebuild."""
    shaped = _shaped_by_rebuild(track)
    handles = np.stack([shaped[1, :-1], shaped[0, 1:]], axis=1)
    moving = handles.all(axis=1) & (segment_arcs(segments).arcs.angle > DEFAULT_TOLERANCE)
    timed, on_arc = _end_deviations(segments)

    # Automatic handles may follow the arc too, as they do on one axis. Then it proves nothing.
    automatic = _end_deviations(Segments([segments.tracks[0].map_curves(_all_automatic)]))[1]
    straightened = automatic.max(axis=1) > _CLEARLY_MORE * on_arc.max(axis=1) + _ON_PATH / 10
    follows_timing = (timed <= _ON_PATH).all(axis=2).any(axis=0)
    evident = moving & (follows_timing | ((on_arc <= _ON_PATH).all(axis=1) & straightened))
    whole_track = _has_mirrored_end(track, shaped)
    if not (evident.any() or whole_track):
        return None

    # The other segments were edited since. Their handles are judged by the commonest timing.
    votes = (timed[:, moving] <= _ON_PATH).sum(axis=(1, 2))
    miss = timed[votes.argmax()] if votes.max() > moving.sum() else on_arc
    on_path = miss <= _ON_PATH
    dragged = ~on_path & (miss > _DRAGGED * miss[:, ::-1])
    mostly_rebuilt = 2 * evident.sum() > moving.sum()
    trusted = whole_track | segments.touching(is_added(track.first_curve, segments.keys.times))
    handles &= evident[:, None] | (mostly_rebuilt & on_path) | (trusted[:, None] & ~dragged)
    return handles


def _end_deviations(segments: Segments) -> tuple[Array, Array]:
    """Angles ``(segments, 2)`` near the ends: from each of the fixed timings, and from the arc."""
    route, index = segment_arcs(segments, keep_turns=True), np.arange(len(segments))
    timings = (
        constant_speed(route.arcs),
        first_smooth_path(segments, route.arcs, DEFAULT_TOLERANCE),
    )
    timed = [deviation(segments, path, index, _NEAR_THE_ENDS) for path in timings]
    eased = keep_easing(segments, route)
    return np.array(timed), deviation(segments, eased, index, _NEAR_THE_ENDS)


def _all_automatic(curve: Curve) -> Curve:
    types = np.full(len(curve.co), Handle.AUTO_CLAMPED, np.uint8)
    return curve.edited(**dict.fromkeys(HANDLE_TYPES, types))


def _are_manual(track: Track) -> Mask:
    """``(2, keys)``: on every channel Free, or Aligned on a breakdown as Smooth adds them."""
    times = track.keys.times
    result = np.ones((2, len(times)), bool)
    for curve in track.playing.values():
        for side, name in enumerate(HANDLE_TYPES):
            manual = (curve.at(name, times) == Handle.FREE) | is_added_by_smooth(curve, times, name)
            result[side] &= curve.has_key(times) & manual
    return result


def _shaped_by_rebuild(track: Track) -> Mask:
    """``(2, keys)``: manual, and equally long in time on every channel."""
    times = track.keys.times
    reach = np.array([[c.at(n, times)[:, 0] for n in HANDLES] for c in track.playing.values()])
    even = np.ptp(reach, axis=0) <= SAME_FRAME
    if len(reach) == 1:
        # With one channel to go by, only the thirds tell. Retiming moves them, and then it stays.
        thirds = np.diff(times) / 3
        even[1, :-1] = np.isclose(reach[0, 1, :-1] - times[:-1], thirds, rtol=_NEAR_A_THIRD)
        even[0, 1:] = np.isclose(times[1:] - reach[0, 0, 1:], thirds, rtol=_NEAR_A_THIRD)
    return np.asarray(_are_manual(track) & even)


def _has_mirrored_end(track: Track, shaped: Mask) -> bool:
    """Whether an end has mirrored, sloping handles, as after a rebuild. Automatic ones are flat.

    Moving the key keeps that, so it also marks a track whose every segment has been edited.
    """
    for key in (0, -1):
        if shaped[:, key].all() and len(track.playing) > 1:
            reach = [[c[n][key] - c.co[key] for c in track.playing.values()] for n in HANDLES]
            left, right = np.array(reach)
            if np.allclose(left, -right, atol=_MIRRORED) and np.count_nonzero(right[:, 1]) > 1:
                return True
    return False
