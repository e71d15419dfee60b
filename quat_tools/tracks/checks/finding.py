"""What a check found. Findings hold no reference to Blender's data, so they outlive an undo."""

from collections.abc import Callable, Iterator
from enum import IntEnum, StrEnum, auto
from typing import NamedTuple

import numpy as np

from ...core.arrays import Array
from ..model.batch import KeyBatch
from ..model.curve import SAME_FRAME
from ..model.ids import TrackId
from ..model.track import Track
from ..model.wording import frames_text, in_degrees


class Kind(StrEnum):
    SIGN_FLIP = auto()
    WIDE_TURN = auto()
    INVALID_KEY = auto()
    NON_UNIT = auto()
    EULER_FLIP = auto()
    GIMBAL_LOCK = auto()
    IGNORED_CURVES = auto()
    BLEND_FLIP = auto()
    LOOP_SEAM = auto()
    POP = auto()


class Severity(IntEnum):
    ERROR = 0
    WARNING = 1
    NOTE = 2


class Finding(NamedTuple):
    kind: Kind
    severity: Severity
    track: TrackId
    target: str
    start: float
    end: float
    """Frames in the action."""
    degrees: float
    """How much motion is wrong or in doubt."""
    hidden: bool
    """Does not show on whole frames, as the keys are now."""
    message: str
    """A format string for `degrees`, `expected` and `name`; never text from the user's file."""
    expected: float = 0.0
    name: str = ""
    scene_frame: float | None = None
    """Where to look, for a fault that belongs to one place in the NLA."""

    def rank(self) -> tuple[int, bool, float]:
        return self.severity, self.hidden, -self.degrees


def track_finding(
    track: Track,
    kind: Kind,
    severity: Severity,
    frames: tuple[float, float],
    angle: float,
    message: str,
    name: str = "",
) -> Finding:
    start, end = map(float, frames)
    degrees = float(np.degrees(angle))
    return Finding(
        kind, severity, track.id, track.target, start, end, degrees, False, message, 0, name
    )


class Verdict(NamedTuple):
    kind: Kind
    severity: Severity
    message: str
    hidden: bool = False


def no_frame_between(batch: KeyBatch, pairs: Array) -> Array:
    next_frame = np.floor(batch.times[pairs] + SAME_FRAME) + 1
    return np.asarray(next_frame >= batch.times[pairs + 1] - SAME_FRAME)


def pair_findings(
    batch: KeyBatch,
    pairs: Array,
    verdicts: list[Verdict],
    choice: Array,
    angle: Array,
    expected: Array,
) -> Iterator[Finding]:
    """One finding for each pair, with the verdict that `choice` picks."""
    columns = (batch.times[pairs], batch.times[pairs + 1], np.degrees(angle), np.degrees(expected))
    rows = list(zip(choice.tolist(), *(column.tolist() for column in columns), strict=True))
    for track, share in batch.by_track(pairs):
        where, target = track.id, track.target
        for chosen, start, end, degrees, short in rows[share]:
            kind, severity, message, hidden = verdicts[chosen]
            yield Finding(
                kind, severity, where, target, start, end, degrees, hidden, message, short
            )


NOUNS = {
    Kind.SIGN_FLIP: "sign flip",
    Kind.WIDE_TURN: "wide turn",
    Kind.INVALID_KEY: "invalid key",
    Kind.NON_UNIT: "uneven key length",
    Kind.EULER_FLIP: "Euler flip",
    Kind.GIMBAL_LOCK: "gimbal lock",
    Kind.IGNORED_CURVES: "ignored track",
    Kind.BLEND_FLIP: "blend flip",
    Kind.LOOP_SEAM: "loop seam",
    Kind.POP: "pop",
}


def place(finding: Finding) -> str:
    return f"{finding.target}, {frames_text(finding.start, finding.end)}"


def fault(finding: Finding, angle: Callable[[float], str] = in_degrees) -> str:
    return finding.message.format(
        degrees=angle(finding.degrees), expected=angle(finding.expected), name=finding.name
    )


def describe(finding: Finding) -> str:
    return f"{place(finding)}: {fault(finding)}"
