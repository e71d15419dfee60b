"""What may depend on an object's rotation, found by data-block and never by reading a path."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import bpy
from bpy.types import ID, Object

from ..reading import Driver, users


class Watched(NamedTuple):
    objects: list[Object]
    drivers: list[Driver]
    has_readers: bool
    """Whether any of them has a constraint or a driver."""
    inputs: set[ID]
    """Every data-block that those may follow."""


class Dependants:
    """Only a constraint or a driver can tell two sets of numbers for one pose apart.

    Parents, modifiers and nodes see the final matrix, which the proof watches itself.
    """

    def __init__(self, drivers: list[Driver]) -> None:
        self._drivers = drivers
        self._readers: set[ID] = {driver.block for driver in drivers}
        self._readers.update(o for o in bpy.data.objects if any(users.constraints(o)))
        self._users: dict[ID, set[ID]] = defaultdict(set)
        self._uses: dict[ID, set[ID]] = defaultdict(set)
        if self._readers:
            self._users.update(bpy.data.user_map())
            # Such a driver may as well use every object and scene.
            free = {driver.block for driver in drivers if driver.can_reach_anything}
            for block in (*bpy.data.objects, *bpy.data.scenes) if free else ():
                self._users[block] |= free
            for block, block_users in self._users.items():
                for user in block_users:
                    self._uses[user].add(block)
        self._read = _closure(self._readers, self._uses)

    @property
    def exist(self) -> bool:
        return bool(self._readers)

    def exist_for(self, owner: Object) -> bool:
        return owner in self._read

    def can_be_copied(self, owner: Object) -> bool:
        """Whether a copy of it would be read as it is: by its own constraints, and no others."""
        readers = _closure([owner], self._users) & self._readers
        return readers <= {owner} and all(driver.block != owner for driver in self._drivers)

    def watching(self, owners: Iterable[Object]) -> Watched:
        """The owners, with all the constraints and drivers that may depend on them."""
        owners = set(owners)
        readers = _closure(owners, self._users) & self._readers
        objects = [block for block in readers | owners if isinstance(block, Object)]
        return Watched(
            sorted(objects, key=lambda each: each.name_full),
            [driver for driver in self._drivers if driver.block in readers],
            bool(readers),
            _closure(readers | owners, self._uses),
        )


def _closure(start: Iterable[ID], links: Mapping[ID, set[ID]]) -> set[ID]:
    found = set(start)
    waiting = list(found)
    while waiting:
        new = links.get(waiting.pop(), set()) - found
        found |= new
        waiting += new
    return found
