"""Denoise beside Blender's own filters."""

from functools import partial

import bpy

from tests.benchmarks.rigs import empty_file, quiet, row, seconds
from tests.support import noise


def denoising():
    denoise = partial(bpy.ops.quat_tools.denoise, scope="FILE")
    row("2° of noise on each axis", "Noisy", "Best Gaussian", "Best Butterworth", "Denoise")
    for name, every in (
        ("cmu_05_06.bvh", 1), ("cmu_05_06.bvh", 4), ("cmu_49_08.fbx", 1), ("cmu_49_08.fbx", 2),
        ("cmu_49_08.fbx", 4), ("khronos_fox.glb", 1),
    ):  # fmt: skip
        with quiet():
            empty_file()
            truth = noise.real_motion(name, every)
            noisy = [noise.with_noise(poses, seed=seed) for seed, poses in enumerate(truth)]
            errors = (
                noise.error_after(lambda: None, noisy, truth),
                noise.best_filter("gaussian_smooth", noisy, truth),
                noise.best_filter("butterworth_smooth", noisy, truth),
                noise.error_after(denoise, noisy, truth),
            )
        row(f"{name}, 1 frame in {every}", *(f"{error:.2f}°" for error in errors))

    times = []
    for keys in (1000, 10_000):
        tracks = [noise.with_noise(noise.sway(keys), seed=seed) for seed in range(30)]
        build = partial(noise.rig_playing, tracks)
        times.append(seconds(build, denoise))
        cells = [f"30 × {keys:,}", f"{1000 * times[-1]:.0f} ms"]
        for name in ("gaussian_smooth", "butterworth_smooth"):
            theirs = seconds(build, partial(noise.blender_filter, name))
            cells.append(f"{times[-1] / theirs:.1f}× {name}")
        row(*cells)
    row("Ten times the frames", f"{times[1] / times[0]:.1f}× time")
