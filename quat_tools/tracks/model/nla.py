"""Plain records of where a track plays, and what it is mixed with."""

from enum import Enum, auto
from typing import NamedTuple

from ...core.arrays import Array
from .curve import Modifier
from .ids import TrackId


class Mixing(Enum):
    FADE = auto()
    """Blended with a partner for a while: a blend in or out, or a transition."""
    PARTIAL = auto()
    """Blended with a partner at a steady, partial influence."""
    LAYER = auto()
    """Combined at full influence, where signs and whole turns do not matter."""
    SUM = auto()
    """Used as plain numbers, so any other numbers change the pose."""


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
