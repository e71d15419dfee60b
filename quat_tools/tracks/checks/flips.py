"""Keys that go the long way round. The `flips` folder decides which are mistakes."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from ..flips import long_steps, signs
from ..flips.intent import JUMP
from ..flips.steps import LongSteps
from ..model import KeyBatch, RotationType
from ..model.curve import SAME_FRAME
from .finding import Check, Finding, Kind, Remedy, Severity, Verdict, pair_findings
from .pops import CUT, POP

SIGN_FLIP = Kind("sign_flip", "sign flip", is_flip=True, explains_pop=True)
EULER_FLIP = Kind("euler_flip", "Euler flip", is_flip=True, explains_pop=True)
WIDE_TURN = Kind("wide_turn", "wide turn", explains_pop=True)

FIX_FLIP = Remedy("FLIP", "Fix", "Turn the short way here, keeping every keyed pose")
SHORTEN = Remedy("SHORTEN", "Shorten", "Turn the short way here")
_KEEP_TIP = (
    "Keep this motion, and add keys so that it is not taken for a flip. "
    "For a game, export with sampling on: unsampled glTF can still reverse it"
)
KEEP_TURN = Remedy("KEEP", "Keep This Turn", _KEEP_TIP, for_groups=False)

_TURNS = "turns {degrees} instead of {expected}"
_BETWEEN_FRAMES = _TURNS + ", only between frames (motion blur, retiming)"
_SWAP = Verdict(SIGN_FLIP, Severity.NOTE, "swaps sign in a hold; keep it stepped", hidden=True)
_STEPPED_CUT = Verdict(POP, Severity.NOTE, "cuts {degrees}; keep it stepped")
_SPIN = Verdict(WIDE_TURN, Severity.NOTE, "spins {degrees}", (SHORTEN, KEEP_TURN))
_WIDE_TEXT = "turns {degrees}; the short way is {expected}"
_WIDE = Verdict(WIDE_TURN, Severity.WARNING, _WIDE_TEXT, (SHORTEN, KEEP_TURN))
# A propeller has one of these on every frame.
_HIDDEN_WIDE = replace(_WIDE, hidden=True)


class _FlipVerdicts:
    def __init__(self, kind: Kind) -> None:
        error = partial(Verdict, kind, Severity.ERROR, remedies=(FIX_FLIP, KEEP_TURN))
        self.stepped = error("will turn {degrees} instead of {expected} once splined", hidden=True)
        self.popping = error(_BETWEEN_FRAMES + ", and pops either way")
        self.between_frames = error(_BETWEEN_FRAMES, hidden=True)
        self.plain = error(_TURNS)


_OF_SIGNS, _OF_ANGLES = _FlipVerdicts(SIGN_FLIP), _FlipVerdicts(EULER_FLIP)


def _findings(steps: LongSteps, flip: _FlipVerdicts) -> Iterator[Finding]:
    batch, pairs = steps.batch, steps.pairs
    next_frame = np.floor(batch.times[pairs] + SAME_FRAME) + 1
    stepped, unseen = batch.stepped(pairs), next_frame >= batch.times[pairs + 1] - SAME_FRAME
    # The first that applies counts.
    cases = {
        _STEPPED_CUT: steps.cut & stepped,
        CUT: steps.cut,
        flip.stepped: steps.flip & stepped,
        flip.popping: steps.flip & unseen & (steps.short > JUMP),
        flip.between_frames: steps.flip & unseen,
        flip.plain: steps.flip,
        _SPIN: steps.keyed_as_spin,
        _HIDDEN_WIDE: unseen,
        _WIDE: ~steps.flip,
    }
    verdicts, choice = list(cases), np.argmax(list(cases.values()), axis=0).tolist()
    angles = np.where(steps.cut, steps.short, steps.travel)
    return pair_findings(batch, pairs, [verdicts[i] for i in choice], angles, steps.short)


def _find(batch: KeyBatch) -> Iterable[Finding]:
    if batch.type is RotationType.QUATERNION:
        steps, swaps = signs.classify(batch)
        return (*_findings(steps, _OF_SIGNS), *_SWAP.on_pairs(batch, swaps, np.zeros(len(swaps))))
    found = (finding for steps in long_steps(batch) for finding in _findings(steps, _OF_ANGLES))
    # Two channels that wrap between the same frames are one fault.
    return {(f.track, f.start, f.end, f.kind): f for f in found}.values()


CHECK = Check(_find, (SIGN_FLIP, EULER_FLIP, WIDE_TURN), judges_edits=True)
