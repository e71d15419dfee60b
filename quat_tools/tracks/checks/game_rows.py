"""From a game check's finding on each frame to one row for each fault."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from ..model import TrackId
from ..model.curve import SAME_FRAME
from .finding import Finding, Kind, Severity
from .flips import EULER_FLIP, SIGN_FLIP, WIDE_TURN
from .games import EXPORT_DRIFT, KINDS, STROBE
from .pops import BAKED_SPIN, POP

_SUDDEN = (SIGN_FLIP, EULER_FLIP, POP, BAKED_SPIN, STROBE)


def explains_drift(finding: Finding) -> bool:
    """Whether it is a sudden or long turn that has to be dealt with anyway."""
    return finding.kind in _SUDDEN and finding.severity is not Severity.NOTE


def _overlapping(findings: list[Finding], spans: Iterable[tuple[float, float]]) -> list[bool]:
    """For each finding, whether it shares some time with any of the spans."""
    starts, ends = np.array([(-np.inf, -np.inf), *sorted(spans)]).T
    begun = starts.searchsorted([f.end - SAME_FRAME for f in findings]) - 1
    reach = np.maximum.accumulate(ends)[begun].tolist()
    return [end > f.start + SAME_FRAME for f, end in zip(findings, reach, strict=True)]


def _unexplained_runs(
    frames: list[Finding], causes: Iterable[tuple[float, float]]
) -> list[Finding]:
    """Join one track's findings on neighbouring frames, but for those within the `causes`."""
    joined: list[Finding] = []
    for finding, is_explained in zip(frames, _overlapping(frames, causes), strict=True):
        if is_explained:
            continue
        if joined and (run := joined[-1]).end == finding.start:
            joined[-1] = run._replace(end=finding.end, degrees=max(run.degrees, finding.degrees))
        else:
            joined.append(finding)
    return joined


def worst_drift(frames: list[Finding], causes: Iterable[tuple[float, float]]) -> list[Finding]:
    """A run cycle drifts on every step, so a bone gets one finding in each clip, or none."""
    places = _unexplained_runs(frames, causes)
    others = f" (worst of {len(places)} places)" if places[1:] else ""
    return [min(places, key=Finding.rank)._replace(names=(others,))] if places else []


def _spans(findings: Iterable[Finding]) -> list[tuple[float, float]]:
    return [(finding.start, finding.end) for finding in findings]


def _rows_of_track(findings: list[Finding]) -> list[Finding]:
    """A flip or a pop accounts for a strobe, and a strobe for the wide turns that it is part of."""
    by_kind: dict[Kind, list[Finding]] = defaultdict(list)
    for finding in findings:
        by_kind[finding.kind].append(finding)
    fast, drifting, wide = (by_kind.pop(kind, []) for kind in (STROBE, EXPORT_DRIFT, WIDE_TURN))
    others = [finding for own in by_kind.values() for finding in own]
    causes = _spans(filter(explains_drift, others))
    strobes = _unexplained_runs(fast, causes)
    for turn, is_strobing in zip(wide, _overlapping(wide, _spans(strobes)), strict=True):
        if is_strobing:
            causes.append((turn.start, turn.end))
        else:
            others.append(turn)
    return [*others, *strobes, *worst_drift(drifting, causes)]


def in_runs(findings: list[Finding]) -> list[Finding]:
    """One finding for each run of frames, and none where another finding has the same fault."""
    by_track: dict[TrackId, list[Finding]] = {f.track: [] for f in findings if f.kind in KINDS}
    result: list[Finding] = []
    for finding in findings:
        by_track.get(finding.track, result).append(finding)
    return result + [row for own in by_track.values() for row in _rows_of_track(own)]
