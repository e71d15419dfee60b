"""Which modifiers the curves of a converted track get."""

from ..model import Curve, Modifier, RotationType, Track


def active_modifiers(curve: Curve) -> tuple[Modifier, ...]:
    return tuple(modifier for modifier in curve.modifiers if modifier.active)


def carried_modifiers(
    track: Track, model: Curve, rotation_type: RotationType
) -> list[tuple[Modifier, ...]]:
    """For each new channel: what plays on `model`, and the muted modifiers of its own axis.

    Muted modifiers do nothing, but they are the animator's work. Those of a W channel that the new
    rotation type lacks go to X.
    """
    stacks = [curve.modifiers if curve else () for curve in track.curves]
    if rotation_type.size > len(stacks):
        stacks.insert(0, model.modifiers)
    elif rotation_type.size < len(stacks):
        w = stacks.pop(0)
        stacks[0] += tuple(modifier for modifier in w if modifier not in stacks[0])
    return [_merged(stack, active_modifiers(model)) for stack in stacks]


def _merged(stack: tuple[Modifier, ...], active: tuple[Modifier, ...]) -> tuple[Modifier, ...]:
    merged = (*active, *(modifier for modifier in stack if not modifier.active))
    # Blender allows one Cycles modifier, and only as the first.
    loops = [modifier for modifier in merged if modifier.kind == "CYCLES"]
    return (*loops[:1], *(modifier for modifier in merged if modifier.kind != "CYCLES"))
