"""The ways in which an action can come to play: as the file is, unmuted, or once assigned."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object

from ... import core
from ...core.arrays import Array
from ...tracks.analysis.stand_ins import StandIns
from ...tracks.model import RotationType, Track
from ...tracks.model.frames import whole_frames
from ...tracks.model.rotation_type import from_quaternions
from ..reading import AnimationCache, Property, Role, RotationOwner, Slot, slot_of, users
from ..reading.nla_stack import SlotKey, all_strips
from ..writing.trial import Trial
from .dependants import Dependants, Watched

# Blender goes through every strip on every frame, so a long stack gets fewer whole frames.
_MOST_STRIP_FRAMES = 10_000
# Where nothing has keys only an expression can change, so a few frames of the scene will do.
_FRAMES_WITHOUT_KEYS = 12
# A pose that is special in no rotation mode.
_TEST_POSE = core.from_euler((0.5, 0.4, 0.6))


class Situation(NamedTuple):
    owners: list[Object]
    slots: set[Slot]
    """The edited slots that may play in it."""
    arrange: Callable[[Trial], None]
    condition: str = ""
    """For messages: what the user would have to do to see it."""
    own_range: bool = False
    """Whether a clip plays by itself, rather than as a part of the scene."""
    drivers_only: bool = False


def may_be_mixed(cache: AnimationCache, track: Track) -> bool:
    return any(cache.may_mix(owner, track.path) for owner in slot_of(track).owners)


def situations(
    cache: AnimationCache,
    dependants: Dependants,
    slots: set[Slot],
    switched: Sequence[RotationOwner],
) -> Iterator[Situation]:
    """For edits of these slots, together with a change of mode on the `switched`."""
    by_owner: dict[Object, set[Slot]] = {target.object: set() for target in switched}
    for slot in slots:
        for use in slot.uses:
            by_owner.setdefault(use.owner, set()).add(slot)
    owners, used = list(by_owner), {slot for slot in slots if slot.uses}
    if owners:
        yield Situation(owners, used, lambda _: None)
        if muted := _muted_readers(dependants.watching(owners)):
            condition = "with muted constraints and drivers on"
            yield Situation(owners, used, partial(_unmute, muted), condition)
    for owner, own in by_owner.items():
        if any(cache.may_mix(owner, path) for slot in own for path in slot.fcurves):
            for condition, arrange in _hidden_stacks(owner):
                yield Situation([owner], own, arrange, condition)
    for slot in sorted(slots, key=lambda slot: slot.id):
        followed = [owner for owner in slot.owners if dependants.exist_for(owner)]
        if followed and not _plays_whole(slot):
            assign = partial(_assign, followed, slot)
            yield Situation(followed, {slot}, assign, "when the action plays", own_range=True)
    # A driver that reads an unanimated rotation shows nothing now, yet would go dead.
    posed = [target for target in switched if dependants.exist_for(target.object)]
    rigs = list({target.object: None for target in posed})
    if posed and (watched := dependants.watching(rigs)).drivers:
        pose = partial(_pose, posed, _muted_readers(watched))
        yield Situation(rigs, set(), pose, "when it is posed", own_range=True, drivers_only=True)


def playing_slots(situation: Situation) -> set[Slot]:
    """Call it once the situation has been arranged."""
    uses = (use for owner in situation.owners for use in users.uses(owner))
    keys = {use.key for use in uses if use.plays or use.role is Role.CONSTRAINT}
    return {slot for slot in situation.slots if slot.key in keys}


def _plays_whole(slot: Slot) -> bool:
    """An Action constraint's action is made for the constraint, and need not suit assigning."""
    return bool(slot.uses) and all(use.role is not Role.STRIP for use in slot.uses)


def _muted_readers(watched: Watched) -> list[Any]:
    """Not the constraints that a rig mutes itself, with a driver: those play when they should."""
    switches = (Property.at(d.holder, d.fcurve.data_path) for d in watched.drivers)
    switched = {each.struct for each in switches if each and each.name in ("mute", "enabled")}
    constraints = [c for each in watched.objects for c in users.constraints(each)]
    readers = (*constraints, *(driver.fcurve for driver in watched.drivers))
    return [each for each in readers if each.mute and each not in switched]


def _unmute(muted: Iterable[Any], trial: Trial) -> None:
    for each in muted:
        trial.assign(each, "mute", False)


def _hidden_stacks(owner: Object) -> Iterator[tuple[str, Callable[[Trial], None]]]:
    """Each muted track by itself, then all together, then what the active action hides."""
    animation = users.animation_of(owner)
    tracks = list(animation.nla_tracks)
    parts_of = {t.name: [each for each in (t, *all_strips(t.strips)) if each.mute] for t in tracks}
    muted = {name: parts for name, parts in parts_of.items() if parts}

    def turn_on(parts: list[Any], trial: Trial) -> None:
        trial.assign(animation, "use_nla", True)
        for track in tracks:
            if track.is_solo:
                trial.assign(track, "is_solo", False)
        _unmute(parts, trial)

    if not animation.use_nla or any(track.is_solo for track in tracks):
        yield "with the whole NLA on", partial(turn_on, [])
    for name, parts in muted.items():
        yield f"with the NLA track {name} on", partial(turn_on, parts)
    everything = [each for parts in muted.values() for each in parts]
    if len(muted) > 1:
        yield "with every NLA track on", partial(turn_on, everything)

    def uncover(parts: list[Any], trial: Trial) -> None:
        turn_on(parts, trial)
        trial.set_action(owner, None)

    if animation.action:
        yield "without the active action", partial(uncover, [])
        if muted:
            yield "with every NLA track on and no active action", partial(uncover, everything)


def _assign(owners: list[Object], slot: Slot | None, trial: Trial) -> None:
    for owner in owners:
        trial.play_alone(owner, slot.key if slot else None)


def _pose(posed: list[RotationOwner], muted: list[Any], trial: Trial) -> None:
    _assign(list({target.object: None for target in posed}), None, trial)
    _unmute(muted, trial)
    for target in posed:
        mode = target.subject.rotation_mode
        values = from_quaternions(_TEST_POSE, mode).tolist()
        trial.assign(target.subject, RotationType.of(mode).property_name, values)


def frames_to_play(
    situation: Situation,
    arranged: AnimationCache,
    watched: Watched,
    stand_ins: Mapping[Track, StandIns],
) -> Array:
    """Every key and blend, and the whole frames on which anything that matters is animated.

    `arranged` is a view of the file once the situation has been arranged.
    """
    frames = [each.before.times[each.differ] for each in stand_ins.values()]
    ranges = [slot.own_range for slot in situation.slots]
    if not situation.own_range:
        ranges = [*ranges, *_animated_ranges(watched)]
        scene = bpy.context.scene
        assert scene is not None
        frames.append(np.linspace(*users.scene_range(scene), _FRAMES_WITHOUT_KEYS).round())
    stacked = [o for o in situation.owners if any(c.strip for c in arranged.stacked_slots(o))]
    for owner in stacked:
        frames += _strip_frames(arranged, owner, stand_ins)
    frames += [whole_frames(start, end) for start, end in set(ranges)]
    result = np.unique(np.concatenate([np.empty(0), *frames]))

    roles = {use.role for slot in situation.slots for use in slot.uses}
    time_is_mapped = stacked or Role.CONSTRAINT in roles
    if stand_ins and not time_is_mapped:
        result = result[np.any([each.differ_at(result) for each in stand_ins.values()], axis=0)]
    return result if len(result) else np.ones(1)


def _animated_ranges(watched: Watched) -> Iterator[tuple[float, float]]:
    """A keyed switch anywhere upstream may turn a constraint or a driver on for a few frames."""
    for block in watched.inputs:
        animation = getattr(block, "animation_data", None)
        if animation and animation.action:
            yield animation.action.curve_frame_range.to_tuple()


def _strip_frames(
    arranged: AnimationCache, owner: Object, stand_ins: Mapping[Track, StandIns]
) -> Iterator[Array]:
    """Whole frames, the middle of every fade, and each stretch of keys that has new numbers."""
    by_slot: dict[SlotKey, list[StandIns]] = {}
    for track, each in stand_ins.items():
        by_slot.setdefault(slot_of(track).key, []).append(each)
    clips = list(arranged.stacked_slots(owner))
    edges = np.unique([moment for clip in clips for moment in clip.moments()])
    yield (edges[:-1] + edges[1:]) / 2
    yield whole_frames(edges[0], edges[-1], _MOST_STRIP_FRAMES / len(clips))

    @lru_cache
    def telling_times(key: SlotKey, *, every_key: bool) -> Array:
        return np.concatenate([each.telling_times(every_key=every_key) for each in by_slot[key]])

    for clip in clips:
        if clip.key in by_slot:
            # A modifier may act on one key and not on the next.
            frames = clip.to_scene(telling_times(clip.key, every_key=bool(clip.modifiers)))
            yield frames[(frames >= clip.start) & (frames <= clip.end)]
