import numpy as np
import pytest

from quat_tools.tracks.analysis.guards import require_fittable
from quat_tools.tracks.model import RefusalError
from tests.support.arrays import array_track
from tests.support.rotations import turn


@pytest.mark.parametrize(
    ("w", "cause"), [(0, "all zeros"), (np.nan, "not a number"), (5e18, "not a number")]
)
def test_an_invalid_key_is_refused_for_its_own_cause(w, cause):
    with pytest.raises(RefusalError, match=cause):
        require_fittable(array_track({1: turn(0), 9: (w, 0, 0, 0)}))
