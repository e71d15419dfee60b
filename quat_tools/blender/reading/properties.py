"""Read and write any property that an F-curve's data path leads to."""

import re
from collections.abc import Callable
from functools import partial
from operator import getitem
from typing import Any, NamedTuple

import bpy

_CUSTOM = re.compile(r'(.*)\["((?:[^"\\]|\\.)*)"\]', re.DOTALL)


class Property(NamedTuple):
    struct: Any
    name: str
    custom: bool

    @staticmethod
    def at(block: Any, path: str) -> "Property | None":
        """None if the path leads nowhere, as after a bone was deleted."""
        if custom := _CUSTOM.fullmatch(path):
            prefix, name = custom[1], bpy.utils.unescape_identifier(custom[2])
        else:
            prefix, _, name = path.rpartition(".")
        try:
            found = Property(block.path_resolve(prefix) if prefix else block, name, bool(custom))
            found.get()
        except (AttributeError, KeyError, TypeError, ValueError):
            return None
        return found

    def get(self) -> Any:
        return self.struct[self.name] if self.custom else getattr(self.struct, self.name)

    def set(self, value: Any) -> None:
        if self.custom:
            self.struct[self.name] = value
        else:
            setattr(self.struct, self.name, value)

    def number_getter(self, index: int) -> Callable[[], float] | None:
        """A quick way to read one channel again and again. None if there is no such channel."""
        read: Any = getitem if self.custom else getattr
        get = partial(read, self.struct, self.name)
        value = get()
        if isinstance(value, int | float):
            return get
        if isinstance(value, str):
            items = self.struct.bl_rna.properties[self.name].enum_items
            return lambda: items.find(get())
        if hasattr(value, "__len__") and index < len(value):
            return (lambda: get()[index]) if isinstance(value[index], int | float) else None
        return None
