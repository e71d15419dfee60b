"""Takes that have been through Reduce Keys.

Their keys look hand-made, so their pops would pass for fast action. They are judged on every frame
instead, as they were before.
"""

import numpy as np

from ...core.arrays import Array, Mask
from ..editing.keys import split_at, with_keys
from ..model import Curve, KeyType, Track
from ..model.batch import ranges
from ..model.curve import SAME_FRAME, among, is_manual

# In frames. Every frame is sampled, so Reduce Keys leaves longer segments as they are.
LONGEST_SEGMENT = 10_000


def is_thinned_take(track: Track) -> bool:
    return track.context.has_thinned_takes and bool(
        is_manual(track.first_curve["handle_right_type"]).any()
    )


def unkeyed_frames(times: Array, chosen: Mask) -> Array:
    """The whole frames that lie inside the chosen segments between these sorted times."""
    firsts = np.floor(times[:-1] + SAME_FRAME) + 1
    counts = (np.ceil(times[1:] - SAME_FRAME) - firsts).clip(0, LONGEST_SEGMENT).astype(int)
    counts[~chosen | (counts == LONGEST_SEGMENT)] = 0
    return ranges(firsts, counts)


def keyed_where_changed(track: Track, times: Array, changed: Mask) -> Track:
    """With a key on each frame that is to change, and on both sides, where the old shape stays."""
    unkeyed = ~among(times, track.keys.times)
    beside = ~changed & (np.append(changed[1:], False) | np.append(False, changed[:-1]))
    edges, inside = times[unkeyed & beside], times[unkeyed & changed]

    def keyed(curve: Curve) -> Curve:
        values = curve.without_value_modifiers().evaluate(inside)
        for frame in edges.tolist():
            curve = split_at(curve, frame)
        return with_keys(curve, inside, values, KeyType.KEYFRAME)

    return track.map_curves(keyed) if len(edges) or len(inside) else track
