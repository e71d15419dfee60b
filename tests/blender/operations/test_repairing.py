from tests.support.examples import WRAP, needle_on
from tests.support.reports import assert_refused, assert_skipped
from tests.support.rotations import turn
from tests.support.scenes import (
    add_cycles,
    animate,
    assert_plays,
    kinds,
    new_rig,
    played,
    snapshot,
    spaced,
    thing,
)


def test_only_the_track_to_blame_is_taken_back(run):
    rig = new_rig([f"Bone {number}" for number in range(7)], "XYZ")
    curves = [animate(bone, WRAP) for bone in rig.pose.bones]
    needle = needle_on(rig, "pose.bones[4].rotation_euler[2]").id_data
    before, poses = snapshot(curves[4]), played(needle, list(WRAP))
    report = run("fix_all")
    assert_skipped(report, "would turn Needle by 90° at frame 21", "Bone 4")
    assert (snapshot(curves[4]), kinds()) == (before, ["euler_flip"])
    assert_plays(needle, list(WRAP), poses)


def test_a_track_with_two_faults_is_left_whole_and_listed_once(run):
    owner, curves = thing(spaced([turn(0), -turn(90), turn(180), turn(270), turn(360)]))
    add_cycles(curves)
    needle_on(owner, "rotation_quaternion[3]")
    before = snapshot()
    assert_refused(run("fix_all"), "a driver on Needle")
    assert snapshot() == before
