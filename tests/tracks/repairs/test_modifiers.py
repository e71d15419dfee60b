from tests.support.examples import EULER_KEYS
from tests.support.reports import assert_done
from tests.support.scenes import all_curves, thing


def test_muted_modifiers_keep_their_settings_and_their_axis(run):
    owner, curves = thing(EULER_KEYS, "XYZ")
    envelope = curves[1].modifiers.new("ENVELOPE")
    envelope.mute = True
    for frame in (3, 20):
        envelope.control_points.add(frame).max = frame / 4
    for mode in ("QUATERNION", "ZXY"):
        assert_done(run("convert_mode", mode=mode))
        assert owner.rotation_mode == mode
        (kept,) = next(c for c in all_curves() if c.array_index == len(all_curves()) - 2).modifiers
        assert kept.mute
        assert [(point.frame, point.max) for point in kept.control_points] == [(3, 0.75), (20, 5)]
