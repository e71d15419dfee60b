import json
import shutil
from pathlib import Path

import numpy as np

from tests.support.scenes import real_file
from tests.window.launch import read_screenshot, run_scenario, slerp_pixels

SCENARIOS = Path(__file__).with_name("review_scenarios.py")


def review(folder, name, file):
    shutil.copy(real_file(file), folder)
    run_scenario(folder, SCENARIOS, name, (1920, 1080))


def pixels(folder, name):
    return np.asarray(read_screenshot(folder / f"{name}.xwd"), int)


def test_ten_rows_hold_still_through_next_and_ignore_is_one_undo(tmp_path):
    review(tmp_path, "take", "cmu_05_06.bvh")


def test_the_overlay_is_legible_on_the_sheeps_shortest_bone(tmp_path):
    review(tmp_path, "sheep", "yofrankie_sheep.blend")
    _, columns = np.nonzero(slerp_pixels(tmp_path / "sheep.xwd"))
    assert np.ptp(columns) > 150


def test_bands_lie_on_their_own_rows_and_the_speed_plot_darkens_no_key(tmp_path):
    review(tmp_path, "editors", "quaternius_knight.blend")
    plain, plotted = (pixels(tmp_path, name)[500:950] for name in ("plain_graph", "speed_plot"))
    keys = (plain[..., 0] > 200) & (plain[..., 2] < 60)
    assert keys.sum() > 200
    assert (plain != plotted).any(axis=2).sum() > 2000
    assert np.mean(plotted[keys, 0] < plain[keys, 0] - 20) < 0.02

    for mode, points in json.loads((tmp_path / "feet.json").read_text()).items():
        x, y, is_foot = np.array(points).T
        red, green, _ = pixels(tmp_path, mode)[y, x].T
        is_marked = red - green > 20
        # A point at the edge of a row may go either way.
        inside = np.convolve(is_foot, [1, 1, 1], "same")
        assert np.count_nonzero(np.diff(inside == 3)) == 2 * 8, "each foot has four rotation curves"
        assert is_marked[inside == 3].mean() > 0.8, mode
        # Not as high up as the Summary row, which is red itself.
        assert not is_marked[(inside == 0) & (y > y[is_foot == 1].min() - 50)].any(), mode
