import numpy as np
import pytest

from quat_tools.blender.reading.cache import AnimationCache
from quat_tools.blender.reading.scope import tracks_in
from quat_tools.tracks.analysis.compare import Comparison, Route
from quat_tools.tracks.analysis.routes import Routes
from tests.support.rotations import degrees_apart, random_walk, slerp, travel, turn
from tests.support.scenes import between, played, spaced, thing, yaws


def figures(**options):
    with AnimationCache() as cache:
        comparison = Comparison(next(tracks_in(cache, "FILE")), **options)
    return {route: comparison.figures(route) for route in Route}


def travels(**options):
    return [np.degrees(each.travel) for each in figures(**options).values()]


def test_a_wrap():
    thing(yaws(170, -170), "XYZ")
    assert travels() == pytest.approx([340, 20, 340], abs=0.01)


def test_a_quarter_turn_on_every_axis():
    thing(spaced([(0, 0, 0), (90, 90, 90)]), "XYZ")
    assert travels() == pytest.approx([116.4, 90, 116.4], abs=0.05)
    euler = figures()[Route.EULER]
    assert (np.degrees(euler.deviation), euler.deviation_frame) == pytest.approx(
        (33.7, 6), abs=0.05
    )


def test_converted_angles_wrap_unless_asked():
    thing(spaced([turn(170), turn(190)]))
    assert travels() == pytest.approx([20, 20, 340], abs=0.01)
    assert travels(unwrap=True) == pytest.approx([20, 20, 20], abs=0.01)


def test_many_turns_between_two_keys_all_count():
    thing(yaws(0, 36_000), "XYZ")
    assert travels() == pytest.approx([36_000, 0, 36_000], abs=0.1)


@pytest.mark.parametrize("settings", [{}, {"interpolation": "BOUNCE"}, {"handles": "VECTOR"}])
def test_the_played_figures_are_what_blender_plays(settings):
    poses, times = random_walk(3, 4), between(1, 31, 1 / 64)
    owner, _ = thing(spaced(poses), **settings)
    path, found = played(owner, times), figures()[Route.PLAYED]
    assert np.degrees(found.travel) == pytest.approx(travel(path), rel=0.01)
    assert np.degrees(found.fastest) == pytest.approx(
        degrees_apart(path[:-1], path[1:]).max() * 64, rel=0.05
    )
    assert np.degrees(found.deviation) == pytest.approx(
        degrees_apart(path, slerp([1, 11, 21, 31], poses, times)).max(), rel=0.02
    )


def test_the_other_paths_move_between_stepped_keys():
    thing(spaced([(0, 0, 0), (90, 90, 90)]), "XYZ", interpolation="CONSTANT")
    assert travels() == pytest.approx([90, 90, 116.4], abs=0.05)


def test_of_equal_deviations_the_first_counts():
    thing(spaced([(10, 20, 30), (70, 50, 90)] * 4), "XYZ")
    assert figures()[Route.EULER].deviation_frame < 11


@pytest.mark.parametrize("unwrap", [False, True])
def test_tracks_measured_together_get_the_figures_that_they_get_alone(unwrap):
    for seed, interpolation in enumerate(["BEZIER", "BOUNCE", "CONSTANT", "LINEAR"] * 3):
        thing(spaced(random_walk(seed, 2 + 3 * seed)), interpolation=interpolation)
        thing(spaced([turn(seed)] * 3))
    with AnimationCache() as cache:
        tracks = list(tracks_in(cache, "FILE"))
        together = Routes(tracks, "ZXY", unwrap=unwrap).figures()
        for track, found in zip(tracks, together, strict=True):
            alone = Comparison(track, "ZXY", unwrap=unwrap)
            for route in Route:
                assert found[route] == pytest.approx(alone.figures(route), abs=1e-9)
