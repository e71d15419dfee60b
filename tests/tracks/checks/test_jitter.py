import random

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from tests.support.noise import quaternions, rms, sway, take, with_noise
from tests.support.scenes import findings, kinds, open_real, played


def jitters():
    return [found for found in findings() if found.kind == "jitter"]


@pytest.mark.parametrize("mode", ["QUATERNION", "YZX", "AXIS_ANGLE"])
@pytest.mark.parametrize("degrees", [0.4, 2, 5])
def test_a_noisy_track_gets_one_row_with_its_noise(mode, degrees):
    truth = sway(600)
    noisy = with_noise(truth, degrees)
    take(noisy, mode)
    take(truth, mode, name="Clean")
    (found,) = jitters()
    assert (found.target, found.frames, found.severity) == ("Thing", (1, 600), "WARNING")
    assert found.degrees == pytest.approx(rms(noisy, truth), rel=0.15)


def test_a_long_hold_does_not_hide_it():
    take(with_noise(sway())[np.r_[:100, [100] * 900]])
    assert len(jitters()) == 1


def test_motion_from_a_video_with_spikes(run):
    noise, frames = random.Random(1), np.arange(1, 61)
    errors = np.array([[noise.gauss(0, 3) for _ in "xyz"] for _ in frames])
    errors[[19, 44], 1] += 60, 75
    truth = Rotation.from_rotvec(np.outer(frames / 2, [1, 0, 0]), degrees=True)
    owner, _ = take(quaternions(truth * Rotation.from_euler("xyz", errors, degrees=True)))
    (found,) = jitters()
    assert found.degrees == pytest.approx(3 * np.sqrt(3), rel=0.25)
    run("denoise")
    assert jitters() == []
    others = np.delete(frames, [19, 44])
    assert rms(played(owner, others), truth[others - 1]) < 2


@pytest.mark.parametrize(
    "name",
    [
        "cmu_05_06.bvh",
        "cmu_49_08.fbx",
        "khronos_fox.glb",
        "yofrankie_sheep.blend",
        "quaternius_robot.blend",
    ],
)
def test_optical_capture_and_keys_set_by_hand_have_none(name):
    open_real(name)
    assert "jitter" not in kinds()
