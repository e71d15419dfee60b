"""The whole Clean Up of a real take, and of one ten times as long."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from time import perf_counter

import bpy

from tests.benchmarks.rigs import empty_file, row, seconds
from tests.support.scenes import ANIMATIONS

STEPS = ("scan", "fix_all", "fix_pops", "denoise", "reduce_keys")


def _write_laps(source, laps, path):
    """The take forwards and backwards in turn, after its first frame, which may be a T-pose."""
    skeleton, motion = source.read_text().split("MOTION")
    _, frame_time, first, *frames = motion.strip().splitlines()
    lines = [first, *(frame for lap in range(laps) for frame in frames[:: (-1) ** lap])]
    path.write_text("\n".join([f"{skeleton}MOTION", f"Frames: {len(lines)}", frame_time, *lines]))


def _imported(path):
    empty_file()
    bpy.ops.import_anim.bvh(filepath=str(path), rotate_mode="QUATERNION", update_scene_fps=True)


def _command_time(path):
    command = [sys.executable, "-m", "quat_tools", "clean", path, "--denoise"]
    start = perf_counter()
    subprocess.run(
        [*command, "--output", path.with_suffix(".blend")], capture_output=True, check=True
    )
    return perf_counter() - start


def _times(path):
    steps = [partial(getattr(bpy.ops.quat_tools, name), scope="FILE") for name in STEPS]
    rounds = [
        [seconds(lambda: None, work, 1) for work in (partial(_imported, path), *steps)]
        for _ in range(3)
    ]
    return [*map(min, zip(*rounds, strict=True)), _command_time(path)]


def cleaning():
    for name in ("cmu_05_06.bvh", "kinect_sample01.bvh") if ANIMATIONS.is_dir() else ():
        with tempfile.TemporaryDirectory() as folder:
            paths = {laps: Path(folder, f"{laps}.bvh") for laps in (1, 10)}
            for laps, path in paths.items():
                _write_laps(ANIMATIONS / name, laps, path)
            times = [_times(path) for path in paths.values()]
        for step, short, long in zip(("import", *STEPS, "clean"), *times, strict=True):
            row(name, step, f"{short:.2f} s", f"{long / short:.1f}× for ten times the frames")
