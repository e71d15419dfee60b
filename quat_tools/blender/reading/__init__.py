"""Find the rotation tracks of the open file, and what uses them."""

# What most other files need.
from .cache import AnimationCache
from .data_paths import parse, path_to
from .drivers import Driver
from .nla_overlaps import NlaOverlap
from .properties import Property
from .slots import Slot, slot_of
from .subjects import RotationOwner, Subject, active_subject
from .users import Role, Use
