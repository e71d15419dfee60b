"""What one redraw of the 3D Viewport shows."""

from collections.abc import Callable
from typing import NamedTuple

from mathutils import Matrix, Vector

from . import paint
from .paint import Shape


class Label(NamedTuple):
    place: Vector
    words: str
    color: paint.Color


class Picture(NamedTuple):
    groups: list[tuple[Matrix, list[Shape]]]
    labels: list[Label]
    legend: Callable[[], paint.Legend] | None
