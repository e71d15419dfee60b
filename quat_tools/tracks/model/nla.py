"""Plain records of where a track plays, and what it is mixed with."""

from enum import Enum, auto
from typing import NamedTuple

from ...core import Array
from .curve import Modifier


class TrackId(NamedTuple):
    """Finds a track again after an undo, when every reference to Blender's data is dead."""

    action: str
    library: str
    slot: str
    path: str


class Mixing(Enum):
    FADE = auto()
    """Blended with a partner for a while: a blend in or out, or a transition."""
    PARTIAL = auto()
    """Blended with a partner at a steady, partial influence."""
    LAYER = auto()
    """Combined at full influence, where signs and whole turns do not matter."""
    SUM = auto()
    """Used as plain numbers, so any other transform changes the pose."""


class Blend(NamedTuple):
    """A stretch of the NLA in which a track does not play alone."""

    mixing: Mixing
    times: Array
    """Sample frames in this track's action."""
    partner: TrackId | None
    """None is the rest pose."""
    partner_times: Array
    on_top: bool
    scene_frames: tuple[float, float]
    modifiers: tuple[Modifier, ...]
    """Those of its strip, and of the meta strips around it, that change values."""
    partner_modifiers: tuple[Modifier, ...]

    @property
    def has_direction(self) -> bool:
        return self.mixing in (Mixing.FADE, Mixing.PARTIAL)
