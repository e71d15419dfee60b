"""The fitter: a path and a tolerance in, few Bézier pieces out.

A segment, from one key to the next, is covered greedily with pieces:

1. Choose a frame at which the next piece might end, at first the segment's own end (`search.py`).
2. Find the best cubic up to that frame, and measure its error (`candidates.py`).
3. Repeat, closing in between the longest piece that fitted and the shortest that did not.
4. Keep the longest, and start the next piece where it ends. Each such joint becomes a new key.

A segment fails, and gets no pieces at all, when even the shortest piece that may end at a key does
not fit: keys keep `KEY_GAP` apart, and the request may forbid any added key.

All segments take their steps together, so a step costs the same few NumPy calls however many
there are. `representations.py` has what differs between rotation modes.

To remove keys rather than add them, `thinning.py` searches across segments instead.
"""

import numpy as np

from ...core.arrays import Indices
from .candidates import Candidates
from .pieces import Pieces
from .request import FitRequest
from .search import Search

# For each piece. Corners, as Bounce has, would slip between fewer.
_SMOOTH_SAMPLES, _CORNER_SAMPLES = 12, 40
# The share of the tolerance for a second try.
_SECOND_TRY = 0.6


def fit(request: FitRequest, index: Indices) -> tuple[Pieces, Indices]:
    """The pieces for the segments in `index`, and the segments that cannot meet the tolerance.

    A segment's last piece may reach its key's pose in other numbers, such as the other sign.
    """
    pieces, failed = _fit_once(request, index)
    corners = request.non_polynomial
    # The longest piece may end too near a corner for the next. Shorter ones end elsewhere.
    stricter = request._replace(tolerance=request.tolerance * _SECOND_TRY)
    # Beside gimbal lock even a smooth path swings the angles as sharply as a corner does.
    closer = request._replace(non_polynomial=np.ones_like(corners))
    retries = [(stricter, corners), (closer, ~corners & request.may_split)]
    if request.match_speed:
        # Slight jumps in speed, within the tolerance, are better than a segment left off the path.
        retries.append((closer._replace(match_speed=False), request.may_split))
    for retry, chosen in retries:
        if len(again := failed[chosen[failed]]):
            more, failed_again = _fit_once(retry, again)
            pieces = Pieces.merged([pieces, more])
            failed = np.union1d(np.setdiff1d(failed, again), failed_again)
    return pieces, failed


def _fit_once(request: FitRequest, index: Indices) -> tuple[Pieces, Indices]:
    none = Pieces.stepped(request.segments, index[:0], request.values)
    parts, failures, corners = [none], [index[:0]], request.non_polynomial[index]
    for chosen, samples in ((~corners, _SMOOTH_SAMPLES), (corners, _CORNER_SAMPLES)):
        search, candidates = Search(request, index[chosen]), Candidates(request, samples)
        while len(search.trial):
            search.record(candidates.fit(search.best, search.trial))
            parts.append(search.take_settled())
            failures.append(search.drop_finished())
    pieces, failed = Pieces.merged(parts), np.sort(np.concatenate(failures))
    return pieces.take(~np.isin(pieces.segment, failed)) if len(failed) else pieces, failed
