"""Names that find a slot or a track again after an undo, when all references to it are dead."""

from typing import NamedTuple


class SlotId(NamedTuple):
    action: str
    library: str
    slot: str


class TrackId(NamedTuple):
    action: str
    library: str
    slot: str
    path: str
