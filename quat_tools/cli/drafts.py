"""A worker saves a draft beside the output. Only `Draft.publish` ever replaces a file."""

import filecmp
import secrets
import shutil
from collections.abc import Hashable, Iterable
from contextlib import ExitStack, suppress
from itertools import count
from os.path import lexists
from pathlib import Path

from ..blender.files.on_disk import cache_folder, is_blend_file, point_caches
from . import signals
from .inputs import backup_of, identity

_TOKEN_BYTES = 8


class OutputError(Exception):
    """This output cannot be written. The other files go on."""


class Protected:
    """Files and folders that no output may replace, under any of their names."""

    def __init__(self) -> None:
        self._roles: dict[Hashable, str] = {}

    def add(self, paths: Iterable[Path], role: str) -> None:
        """`role` goes after "it is". The folders above a path are protected with it."""
        for path in paths:
            for each in filter(lexists, (path, *path.parents)):
                self._roles.setdefault(identity(each), role)

    def require_free(self, path: Path) -> None:
        if role := self._roles.get(identity(path)):
            raise OutputError(
                f"{path} is {role}, and is never overwritten: choose another --output"
            )


class Draft:
    def __init__(self, output: Path) -> None:
        self.output = output
        # Beside the output, so that relative links suit it and the final rename is atomic.
        self.path = output.parent / f".quat-tools-{secrets.token_hex(_TOKEN_BYTES)}.blend"
        self._new_backup = self.path.with_suffix(".backup")

    def replaces_anything(self) -> bool:
        return lexists(self.output) or lexists(cache_folder(self.output))

    def check(self, protected: Protected) -> None:
        """Refuse if the output, or its backup, would replace something that must stay."""
        if not lexists(self.output):
            return
        for path in filter(lexists, (self.output, backup_of(self.output))):
            if not is_blend_file(path):
                raise OutputError(f"{path} exists and is no .blend file: choose another --output")
            protected.require_free(path)

    def publish(self, protected: Protected) -> None:
        """Put the draft and its point caches in place, and keep what was there as a backup."""
        self.check(protected)
        renames = self._cache_renames(protected)
        if lexists(self.output):
            # A copy, so that the output's name never stands empty.
            shutil.copy2(self.output, self._new_backup)
        with signals.deferred(), ExitStack() as undo:
            for old, new in renames:
                old.rename(new)
                undo.callback(new.rename, old)
            if lexists(self._new_backup):
                self._new_backup.replace(backup_of(self.output))
            self.path.replace(self.output)
            undo.pop_all()

    def _cache_renames(self, protected: Protected) -> list[tuple[Path, Path]]:
        ours, theirs = point_caches(self.path), point_caches(self.output)
        same_names = [cache.name for cache in ours] == [cache.name for cache in theirs]
        if not ours or (same_names and all(map(filecmp.cmp, ours, theirs))):
            return []
        folder, renames = cache_folder(self.output), []
        if lexists(folder):
            protected.require_free(folder)
            # A bake can take hours, so no older one is deleted.
            backups = (Path(f"{folder}.blend{number}") for number in count(1))
            renames.append((folder, next(path for path in backups if not lexists(path))))
        return [*renames, (cache_folder(self.path), folder)]

    def discard(self) -> None:
        # Blender saves to a name with an @, and backs up a draft that is saved twice.
        for leftover in (self.path, Path(f"{self.path}@"), backup_of(self.path), self._new_backup):
            with suppress(OSError):
                leftover.unlink()
        shutil.rmtree(cache_folder(self.path), ignore_errors=True)
