"""From the paths on the command line to one input, and perhaps one output, for each file."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple


class UsageError(Exception):
    """The command cannot start."""


class Item(NamedTuple):
    source: Path
    output: Path | None = None


def _files(paths: Sequence[Path], skip: Path | None) -> Iterator[tuple[Path, Path]]:
    """Each file with its name under an output folder. An empty folder stands for itself."""
    for path in paths:
        found = (
            sorted(p for p in path.rglob("*") if p.suffix.lower() == ".blend")
            if path.is_dir()
            else []
        )
        if skip and not path.resolve().is_relative_to(skip):
            found = [file for file in found if not file.resolve().is_relative_to(skip)]
        # Hidden ones are macOS's resource forks and our own unfinished saves.
        found = [file for file in found if not file.name.startswith(".") and not file.is_dir()]
        yield from [(file, file.relative_to(path)) for file in found] or [(path, Path(path.name))]


def _identity(path: Path) -> object:
    """The same for every name of one file, links included."""
    if not os.path.exists(path):  # noqa: PTH110 (unlike Path.exists, it never raises)
        return os.path.realpath(path)
    status = path.stat()
    return status.st_dev, status.st_ino


def items(paths: Sequence[Path], output: Path | None) -> list[Item]:
    files = dict(_files(paths, output and output.resolve()))
    if output is None:
        return [Item(source) for source in files]
    one_file = len(paths) == 1 and not paths[0].is_dir() and not output.is_dir()
    if not one_file and output.is_file():
        raise UsageError(f"{output}: several files need a folder for --output")
    result = [Item(source, output if one_file else output / name) for source, name in files.items()]
    sources, taken = set(map(_identity, files)), set()
    for source, target in result:
        assert target is not None
        if _identity(target) in sources:
            raise UsageError(f"{target}: this is an input, and inputs are never overwritten")
        if target in taken:
            raise UsageError(f"{source}: another input would also be written to {target}")
        taken.add(target)
    return result
