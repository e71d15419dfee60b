import numpy as np
import pytest

from quat_tools.blender.reading.cache import AnimationCache
from quat_tools.blender.reading.scope import tracks_in
from quat_tools.tracks.analysis.segments import Segments
from quat_tools.tracks.model import RotationType
from quat_tools.tracks.model.batch import chunks, key_batches
from quat_tools.tracks.model.track import line_up_keys
from tests.support.arrays import array_track
from tests.support.rotations import turn
from tests.support.scenes import remove_key, seeds, spaced, thing


def test_no_pair_joins_two_tracks():
    tracks = [array_track({1: turn(0), 5: turn(40)}), array_track({2: -turn(40), 9: -turn(50)})]
    (batch,) = key_batches(tracks)
    assert batch.times.tolist() == [1, 5, 2, 9]
    assert batch.joined.tolist() == [True, False, True]
    assert batch.cosines == pytest.approx([np.cos(np.radians(20)), 1, np.cos(np.radians(5))])


def test_channels_are_paired_by_frame_and_not_by_number():
    track = array_track({1: (0, 0, 0), 3: (20, None, 0), 7: (None, 30, 0), 11: (40, 50, 0)}, "XYZ")
    (batch,) = key_batches([track])
    assert not batch.shared_frames
    assert np.degrees(batch.values[:2]) == pytest.approx(
        np.array([[0, 20, 30, 40], [0, 10, 30, 50]])
    )


@pytest.mark.parametrize(
    ("key", "is_zero"),
    [
        ((0, 0, 0, 0), True),
        ((np.nan, 0, 0, 1), False),
        ((np.inf, 0, 0, 1), False),
        ((1e30,) * 4, False),
    ],
)
def test_checks_pass_over_an_invalid_key_and_segments_keep_it(key, is_zero):
    track = array_track({1: turn(0), 5: key, 9: turn(40)})
    (batch,) = key_batches([track])
    assert (batch.times.tolist(), batch.invalid) == ([1, 9], [(track, 5, is_zero)])
    assert Segments([track]).start.tolist() == [1, 5]


def test_keys_out_of_order_are_sorted_and_leave_other_tracks_alone():
    tidy, untidy = array_track({1: turn(0), 5: turn(9)}), array_track({5: turn(9), 1: turn(0)})
    batches = list(key_batches([untidy, tidy]))
    assert [list(batch.tracks) for batch in batches] == [[tidy], [untidy]]
    assert (batches[0].values == batches[1].values).all()


def test_chunks_hold_whole_tracks():
    tracks = [array_track(dict.fromkeys(range(count), turn(0))) for count in (3, 3, 9, 1)]
    assert list(chunks(tracks, 5)) == [tracks[:2], tracks[2:3], tracks[3:]]


@pytest.mark.parametrize("seed", seeds(3))
def test_uneven_tracks_are_lined_up_together_as_blender_plays_them(seed):
    random = np.random.default_rng(seed)
    for mode in ("QUATERNION", "XYZ") * 4:
        values = random.normal(size=(8, RotationType.of(mode).size))
        _, curves = thing(spaced(values), mode)
        for curve in curves:
            for frame in random.choice(list(spaced(values)), random.integers(8), replace=False):
                remove_key(curve, frame)
        curves[-1].mute = random.random() < 0.3
    with AnimationCache() as cache:
        tracks = list(tracks_in(cache, "FILE"))
        line_up_keys(tracks)
        for track in tracks:
            times, values, keyed = track.keys
            assert times.tolist() == sorted({t for c in track.playing.values() for t in c.times})
            np.testing.assert_array_equal(values, track.sample(times))
            for channel, curve in track.playing.items():
                assert times[keyed[channel]].tolist() == curve.times.tolist()
