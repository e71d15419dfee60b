"""The channels that a Graph Editor or a Dope Sheet shows, and the Dope Sheet's rows for them."""

from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile
from typing import Any, NamedTuple

from bpy.types import Action, Context, FCurve

from ...tracks.model import SlotId
from .. import compat
from .ids import block_id

_GREASE_PENCILS = ("GPENCIL", "GREASEPENCIL")
# In the Dope Sheet's main mode, the object and its action each have a row above their curves.
_OWNER_ROWS = 2


class Channel(NamedTuple):
    slot: SlotId
    path: str
    rows: tuple[int, ...] = ()
    """From the top: its group's row, and its own if that is open. Empty if they are not known."""


def shown_channels(context: Context) -> list[Channel]:
    """One for each F-curve of an action that passes the editor's filters, in the editor's order."""
    fcurves = context.visible_fcurves or []
    channels = [
        Channel(slot, fcurve.data_path)
        for block, own in groupby(fcurves, lambda fcurve: fcurve.id_data)
        if isinstance(block, Action)
        for slot, fcurve in _with_slots(block, list(own))
    ]
    if channels and (first_row := _first_row(context, fcurves[0])) is not None:
        for number, rows in enumerate(_rows(_of_first_user(fcurves, channels), first_row)):
            channels[number] = channels[number]._replace(rows=rows)
    return channels


def _with_slots(action: Action, fcurves: list[FCurve]) -> Iterator[tuple[SlotId, FCurve]]:
    name, channelbags = block_id(action), compat.channelbags(action)
    slots = [SlotId(*name, channelbag.slot) for channelbag in channelbags]
    if len(slots) == 1:
        return ((slots[0], fcurve) for fcurve in fcurves)
    pairs = zip(slots, channelbags, strict=True)
    slot_of = {fcurve: slot for slot, channelbag in pairs for fcurve in channelbag.fcurves}
    return ((slot_of[fcurve], fcurve) for fcurve in fcurves)


def _first_row(context: Context, first: FCurve) -> int | None:
    """Blender does not tell where its rows are, so they are counted where that is safe."""
    space: Any = context.space_data
    action = first.id_data
    if space.type != "DOPESHEET_EDITOR" or not isinstance(action, Action):
        return None
    filters = space.dopesheet
    if filters.show_summary and not filters.show_expanded_summary:
        return None
    if space.mode == "ACTION":
        slot_rows = compat.open_slot_rows(action)
        return None if slot_rows is None else filters.show_summary + slot_rows
    if space.mode != "DOPESHEET" or _may_list_drawings(context, filters):
        return None
    return int(filters.show_summary) + _OWNER_ROWS


def _may_list_drawings(context: Context, filters: Any) -> bool:
    """Layers of Grease Pencil and of annotations take rows, and have no F-curves."""
    objects = context.selected_objects if filters.show_only_selected else context.visible_objects
    has_drawings = any(each.type in _GREASE_PENCILS for each in objects or ())
    return bool(filters.show_gpencil and (has_drawings or compat.has_annotations(context.scene)))


def _of_first_user(fcurves: Sequence[FCurve], channels: list[Channel]) -> list[FCurve]:
    """Below them the count is lost, since Blender does not tell whether an object is collapsed."""
    first = fcurves[0]
    later = takewhile(
        lambda pair: (
            pair[0] != first
            and pair[0].id_data == first.id_data
            and pair[1].slot == channels[0].slot
        ),
        zip(fcurves[1:], channels[1:], strict=False),
    )
    return [first, *(fcurve for fcurve, _ in later)]


def _rows(fcurves: list[FCurve], row: int) -> Iterator[tuple[int, ...]]:
    for group, members in groupby(fcurves, lambda fcurve: fcurve.group):
        heading = (row,) if group else ()
        is_open = group is None or group.show_expanded
        row += len(heading)
        for _ in members:
            yield (*heading, row) if is_open else heading
            row += is_open
