"""Drivers that read or write rotation properties."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import bpy
from bpy.types import ID

from ..tracks.forms import Form
from .paths import FORMS, RotationPath, parse


class Drivers(NamedTuple):
    readers: dict[tuple[ID, RotationPath | None], str]
    """The name of what each such driver drives."""
    written: set[tuple[ID, RotationPath]]


def _animated_blocks() -> Iterator[Any]:
    for prop in bpy.data.bl_rna.properties:
        if prop.type == "COLLECTION" and prop.identifier != "all_ids":
            for block in getattr(bpy.data, prop.identifier):
                for part in (block, getattr(block, "node_tree", None)):
                    if getattr(part, "animation_data", None):
                        yield part


def _follows_euler(target: Any) -> bool:
    """In its automatic mode a transform channel follows the Euler order, and whole turns too."""
    return bool(target.transform_type.startswith("ROT") and target.rotation_mode == "AUTO")


def _inputs(block: ID, fcurve: Any) -> Iterator[tuple[ID, RotationPath | None]]:
    driver = fcurve.driver
    for variable in driver.variables:
        target = variable.targets[0]
        if variable.type == "SINGLE_PROP":
            yield target.id, parse(target.data_path.replace("'", '"')) or parse(target.data_path)
        elif variable.type == "TRANSFORMS" and _follows_euler(target):
            yield target.id, RotationPath(target.bone_target or None, Form.EULER.property_name)
    if driver.use_self:
        prefix = fcurve.data_path.rpartition(".")[0]
        for name in FORMS:
            if name in driver.expression:
                yield block, parse(f"{prefix}.{name}".lstrip("."))


def find_drivers() -> Drivers:
    found = Drivers({}, set())
    for block in _animated_blocks():
        for fcurve in block.animation_data.drivers:
            if path := parse(fcurve.data_path):
                found.written.add((block, path))
            for source, read in _inputs(block, fcurve):
                if source is not None and read:
                    found.readers[source, read] = block.name
    return found
