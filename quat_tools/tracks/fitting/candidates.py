"""The best cubic between two frames of a path, and how far off it is.

A piece's ends lie on the path and its handles at thirds of its time. That leaves the two handles'
values, on which the curve depends linearly, so least squares over some samples finds them.
"""

import numpy as np

from ...core.arrays import Array, Channels, Mask, Quaternions
from ..analysis.segments import bernstein, bezier, straight
from ..model import Interpolation, to_quaternions
from ..model.key_transform import values_near
from .pieces import Pieces
from .representations import Representation
from .request import FitRequest

# No piece reaches half a turn: a check would flag it, and a game engine might reverse it.
WIDEST_STEP = np.radians(179)
# A piece that fits but must not be used counts as missing by this many times the allowed error.
_UNUSABLE = 3
# A piece is back at its start once it is this share of its furthest angle away.
_RETURNED = 0.02
_ROUNDING = 1e-14  # of a cosine
# The speed at an end is measured over this fraction of the piece.
_AT_THE_END = 1e-4


class Candidates:
    def __init__(self, request: FitRequest, samples: int) -> None:
        self._request, self._representation = request, Representation.of(request.mode)
        # Chebyshev points crowd towards the ends, where a corner would otherwise slip through.
        self._u: Array = (1 - np.cos(np.pi * (np.arange(samples) + 1 / 2) / samples)) / 2
        if request.match_speed:
            self._u = np.r_[0, _AT_THE_END, self._u[1:-1], 1 - _AT_THE_END, 1]
        self._handle_weights = bernstein(self._u)[1:3]
        self._solution = np.linalg.pinv(self._handle_weights)
        """``(samples, 2)``: from a straight line's misses to the bends of its two handles."""
        if request.match_speed:
            # Both samples of a slope come from the path: a key's rounding would swamp it.
            slopes = np.zeros_like(self._solution)
            slopes[:2, 0], slopes[-2:, 1] = (-1, 1), (1, -1)
            self._solution = slopes @ np.linalg.inv(self._handle_weights @ slopes)

    def fit(self, begun: Pieces, end: Array) -> Pieces:
        """Pieces that start as `begun` do, and end at these frames."""
        request, index, start, first = self._request, begun.segment, begun.start, begun.controls[0]
        whole = (start == request.segments.start[index]) & (end == request.segments.end[index])
        poses, wanted, last = self._sample_path(begun, end, all_whole=bool(whole.all()))
        controls, error = self._cubics(first, last, wanted)

        interpolation = np.full(len(index), Interpolation.BEZIER, np.uint8)
        if len(plain := np.flatnonzero(whole & request.prefer_linear[index])):
            lines = straight(first[:, plain], last[:, plain])
            line_error = self._error(lines, wanted[:, plain])
            good = line_error <= request.limit
            controls[..., plain[good]], error[plain[good]] = lines[..., good], line_error[good]
            interpolation[plain[good]] = Interpolation.LINEAR

        unusable = self._representation.step(first, last) > WIDEST_STEP
        if not whole.all():
            unusable |= ~whole & _returns_to_start(to_quaternions(first, request.mode), poses)
        least = np.maximum(error, _UNUSABLE * request.limit)
        error = np.where(unusable, least, np.nan_to_num(error, nan=np.pi))
        return Pieces(index, start, end, controls, interpolation, error)

    def _sample_path(
        self, begun: Pieces, end: Array, *, all_whole: bool
    ) -> tuple[Quaternions, Channels, Channels]:
        """The poses at the samples and the end; the values at the samples; those at the end."""
        request, segments, index = self._request, self._request.segments, begun.segment
        of_piece = of_segment = np.append(self._u, 1)
        span = (end - begun.start)[:, None]
        if not all_whole:
            times = begun.start[:, None] + span * of_piece
            of_segment = (times - segments.start[index, None]) / segments.span[index, None]
        poses = request.path(index, of_segment)

        # A segment's last piece has to meet the key itself, in whichever numbers lie nearest.
        final = end == segments.end[index]
        key = request.values.take(segments.first[index] + 1, axis=-1)
        poses[final, -1] = to_quaternions(key[:, final], request.mode)
        towards_key = of_piece * (span / (segments.end[index] - begun.start)[:, None])
        values = self._representation.follow(poses, begun.controls[0], key, towards_key)
        last = np.where(final, values_near(request.mode, key, values[..., -1]), values[..., -1])
        return poses, values[..., :-1], last

    def _error(self, controls: Array, wanted: Channels) -> Array:
        return np.asarray(self._representation.error(bezier(controls, self._u), wanted).max(axis=1))

    def _cubics(self, first: Channels, last: Channels, wanted: Channels) -> tuple[Array, Array]:
        """Control points ``(4, channels, pieces)``, and each piece's error."""
        controls = straight(first, last)
        bends = (wanted - bezier(controls, self._u)) @ self._solution
        controls[1:3] += np.moveaxis(bends, -1, 0)
        error = self._error(controls, wanted)
        # Handles that match the speed have no freedom left to use.
        free = self._request.mode == "QUATERNION" and not self._request.match_speed
        if free and (poor := error > self._request.limit).any():
            controls[..., poor] = self._with_free_length(controls[..., poor], wanted[:, poor])
            error[poor] = self._error(controls[..., poor], wanted[:, poor])
        return controls, error

    def _with_free_length(self, controls: Array, wanted: Channels) -> Array:
        """Improve quaternion cubics by letting their length go, which Blender normalises away.

        Least squares again, over the eight handle values together. A miss along the sample's own
        quaternion (`radial`) gets so little weight that halving the length costs about one limit.
        The normal equations are the plain ones, less the radial parts that `design` holds.
        """
        weights, radial_weight = self._handle_weights, 2 * self._request.limit
        miss = np.moveaxis(wanted - bezier(controls, self._u), 0, 1)  # (pieces, 4, samples)
        radial = np.moveaxis(wanted / np.sqrt(np.einsum("cpm,cpm->pm", wanted, wanted)), 0, 1)
        radial = radial * np.sqrt(1 - radial_weight**2)
        design = (weights[:, None] * radial[:, None]).reshape(len(miss), 8, -1)
        normal = np.kron(weights @ weights.T, np.eye(4)) - design @ design.swapaxes(1, 2)
        right_side = (miss @ weights.T).swapaxes(1, 2).reshape(-1, 8, 1)
        right_side = right_side - design @ np.einsum("pcm,pcm->pm", radial, miss)[..., None]
        result = controls.copy()
        result[1:3] += np.linalg.solve(normal, right_side).reshape(-1, 2, 4).transpose(1, 2, 0)
        return result


def _returns_to_start(start: Quaternions, poses: Quaternions) -> Mask:
    """Whether each piece ends in its first pose. The next rebuild would take that for a hold."""
    away = 1 - np.abs(np.einsum("pmc,pc->pm", poses, start))  # grows with the angle squared
    return np.asarray(away[:, -1] < _RETURNED**2 * away.max(axis=1) - _ROUNDING)
