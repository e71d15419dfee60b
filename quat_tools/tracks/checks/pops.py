"""Turns that are too sudden to be motion, and baked flips. The `pops` folder finds them."""

import math
from collections.abc import Iterator
from functools import partial

from ..flips.intent import JUMP
from ..model import TURN, KeyBatch, TrackId
from ..pops.grouping import Shape
from ..pops.jumps import DEFAULT_SENSITIVITY
from ..pops.motion import suspect_motion
from ..pops.search import find_pops
from .finding import Check, Finding, Kind, Remedy, Severity, Verdict

POP = Kind("pop", "pop", explains_pop=True)
BAKED_SPIN = Kind("baked_spin", "baked spin")

_FIX_TIP = "Change the poses here so that the motion runs on, with any bones that made up for it"
FIX_POP = Remedy("POP", "Fix Pop", _FIX_TIP)
UNWIND = Remedy("UNWIND", "Unwind", "Change the poses here to turn the short way, with no spin")

_POPS = "pops {degrees} in one frame"
_SPINS = "spins {degrees} like a baked flip; the short way is {expected}"
_mendable = partial(Verdict, POP, Severity.WARNING, remedies=(FIX_POP,))
CUT = Verdict(POP, Severity.WARNING, _POPS)
_T_POSE = Verdict(
    POP, Severity.NOTE, "the take starts with a T-pose, {degrees} from the next frame"
)
_VERDICTS = {
    Shape.SPIKE: _mendable("pops {degrees} and comes straight back"),
    Shape.STRETCH: _mendable("pops {degrees}, and stays off until it pops back"),
    Shape.JUMP: _mendable(_POPS),
    Shape.CUT: CUT,
    Shape.T_POSE: _T_POSE,
    Shape.SPIN: Verdict(BAKED_SPIN, Severity.WARNING, _SPINS, (UNWIND,)),
}


def _find(batch: KeyBatch, sensitivity: float) -> Iterator[Finding]:
    if not (motion := suspect_motion(batch)):
        return
    for track, pops in find_pops(motion, sensitivity).items():
        for pop in sorted(pops, key=lambda each: each.first):
            finding = _VERDICTS[pop.shape].on(track, motion.times[[pop.first, pop.last]], pop.angle)
            short = TURN - pop.angle if pop.shape is Shape.SPIN else pop.angle
            yield finding._replace(expected=math.degrees(short))


def without_explained_pops(findings: list[Finding]) -> list[Finding]:
    """One finding for each jump: the flip, wide turn or cut, where there is one.

    The flips check calls any long jump a cut if its track has an unkeyed frame, as many takes do.
    Such a cut gives way to a pop that can be mended.
    """
    if not any(finding.kind is POP for finding in findings):
        return findings
    mendable: dict[TrackId, list[Finding]] = {}
    for finding in findings:
        if FIX_POP in finding.verdict.remedies or finding.verdict is _T_POSE:
            mendable.setdefault(finding.track, []).append(finding)
    explained, result = set(), []
    for finding in findings:
        pair = finding.track, finding.start, finding.end
        others = mendable.get(finding.track, ()) if finding.verdict is CUT else ()
        if any(other.start <= finding.start and finding.end <= other.end for other in others):
            continue
        # The row of a flip says that it pops only if the jump is this wide.
        is_wide = finding.degrees > math.degrees(JUMP) and finding.verdict is not _T_POSE
        if not (finding.kind is POP and pair in explained and (is_wide or finding.verdict is CUT)):
            result.append(finding)
        if finding.kind.explains_pop:
            explained.add(pair)
    return result


def check_at(sensitivity: float) -> Check:
    return Check(partial(_find, sensitivity=sensitivity), (POP, BAKED_SPIN))


CHECK = check_at(DEFAULT_SENSITIVITY)
