"""No repair may send an NLA blend the long way, as mending a flip inside a fade can."""

import math
from collections.abc import Iterator, Mapping

from ..analysis.blends import long_ways, paired
from ..checks.blends import directed_blends
from ..flips.intent import WIDEST_TURN
from ..model import Track, frames_text, in_degrees


def new_blend_errors(edits: Mapping[Track, Track]) -> Iterator[tuple[Track, str]]:
    """The originals whose edits make an error of a blend that was none, each with the reason."""
    originals = {new: old for old, new in edits.items() if not new.new_mode}
    pairings = directed_blends(originals, {new.id: new for new in originals})
    errors = [
        (originals[track], blend, way.travel)
        for (track, _, blend), way in zip(pairings, long_ways(pairings), strict=True)
        if way and way.travel > WIDEST_TURN
    ]
    earlier = long_ways(paired(old, blend, {}) for old, blend, _ in errors)
    for (old, blend, travel), before in zip(errors, earlier, strict=True):
        if not before or before.travel <= WIDEST_TURN:
            frames = frames_text(*(round(frame) for frame in blend.scene_frames))
            degrees = in_degrees(math.degrees(travel))
            yield old, f"its NLA blend at frames {frames} would then turn {degrees}"
