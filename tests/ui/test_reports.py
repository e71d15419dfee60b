"""The wording of findings and reports: one case for each kind of sentence.

Other files assert on results, so that rewording a sentence changes one test.
"""

import re

import bpy
import numpy as np
import pytest

from quat_tools.blender import compat
from tests.support.examples import FLIP, NEAR_LOCK, PAST_LOCK, WRAP
from tests.support.rotations import degrees_apart, turn
from tests.support.scenes import (
    add_cycles,
    animate,
    between,
    findings,
    new_object,
    new_rig,
    played,
    pose_mode,
    push_down,
    spaced,
    thing,
    turns,
    yaws,
)


def test_the_report_names_the_largest_change(said):
    owner, _ = thing(turns(0, 10, 180))
    times = between(1, 21, 1 / 32)
    before = played(owner, times)
    report = said("rebuild_slerp")
    change = degrees_apart(before, played(owner, times))
    degrees, frame = re.search(r"largest change (.+)° on Thing at frame (.+)", report).groups()
    assert float(degrees) == pytest.approx(change.max(), abs=0.5)
    assert float(frame) == pytest.approx(times[change.argmax()], abs=0.2)


def test_it_says_why_nothing_was_rebuilt(said):
    rig = new_rig(("Upper", "Lower", "Target"))
    constraint = rig.pose.bones["Lower"].constraints.new("IK")
    constraint.target, constraint.subtarget = rig, "Target"
    animate(rig.pose.bones["Upper"], {1: turn(0)})
    pose_mode(rig, "Upper")
    report = said("rebuild_slerp")
    assert "1 track with one key only" in report
    assert "driven by IK: rebuild Target instead" in report


def assert_reads(shown, text):
    """In `text`, # stands for any number."""
    assert re.fullmatch(r"[\d.]+".join(map(re.escape, text.split("#"))), shown), shown


def cycling(keys, mode="REPEAT"):
    add_cycles(thing(keys)[1], mode)


def with_no_frame():
    for curve in thing(turns(0, 20, 40))[1]:
        curve.keyframe_points[1].co.x = np.nan


def fading(keys, **fades):
    push_down(thing(keys)[0], **fades)


def cut(**settings):
    thing({1: turn(0), 30: turn(20), 31: -turn(140), 60: -turn(160)}, **settings)


STEPPED = {"interpolation": "CONSTANT"}
BETWEEN = "only between frames (motion blur, retiming)"
FINDINGS = {
    "23–25: turns 292° instead of 68°": lambda: thing({23: turn(0), 25: -turn(68)}),
    "1–9: turns 212°; the short way is 148°": lambda: thing({1: turn(0), 9: turn(212)}),
    f"1–2: turns 330° instead of 30°, {BETWEEN}": lambda: thing({1: turn(0), 2: -turn(30)}),
    f"1–2: turns 190° instead of 170°, {BETWEEN}, and pops either way": lambda: thing(
        {1: turn(0), 2: turn(190)}
    ),
    "1–11: will turn 340° instead of 20° once splined": lambda: thing(FLIP, **STEPPED),
    "1–11: swaps sign in a hold; keep it stepped": lambda: thing(turns(0, 360), **STEPPED),
    "11–21: turns 180° back again; was a full turn meant?": lambda: thing(turns(0, 180, 0)),
    "1–11: spins 720°": lambda: thing(yaws(0, 720), "XYZ"),
    "30–31: pops 120° in one frame": cut,
    "30–31: cuts 120°; keep it stepped": lambda: cut(**STEPPED),
    "1: the key is all zeros, which plays as a half turn about X; key the pose again": lambda: (
        thing({1: (0, 0, 0, 0)})
    ),
    "1: the key is not a number; key the pose again": lambda: thing({1: (np.nan, 0, 0, 0)}),
    "0: a key's frame is not a number; delete that key": with_no_frame,
    "1–11: keys of unequal length pull the timing 32° off": lambda: thing(
        spaced([turn(0), 3 * turn(120)])
    ),
    "1–11: gimbal lock bends the path by #°; YXZ order avoids it": lambda: thing(NEAR_LOCK, "XYZ"),
    "1–11: its Euler curves do nothing in quaternion mode": lambda: animate(
        new_object(), yaws(0, 90), "rotation_euler"
    ),
    "6–11: blends 350° instead of 10° with the rest pose": lambda: fading(
        spaced([-turn(10)] * 2), blend_out=5
    ),
    "30–31: makes a full turn, so it blends #° instead of #° with the rest pose": lambda: fading(
        turns(0, 120, 240, 360), blend_out=1
    ),
    "21: the loop jumps: its first and last pose are 40° apart": lambda: cycling(turns(0, 90, 40)),
    "31: drifts off on later cycles": lambda: cycling(turns(0, 120, 240, 360), "REPEAT_OFFSET"),
    "31: loses #° a frame of speed at the seam": lambda: cycling(turns(0, 120, 240, 360)),
}


@pytest.mark.parametrize("sentence", FINDINGS)
def test_a_finding_reads(sentence):
    FINDINGS[sentence]()
    (found,) = findings()
    assert_reads(found.sentence, f"Thing, {sentence}")


def locked(*names):
    for name in names:
        thing(FLIP, name=name)[1][0].lock = True


def rebuilt():
    thing(turns(0, 90))
    bpy.ops.quat_tools.rebuild_slerp()


def with_a_spare_action():
    owner = new_object("Old Name", "XYZ")
    animate(owner, yaws(0, 90))
    owner.name, owner.animation_data.action = "Thing", None


def extrapolating_strip():
    owner, curves = thing(spaced([(0, 0, 0), (30, 0, 90)]), "XYZ", interpolation="LINEAR")
    curves[2].extrapolation = "LINEAR"
    push_down(owner)


LOCKED = "its curves are locked: unlock them in the Graph Editor"
UNFIT = "the turn at 11–15 cannot be fitted within the tolerance; turn on Quaternions If Needed"
SPARE = "Action (slot Old Name)" if compat.HAS_SLOTS else "Action"
TO_QUATERNION = {"mode": "QUATERNION"}
# The scene, the operator and its options, and the lines that it shows.
REPORTS = {
    "fixed": (
        lambda: (thing(turns(0, 300, 0)), thing(WRAP, "XYZ")),
        "fix_all",
        {},
        "Info: Fixed 2 sign flips, 1 Euler flip in 2 tracks",
    ),
    "nothing to fix": (lambda: thing(turns(0, 30)), "fix_all", {}, "Info: Nothing to fix"),
    "wide turn kept": (
        lambda: thing(turns(0, 200)),
        "fix_signs",
        {},
        "Info: Nothing to fix. Kept 1 wide turn: turn on Wide Turns to shorten",
    ),
    "one left alone": (
        lambda: locked("Thing"),
        "fix_signs",
        {},
        f"Warning: Left alone: Action › Thing: {LOCKED}\n"
        f"Warning: Nothing was fixed. Left alone: Action › Thing: {LOCKED}",
    ),
    "several left alone": (
        lambda: locked("One", "Two"),
        "fix_signs",
        {},
        f"Warning: Left alone: Action › One: {LOCKED}\n"
        f"Warning: Left alone: Action.001 › Two: {LOCKED}\n"
        "Warning: Nothing was fixed. Left alone: 2 tracks; the Info editor says why",
    ),
    "rebuilt": (
        lambda: thing(turns(0, 90)),
        "rebuild_slerp",
        {},
        "Info: Rebuilt 1 track, 0 keys added, largest error 0.000#°; "
        "largest change #° on Thing at frame #",
    ),
    "partly done": (
        lambda: thing(PAST_LOCK, "XYZ"),
        "rebuild_slerp",
        {},
        f"Warning: Partly done: Action › Thing: {UNFIT}\n"
        "Warning: Rebuilt 1 track, 1 key added, largest error #°; "
        f"largest change #° on Thing at frame #. Partly done: Action › Thing: {UNFIT}",
    ),
    "already rebuilt": (
        rebuilt,
        "rebuild_slerp",
        {},
        "Info: Nothing was rebuilt: 1 track with motion that already follows the path",
    ),
    "no keys": (
        new_object,
        "rebuild_slerp",
        {},
        "Info: Nothing was rebuilt. There are no rotation keys here",
    ),
    "handles freed": (rebuilt, "auto_handles", {}, "Info: Returned 1 track to ordinary editing"),
    "never rebuilt": (
        lambda: thing(turns(0, 90)),
        "auto_handles",
        {},
        "Info: No rebuilt track here",
    ),
    "direction set": (
        lambda: thing(turns(0, 60)),
        "set_direction",
        {"direction": "LONG"},
        "Info: Thing, 1–11 turns 300°, with # keys added",
    ),
    "direction as it is": (
        lambda: thing(turns(0, 60)),
        "set_direction",
        {},
        "Info: Thing, 1–11 already turns that way",
    ),
    "converted": (
        lambda: thing(yaws(0, 90), "XYZ"),
        "convert_mode",
        {"mode": "ZYX"},
        "Info: Converted 1 rotation and 1 track, 0 keys added",
    ),
    "nothing converted": (
        new_object,
        "convert_mode",
        TO_QUATERNION,
        "Info: Nothing was converted: nothing here is in another mode",
    ),
    "flips converted": (
        lambda: thing(FLIP),
        "convert_mode",
        {"mode": "XYZ"},
        "Warning: Converted 1 rotation and 1 track, # keys added. "
        "The flips in 1 track are now real spins: to lose them, undo and use Fix All first",
    ),
    "spare action": (
        with_a_spare_action,
        "convert_mode",
        TO_QUATERNION,
        "Warning: Converted 1 rotation and 0 tracks, 0 keys added. "
        f"Not converted, since nothing shows whose they are: {SPARE}. "
        "To include one, undo and stash it on its object first",
    ),
    "beyond the keys": (
        extrapolating_strip,
        "convert_mode",
        TO_QUATERNION,
        "Warning: Converted 1 rotation and 1 track, 0 keys added. "
        "Beyond the keys, the motion of 1 track would now differ, by #° on Action › Thing",
    ),
}


@pytest.mark.parametrize("case", REPORTS)
def test_a_report_reads(said, case):
    build, name, options, text = REPORTS[case]
    build()
    assert_reads(said(name, **options).strip(), text)
