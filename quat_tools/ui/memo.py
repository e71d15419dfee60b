"""Work that one redraw can leave for the next."""

from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")


class Memo:
    def __init__(self) -> None:
        self._latest: dict[str, tuple[object, Any]] = {}

    def get(self, name: str, key: object, make: Callable[[], T]) -> T:
        """What `make` gave last time, as long as `key` is the same."""
        if name not in self._latest or self._latest[name][0] != key:
            self._latest[name] = key, make()
        made: T = self._latest[name][1]
        return made
