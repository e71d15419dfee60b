"""What a repair tells the user. A report holds only text and numbers, so it outlives an undo."""

from dataclasses import dataclass
from typing import NamedTuple


class Skip(NamedTuple):
    action: str
    target: str
    reason: str

    def __str__(self) -> str:
        return f"{self.action} › {self.target}: {self.reason}"


@dataclass(frozen=True)
class Report:
    result: str
    changed: bool
    track_count: int = 0
    """Tracks in scope, changed or not."""
    skipped: tuple[Skip, ...] = ()
    """Left exactly as they were, each listed once."""
    unfinished: tuple[Skip, ...] = ()
    """Changed, with a part that could not be done."""
    wide_turns_kept: int = 0
    warnings: tuple[str, ...] = ()

    def summary(self) -> str:
        return ". ".join([self.result, *self.warnings])
