"""Names that find a slot or a track again after an undo, when all references to it are dead."""

from typing import NamedTuple

from .rotation_type import RotationType


class SlotId(NamedTuple):
    action: str
    library: str
    slot: str


class TrackId(NamedTuple):
    action: str
    library: str
    slot: str
    path: str

    def as_type(self, rotation_type: RotationType) -> "TrackId":
        """The track that turns the same bone, object or delta with curves of this type."""
        holder = self.path.rpartition("rotation_")[0]
        return self._replace(path=holder + rotation_type.property_name)
