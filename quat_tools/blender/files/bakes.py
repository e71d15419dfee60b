"""Paths of bakes that Blender may leave as they are when it saves in another folder.

Which of them it does adjust differs between versions, so each is checked after the save.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import bpy

from . import links


class BakePath(NamedTuple):
    holder: Any
    name: str
    """The name of the holder's path property."""
    folder: Path


def _point_caches(modifier: Any) -> Iterator[Any]:
    if modifier.type in ("CLOTH", "SOFT_BODY"):
        yield modifier.point_cache
    elif modifier.type == "PARTICLE_SYSTEM":
        yield modifier.particle_system.point_cache
    elif modifier.type == "DYNAMIC_PAINT" and modifier.canvas_settings:
        yield from (surface.point_cache for surface in modifier.canvas_settings.canvas_surfaces)


def _properties() -> Iterator[tuple[Any, str]]:
    """Each struct that stores the path of a bake, with the name of that property.

    A rigid body world is left out: its panel offers no external cache, and setting one crashes.
    """
    for owner in bpy.data.objects:
        for modifier in () if owner.library else owner.modifiers:
            if isinstance(modifier, bpy.types.NodesModifier):
                yield modifier, "bake_directory"
                yield from ((bake, "directory") for bake in modifier.bakes)
            for cache in _point_caches(modifier):
                # The others are in `on_disk.cache_folder`, whatever their path says.
                yield from ((each, "filepath") for each in cache.point_caches if each.use_external)


def bake_paths() -> list[BakePath]:
    """The paths of Geometry Nodes bakes and external point caches, except those of linked data."""
    paths = ((holder, name, getattr(holder, name)) for holder, name in _properties())
    return [BakePath(holder, name, links.absolute(path)) for holder, name, path in paths if path]


def restore_folders(before: list[BakePath]) -> bool:
    """After a Save As, point each path at the folder that it had. True if any had moved."""
    moved = [p for p in before if links.absolute(getattr(p.holder, p.name)) != p.folder]
    for holder, name, folder in moved:
        setattr(holder, name, links.relative_if_possible(folder))
    return bool(moved)
