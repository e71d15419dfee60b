import re

import bpy
import pytest

from tests.support.rotations import degrees_apart, turn
from tests.support.scenes import animate, between, new_rig, played, thing, turns


def test_the_report_names_the_largest_change(run):
    owner, _ = thing(turns(0, 10, 180))
    times = between(1, 21, 1 / 32)
    before = played(owner, times)
    report = run("rebuild_slerp")
    change = degrees_apart(before, played(owner, times))
    degrees, frame = re.search(r"largest change (.+)° on Thing at frame (.+)", report).groups()
    assert float(degrees) == pytest.approx(change.max(), abs=0.5)
    assert float(frame) == pytest.approx(times[change.argmax()], abs=0.2)


def test_it_says_why_nothing_was_rebuilt(run):
    rig = new_rig(("Upper", "Lower", "Target"))
    constraint = rig.pose.bones["Lower"].constraints.new("IK")
    constraint.target, constraint.subtarget = rig, "Target"
    animate(rig.pose.bones["Upper"], {1: turn(0)})
    bpy.ops.object.mode_set(mode="POSE")
    bpy.ops.pose.select_all(action="SELECT")
    rig.data.bones.active = rig.data.bones["Upper"]
    report = run("rebuild_slerp")
    assert "1 track with one key only" in report
    assert "driven by IK: rebuild Target instead" in report
