"""Long NLA stacks, and crowds of rigs that share one action."""

from functools import partial

import bpy

from quat_tools.ui import refresh
from tests.benchmarks.rigs import rig, row, seconds
from tests.support.scenes import all_curves, negate, push_down

_BONES = 20
_STRIP_SPACING = 17
_FADE = 3
_SHARED_ACTIONS = 10
_SIZES = (50, 500)


def opposite_strips(count, actions=None):
    """Strips on an NLA track each, which fade in over one with the other sign."""
    owner = rig(_BONES, keys=5, actions=actions or count, step=10)
    clips = list(bpy.data.actions)
    for action in clips[1::2]:
        negate(all_curves(action), 0)
    for number in range(count):
        push_down(owner, _STRIP_SPACING * number, clips[number % len(clips)], blend_in=_FADE)


def rigs_with_one_action(count, prepare=None):
    model = rig(_BONES, keys=30, step=10)
    if prepare:
        prepare(model)
    for _ in range(count - 1):
        bpy.context.scene.collection.objects.link(model.copy())


def _add_constraint(owner):
    constraint = owner.pose.bones[1].constraints.new("COPY_ROTATION")
    constraint.target, constraint.subtarget = owner, owner.pose.bones[0].name


def _scan_in_steps():
    """As the sidebar does by itself."""
    bpy.context.window_manager.quat_tools.scope = "FILE"
    refresh.invalidate()
    refresh.step_findings(bpy.context)
    while refresh.scan_progress() is not None:
        refresh.step_findings(bpy.context)


def _operator(name, **options):
    return partial(getattr(bpy.ops.quat_tools, name), scope="FILE", **options)


def _growth(short, long, noun):
    return f"{short:.2f} s", f"{long:.2f} s", f"{long / short:.1f}× for ten times the {noun}"


def stacks():
    for label, actions in (("An action each", None), ("Ten actions", _SHARED_ACTIONS)):
        # The scans change nothing, and so share their scene with the first repair.
        for works in (
            {"scan": _operator("scan"), "sidebar": _scan_in_steps, "fix_all": _operator("fix_all")},
            {"fix_blends": _operator("fix_blends")},
        ):
            times = []
            for count in _SIZES:
                opposite_strips(count, actions)
                times.append([seconds(lambda: None, work, 1) for work in works.values()])
            for name, short, long in zip(works, *times, strict=True):
                row(label, name, *_growth(short, long, "strips"))


def crowds():
    convert = _operator("convert_mode", mode="XYZ")
    for label, prepare in (("Keys alone", None), ("A constraint each", _add_constraint)):
        times = [seconds(partial(rigs_with_one_action, n, prepare), convert, 1) for n in _SIZES]
        row(label, *_growth(*times, "rigs"))
