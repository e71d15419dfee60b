"""Curves, tracks and batches of keys: the data that all the other folders work on."""

# What most other files need.
from .batch import KeyBatch
from .curve import Curve, EditedCurve, Handle, Interpolation, KeyType, Modifier
from .ids import SlotId, TrackId
from .key_transform import KeyTransform
from .nla import Blend, Mixing
from .rotation_type import SAME_POSE, TURN, RotationType, to_quaternions
from .track import RefusalError, Track
from .wording import counted, frame_text, frames_text, in_degrees
