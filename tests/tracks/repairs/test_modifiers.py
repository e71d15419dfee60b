import numpy as np
import pytest

from tests.support.examples import EULER_KEYS
from tests.support.reports import assert_done
from tests.support.scenes import all_curves, thing

# Its low bytes are Blender's code for Cycles. Setting a point's own property makes Blender read
# the points after it as a modifier, and with these numbers there it crashes.
LOOKS_LIKE_CYCLES = float(np.uint32(0x3F800004).view(np.float32))


def envelope_points(modifier):
    return [(point.frame, point.min, point.max) for point in modifier.control_points]


@pytest.mark.parametrize(
    "points",
    [
        [(3, -1, 0.75), (20, 0.5, 5)],
        [(frame, LOOKS_LIKE_CYCLES, LOOKS_LIKE_CYCLES) for frame in range(40, 0, -1)],
    ],
    ids=["two points", "points out of order"],
)
def test_muted_modifiers_keep_their_settings_and_their_axis(run, points):
    owner, curves = thing(EULER_KEYS, "XYZ")
    envelope = curves[1].modifiers.new("ENVELOPE")
    envelope.mute = True
    for frame, _, _ in points:
        envelope.control_points.add(frame)
    for name, values in zip(("frame", "min", "max"), zip(*points, strict=True), strict=True):
        envelope.control_points.foreach_set(name, values)
    assert envelope_points(envelope) == points

    for mode in ("QUATERNION", "ZXY"):
        assert_done(run("convert_mode", mode=mode))
        assert owner.rotation_mode == mode
        (kept,) = next(c for c in all_curves() if c.array_index == len(all_curves()) - 2).modifiers
        assert kept.mute
        assert envelope_points(kept) == points
