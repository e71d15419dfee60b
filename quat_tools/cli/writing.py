"""The order of work for the commands that write files.

Only Blender can tell what a file links, so every input is opened once before anything that
depends on that:

1. Files that link nothing are repaired. Those with a new output are written at once.
2. Existing outputs are replaced, now that it is known that no input links them.
3. The other files are repaired, each after its libraries, and against their fixed copies.
"""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from ..blender.files.on_disk import cache_folder
from . import signals
from .drafts import Draft, OutputError, Protected
from .inputs import Item, absolute, identity
from .pool import Message, Pool

_ALSO_USED = "because a library that could not be relinked uses it too"


@dataclass(eq=False)
class _File:
    item: Item
    source: Path
    draft: Draft | None
    answer: Message = field(default_factory=dict)
    libraries: list[Path] = field(default_factory=list)
    """The libraries that it links, directly or not, as of the last answer."""
    save_to: Path | None = None
    """Where the worker saves: the draft, or in a dry run a temporary file if one is needed."""
    fixed: Path | None = None
    """Where other files can link the repaired copy, once there is one."""


class Writer:
    """Leaving the `with` block removes all drafts. Stop the workers before that."""

    def __init__(self, items: Sequence[Item], options: Message) -> None:
        self._options, self._dry_run = options, options["dry_run"]
        drafts = {item: Draft(absolute(item.output)) for item in items if item.output}
        self._files = [_File(item, absolute(item.source), drafts.get(item)) for item in items]
        for file in self._files:
            file.save_to = file.draft.path if file.draft and not self._dry_run else None
        self._by_path = {file.source: file for file in self._files}
        self._by_identity = {identity(file.source): file for file in self._files}
        self._protected = Protected()
        self._protected.add(self._by_path, "an input")
        self._protected.add(map(cache_folder, self._by_path), "the cache of an input")
        self._scratch: tempfile.TemporaryDirectory[str] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with signals.deferred():
            for file in self._files:
                if file.draft:
                    file.draft.discard()
            if self._scratch:
                self._scratch.cleanup()

    def answers(self, pool: Pool) -> Iterator[tuple[Item, Message]]:
        """Each file, as soon as it is written or has failed."""
        replacing, waiting = [], []
        for file in self._ask(pool, self._files, may_wait=len(self._files) > 1):
            if file.answer.pop("waits_for_libraries", False):
                waiting.append(file)
            elif file.draft and file.draft.replaces_anything() and not file.answer["error"]:
                replacing.append(file)
            else:
                yield self._finish(file)
        yield from map(self._finish, replacing)
        if self._dry_run and waiting:
            self._save_temporary_libraries(pool, waiting)
        while waiting:
            ready = self._ready(waiting)
            yield from map(self._finish, self._ask(pool, [f for f in waiting if f in ready]))
            waiting = [file for file in waiting if file not in ready]

    def _ask(self, pool: Pool, files: list[_File], *, may_wait: bool = False) -> Iterator[_File]:
        tasks = [
            {
                **self._options,
                "source": str(file.source),
                "draft": file.save_to and str(file.save_to),
                "fixed_libraries": None if may_wait else self._fixed_libraries(file),
            }
            for file in files
        ]
        for file, answer in zip(files, pool.answers(tasks), strict=True):
            file.answer, file.libraries = answer, list(map(Path, answer.pop("libraries", ())))
            bakes = [*map(Path, answer.pop("bakes", ())), *map(cache_folder, file.libraries)]
            self._protected.add(file.libraries, f"a library that {file.item.source} links")
            self._protected.add(bakes, f"a bake that {file.item.source} uses")
            yield file

    def _linked_inputs(self, file: _File) -> dict[Path, _File]:
        """Those of its libraries that are inputs too, by the path that it links."""
        return {
            path: library
            for path in file.libraries
            if (library := self._by_path.get(path) or self._by_identity.get(identity(path)))
        }

    def _fixed_libraries(self, file: _File) -> dict[str, str]:
        linked = self._linked_inputs(file).items()
        return {str(path): str(library.fixed) for path, library in linked if library.fixed}

    def _ready(self, waiting: list[_File]) -> set[_File]:
        """Files whose libraries are done. If there are none, libraries link each other."""
        undone = set(waiting)
        awaited = {file: undone.intersection(self._linked_inputs(file).values()) for file in undone}
        return {file for file in undone if not awaited[file]} or set().union(*awaited.values())

    def _save_temporary_libraries(self, pool: Pool, waiting: list[_File]) -> None:
        """A dry run reports what a real one would, so shots get temporary fixed libraries."""
        shots = [file for file in waiting if self._linked_inputs(file)]
        libraries = {library for shot in shots for library in self._linked_inputs(shot).values()}
        self._scratch = tempfile.TemporaryDirectory(prefix="quat-tools-")
        for number, file in enumerate({*shots, *libraries}):
            file.save_to = Path(self._scratch.name, f"{number}.blend")
        reported = [file for file in libraries.difference(waiting) if not file.answer["error"]]
        for file in self._ask(pool, reported):
            file.fixed = None if file.answer["error"] else file.save_to

    def _finish(self, file: _File) -> tuple[Item, Message]:
        answer, output = file.answer, file.item.output
        answer["output"] = None
        try:
            if not answer["error"]:
                self._publish(file)
                answer["output"] = None if self._dry_run else str(output)
                answer["warning"] = self._originals_warning(file)
        except OutputError as error:
            answer.update(error=str(error), findings=[])
        except OSError as error:
            answer.update(error=f"cannot write {output} ({error.strerror})", findings=[])
        if file.draft:
            file.draft.discard()
        return file.item, answer

    def _publish(self, file: _File) -> None:
        if file.draft and not self._dry_run:
            file.draft.publish(self._protected)
            file.fixed = file.draft.output
            # Two outputs can be one file: through a linked folder, or where case is ignored.
            self._protected.add([file.fixed], f"the output of {file.item.source}")
            return
        if file.draft:
            file.draft.check(self._protected)
        file.fixed = file.save_to

    def _originals_warning(self, file: _File) -> str | None:
        reasons = []
        for library in self._linked_inputs(file).values():
            why = "which could not be fixed" if library.answer["error"] else _ALSO_USED
            reasons.append(f"it still links the original {library.item.source}, {why}")
        return "; ".join(reasons) or None
