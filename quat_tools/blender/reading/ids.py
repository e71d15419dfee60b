"""Names that find an object or a scene again after an undo."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import bpy
from bpy.types import ID

from ...tracks.model import RefusalError
from .subjects import RotationOwner, subject


class BlockId(NamedTuple):
    name: str
    library: str


class OwnerId(NamedTuple):
    """An object, or one of its bones."""

    object: BlockId
    bone: str | None

    @property
    def name(self) -> str:
        return self.bone or self.object.name


def block_id(block: ID) -> BlockId:
    return BlockId(block.name, block.library.filepath if block.library else "")


def owner_id(owner: RotationOwner) -> OwnerId:
    return OwnerId(block_id(owner.object), owner.bone)


def gone(name: str) -> RefusalError:
    return RefusalError(f"{name} was renamed or deleted since the check")


def find_blocks(collection: Any, names: Iterable[BlockId]) -> list[Any]:
    by_name = {block_id(block): block for block in collection}
    try:
        return [by_name[name] for name in names]
    except KeyError as missing:
        raise gone(missing.args[0].name) from None


def find_owner(name: OwnerId) -> RotationOwner:
    (owner,) = find_blocks(bpy.data.objects, [name.object])
    if subject(owner, name.bone) is None:
        raise gone(name.name)
    return RotationOwner(owner, name.bone)
