"""Which strips of an NLA stack can have a say in a stretch of time. In doubt, a strip has."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cache, partial
from math import inf
from typing import Any, NamedTuple, TypeAlias

from bpy.types import Object

from .. import compat
from .nla_stack import SlotKey, all_strips, playing_tracks, slot_key

_Channel: TypeAlias = tuple[str, int]
"""A data path and an array index."""
_STRIP_SETTINGS = "animation_data.nla_tracks"
# In frames. It keeps rounding away from the ends of strips and fades.
_MARGIN = 0.1
_NEVER = inf, -inf


class _Channels(NamedTuple):
    touched: frozenset[_Channel] = frozenset()
    """All that may change."""
    keyed: frozenset[_Channel] = frozenset()
    """Those that certainly get a value."""


class Strip(NamedTuple):
    """One at the top level of its NLA track. A meta strip stands for all that is in it."""

    start: float
    shown: tuple[float, float]
    """Outside these scene frames it changes nothing."""
    opaque: tuple[float, float]
    """Within these it replaces its keyed channels at full influence."""
    channels: _Channels = _Channels()
    slots: frozenset[SlotKey] = frozenset()
    always_needed: bool = False
    """Blender resets a channel that any strip animates, so the first to do so has to stay."""


Outline: TypeAlias = list[list[Strip]]
"""The NLA tracks from the bottom up, each with its strips in order."""


def strip_count(outline: Outline) -> int:
    return sum(map(len, outline))


def strips_that_matter(outline: Outline, first: float, last: float) -> list[set[int]]:
    """For each track, the numbers of the strips with which these frames play as they do now."""
    first, last = first - _MARGIN, last + _MARGIN
    covered: set[_Channel] = set()
    kept = []
    for strips in reversed(outline):
        # With one more on each side, which a transition blends and which ends a held pose.
        starts = [strip.start for strip in strips]
        low, high = max(bisect_right(starts, first) - 2, 0), bisect_right(starts, last) + 1
        shown = [s for s in strips[low:high] if s.shown[0] <= last and first <= s.shown[1]]
        needed = {number for number, strip in enumerate(strips) if strip.always_needed}
        if needed or any(not strip.channels.touched <= covered for strip in shown):
            needed.update(range(len(strips))[low:high])
            for strip in shown:
                if strip.opaque[0] <= first and last <= strip.opaque[1]:
                    covered |= strip.channels.keyed
        kept.append(needed)
    return kept[::-1]


def outline_of(owner: Object) -> Outline | None:
    """None if no strip plays, or if keys change the strips' own settings."""
    animation = owner.animation_data
    if animation is None or not any(playing := playing_tracks(animation)):
        return None
    channels_of = cache(partial(_slot_channels, cache(partial(_exists, owner))))
    # The channels so far, touched and keyed. A muted strip may not stand in for one that plays.
    seen: dict[bool, tuple[set[_Channel], set[_Channel]]] = {}
    outline = []
    for track, plays in zip(animation.nla_tracks, playing, strict=True):
        strips = list(track.strips)
        outline.append([Strip(s.frame_start, _NEVER, _NEVER) for s in strips])
        for number, strip in enumerate(strips if plays else ()):
            sources = strips[max(number - 1, 0) : number + 2] if _is_transition(strip) else [strip]
            inner = list(all_strips(sources))
            slots = frozenset(filter(None, map(slot_key, inner)))
            channels = _united(list(map(channels_of, slots)))
            muted = any(each.mute for each in inner)
            is_first = muted not in seen
            touched, keyed = seen.setdefault(muted, (set(), set()))
            adds = is_first or not (channels.touched <= touched and channels.keyed <= keyed)
            if adds and not _is_transition(strip):
                touched |= channels.touched
                keyed |= channels.keyed
            spans = _spans(strips, number)
            outline[-1][number] = Strip(strip.frame_start, *spans, channels, slots, adds)
    every = [channels_of(slot_key(animation)).touched, *(touched for touched, _ in seen.values())]
    sets_strips = any(path.startswith(_STRIP_SETTINGS) for each in every for path, _ in each)
    return outline if seen and not sets_strips else None


def _is_transition(strip: Any) -> bool:
    return bool(strip.type == "TRANSITION")


def _spans(strips: list[Any], number: int) -> tuple[tuple[float, float], tuple[float, float]]:
    """`Strip.shown` and `Strip.opaque`."""
    strip = strips[number]
    start, end = strip.frame_start, strip.frame_end
    first = -inf if number == 0 and strip.extrapolation == "HOLD" else start
    following = strips[number + 1].frame_start if number + 1 < len(strips) else inf
    last = end if strip.extrapolation == "NOTHING" else following
    rise, fall = strip.blend_in, strip.blend_out
    if strip.type != "CLIP" or strip.use_animated_influence or rise + fall >= end - start:
        return (first, last), _NEVER
    # A strip that has faded out holds its pose with no influence.
    shown = start if rise else first, end if fall else last
    if strip.mute or strip.blend_type != "REPLACE" or len(strip.modifiers):
        return shown, _NEVER
    return shown, (start + rise if rise else first, end - fall if fall else last)


def _united(parts: list[_Channels]) -> _Channels:
    if len(parts) == 1:
        return parts[0]
    return _Channels(*(frozenset().union(*sets) for sets in zip(*parts, strict=True)))


def _exists(owner: Object, path: str) -> bool:
    try:
        owner.path_resolve(path)
    except ValueError:
        return False
    return True


def _slot_channels(exists: Callable[[str], bool], key: SlotKey | None) -> _Channels:
    touched, keyed = set(), set()
    for fcurve, in_muted_group in _fcurves(key) if key else ():
        if exists(path := fcurve.data_path) and not fcurve.mute:
            touched.add(channel := (path, fcurve.array_index))
            if len(fcurve.keyframe_points) and fcurve.is_valid and not in_muted_group:
                keyed.add(channel)
    # Combine mixes a quaternion as a whole, so one curve changes all four channels.
    quaternions = {path for path, _ in touched if path.endswith("quaternion")}
    touched.update((path, index) for path in quaternions for index in range(4))
    return _Channels(frozenset(touched), frozenset(keyed))


def _fcurves(key: SlotKey) -> Iterator[tuple[Any, bool]]:
    """Each with whether its group is muted."""
    for channelbag in compat.channelbags(key.action):
        if channelbag.slot == key.slot:
            any_muted = any(group.mute for group in channelbag.holder.groups)
            for fcurve in channelbag.fcurves:
                yield fcurve, any_muted and bool(fcurve.group and fcurve.group.mute)
