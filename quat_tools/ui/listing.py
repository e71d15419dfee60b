"""The list of findings as it is on show: its filter, its active row and its page."""

from collections.abc import Sequence
from typing import NamedTuple

from bpy.types import Context

from ..tracks.model import RefusalError
from . import played, refresh
from .results import Results
from .rows import Row, matching
from .settings import ACTIVE_PAGE, settings

ROWS_PER_PAGE = 12


class Listing(NamedTuple):
    rows: Sequence[Row]
    active: int
    is_visited: bool
    """False if the active row only took the place of one that is gone, or is merely the first."""
    page: int
    """From 1."""
    has_several_actions: bool

    @property
    def page_count(self) -> int:
        return -(-len(self.rows) // ROWS_PER_PAGE)

    @property
    def on_page(self) -> range:
        first = (self.page - 1) * ROWS_PER_PAGE
        return range(first, min(first + ROWS_PER_PAGE, len(self.rows)))

    def stepped(self, step: int) -> int:
        """The number of the next row, or with −1 the previous. No row is passed over unseen."""
        return (self.active + step * (self.is_visited or step < 0)) % len(self.rows)


def listing(context: Context, results: Results) -> Listing:
    chosen, flips = settings(context), played.rows()
    filters = played.revision(), chosen.filter_text, chosen.filter_kind, chosen.show_ignored

    def filtered() -> Sequence[Row]:
        every: list[Row] = [*flips, *results.rows]
        rows = [row for row in every if chosen.show_ignored or not row.is_ignored]
        return matching(rows, chosen.filter_text, chosen.filter_kind)

    rows = results.made.get("rows", filters, filtered)
    wanted = chosen.active_row, chosen.active_number
    found = results.made.get("active", (filters, wanted), lambda: _number_of(rows, *wanted))
    active = max(min(chosen.active_number, len(rows) - 1), 0) if found is None else found
    page = active // ROWS_PER_PAGE + 1 if chosen.page == ACTIVE_PAGE else chosen.page
    actions = results.made.get("actions", filters, lambda: {row.heading.action for row in rows})
    shown = Listing(rows, active, found is not None, page, len(actions) > 1)
    return shown._replace(page=max(min(page, shown.page_count), 1))


def _number_of(rows: Sequence[Row], reference: str, last_number: int) -> int | None:
    """Rows may be alike, as where two rigs play the same strips. The last number then decides."""
    likeliest_first = (*range(len(rows))[last_number : last_number + 1], *range(len(rows)))
    found = (n for n in likeliest_first if rows[n].reference == reference)
    return next(found, None) if reference else None


def row_named(context: Context, reference: str) -> Row:
    results = refresh.findings(context)
    rows: list[Row] = [*played.rows(), *(results.rows if results else ())]
    for row in rows:
        if row.reference == reference:
            return row
    raise RefusalError("That finding is no longer listed")


def activate(context: Context, row: Row, number: int) -> None:
    chosen = settings(context)
    chosen.active_row, chosen.active_number, chosen.page = row.reference, number, ACTIVE_PAGE
