"""Open and save .blend files safely."""

from pathlib import Path
from typing import Any

import bpy

from ..tracks.track import RefusalError
from . import compat

_PLAIN, _COMPRESSED = b"BLENDER", (b"\x28\xb5\x2f\xfd", b"\x1f\x8b")
_IMPORTABLE = {".abc", ".bvh", ".dae", ".fbx", ".glb", ".gltf", ".usd", ".usda", ".usdc", ".usdz"}


def _version(numbers: tuple[int, ...]) -> str:
    return f"{numbers[0]}.{numbers[1]}"


def _file_version() -> tuple[int, ...]:
    version: Any = bpy.data.version
    return tuple(version)


def _header(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(len(_PLAIN))


def _blender_said(error: RuntimeError, path: Path) -> str:
    return " ".join(str(error).removeprefix("Error:").replace(str(path), path.name).split())


def open_file(path: Path) -> str | None:
    """Open with scripts off. Gives a warning if this Blender may not show all of its animation."""
    if path.is_dir():
        raise RefusalError("there are no .blend files in this folder")
    try:
        header = _header(path)
    except OSError as error:
        raise RefusalError((error.strerror or str(error)).lower()) from None
    if not header.startswith((_PLAIN, *_COMPRESSED)):
        if path.suffix.lower() in _IMPORTABLE:
            raise RefusalError("not a Blender file: import it in Blender, and save it as .blend")
        raise RefusalError(
            "the file is cut off" if _PLAIN.startswith(header) else "not a Blender file"
        )
    try:
        bpy.ops.wm.open_mainfile(filepath=str(path), use_scripts=False, load_ui=True)
    except RuntimeError as error:
        said = _blender_said(error, path)
        cause = (
            "it needs a newer Blender" if "newer" in said else "it is cut off, damaged or too new"
        )
        # Blender also raises for a file that did open, such as one with a broken library.
        if bpy.data.filepath != str(path):
            raise RefusalError(f"{cause} ({said})") from None
    version = _file_version()
    if not compat.keeps_old_animation(version):
        raise RefusalError(
            f"it is from Blender {_version(version)}, whose animation this Blender drops: "
            "open and save it in Blender 4.5 first"
        )
    if compat.hides_slots(version):
        return "this Blender reads only the first slot of each action: use 4.4 or later for all"
    return None


def require_savable() -> None:
    theirs, ours = _file_version()[:2], tuple(bpy.app.version)[:2]
    if theirs > ours:
        raise RefusalError(
            f"it is from Blender {_version(theirs)}, newer than this {_version(ours)}, and saving "
            "could lose data: run this in that Blender"
        )


def save_copy(path: Path) -> None:
    for action in bpy.data.actions:
        # Saving would drop it.
        if not action.users and not action.library:
            action.use_fake_user = True
    compress = not bpy.data.filepath or _header(Path(bpy.data.filepath)) != _PLAIN
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        bpy.ops.wm.save_as_mainfile(
            filepath=str(path), copy=True, relative_remap=True, compress=compress
        )
    except OSError as error:
        raise RefusalError(f"cannot write to {path.parent} ({error.strerror})") from None
    except RuntimeError as error:
        raise RefusalError(
            f"cannot write to {path.parent} ({_blender_said(error, path)})"
        ) from None
