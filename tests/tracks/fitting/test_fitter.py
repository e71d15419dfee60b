"""The fitter by itself. Its pieces are played by SciPy, and judged against SciPy's rotations."""

import numpy as np
import pytest
from scipy.interpolate import BPoly
from scipy.spatial.transform import Rotation

from quat_tools.core import EULER_ORDERS
from quat_tools.tracks.analysis.segments import Segments
from quat_tools.tracks.fitting.fitter import fit
from quat_tools.tracks.fitting.request import FitRequest
from quat_tools.tracks.model import Interpolation
from quat_tools.tracks.model.curve import KEY_GAP
from tests.support.arrays import array_track
from tests.support.rotations import as_values
from tests.support.scenes import seeds

START = Rotation.from_rotvec((0.3, -0.2, 0.5))


def steady(turn):
    return lambda u: START * Rotation.from_rotvec(np.outer(u, turn))


def wobble(u):
    return Rotation.from_rotvec(np.outer(np.sin(7 * u), (0.5, 0, 0))) * steady((0, 0.4, 1.2))(u)


def corner(u):
    return steady((0, 0.3, 0.9))(np.abs(u - 0.3712))


def rotations_of(values, mode):
    if mode == "QUATERNION":
        return Rotation.from_quat(values, scalar_first=True)
    if mode == "AXIS_ANGLE":
        axes = values[:, 1:] / np.linalg.norm(values[:, 1:], axis=1, keepdims=True)
        return Rotation.from_rotvec(values[:, :1] * axes)
    return Rotation.from_euler(mode.lower(), values[:, ["XYZ".index(axis) for axis in mode]])


def fitted(motions, mode="QUATERNION", degrees=0.05, frames=(1, 41), **switches):
    """Each motion, from fractions to rotations, is the one segment of a track."""
    ends = [as_values(m(np.array([0.0, 1.0])).as_quat(scalar_first=True), mode) for m in motions]
    segments = Segments([array_track(dict(zip(frames, e, strict=True)), mode) for e in ends])

    def path(index, u):
        rows = zip(index, np.broadcast_to(u, (len(index), u.shape[-1])), strict=True)
        return np.array([motions[i](own).as_quat(scalar_first=True) for i, own in rows])

    request = FitRequest.along(segments, path, np.radians(degrees), np.zeros(len(motions), bool))
    masks = {name: np.full(len(motions), value) for name, value in switches.items()}
    return fit(request._replace(**masks), np.arange(len(motions)))


def degrees_off(pieces, motion, mode="QUATERNION", frames=(1, 41)):
    assert (pieces.start[0], pieces.end[-1]) == frames
    assert (pieces.start[1:] == pieces.end[:-1]).all()
    curve = BPoly(pieces.controls.swapaxes(1, 2), np.append(pieces.start, frames[1]))
    u = np.linspace(0, 1, 4001)
    played = rotations_of(curve(frames[0] + np.ptp(frames) * u), mode)
    return np.degrees((played.inv() * motion(u)).magnitude()).max()


@pytest.mark.parametrize("mode", ["QUATERNION", "AXIS_ANGLE", *EULER_ORDERS])
def test_every_moment_of_any_turn_is_within_the_tolerance(mode):
    turns = [np.random.default_rng(seed).uniform(-1.5, 1.5, 3) for seed in seeds(20)]
    motions = [wobble, *map(steady, turns)]
    pieces, failed = fitted(motions, mode)
    assert failed.tolist() == []
    for number, motion in enumerate(motions):
        assert degrees_off(pieces.take(pieces.segment == number), motion, mode) <= 0.05, number


def test_a_finer_tolerance_costs_pieces_as_its_fourth_root():
    coarse, fine = (fitted([wobble], "XYZ", degrees)[0] for degrees in (0.1, 0.1 / 16))
    assert degrees_off(fine, wobble, "XYZ") <= 0.1 / 16 < degrees_off(coarse, wobble, "XYZ")
    assert len(coarse.start) < len(fine.start) <= 3 * len(coarse.start)


def test_a_segment_gets_the_same_pieces_alone_as_among_others():
    alone, together = fitted([wobble])[0], fitted([corner, wobble, steady((0, 0, 9))])[0]
    own = together.take(together.segment == 1)
    assert own.end.tolist() == alone.end.tolist()
    assert own.controls == pytest.approx(alone.controls)


def test_keys_land_on_whole_frames_where_that_is_enough():
    pieces, _ = fitted([wobble])
    assert len(pieces.end) > 1
    assert (pieces.end % 1 == 0).all()


def test_keys_go_between_frames_where_need_be_and_never_close_enough_to_merge():
    pieces, _ = fitted([wobble], frames=(1, 3))
    assert degrees_off(pieces, wobble, frames=(1, 3)) <= 0.05
    assert (pieces.end - pieces.start).min() >= KEY_GAP


def test_a_segment_that_fails_gets_no_pieces_and_spares_the_others():
    pieces, failed = fitted([wobble, steady((0, 0, 0.5))], may_split=False)
    assert (failed.tolist(), pieces.segment.tolist()) == ([0], [1])


def test_a_key_lands_on_a_corner():
    pieces, _ = fitted([corner], non_polynomial=True)
    assert degrees_off(pieces, corner) <= 0.05
    assert np.abs(pieces.end - (1 + 40 * 0.3712)).min() < 0.05


def test_no_piece_of_a_spin_reaches_half_a_turn():
    spin = steady((0, 0, np.radians(1000)))
    pieces, _ = fitted([spin], degrees=20)
    assert degrees_off(pieces, spin) <= 20
    assert (pieces.end - pieces.start).max() / 40 * 1000 < 180


@pytest.mark.parametrize(("turn", "kind"), [(0.05, "LINEAR"), (1.5, "BEZIER")])
def test_a_line_is_preferred_only_where_it_fits(turn, kind):
    pieces, _ = fitted([steady((0, 0, turn))], prefer_linear=True)
    assert pieces.interpolation.tolist() == [getattr(Interpolation, kind)]
