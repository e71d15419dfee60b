"""Read takes and game files through Blender's own importers, into an empty file."""

import math
from pathlib import Path

import bpy

from ...tracks.model import RefusalError


def _run_importer(path: Path) -> set[str]:
    name, suffix = str(path), path.suffix.lower()
    if suffix == ".bvh":
        # At the take's own rate, every sample lands on a whole frame.
        return set(bpy.ops.import_anim.bvh(filepath=name, update_scene_fps=True))
    if suffix == ".fbx":
        return set(bpy.ops.import_scene.fbx(filepath=name))
    return set(bpy.ops.import_scene.gltf(filepath=name))


def _cause(error: RuntimeError, path: Path) -> str:
    """An importer that fails in its own code answers with a whole traceback."""
    lines = [line.strip() for line in str(error).replace(str(path), path.name).splitlines()]
    said = [line for line in lines if line and not line.startswith("Location:")]
    return (said[-1] if said else "no reason given").removeprefix("Error: ")


def import_file(path: Path) -> None:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    failed = f"it is damaged, or no {path.suffix.lower()} file that Blender can import"
    try:
        outcome = _run_importer(path)
    except RuntimeError as error:
        raise RefusalError(f"{failed} ({_cause(error, path)})") from None
    if outcome != {"FINISHED"}:
        raise RefusalError(failed)
    scene, ranges = bpy.context.scene, [action.frame_range[:] for action in bpy.data.actions]
    if scene and ranges:
        scene.frame_start = math.floor(min(start for start, _ in ranges))
        scene.frame_end = math.ceil(max(end for _, end in ranges))
