"""Which frames of the paths the viewport draws."""

import numpy as np
from bpy.types import Context

from ..showing import Showing
from .shapes import Traces

# More keys than this make a tangle, and keys closer than this a mere speck.
_MOST_KEYS, _DENSE_FRAMES = 60, 1.5
# Such paths are drawn on either side of the playhead, until one of these limits is reached.
_SECONDS_AROUND, _TURN_AROUND = 0.5, np.radians(150)


def frames_to_draw(context: Context, shown: Showing, traces: Traces) -> tuple[float, float]:
    """The compared frames if they are legible, or else those around the playhead."""
    assert context.scene is not None
    comparison, (start, end) = shown.comparison, shown.frames
    keys, times = comparison.key_times, comparison.times
    if end - start > _DENSE_FRAMES and np.ptp(keys.searchsorted(shown.frames)) <= _MOST_KEYS:
        return start, end
    segment = int(comparison.segment_at(np.array(shown.time)))
    start, end = keys[segment : segment + 2].tolist()
    samples = comparison.samples_between(start, end)
    reach = _SECONDS_AROUND * context.scene.render.fps / context.scene.render.fps_base
    earliest, latest = start - reach, end + reach
    for trace in traces.routes.values():
        limits = trace.travelled[[samples.start, samples.stop - 1]] + (-_TURN_AROUND, _TURN_AROUND)
        first, stop = trace.travelled.searchsorted(limits).tolist()
        earliest, latest = max(earliest, times[first]), min(latest, times[stop - 1])
    first_key, last_key = keys.searchsorted(earliest), keys.searchsorted(latest, "right") - 1
    return float(keys[min(first_key, segment)]), float(keys[max(last_key, segment + 1)])
