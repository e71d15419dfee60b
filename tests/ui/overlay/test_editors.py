import bpy
import numpy as np

from quat_tools.ui import refresh
from quat_tools.ui.overlay import editors
from tests.support.scenes import thing, turns


def test_bands_and_the_speed_plot_lose_nothing():
    thing(turns(0, 300, 310))
    assert refresh.scan_now(bpy.context, "SELECTED", lambda _: None).bands.tolist() == [[1, 11, 0]]
    left, right = editors.band_edges(
        np.array([(-50, -9), (10, 20), (15, 30), (60, 60), (90, 500.0)]), 100
    )
    assert (left.tolist(), right.tolist()) == ([9, 59, 89], [31, 61, 100])
    speeds = np.zeros(10_000)
    speeds[1234] = 5
    x, y = editors.peaks(np.linspace(0, 100, 10_000), speeds, 100)
    assert (len(x) <= 101, y.max()) == (True, 5)
