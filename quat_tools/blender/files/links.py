"""The libraries that the open file links: which they are, what they lack, and moving them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from os.path import normpath
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Armature, Library, Object

from ..compat import data_blocks

_BONE_PATH = 'pose.bones["'
_NAMES_SHOWN = 3


def absolute(stored: str) -> Path:
    """A path from the open file, as Blender reads it: `..` does not follow symbolic links."""
    return Path(normpath(bpy.path.native_pathsep(bpy.path.abspath(stored))))


def _on_disk() -> list[Library]:
    """The libraries that are read from disk, rather than packed into the open file."""
    unpacked = (library for library in bpy.data.libraries if not library.packed_file)
    return [library for library in unpacked if not getattr(library, "is_archive", False)]


def library_paths() -> list[Path]:
    """The paths of all libraries, including those that are linked only through another."""
    return list(dict.fromkeys(absolute(library.filepath) for library in _on_disk()))


def relink(new_paths: Mapping[Path, Path]) -> None:
    """Point libraries at other files, from the next opening on. Relative links stay relative."""
    for library in _on_disk():
        if new := new_paths.get(absolute(library.filepath)):
            relative = library.filepath.startswith("//")
            library.filepath = relative_if_possible(new) if relative else str(new)


def relative_if_possible(path: Path) -> str:
    try:
        return bpy.path.relpath(str(path))
    except ValueError:  # It is on another drive.
        return str(path)


@contextmanager
def overrides_as_saved() -> Iterator[None]:
    """Open files without Blender's resync, which deletes the overrides of missing data.

    It deletes the placeholders too, so afterwards nothing shows that anything is missing.
    """
    preferences: Any = bpy.context.preferences
    view, experimental = preferences.view, preferences.experimental
    before = view.show_developer_ui, experimental.override_auto_resync
    # Despite its name, True turns the resync off. It counts only with the developer extras on.
    view.show_developer_ui = experimental.override_auto_resync = True
    try:
        yield
    finally:
        view.show_developer_ui, experimental.override_auto_resync = before


def has_overrides() -> bool:
    return any(block.override_library for block in data_blocks())


def _missing_bones(rig: Object) -> set[str]:
    """Bones that this file overrides, and that the linked armature no longer has."""
    if rig.library or not rig.override_library or not isinstance(rig.data, Armature):
        return set()
    paths = (override.rna_path for override in rig.override_library.properties)
    of_bones = (path.removeprefix(_BONE_PATH) for path in paths if path.startswith(_BONE_PATH))
    overridden = {path.partition('"].')[0].partition('"][')[0] for path in of_bones}
    present = {bpy.utils.escape_identifier(bone.name) for bone in rig.data.bones}
    return set(map(bpy.utils.unescape_identifier, overridden - present))


def missing() -> str | None:
    """Names each library that is missing, or lacks what is linked from it."""
    lacking: dict[Library, list[str]] = defaultdict(list)
    for block in data_blocks():
        if block.is_missing and block.library:
            lacking[block.library].append(f'"{block.name}"')
    for rig in bpy.data.objects:
        if bones := _missing_bones(rig):
            override: Any = rig.override_library
            lacking[override.reference.library] += [f'bone "{name}"' for name in sorted(bones)]
    return "; ".join(_describe(library, names) for library, names in lacking.items()) or None


def _describe(library: Library, names: list[str]) -> str:
    path = absolute(library.filepath)
    if library.is_missing:
        return f"the library {path} {'cannot be read' if path.is_file() else 'is missing'}"
    more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
    return f"the library {path} lacks {', '.join(names[:_NAMES_SHOWN])}{more}"
