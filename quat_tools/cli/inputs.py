"""From the paths on the command line to one input, and perhaps one output, for each file."""

import os
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ..blender.files.on_disk import is_imported


class UsageError(Exception):
    """The command cannot start."""


class Item(NamedTuple):
    """The paths are as typed, for messages. Use them through `absolute`."""

    source: Path
    output: Path | None = None


def absolute(path: Path) -> Path:
    """An absolute path with no `..`, which Blender and the system may resolve differently.

    Symbolic links after the last `..` stay, since a file's relative paths start from the name
    that it is opened by.
    """
    parts = path.absolute().parts
    end = max((index + 1 for index, part in enumerate(parts) if part == ".."), default=0)
    return Path(os.path.realpath(Path(*parts[:end])), *parts[end:]) if end else Path(*parts)


def identity(path: Path) -> Hashable:
    """A key that is equal for all paths to one file or folder: by link, `..` or other case."""
    real = Path(os.path.realpath(path))
    try:
        status = real.stat()
    except OSError:
        return real
    # Some network drives give every file the number 0.
    return (status.st_dev, status.st_ino) if status.st_ino else real


def backup_of(output: Path) -> Path:
    return Path(f"{output}1" if output.suffix.lower() == ".blend" else f"{output}.blend1")


def _search(folder: Path, output: Path | None) -> list[Path]:
    """Names under the folder. An output folder inside it holds an earlier run's results."""
    found = (p for p in folder.rglob("*") if p.suffix.lower() == ".blend" or is_imported(p))
    names = [path.relative_to(folder) for path in found]
    # Hidden ones are macOS's resource forks and our own unfinished saves.
    names = [n for n in names if not n.name.startswith(".") and not (folder / n).is_dir()]
    if output:
        subfolders, skip = {sub for name in names for sub in name.parents[:-1]}, identity(output)
        skipped = {sub for sub in subfolders if identity(folder / sub) == skip}
        names = [name for name in names if skipped.isdisjoint(name.parents)]
    return sorted(names)


def _files(paths: Sequence[Path], output: Path | None) -> Iterator[tuple[Path, Path]]:
    """Each file with its name under an output folder. An empty folder stands for itself."""
    for path in paths:
        names = _search(absolute(path), output) if absolute(path).is_dir() else []
        yield from [(path / name, name) for name in names] or [(path, Path(path.name))]


def _as_blend_files(names: Mapping[Path, Path]) -> dict[Path, Path]:
    """`walk.fbx` becomes `walk.blend`, or `walk.fbx.blend` if another input would as well."""
    stems = Counter(str(name.with_suffix("")).casefold() for name in names.values() if name.name)

    def renamed(name: Path) -> Path:
        is_alone = stems[str(name.with_suffix("")).casefold()] == 1
        return name.with_suffix(".blend" if is_alone else f"{name.suffix}.blend")

    return {source: renamed(name) if is_imported(name) else name for source, name in names.items()}


def _is_folder(output: str, paths: Sequence[Path]) -> bool:
    # Unlike `Path.name`, this is empty after a final separator.
    last_part = os.path.split(output)[1]
    return (
        last_part in ("", ".", "..")
        or len(paths) > 1
        or any(absolute(path).is_dir() for path in (paths[0], Path(output)))
    )


def items(paths: Sequence[Path], typed_output: str | None) -> list[Item]:
    if not typed_output:
        return [Item(source) for source in dict(_files(paths, None))]
    output, is_folder = Path(typed_output), _is_folder(typed_output, paths)
    if is_folder and absolute(output).is_file():
        raise UsageError(f"{output}: this is a file, and --output needs a folder here")
    if not is_folder and is_imported(output):
        raise UsageError(f"{output}: only .blend files are written: choose another --output")
    names = _as_blend_files(dict(_files(paths, output)))
    targets = {source: output / name if is_folder else output for source, name in names.items()}
    inputs, taken = set(map(identity, targets)), set()
    for source, target in targets.items():
        if identity(target) in inputs:
            raise UsageError(
                f"{target}: this is an input, and inputs are never overwritten: "
                "choose another --output"
            )
        if target in taken:
            raise UsageError(f"{source}: another input would also be written to {target}")
        taken.add(target)
    return [Item(source, target) for source, target in targets.items()]
