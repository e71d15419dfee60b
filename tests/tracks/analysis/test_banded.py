import numpy as np
import pytest
from scipy.linalg import solveh_banded

from quat_tools.tracks.analysis.banded import solve_pentadiagonal


@pytest.mark.parametrize("count", [*range(3, 20), 1000, 1025])
def test_it_agrees_with_scipy(count):
    random = np.random.default_rng(count)
    bands, right = random.uniform(-1, 1, (3, count)), random.normal(size=(4, count))
    bands[0] += 5
    ours = solve_pentadiagonal(bands[0], bands[1, :-1], bands[2, :-2], right)
    assert ours == pytest.approx(solveh_banded(bands, right.T, lower=True).T)
