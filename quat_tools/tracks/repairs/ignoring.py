"""Keep repairs away from the findings that the user has ignored."""

from collections.abc import Collection

import numpy as np

from ...core.arrays import Array, Mask
from ..checks import checks_at, findings_in
from ..checks.finding import Finding, Kind
from ..checks.ignoring import ignored_among
from ..model import Track
from ..model.curve import SAME_FRAME
from .job import Job


def ignored_findings(job: Job, track: Track, kinds: Collection[Kind]) -> list[Finding]:
    """They are judged on the track as it was before the job."""
    if not (job.options.spares_ignored and (stored := track.context.ignored(track.path))):
        return []
    original = job.original(track)
    if original not in job.ignored:
        findings = list(findings_in([original], checks_at(job.options.sensitivity)))
        job.ignored[original] = ignored_among(findings, original, stored)
    return [finding for finding in job.ignored[original] if finding.kind in kinds]


def within(findings: list[Finding], starts: Array, ends: Array) -> Mask:
    """Whether each span of frames lies within one of the findings."""
    if not findings:
        return np.zeros(len(starts), bool)
    first, last = np.array(sorted((finding.start, finding.end) for finding in findings)).T
    latest = first.searchsorted(starts + SAME_FRAME, "right") - 1
    return np.asarray((latest >= 0) & (np.maximum.accumulate(last)[latest] >= ends - SAME_FRAME))
