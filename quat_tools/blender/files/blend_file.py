"""Open and save .blend files safely."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import bpy

from ...tracks.model import RefusalError
from .. import compat
from . import bakes, color_spaces, importing, links, on_disk

_IMPORTABLE_BY_HAND = {".abc", ".dae", ".usd", ".usda", ".usdc", ".usdz"}


class Opened(NamedTuple):
    """What Blender could not load from the open file."""

    missing_links: str | None
    lost_color_spaces: list[str]


def _version(numbers: tuple[int, ...]) -> str:
    return f"{numbers[0]}.{numbers[1]}"


def _file_version() -> tuple[int, ...]:
    version: Any = bpy.data.version
    return tuple(version)


def _blender_said(error: RuntimeError, path: Path) -> str:
    return " ".join(str(error).removeprefix("Error:").replace(str(path), path.name).split())


def _readable_header(path: Path) -> bytes:
    if path.is_dir():
        kinds = ", ".join((".blend", *on_disk.IMPORTED_SUFFIXES[:-1]))
        raise RefusalError(
            f"there are no {kinds} or {on_disk.IMPORTED_SUFFIXES[-1]} files in this folder"
        )
    try:
        return on_disk.header(path)
    except OSError as error:
        raise RefusalError((error.strerror or str(error)).lower()) from None


def _require_blend_file(path: Path, header: bytes) -> None:
    if not header.startswith((on_disk.PLAIN_HEADER, *on_disk.COMPRESSED_HEADERS)):
        if path.suffix.lower() in _IMPORTABLE_BY_HAND:
            raise RefusalError("not a Blender file: import it in Blender, and save it as .blend")
        cut_off = on_disk.PLAIN_HEADER.startswith(header)
        raise RefusalError("the file is cut off" if cut_off else "not a Blender file")


def _load(path: Path) -> None:
    try:
        bpy.ops.wm.open_mainfile(filepath=str(path), use_scripts=False, load_ui=True)
    except RuntimeError as error:
        said = _blender_said(error, path)
        unknown = "it is cut off, damaged or too new"
        cause = "it needs a newer Blender" if "newer" in said else unknown
        # Blender also raises for a file that did open, such as one with a broken library.
        if bpy.data.filepath != str(path):
            raise RefusalError(f"{cause} ({said})") from None


def open_file(path: Path) -> Opened:
    """Open with scripts off, or import."""
    header = _readable_header(path)
    if on_disk.is_imported(path):
        importing.import_file(path)
        return Opened(None, [])
    _require_blend_file(path, header)
    with links.overrides_as_saved(), color_spaces.console_lines() as console:
        _load(path)
    version = _file_version()
    if not compat.keeps_old_animation(version):
        raise RefusalError(
            f"it is from Blender {_version(version)}, whose animation this Blender drops: "
            "open and save it in Blender 4.5 first"
        )
    opened = Opened(links.missing(), color_spaces.lost_names(console))
    if not opened.missing_links and links.has_overrides():
        # Now with the resync, as the animator gets it.
        _load(path)
    return opened


def warning(opened: Opened) -> str | None:
    """Why this Blender may not show all of the open file's animation."""
    reasons = []
    if opened.missing_links:
        reasons.append(f"{opened.missing_links}, so some animation may go unchecked")
    if compat.hides_slots(_file_version()):
        reasons.append(
            "this Blender reads only the first slot of each action: use 4.4 or later for all"
        )
    return "; ".join(reasons) or None


def require_savable(opened: Opened) -> None:
    theirs, ours = _file_version()[:2], tuple(bpy.app.version)[:2]
    if theirs > ours:
        raise RefusalError(
            f"it is from Blender {_version(theirs)}, newer than this {_version(ours)}, and saving "
            "could lose data: run this in that Blender"
        )
    if opened.missing_links:
        raise RefusalError(
            f"{opened.missing_links}, and saving could lose this file's overrides: put back the "
            "library that it was made with, or relocate the link in a copy of this file"
        )
    if opened.lost_color_spaces:
        names = ", ".join(f'"{name}"' for name in opened.lost_color_spaces)
        raise RefusalError(
            f"saving would lose color settings that this Blender lacks ({names}): set the OCIO "
            "environment variable to the config that the file was made with"
        )


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise RefusalError(f"cannot write to {path.parent} ({error.strerror})") from None
    except RuntimeError as error:
        raise RefusalError(
            f"cannot write to {path.parent} ({_blender_said(error, path)})"
        ) from None


def copy_point_caches(source: Path, path: Path) -> None:
    """Copy the caches of `source` to where Blender will look for them from `path`."""
    folder = on_disk.cache_folder(path)
    with _writing(path):
        for cache in on_disk.point_caches(source):
            folder.mkdir(exist_ok=True)
            shutil.copy2(cache, folder)


def save_as(path: Path) -> None:
    """Save with unused data, and with paths that lead where they did."""
    for block in compat.data_blocks():
        # Saving would drop it.
        if not block.users and not block.library:
            block.use_fake_user = True
    source = bpy.data.filepath
    compress = not source or on_disk.header(Path(source)) != on_disk.PLAIN_HEADER
    bake_paths = bakes.bake_paths()

    def save() -> None:
        with _writing(path):
            bpy.ops.wm.save_as_mainfile(filepath=str(path), relative_remap=True, compress=compress)

    save()
    # Not sooner: an external cache resets its frames when given a path that leads nowhere yet.
    if bakes.restore_folders(bake_paths):
        save()


def open_relinked(source: Path, draft: Path, new_paths: Mapping[Path, Path]) -> None:
    """With `source` open, go on in `draft`, which links other copies of its libraries.

    A library stays where it is if another, which is not being replaced, links it too: with both
    copies loaded, the file would have two of everything in it.
    """
    while new_paths:
        links.relink(new_paths)
        save_as(draft)
        require_savable(open_file(draft))
        still_linked = new_paths.keys() & links.library_paths()
        if not still_linked:
            return
        new_paths = {old: new for old, new in new_paths.items() if old not in still_linked}
        open_file(source)
