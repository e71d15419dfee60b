import numpy as np
import pytest

from quat_tools.blender.reading.cache import AnimationCache
from quat_tools.blender.reading.scope import tracks_in
from quat_tools.tracks.analysis.segments import Segments
from quat_tools.tracks.analysis.solved_segments import SolvedSegments
from tests.support.rotations import random_walk
from tests.support.scenes import add_cycles, add_noise, remove_key, seeds, set_keys, spaced, thing

FRACTIONS = np.array([0, 1e-6, *np.linspace(0, 1, 14)[1:-1], 1 - 1e-6])


def with_handles_anywhere(seed, reach, start=0):
    random = np.random.default_rng(seed)
    keys = {start + frame: pose for frame, pose in spaced(random_walk(seed, 5)).items()}
    _, curves = thing(keys, handles="FREE")
    for curve in curves:
        for key in curve.keyframe_points:
            for handle, side in ((key.handle_left, -1), (key.handle_right, 1)):
                handle.x = key.co.x + side * random.uniform(*reach)
                handle.y = key.co.y + random.normal(0, 0.2)
    return curves


def shorten(curves):
    remove_key(curves[0], 1)
    remove_key(curves[1], 41)
    remove_key(curves[2], 21)


def extrapolate(curves):
    shorten(curves)
    for curve in curves:
        curve.extrapolation = "LINEAR"


def swap_two_keys(curves):
    curves[0].keyframe_points[0].co.x, curves[0].keyframe_points[-1].co.x = 35, 5


CHANGES = {
    "none": lambda _: None,
    "uneven": shorten,
    "extrapolated": extrapolate,
    "cycles": lambda curves: (shorten(curves), add_cycles(curves)),
    "noise": lambda curves: add_noise(curves[:1]),
    "muted": lambda curves: setattr(curves[1], "mute", True),
    "bounce": lambda curves: set_keys(curves[:1], slice(1, 2), interpolation="BOUNCE"),
    "unsorted": swap_two_keys,
}


def assert_plays_as_blender_does():
    with AnimationCache() as cache:
        tracks = list(tracks_in(cache, "FILE"))
        segments = SolvedSegments(tracks)
        index = np.arange(len(segments))
        times = segments.times_at(index, FRACTIONS)
        expected = [tracks[o].sample(t) for o, t in zip(segments.owner, times, strict=True)]
        found = segments.play(index, FRACTIONS).swapaxes(0, 1)
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-6)


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("seed", seeds(2))
def test_it_plays_what_blender_plays(seed, change):
    for reach in ((1, 5), (0, 10), (0, 0), (8, 14)):
        CHANGES[change](with_handles_anywhere(seed, reach))
    with_handles_anywhere(seed, (1, 5), start=5000)
    assert_plays_as_blender_does()


def test_blender_is_not_asked_about_plain_bezier_keys(monkeypatch):
    shorten(with_handles_anywhere(0, (1, 5)))
    monkeypatch.delattr(Segments, "_evaluate")
    assert_plays_as_blender_does()
