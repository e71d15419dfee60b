"""The checks of game clips, beside the scan and the playback that they add to."""

from functools import partial

import bpy

from quat_tools.blender import compat
from quat_tools.blender.operations import playback, played_drift, remedies, scanning
from quat_tools.tracks.checks.games import KEY_AT_REST
from tests.benchmarks.rigs import empty_file, rig, row, seconds
from tests.support.scenes import ANIMATIONS, open_real

REAL_FILES = ("quaternius_knight.blend", "yofrankie_sheep.blend", "chronolooper_character.blend")


def _real(name):
    empty_file()
    open_real(name)


def _clips_without_some_bones(count):
    rig(keys=30, actions=count)
    for action in list(bpy.data.actions)[::2]:
        (channelbag,) = compat.channelbags(action)
        for curve in channelbag.fcurves[:40]:
            channelbag.fcurves.remove(curve)


def _beside(label, build, work, name, baseline):
    ours, plain = seconds(build, work), seconds(build, baseline)
    row(label, f"{1000 * ours:.0f} ms", f"{ours / plain:.1f}× {name}")


def games():
    scan, game_scan = (partial(scanning.scan, "FILE", game=game) for game in (False, True))
    real = {name: partial(_real, name) for name in REAL_FILES if ANIMATIONS.is_dir()}
    made = {
        "65 × 10,000, 3° a frame": partial(rig, keys=10_000, spacing=1, step=3),
        "65 × 10,000, 30° in 5 frames": partial(rig, keys=10_000),
        "40 actions × 65 × 30": partial(_clips_without_some_bones, 40),
    }
    for label, build in (real | made).items():
        _beside(f"Game scan, {label}", build, game_scan, "Scan", scan)
    for label, build in real.items():
        _beside(
            f"Played drift, {label}",
            build,
            lambda: playback.finish(played_drift.playing_clips("FILE")),
            "Check Playback",
            lambda: playback.finish(playback.checking("FILE")),
        )
    key_all = partial(remedies.fix_every, "FILE", KEY_AT_REST)
    _beside(
        "Key at Rest, 200 tracks", partial(_clips_without_some_bones, 40), key_all, "Scan", scan
    )
