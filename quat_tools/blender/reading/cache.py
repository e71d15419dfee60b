"""A view of the file's animation for the length of one operation.

It caches references to Blender's data, which die on undo, so it must never be kept.
"""

import gc
from typing import Self

from ..compat import Channelbag
from .index import AnimationIndex
from .nla_stack import SlotKey
from .slots import Slot


class AnimationCache(AnimationIndex[Slot]):
    open_count = 0
    """While any is open an operation is under way, and the file may hold a trial's edits."""

    def _new_slot(self, key: SlotKey, channelbag: Channelbag) -> Slot:
        return Slot(self, key, channelbag)

    def __enter__(self) -> Self:
        # Thousands of small objects would set off collection after collection, and none is garbage.
        self._collecting = gc.isenabled()
        gc.disable()
        AnimationCache.open_count += 1
        return self

    def __exit__(self, *_: object) -> None:
        AnimationCache.open_count -= 1
        if self._collecting:
            gc.enable()
        self.previews.close()
        # Slots point back here. Breaking that loop frees the keys now, not at the next collection.
        for slots in self._slots.values():
            for slot in slots.values():
                vars(slot).clear()
        vars(self).clear()
