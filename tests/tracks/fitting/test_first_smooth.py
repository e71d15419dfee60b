"""Tracks as the first release's Smooth left them. Each row of the JSON file is a key: its frame,
type and handle type, then the values of its left handles, itself and its right handles."""

import json
from pathlib import Path

import numpy as np
import pytest

from quat_tools.blender.operations.repairing import in_scope
from quat_tools.blender.reading import AnimationCache
from quat_tools.tracks.analysis.segments import Segments
from quat_tools.tracks.fitting.first_smooth import first_smooth_path
from quat_tools.tracks.fitting.segment_arcs import segment_arcs
from tests.support.reports import assert_done
from tests.support.scenes import assert_plays, thing

TRACKS = json.loads(Path(__file__).with_name("first_smooth.json").read_text())


def smoothed(mode):
    frames, types, handles, left, values, right = zip(*TRACKS[mode], strict=True)
    values = np.degrees(values) if mode == "XYZ" else values
    owner, curves = thing(dict(zip(frames, values, strict=True)), mode, handles="FREE")
    thirds = np.pad(np.diff(frames), 1, "edge") / 3
    for channel, curve in enumerate(curves):
        for i, key in enumerate(curve.keyframe_points):
            key.handle_left = frames[i] - thirds[i], left[i][channel]
            key.handle_right = frames[i] + thirds[i + 1], right[i][channel]
            key.type, key.handle_left_type, key.handle_right_type = types[i], handles[i], handles[i]
    return owner, curves


@pytest.mark.parametrize("mode", TRACKS)
def test_its_path_is_found_again(mode):
    owner, _ = smoothed(mode)
    with AnimationCache() as cache:
        segments = Segments(list(in_scope("FILE")(cache)))
        index, u = np.arange(len(segments)), np.linspace(0, 1, 9)
        poses = first_smooth_path(segments, segment_arcs(segments).arcs, np.radians(0.05))(index, u)
    assert_plays(owner, segments.times_at(index, u).ravel(), poses.reshape(-1, 4), 0.05)


@pytest.mark.parametrize("mode", TRACKS)
def test_back_to_auto_handles_frees_it(run, mode):
    _, curves = smoothed(mode)
    assert_done(run("auto_handles"))
    keys = [key for curve in curves for key in curve.keyframe_points]
    assert {t for k in keys for t in (k.handle_left_type, k.handle_right_type)} == {"AUTO_CLAMPED"}
