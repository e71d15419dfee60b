"""A flip in the played pose. It is plain data, so it outlives an undo."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ...core.arrays import Array
from ...tracks.analysis.jumps import angles
from ...tracks.checks.finding import Severity
from ...tracks.model import SlotId, frames_text, in_degrees
from ..reading import users
from ..reading.ids import BlockId, OwnerId, block_id
from .plays import Play

# Frames between two flips that count as the same one.
OVERLAPPING, ADJOINING = -1, 0


class Cause(NamedTuple):
    type: str
    """A constraint's type, DRIVER, BBONE or UNKNOWN."""
    name: str
    owner: OwnerId
    path: str = ""
    """From the owner's object to the constraint, or to the driven property."""
    channel: int = 0


class Assignment(NamedTuple):
    """An object's active action."""

    owner: BlockId
    slot: SlotId


def assignment_of(owner: Object) -> Assignment | None:
    use = users.active_use(owner)
    if use is None or use.clip:
        return None
    return Assignment(block_id(owner), SlotId(*block_id(use.key.action), use.key.slot))


class Figure(NamedTuple):
    """What the viewport draws, in world space."""

    place: Array
    axes: Array
    """``(2, 3, 3)``: the X, Y and Z axes on the frames before and after."""
    line: Array
    """``(2, 3)``: a point on the line or axis that was crossed, and its direction."""
    line_label: str


class Offer(NamedTuple):
    """A cure that has been tried."""

    label: str
    degrees: float
    """The most by which it turns anything on another frame."""


class PoseFlip(NamedTuple):
    severity: Severity
    target: OwnerId
    start: int
    end: int
    """The frames before and after it. They are neighbours, unless it flips again at once."""
    degrees: float
    cause: Cause
    reason: str
    controls: tuple[OwnerId, ...]
    figure: Figure
    play: Play
    assignment: Assignment | None
    cure: Offer | None = None

    @property
    def action(self) -> str:
        return self.assignment.slot.action if self.assignment else ""

    def rank(self) -> tuple[int, float]:
        return self.severity, -self.degrees

    def headline(self, angle: Callable[[float], str] = in_degrees) -> str:
        when = frames_text(self.start, self.start if self.end == self.start + 1 else self.end)
        return f"{self.target.name} flips {angle(self.degrees)} at {when}"

    def describe(self, angle: Callable[[float], str] = in_degrees) -> str:
        text = f"{self.headline(angle)}: {self.reason}"
        names = [control.name for control in self.controls]
        is_said = all(name in self.reason for name in names)
        return text if is_said else f"{text} The keys are on {', '.join(names)}."


def joined(flips: Iterable[PoseFlip]) -> list[PoseFlip]:
    """One for each run of frames with the same cause. They must come in the order of playing."""
    runs: list[PoseFlip] = []
    latest: dict[tuple[Play, Cause], int] = {}
    for flip in flips:
        place = latest.get((flip.play, flip.cause))
        if place is not None and (run := runs[place]).end == flip.start:
            runs[place] = _extended(run, flip)
        else:
            latest[flip.play, flip.cause] = len(runs)
            runs.append(flip)
    return runs


def _extended(run: PoseFlip, flip: PoseFlip) -> PoseFlip:
    """A frame that lands exactly on the line cuts one flip in two halves."""
    axes = np.array([run.figure.axes[0], flip.figure.axes[1]])
    degrees = max(run.degrees, flip.degrees)
    if (whole := math.degrees(angles(*axes))) > degrees and run.end == run.start + 1:
        degrees, run = whole, run._replace(figure=run.figure._replace(axes=axes))
    return run._replace(end=flip.end, severity=min(run.severity, flip.severity), degrees=degrees)


def unmatched(flips: list[PoseFlip], others: list[PoseFlip], slack: float) -> list[PoseFlip]:
    """Those left over once each of `others` has claimed the nearest flip with its own cause."""
    left = list(flips)
    for other in others:
        distances = [
            (max(flip.start - other.end, other.start - flip.end), place)
            for place, flip in enumerate(left)
            if (flip.cause, flip.play.action) == (other.cause, other.play.action)
        ]
        if distances and min(distances)[0] <= slack:
            del left[min(distances)[1]]
    return left
