"""Speed as ratios measured in one run: python -m tests.benchmarks [SECTION...]"""

import os
import subprocess
import sys
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path
from time import perf_counter

import bpy
import numpy as np
from mathutils import Matrix

import quat_tools
from quat_tools.ui import panels, refresh
from quat_tools.ui.overlay import viewport
from tests.benchmarks import baselines
from tests.benchmarks.cleaning import cleaning
from tests.benchmarks.denoising import denoising
from tests.benchmarks.games import games
from tests.benchmarks.reducing import reducing
from tests.benchmarks.rigs import (
    constrained,
    cross_fades,
    crowd,
    quiet,
    rig,
    rigify,
    rigify_with_a_mesh,
    rigify_wrist,
    row,
    seconds,
    timed_proofs,
)
from tests.benchmarks.stacks import crowds, stacks
from tests.support import flipping
from tests.support.layouts import NoLayout, draw
from tests.support.rotations import degrees_apart, slerp
from tests.support.scenes import ANIMATIONS, all_curves, between, open_real, played

OPERATORS = bpy.ops.quat_tools


def operator(name, **options):
    return lambda: getattr(OPERATORS, name)(scope="FILE", **options)


def ms(time):
    return f"{1000 * time:.{2 if time < 0.01 else 0}f} ms"


def signs():
    for label, shape in {
        "65 × 2,000, automatic handles": {"keys": 2000},
        "65 × 2,000, free handles": {"keys": 2000, "free": True},
        "40 actions × 65 × 30": {"keys": 30, "actions": 40},
    }.items():
        build = partial(rig, flips=0.02, **shape)
        plain, ours = (
            seconds(build, baselines.negate_key_by_key),
            seconds(build, operator("fix_signs"), 5),
        )
        row(f"Fix Signs, {label}", ms(ours), f"{plain / ours:.1f}× faster than key by key")
        if not shape.get("free"):
            read, scan = (
                seconds(build, work, 5) for work in (baselines.read_keys, operator("scan"))
            )
            row(f"Scan, {label}", ms(scan), f"{scan / read:.1f}× reading co")
        if len(shape) == 1:
            euler = seconds(partial(build, mode="XYZ", step=15), operator("fix_euler"), 5)
            row("Fix Euler, 65 × 2,000", ms(euler), f"{euler / ours:.1f}× Fix Signs")


def rebuild():
    constant = seconds(rig, operator("rebuild_slerp"), 5)
    for label, options in (("midpoints", ()), ("midpoints with FAST", ["FAST"])):
        plain = seconds(rig, partial(baselines.insert_midpoints, options), 1)
        row("Constant Speed", ms(constant), f"{plain / constant:.0f}× faster than {label}")
    for mode in ("QUATERNION", "XYZ"):
        for timing in ("CONSTANT_SPEED", "KEEP_EASING", "SMOOTH")[mode == "QUATERNION" :]:
            time = seconds(partial(rig, mode=mode), operator("rebuild_slerp", timing=timing))
            row(f"{timing}, {mode}", ms(time), f"{time / constant:.1f}× Constant Speed")


def live():
    def median_update(owner):
        curves, times = all_curves(), []
        size = len(curves) // len(owner.pose.bones)
        for number in range(40):
            for curve in curves[size * 5 * number :][:size]:
                poses = [key for key in curve.keyframe_points if key.type != "GENERATED"]
                poses[100 + number].co_ui.x += 1
            start = perf_counter()
            bpy.context.view_layer.update()
            times.append(perf_counter() - start)
        return float(np.median(times))

    for mode in ("QUATERNION", "XYZ"):
        for timing in ("CONSTANT_SPEED", "KEEP_EASING", "SMOOTH"):
            times = []
            for is_live in (False, True):
                owner = rig(200, 500, mode=mode)
                with quiet():
                    OPERATORS.rebuild_slerp(timing=timing, live=is_live)
                if not is_live:
                    del owner.animation_data.action["quat_tools"]
                times.append(median_update(owner))
            plain, followed = times
            row(mode, timing, ms(plain), f"{ms(followed - plain)} more", f"{followed / plain:.1f}×")


def accuracy():
    build = partial(rig, step=75)
    frames, times = 1 + 5 * np.arange(20), between(1, 96, 1 / 16)
    for label, work in {
        "Linear keys": baselines.make_linear,
        "Midpoints": baselines.insert_midpoints,
        "Bake on every frame": baselines.bake_every_frame,
        "Constant Speed": operator("rebuild_slerp"),
    }.items():
        time, bone = seconds(build, work, 1), bpy.context.object.pose.bones[0]
        error = degrees_apart(played(bone, times), slerp(frames, played(bone, frames), times)).max()
        row(label, f"{error:.2g}°", len(all_curves()[0].keyframe_points), ms(time))


def convert():
    for spacing in (1, 5):
        for old, new in (("XYZ", "QUATERNION"), ("QUATERNION", "XYZ")):
            build = partial(rig, keys=2000, mode=old, spacing=spacing, step=5 * spacing)
            ours = seconds(build, operator("convert_mode", mode=new), 2)
            cells = [
                f"{old} to {new}, keys {spacing} apart",
                ms(ours),
                f"{len(all_curves()[0].keyframe_points)} keys",
            ]
            if bpy.app.version >= (5, 3):
                theirs = seconds(build, partial(baselines.blender_convert, new), 1)
                cells += [
                    f"{theirs / ours:.1f}× the speed of Blender's bake",
                    f"{len(all_curves()[0].keyframe_points)} keys",
                ]
            row(*cells)


def proof():
    for label, scene in {
        "Rigify, 60 controls × 50": partial(rigify, keys=50),
        "Rigify, 60 controls × 500": partial(rigify, keys=500),
        "65 × 500, a constraint on each bone": partial(constrained, keys=500),
    }.items():
        for name, flips, options in (("fix_all", 0.02, {}), ("convert_mode", 0, {"mode": "ZXY"})):
            build = partial(scene, flips=flips)
            with timed_proofs() as proofs:
                whole = seconds(build, operator(name, **options), 2)
            time, frames = min(proofs, key=lambda each: each[0])
            play = seconds(build, partial(baselines.play, frames), 2)
            share = f"{time / play:.1f} plays of those frames"
            row(label, name, len(frames), ms(time), share, f"{ms(whole)} for the whole click")
    for count in (20, 100):
        time = seconds(partial(cross_fades, count), operator("fix_all"), 1)
        row(f"Fix All, {count} cross-fading strips on 20 bones", ms(time))


def playback():
    frames = range(1, 251)
    contenders = (
        operator("check_playback"),
        partial(baselines.play, np.array(frames)),
        partial(baselines.list_large_steps, frames),
    )
    for label, build in {
        "60 controls, 10° from key to key": partial(rigify, 50, 0),
        "One arm, whose wrist flips": rigify_wrist,
        "60 controls, and a heavy mesh": rigify_with_a_mesh,
        "60 controls, stepped": partial(rigify, 50, 0, interpolation="CONSTANT"),
        "60 controls, 30° from key to key": partial(rigify, 50, 0, step=30),
    }.items():
        with quiet():
            build()
        # In turns, so that a busy spell on the machine slows all three.
        rounds = [[seconds(lambda: None, work, 1) for work in contenders] for _ in range(9)]
        time, stepping, script = np.min(rounds, axis=0)
        found = len(flipping.flips("FILE"))
        row(
            label,
            found,
            ms(time),
            f"{time / stepping:.2f}× stepping",
            f"{time / script:.2f}× script",
        )


def _per_frame(work):
    times = []
    for frame in range(5000, 5200):
        bpy.context.scene.frame_set(frame)
        start = perf_counter()
        work()
        times.append(perf_counter() - start)
    return float(np.median(times))


def interface():
    owner = rig(keys=10_000, flips=0.16, spacing=1, step=4)
    bpy.ops.object.mode_set(mode="POSE")
    bpy.ops.pose.select_all(action="SELECT")
    owner.data.bones.active = owner.data.bones[3]
    context, chosen = bpy.context, bpy.context.window_manager.quat_tools
    with quiet():
        OPERATORS.scan()
    row("Findings in the list", f"{refresh.findings(context).counts.total():,}")
    start = perf_counter()
    refresh.compare_now(context)
    row("Comparing one bone, once per edit", ms(perf_counter() - start))
    shown = [p for p in panels.CLASSES if p.bl_space_type == "VIEW_3D" and not p.bl_options]

    def sidebar(classes):
        for panel in classes:
            draw(panel, NoLayout())

    row("Sidebar", ms(_per_frame(partial(sidebar, shown))))
    shown += [p for p in panels.CLASSES if p.bl_space_type == "VIEW_3D" and p.bl_label == "Compare"]
    for chosen.compare_range in ("KEYS", "ACTION"):
        overlay = partial(viewport.compose, context, Matrix())
        row(f"Overlay, {chosen.compare_range}", ms(_per_frame(overlay)))
        row(
            "  with the sidebar and Compare",
            ms(_per_frame(lambda o=overlay: (sidebar(shown), o()))),
        )
    refresh.invalidate()
    steps = []
    while not steps or refresh.scan_progress() is not None:
        start = perf_counter()
        refresh.step_findings(context)
        steps.append(perf_counter() - start)
    row("Automatic refresh, median and longest step", ms(np.median(steps)), ms(max(steps)))


def _cost(build, name):
    time = seconds(build, operator(name), 1)
    with quiet():
        build()
        tracemalloc.start()
        operator(name)()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    return time, peak


def scale():
    for label, small, large, key_count in (
        (
            "200 bones, 3,000 to 30,000 keys",
            *(partial(rig, 200, n, flips=0.002) for n in (3000, 30_000)),
            200 * 30_000,
        ),
        ("500 to 5,000 objects", partial(crowd, 500), partial(crowd, 5000), 5000 * 30),
    ):
        for name in ("scan", "fix_all", "rebuild_slerp"):
            (t1, m1), (t2, m2) = _cost(small, name), _cost(large, name)
            # Blender stores a key in 72 bytes.
            row(
                label,
                name,
                ms(t2),
                f"{t2 / t1:.1f}× time",
                f"{m2 / m1:.1f}× memory",
                f"{m2 / (key_count * 4 * 72):.2f}× Blender's",
            )


def real():
    for path in sorted(ANIMATIONS.glob("*.blend")):
        build = partial(open_real, path.name)
        works = (baselines.read_keys, *map(operator, ("scan", "fix_all", "rebuild_slerp")))
        times = [seconds(build, work) for work in works]
        row(path.name, *map(ms, times), f"a scan is {times[1] / times[0]:.1f}× reading co")


def commands():
    def timed(*arguments):
        start = perf_counter()
        subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, check=False)
        return perf_counter() - start

    with tempfile.TemporaryDirectory() as folder:
        files = sorted(map(str, ANIMATIONS.glob("*.blend")))
        opening = f"import bpy\nfor f in {files}: bpy.ops.wm.open_mainfile(filepath=f)"
        floor = timed("-c", opening)
        for command in ("check", "compare", "fix", "rebuild"):
            output = ("--output", Path(folder)) * (command in ("fix", "rebuild"))
            time = timed("-m", "quat_tools", command, *files, *output)
            row(command, ms(time), f"{time / floor:.1f}× starting Blender and opening the files")


SECTIONS = {
    f.__name__: f
    for f in (
        signs,
        rebuild,
        live,
        accuracy,
        convert,
        denoising,
        reducing,
        cleaning,
        proof,
        playback,
        games,
        stacks,
        crowds,
        interface,
        scale,
        real,
        commands,
    )
}

quat_tools.register()
print(f"Blender {bpy.app.version_string}, NumPy {np.__version__}, {os.cpu_count()} cores")
for section in sys.argv[1:] or SECTIONS:
    print(f"\n{section}")
    SECTIONS[section]()
quat_tools.unregister()
