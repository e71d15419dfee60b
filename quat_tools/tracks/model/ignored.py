"""Findings that the user chose to ignore, with the keys that they had at the time."""

from typing import NamedTuple

import numpy as np

from ... import core
from ...core.arrays import Array, Indices, Mask
from .curve import SAME_FRAME, among, at_or_before
from .rotation_type import SAME_POSE

# A finding that has grown or shrunk by more is not the one that the user looked at.
_SAME_DEGREES = 0.5


class Signature(NamedTuple):
    """What a finding says, apart from its figures and from wording that a release may change."""

    kind: str
    severity: str
    on_whole_frames: bool


class Ignored(NamedTuple):
    """Some findings of one track.

    Keys are kept as poses, because repairing another flip gives them other numbers.
    """

    signature: Signature
    spans: Array
    """``(findings, 3)``: first frame, last frame and degrees, by first frame."""
    keys: Array
    """``(keys, 5)``: the frame and the pose of each key in or around a span, by frame."""

    @staticmethod
    def of(signature: Signature, spans: Array, keys: Array) -> "Ignored":
        """`keys` are all those of the track."""
        spans = np.nan_to_num(spans[np.lexsort(spans.T[::-1])])
        first, stop = _keys_around(spans, keys)
        opened, closed = (np.bincount(ends, minlength=len(keys) + 1) for ends in (first, stop))
        return Ignored(signature, spans, keys[(opened - closed).cumsum()[:-1] > 0])

    def still_valid(self, keys: Array) -> "Ignored":
        """Without the spans whose keys are no longer among these, or have been added to."""
        if not (len(keys) and len(self.keys)):
            return self if len(keys) == len(self.keys) else self._replace(spans=self.spans[:0])
        stored = self.keys[at_or_before(self.keys[:, 0], keys[:, 0])]
        same_pose = core.angle_between(stored[:, 1:], keys[:, 1:]) < SAME_POSE
        changed = np.append(0, np.cumsum(~(among(keys[:, 0], self.keys[:, 0]) & same_pose)))
        first, stop = _keys_around(self.spans, keys)
        stored_first, stored_stop = _keys_around(self.spans, self.keys)
        valid = (changed[stop] == changed[first]) & (stop - first == stored_stop - stored_first)
        return self._replace(spans=self.spans[valid])

    def without(self, spans: Array) -> "Ignored":
        return self._replace(spans=self.spans[~self._replace(spans=spans).covers(self.spans)])

    def covers(self, spans: Array) -> Mask:
        """Whether each of these is one of its own."""
        own: dict[tuple[float, float], list[float]] = {}
        for start, end, degrees in _comparable(self.spans):
            own.setdefault((start, end), []).append(degrees)
        return np.array(
            [
                any(abs(each - degrees) < _SAME_DEGREES for each in own.get((start, end), ()))
                for start, end, degrees in _comparable(spans)
            ],
            bool,
        )


def _comparable(spans: Array) -> list[list[float]]:
    """Rounded as they are when stored."""
    rows: list[list[float]] = np.nan_to_num(spans.astype(np.float32)).tolist()
    return rows


def _keys_around(spans: Array, keys: Array) -> tuple[Indices, Indices]:
    """For each span, the slice of the keys that shape it."""
    frames = keys[:, 0]
    stop = np.minimum(frames.searchsorted(spans[:, 1] - SAME_FRAME) + 1, len(frames))
    return at_or_before(frames, spans[:, 0]), stop
